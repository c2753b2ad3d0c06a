//! Reliable FIFO multicast among processes that come and go, in bounded memory.
//!
//! ```
//! use kompics_protocols::broadcast::Broadcast;
//! use kompics_services::switch::multicast::ReliableMulticast;
//! use kompics_net::Deliver;
//! use kompics_sim::Simulation;
//!
//! let mut simulation = Simulation::new(2, |layers| layers.uses::<ReliableMulticast<u8>>());
//! let [p1, p2] = simulation.processes();
//! let mut at_p2 = simulation.receiver::<Deliver<u8>, _>(p2);
//! simulation.trigger(p1, Broadcast(7_u8));
//! assert_eq!(simulation.expect(&mut at_p2), Deliver { from: p1, message: 7 });
//! ```

mod fair_loss;
mod inbox;
mod outbox;
mod packet;
mod properties;
mod protocol;
mod settings;

use std::marker::PhantomData;

pub use fair_loss::FairLossMulticast;
use kompics::prelude::*;
use kompics_check::{
    Abstraction, Algorithm, Layer, Layers, Mark, Request, Scripted, Specification, Stack, Text,
    Traced, Verb,
};
use kompics_net::{Deliver, Message, ProcessId};
use kompics_protocols::broadcast::Broadcast;
pub use packet::Packet;
pub use protocol::NackMulticast;
pub use settings::Settings;

/// Each other process delivers a sender's messages in order, and is told of any that it has to leave
/// out (RM1 to RM4). The sender does not deliver its own.
pub struct ReliableMulticast<M>(PhantomData<M>);

impl<M: Message> Port for ReliableMulticast<M> {
    type Requests = Broadcast<M>;
    type Indications = (Deliver<M>, Gap, Contact, Pressure);
}

/// A sender's next messages will never be delivered here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Event)]
pub struct Gap {
    /// The sender.
    pub from: ProcessId,
    /// How many they are.
    pub count: u64,
}

/// News of another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Event)]
pub enum Contact {
    /// It and this one hear each other.
    Reached(ProcessId),
    /// They no longer do. If it has crashed, its last messages may be lost.
    Silent(ProcessId),
    /// It has started again, and the last messages of its former life may be lost.
    Restarted(ProcessId),
}

/// Whether to go on broadcasting. Memory is bounded for a user that heeds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Event)]
pub enum Pressure {
    /// Many messages wait for slow receivers.
    Congested,
    /// None waits any more.
    Drained,
}

impl Traced for Gap {
    fn mark(&self) -> Mark<'_> {
        Mark::new("gap").from(self.from).number("count", self.count)
    }
}

impl Traced for Contact {
    fn mark(&self) -> Mark<'_> {
        match *self {
            Self::Reached(peer) => Mark::new("reached").peer(peer),
            Self::Silent(peer) => Mark::new("silent").peer(peer),
            Self::Restarted(peer) => Mark::new("restarted").peer(peer),
        }
    }
}

impl Traced for Pressure {
    fn mark(&self) -> Mark<'_> {
        Mark::new(if *self == Self::Congested { "congested" } else { "drained" })
    }
}

impl<M: Message> Abstraction for ReliableMulticast<M> {
    const SPECIFICATION: &'static Specification = &properties::SPECIFICATION;
}

impl<M: Message> Layer for ReliableMulticast<M> {
    fn standard(layers: &mut Layers) -> Uses<Self> {
        layers.build::<NackMulticast<M>>()
    }
}

impl Scripted for ReliableMulticast<Text> {
    const VERBS: &'static [Verb] = &[Verb::new("broadcast").text()];

    fn request(cx: &mut Scope, port: Uses<Self>, request: Request) {
        cx.trigger(&port, Broadcast(request.text));
    }
}

/// Its window and history are tiny, so that a search reaches their ends.
pub(crate) fn stack() -> Stack {
    type Multicast = NackMulticast<Text>;
    let stack = Stack::new(Multicast::NAME, Multicast::MODEL, |port, layers| {
        let (history, recall) = (properties::HISTORY, std::time::Duration::MAX);
        let settings = Settings { window: 3, history, recall, ..layers.timing().into() };
        Multicast::with_settings(port, layers, settings)
    });
    let stack = stack.titled("The message switcher's multicast").with_requests(24);
    properties::OF_THE_STACK.into_iter().fold(stack, Stack::with_property)
}
