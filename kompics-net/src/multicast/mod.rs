//! Datagrams to an IP multicast group. It needs the feature `sockets`.
//!
//! ```no_run
//! # extern crate kompics_core as kompics;
//! use kompics::prelude::*;
//! use kompics_net::multicast::{Cast, Heard, Membership, Multicast, SocketMulticast};
//!
//! let membership = Membership::bind("239.255.0.1:7400".parse()?)?;
//! let system = System::new();
//! let group: Uses<Multicast> =
//!     system.setup(|cx| cx.provide(|port| SocketMulticast::new(port, membership)));
//! let mut arrivals = system.receiver::<Heard, _>(&group);
//! system.publish(&group, Cast(b"anybody there?".into()))?;
//! println!("{:?}", arrivals.recv()?);
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! A datagram may be lost, doubled or reordered, and anybody on the network can read or forge one.

mod component;
mod membership;

use std::net::{Ipv4Addr, SocketAddr};

pub use component::SocketMulticast;
use kompics::{Event, Port};
pub use membership::Membership;

/// One multicast group, as the [module](self) describes.
pub struct Multicast;

impl Port for Multicast {
    type Requests = Cast;
    type Indications = (Heard, Joined);
}

/// Sends one datagram to every member, this one included. Beyond 1,472 bytes, an Ethernet carries it
/// in fragments. More than 65,507 are a fault.
#[derive(Clone, Debug, Event)]
pub struct Cast(pub Vec<u8>);

/// A datagram has arrived.
#[derive(Clone, Debug, Event)]
pub struct Heard {
    /// Where it claims to come from.
    pub from: SocketAddr,
    /// All of it.
    pub bytes: Vec<u8>,
}

/// The group has been joined, at first or after an outage, on the interface with this address.
#[derive(Clone, Copy, Debug, Event)]
pub struct Joined(pub Ipv4Addr);
