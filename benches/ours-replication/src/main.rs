//! The rows of the replicated log. As the peers' do, its messages go unencoded from one replica
//! straight to the next.

use std::process::ExitCode;

use kompics::prelude::*;
use kompics::protocols::replication::{
    MultiPaxos, Notice, Read, ReadReturn, ReplicatedLog, Settings, StateMachine, Submit,
    SubmitReturn,
};
use serde::{Deserialize, Serialize};
use workloads::replication::{self, Client, REPLICAS};
use workloads::{Contender, Measurement, OURS, Trial};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Sum(u64);

impl StateMachine for Sum {
    type Command = u64;
    type Response = u64;
    type Query = ();
    type Answer = u64;

    fn apply(&mut self, amount: &u64) -> u64 {
        self.0 += amount;
        self.0
    }

    fn query(&self, _: &()) -> u64 {
        self.0
    }
}

struct User {
    client: Client,
    start: Channel<bool>,
    leader: Uses<ReplicatedLog<Sum>>,
    logs: Vec<Uses<ReplicatedLog<Sum>>>,
}

impl Component for User {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.start, |this, cx, _: bool| {
            this.client.opening().for_each(|command| this.submit(cx, command));
        });
        cx.subscribe(&self.leader, Self::answer);
        for log in &self.logs {
            cx.subscribe(log, |this, _, read: ReadReturn<u64>| {
                this.client.report(read.result.expect("all replicas are up"));
            });
        }
    }
}

impl User {
    fn submit(&self, cx: &mut Context<Self>, command: u64) {
        cx.trigger(&self.leader, Submit { id: command, command });
    }

    fn answer(&mut self, cx: &mut Context<Self>, answer: SubmitReturn<u64>) {
        match self.client.answer(answer.result.expect("all replicas are up")) {
            Some(command) => self.submit(cx, command),
            None if self.client.is_done() => {
                self.logs.iter().for_each(|log| cx.trigger(log, Read { id: 0, query: () }));
            }
            None => {}
        }
    }
}

fn main() -> ExitCode {
    workloads::serve(&[Contender::new(OURS).runs(replication::WORKLOADS, run)])
}

fn run(trial: Trial) -> Measurement {
    // Never shut down, like the peers.
    let system: &System = Box::leak(Box::new(System::with_workers(trial.threads)));
    replication::measure(trial, |client| {
        let (logs, mut notices) = system.setup(|cx| {
            // Only so that the client can find the leader.
            let settings = Settings { announces_changes: true, ..Settings::default() };
            let logs = MultiPaxos::<Sum>::local_group(cx, REPLICAS, settings);
            let notices = cx.receiver::<Notice, _>(&logs[0]);
            (logs, notices)
        });
        let leader = loop {
            if let Notice::Leader(leader) = notices.recv().expect("the system runs") {
                break logs[leader.rank()];
            }
        };
        drop(notices);
        system.settle();

        let start = system.setup(|cx| cx.channel());
        system.create(User { client, start, leader, logs });
        move || system.publish(&start, true).expect("the system runs")
    })
}
