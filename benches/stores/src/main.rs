//! Both sides of the rows of the store. The replicas are the programs that users run, with their
//! default settings, and one thread plays all the clients.

mod etcd;
mod load;
mod redis;
mod servers;

use std::process::ExitCode;

use workloads::{Contender, OURS, Workload};

fn main() -> ExitCode {
    const WORKLOADS: &[Workload] = &[Workload::Kv, Workload::KvUnshared];
    workloads::serve(&[
        Contender::new(OURS).runs(WORKLOADS, load::run::<redis::Connection>),
        Contender::new("etcd").runs(WORKLOADS, load::run::<etcd::Connection>),
    ])
}
