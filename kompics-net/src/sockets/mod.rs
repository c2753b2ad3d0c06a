//! The [`Network`](crate::Network) port on TCP, UDP, Unix sockets and in-process links, and the
//! listeners, addresses and TLS that [streams](crate::streams) share with it. It needs the feature
//! `sockets`, and TLS needs `tls`. `docs/network.md` has the guarantees and the wire format.
//!
//! ```
//! # extern crate kompics_core as kompics;
//! use kompics::prelude::*;
//! use kompics_net::sockets::{Listener, SocketNetwork};
//! use kompics_net::{Deliver, Envelope, Group, Network, Payload, ProcessId, Topic, Transmit};
//!
//! let listeners = [Listener::bind("127.0.0.1:0")?, Listener::bind("127.0.0.1:0")?];
//! let peers = listeners.each_ref().map(|own| own.address().clone());
//!
//! let system = System::new();
//! let mut ranks = ProcessId::all(2);
//! let [first, second]: [Uses<Network>; 2] = listeners.map(|listener| {
//!     let group = Group::new(ranks.next().unwrap(), 2);
//!     system.setup(|cx| cx.provide(|port| SocketNetwork::new(port, group, listener, &peers)))
//! });
//!
//! let mut arrivals = system.receiver::<Deliver<Envelope>, _>(&second);
//! let message = Envelope { topic: Topic::new("numbers"), payload: Payload::new(7_u8) };
//! system.publish(&first, Transmit { to: ProcessId::new(1), message })?;
//! assert_eq!(arrivals.recv()?.message.payload.open::<u8>()?, 7);
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! Each peer's [`Address`] chooses its transport. Without TLS, whoever reaches the listener can claim
//! any rank, so [`Listener::bind`] accepts only addresses that other hosts cannot reach.
//!
//! A message is delivered whole and at most once. It is lost if its connection breaks after it was
//! written, if its peer's queue is full, or if it still waits when the component has stopped.
//!
//! The component encodes messages and writes them from its worker, after a burst or every 8 KiB.
//! One more thread, the reactor, accepts, dials, reads, and writes whatever a socket could not take
//! at once. It goes on while every worker is busy, and sleeps from 50 µs after the last message.

pub(crate) mod address;
mod connector;
mod error;
mod limits;
pub(crate) mod listener;
pub(crate) mod logic;
mod network;
pub(crate) mod outlet;
pub(crate) mod reactor;
#[cfg_attr(not(feature = "tls"), path = "tls/absent.rs")]
mod tls;
mod wire;

pub use address::{Address, AddressError};
pub(crate) use connector::Connectors;
pub use connector::{Connector, Door};
pub use error::ConnectionError;
pub use limits::Limits;
pub use listener::{BindError, Listener, ListenerId};
pub use network::{SocketNetwork, Status};
#[cfg(feature = "certificates")]
pub use tls::authority::{Authority, Credentials};
#[cfg(feature = "tls")]
pub use tls::{Tls, TlsError};
