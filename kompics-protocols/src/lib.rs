//! The algorithms of *Introduction to Reliable and Secure Distributed Programming* (Cachin,
//! Guerraoui and Rodrigues, 2011), as components. Use them through the `kompics` crate.
//!
//! Each folder is one abstraction: its port, its properties, and a file for each algorithm.
//! Algorithms name only the ports beneath them, so any implementation of a layer fits. Numbers are
//! those of the second edition. Costs count the sends on perfect links, those to oneself included,
//! for N processes and no failure.

// The `Event` derive names the core as users do.
extern crate kompics_core as kompics;

pub mod broadcast;
mod catalogue;
pub mod consensus;
mod deliveries;
pub mod detectors;
pub mod links;
mod logging;
mod number_set;
mod ports;
pub mod registers;
pub mod replication;
pub mod variants;

pub use catalogue::{specifications, stacks};
pub use deliveries::{no_creation, no_duplication};
pub use logging::Redeliver;
pub use number_set::NumberSet;

/// What nearly every algorithm's file needs.
mod prelude {
    pub use kompics::prelude::*;
    pub use kompics_check::{
        Abstraction, Algorithm, Checked, History, Layer, Layers, Mark, Model, Property, Request,
        Scripted, Specification, Text, Timing, Traced, Verb, require, violation,
    };
    pub use kompics_net::{Deliver, Group, Message, ProcessId, Transmit};
    pub use serde::{Deserialize, Serialize};
}
