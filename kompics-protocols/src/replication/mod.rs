//! The replicated log: every process applies the same commands, in the same order, to its own copy
//! of a [`StateMachine`].
//!
//! ```
//! use kompics_protocols::replication::{ReplicatedLog, StateMachine, Submit, SubmitReturn};
//! use kompics_sim::Simulation;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, Debug, Default, Serialize, Deserialize)]
//! struct Sum(u64);
//!
//! impl StateMachine for Sum {
//!     type Command = u64;
//!     type Response = u64;
//!     type Query = ();
//!     type Answer = u64;
//!
//!     fn apply(&mut self, amount: &u64) -> u64 {
//!         self.0 += amount;
//!         self.0
//!     }
//!
//!     fn query(&self, _: &()) -> u64 {
//!         self.0
//!     }
//! }
//!
//! let mut simulation = Simulation::new(3, |layers| layers.uses::<ReplicatedLog<Sum>>());
//! for (process, sum) in simulation.processes::<2>().into_iter().zip([5, 10]) {
//!     let mut returns = simulation.receiver::<SubmitReturn<u64>, _>(process);
//!     simulation.trigger(process, Submit { id: 1, command: 5_u64 });
//!     assert_eq!(simulation.expect(&mut returns).result, Ok(sum));
//! }
//! ```

mod events;
mod multi_paxos;
mod properties;
mod script;

use std::marker::PhantomData;

pub use events::{
    Applied, Change, Failure, Lead, Notice, Read, ReadReturn, Reconfigure, ReconfigureReturn,
    Submit, SubmitOnce, SubmitReturn,
};
use kompics_check::Stack;
pub use multi_paxos::{MultiPaxos, Settings, Wire};
pub use properties::has_majorities;
pub use script::{Journal, Tip};

use crate::prelude::*;

/// What a [`ReplicatedLog`] replicates. It begins as its `Default`.
///
/// A snapshot is a clone that another thread encodes. Only the cloning delays commands, so keep
/// large values behind an `Arc`.
pub trait StateMachine: Message + Default {
    /// What changes it.
    type Command: Message;
    /// What a command returns.
    type Response: Message;
    /// What reads it.
    type Query: Message;
    /// What a query returns.
    type Answer: Message;

    /// Carries out a command. The outcome must depend on nothing but `self` and `command`. A panic
    /// would stop every replica, and again after each restart, so return errors in the response.
    fn apply(&mut self, command: &Self::Command) -> Self::Response;

    /// Answers a query.
    fn query(&self, query: &Self::Query) -> Self::Answer;

    /// About the length of its encoding, if it keeps count. A snapshot is then put off until it would
    /// halve what is stored, so a state that only grows is not written again and again.
    fn size(&self) -> Option<usize> {
        None
    }
}

/// A linearizable [`StateMachine`] that outlives the crash of any minority of its members, and the
/// restart of all.
///
/// Any process takes requests, whether or not it is a member. Each has an `id` of the user's
/// choice, which comes back in its one return. A process's commands and reads take effect in the
/// order in which it made them, so there is no need to wait between them.
pub struct ReplicatedLog<S>(PhantomData<S>);

impl<S: StateMachine> Port for ReplicatedLog<S> {
    type Requests = (Submit<S::Command>, SubmitOnce<S::Command>, Read<S::Query>, Reconfigure, Lead);
    type Indications = (
        SubmitReturn<S::Response>,
        ReadReturn<S::Answer>,
        ReconfigureReturn,
        Applied<S::Command>,
        Notice,
    );
}

impl<S: StateMachine> Abstraction for ReplicatedLog<S> {
    const SPECIFICATION: &'static Specification = &properties::SPECIFICATION;
}

impl<S: StateMachine> Layer for ReplicatedLog<S> {
    fn standard(layers: &mut Layers) -> Uses<Self> {
        layers.build::<MultiPaxos<S>>()
    }
}

pub(crate) fn stacks() -> Vec<Stack> {
    let assemble = |port, layers: &mut Layers| {
        let settings = Journal::varied_settings(layers);
        MultiPaxos::<Journal>::with_settings(port, layers, settings)
    };
    let stack = Stack::new(MultiPaxos::<Journal>::NAME, MultiPaxos::<Journal>::MODEL, assemble);
    vec![Journal::judge(stack).titled("Multi-Paxos, with snapshots and membership change")]
}
