//! Distributed protocols as reactive components: written once, then searched for bugs in a
//! deterministic simulator, drawn as diagrams, and run over sockets.
//!
//! The component model is at the top of this crate: start at [`Component`], [`Port`] and
//! [`System`]. Each module is a cargo feature of the same name, and all are on by default.

#[cfg(feature = "check")]
pub use kompics_check as check;
#[cfg(feature = "cli")]
pub use kompics_cli as cli;
pub use kompics_core::*;
#[cfg(feature = "net")]
pub use kompics_net as net;
#[cfg(feature = "protocols")]
pub use kompics_protocols as protocols;
#[cfg(feature = "services")]
pub use kompics_services as services;
#[cfg(feature = "sim")]
pub use kompics_sim as sim;
#[cfg(any(feature = "check", feature = "store"))]
pub use kompics_store as store;
// For `#[message]`.
#[cfg(feature = "net")]
#[doc(hidden)]
pub use serde;

/// What nearly every component, protocol and test needs.
pub mod prelude {
    #[cfg(feature = "check")]
    pub use kompics_check::{
        Abstraction, Algorithm, Checked, History, Issuers, Layer, Layers, Mark, Model, Property,
        Record, Request, Scripted, Specification, Stack, Text, Traced, Verb, require, violation,
    };
    #[cfg(feature = "cli")]
    pub use kompics_cli::Cli;
    pub use kompics_core::prelude::*;
    #[cfg(feature = "check")]
    pub use kompics_macros::Traced;
    #[cfg(feature = "net")]
    pub use kompics_macros::message;
    #[cfg(feature = "net")]
    pub use kompics_net::{Deliver, Group, Message, ProcessId, Transmit};
    #[cfg(feature = "sim")]
    pub use kompics_sim::{Search, Simulation};
    #[cfg(any(feature = "check", feature = "store"))]
    pub use kompics_store::{Store, Table, Variable};
}

/// The Rust blocks of the manual.
#[cfg(all(doctest, feature = "cli"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/model.md")]
    struct Model;
    #[doc = include_str!("../docs/network.md")]
    struct Network;
    #[doc = include_str!("../docs/gateway.md")]
    struct Gateway;
    #[doc = include_str!("../docs/kv.md")]
    struct Kv;
    #[doc = include_str!("../docs/replication.md")]
    struct Replication;
    #[doc = include_str!("../docs/reports.md")]
    struct Reports;
    #[doc = include_str!("../docs/storage.md")]
    struct Storage;
    #[doc = include_str!("../docs/switch.md")]
    struct Switch;
    #[doc = include_str!("../docs/testing.md")]
    struct Testing;
    #[doc = include_str!("../docs/teaching.md")]
    struct Teaching;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
}
