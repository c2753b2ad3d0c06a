//! Replicas that store nothing, on real threads.

use kompics::prelude::*;
use kompics_net::{Deliver, Group, ProcessId, Transmit};
use kompics_protocols::links::FairLossLinks;
use kompics_protocols::replication::{
    MultiPaxos, ReplicatedLog, Settings, Submit, SubmitReturn, Wire,
};

use crate::support::{Put, SECOND, Shelf, put};

fn assert_one_log(assemble: impl FnOnce(&mut Scope, Settings) -> Vec<Uses<ReplicatedLog<Shelf>>>) {
    let (system, settings) = (System::new(), Settings::default());
    let logs = system.setup(|cx| assemble(cx, Settings { timeout: 60 * SECOND, ..settings }));
    for (id, log) in (1..=9).zip(logs.iter().cycle()) {
        let mut responses = system.receiver::<SubmitReturn<u64>, _>(log);
        system.publish(log, Submit { id, command: put(0, 1) }).unwrap();
        assert_eq!(responses.recv(), Ok(SubmitReturn { id, result: Ok(id) }));
    }
    system.shutdown().unwrap();
}

#[test]
fn a_local_group_keeps_one_log() {
    assert_one_log(|cx, settings| MultiPaxos::local_group(cx, 3, settings));
}

#[test]
fn replicas_on_a_users_links_keep_one_log() {
    struct Switch(Vec<Provides<FairLossLinks<Wire<Put>>>>);

    impl Component for Switch {
        fn create(&mut self, cx: &mut Context<Self>) {
            for (from, links) in ProcessId::all(3).zip(&self.0) {
                cx.subscribe(links, move |this, cx, Transmit::<Wire<Put>> { to, message }| {
                    cx.trigger(&this.0[to.rank()], Deliver { from, message });
                });
            }
        }
    }

    assert_one_log(|cx, settings| {
        let links = [(); 3].map(|()| cx.membrane());
        cx.create(Switch(links.iter().map(|links| links.provides()).collect()));
        let replicas = ProcessId::all(3).zip(links).map(|(me, links)| {
            MultiPaxos::in_memory(cx, Group::new(me, 3), links.uses(), settings.clone())
        });
        replicas.collect()
    });
}
