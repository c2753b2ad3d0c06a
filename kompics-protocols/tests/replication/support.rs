//! A simulated cluster whose state machine is a list of byte strings.

use std::collections::BTreeMap;
use std::time::Duration;

use kompics::Uses;
use kompics_check::Detail;
use kompics_net::ProcessId;
use kompics_protocols::replication::{
    Change, Failure, MultiPaxos, Read, ReadReturn, Reconfigure, ReconfigureReturn, ReplicatedLog,
    Settings, StateMachine, Submit, SubmitReturn,
};
use kompics_sim::Simulation;
use serde::{Deserialize, Serialize};

pub const SECOND: Duration = Duration::from_secs(1);

/// Texts by key. A command returns how many there have been, and a query the text's length.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shelf {
    commands: u64,
    texts: BTreeMap<u8, String>,
}

pub type Put = (u8, String);

impl StateMachine for Shelf {
    type Command = Put;
    type Response = u64;
    type Query = u8;
    type Answer = Option<usize>;

    fn apply(&mut self, (key, text): &Put) -> u64 {
        self.texts.insert(*key, text.clone());
        self.commands += 1;
        self.commands
    }

    fn query(&self, key: &u8) -> Option<usize> {
        self.texts.get(key).map(String::len)
    }

    fn size(&self) -> Option<usize> {
        Some(self.texts.values().map(String::len).sum())
    }
}

pub fn put(key: u8, length: usize) -> Put {
    (key, "x".repeat(length))
}

pub type Cluster = Simulation<Uses<ReplicatedLog<Shelf>>>;

/// A cluster that has elected a leader.
pub fn cluster(processes: usize, settings: Settings) -> Cluster {
    let settings = Settings { announces_changes: true, ..settings };
    let builder = Simulation::builder(processes).detail(Detail::Checkable);
    let mut cluster = builder.build(move |layers| MultiPaxos::layer(layers, settings.clone()));
    cluster.run_for(SECOND);
    cluster
}

/// Requests that wait for their returns.
pub trait Client {
    fn submit(&mut self, at: ProcessId, command: Put) -> Result<u64, Failure>;
    fn read(&mut self, at: ProcessId, key: u8) -> Result<Option<usize>, Failure>;
    fn reconfigure(&mut self, at: ProcessId, change: Change) -> Result<(), Failure>;
    /// The leader that was last announced anywhere.
    fn leader(&self) -> ProcessId;
    /// How often a process has announced this.
    fn count(&self, at: ProcessId, verb: &str) -> usize;
}

impl Client for Cluster {
    fn submit(&mut self, at: ProcessId, command: Put) -> Result<u64, Failure> {
        let mut returns = self.receiver::<SubmitReturn<u64>, _>(at);
        self.trigger(at, Submit { id: 0, command });
        self.expect(&mut returns).result
    }

    fn read(&mut self, at: ProcessId, key: u8) -> Result<Option<usize>, Failure> {
        let mut returns = self.receiver::<ReadReturn<Option<usize>>, _>(at);
        self.trigger(at, Read { id: 0, query: key });
        self.expect(&mut returns).result
    }

    fn reconfigure(&mut self, at: ProcessId, change: Change) -> Result<(), Failure> {
        let mut returns = self.receiver::<ReconfigureReturn, _>(at);
        self.trigger(at, Reconfigure { id: 0, change });
        self.expect(&mut returns).result
    }

    fn leader(&self) -> ProcessId {
        self.trace().top().filter(|record| record.verb == "trust").last().expect("a leader").peer
    }

    fn count(&self, at: ProcessId, verb: &str) -> usize {
        self.trace().top().filter(|record| (record.process, record.verb) == (at, verb)).count()
    }
}
