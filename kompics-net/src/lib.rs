//! Processes, messages and the [`Network`] port, on which protocols are built. Use it through the
//! `kompics` crate.
//!
//! A simulator and a socket driver provide the same port, so a protocol cannot tell them apart.

// The `Event` derive names the core as users do.
extern crate kompics_core as kompics;

#[cfg(feature = "sockets")]
pub mod multicast;
mod multiplexer;
mod network;
#[cfg(feature = "sockets")]
pub mod ordered;
mod payload;
mod process;
#[cfg(feature = "sockets")]
pub mod sockets;
#[cfg(feature = "sockets")]
pub mod streams;

pub use multiplexer::{Carrier, Multiplexer};
pub use network::{Deliver, Envelope, Network, Topic, Transmit};
pub use payload::{CodecError, Message, Payload, fingerprint};
pub use process::{Group, ProcessId, Processes};
