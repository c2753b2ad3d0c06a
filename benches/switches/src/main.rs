//! Both sides of [`Workload::Switch`] and its parts.

mod nats;
mod ours;

use std::process::ExitCode;

use workloads::{Contender, OURS, Workload, switch};

const ROWS: &[Workload] =
    &[Workload::Switch, Workload::Switch5000, Workload::Switch1, Workload::Switch4];

fn main() -> ExitCode {
    if let Some(socket) = std::env::var_os(ours::AGENT) {
        return ours::serve(socket.as_ref());
    }
    workloads::serve(&[
        Contender::new(OURS).runs(ROWS, switch::run::<ours::Server>),
        Contender::new("nats-server").runs(ROWS, switch::run::<nats::Server>),
    ])
}
