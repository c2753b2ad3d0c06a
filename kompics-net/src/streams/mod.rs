//! Raw byte streams, for speaking to programs that are not Kompics processes. It needs the feature
//! `sockets`.
//!
//! ```
//! # extern crate kompics_core as kompics;
//! use std::io::{Read, Write as _};
//!
//! use kompics::prelude::*;
//! use kompics_net::sockets::Listener;
//! use kompics_net::streams::{
//!     Close, Congested, Drained, Ended, Listen, Pause, Received, Resume, SocketStreams, Streams, Write,
//! };
//!
//! struct Echo(Uses<Streams>);
//!
//! impl Component for Echo {
//!     fn create(&mut self, cx: &mut Context<Self>) {
//!         let streams = self.0;
//!         cx.subscribe(&streams, move |_, cx, Received { stream, bytes, .. }| {
//!             cx.trigger(&streams, Write { stream, bytes });
//!         });
//!         // A client that does not read its answers is not read either.
//!         cx.subscribe(&streams, move |_, cx, Congested(stream)| cx.trigger(&streams, Pause(stream)));
//!         cx.subscribe(&streams, move |_, cx, Drained(stream)| cx.trigger(&streams, Resume(stream)));
//!         cx.subscribe(&streams, move |_, cx, Ended(stream)| cx.trigger(&streams, Close(stream)));
//!     }
//! }
//!
//! let listener = Listener::bind("127.0.0.1:0")?;
//! let address = listener.address().to_string();
//! let system = System::new();
//! system.setup(|cx| {
//!     let streams: Uses<Streams> = cx.provide(SocketStreams::new);
//!     cx.create(Echo(streams));
//!     cx.trigger(&streams, Listen::on(listener));
//! });
//!
//! let (mut client, mut answer) = (std::net::TcpStream::connect(address)?, String::new());
//! client.write_all(b"hello")?;
//! client.shutdown(std::net::Shutdown::Write)?;
//! client.read_to_string(&mut answer)?;
//! assert_eq!(answer, "hello");
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! A stream's events come in this order: any [`DialFailed`], [`Opened`], any [`Received`], perhaps
//! [`Ended`], and last of all exactly one [`Closed`]. Each is [`Keyed`](kompics::Keyed) by its
//! stream, so a component can serve one stream alone: listen [`paused`](Listen::paused), and let
//! it [`Resume`] once it has subscribed. A request for a stream that is closed is ignored.
//!
//! | Direction | Backpressure | Bound |
//! |---|---|---|
//! | In | A stream is not read while it is paused, or while the user is behind | 256 KiB of a stream's [`Received`] events exist at a time, and one read of up to 64 KiB more |
//! | Out | [`Congested`], then [`Drained`] | A write closes the stream if [`queue_bytes`](crate::sockets::Limits::queue_bytes) wait already |
//!
//! A pipeline of components passes the [`Receipt`] along to carry the first bound to its end. A user
//! with a queue of its own writes through the stream's [`Writer`].
//!
//! Who may connect is decided by the [`Listener`](crate::sockets::Listener): this host only, or
//! anybody with a certificate, unless its maker has opted out.

mod component;
mod flow;
mod indications;
mod requests;
mod service;

pub use component::SocketStreams;
pub use flow::{Receipt, Writer};
pub use indications::{Closed, Congested, DialFailed, Drained, Ended, Opened, Received};
pub use requests::{Abort, Close, Dial, Listen, Pause, Resume, StopListening, Write};

use crate::sockets::reactor::Id;

/// Byte streams over TCP, Unix sockets, in-process links or a user's own transport, as the
/// [module](self) describes.
pub struct Streams;

impl kompics::Port for Streams {
    type Requests = (Listen, StopListening, Dial, Write, Pause, Resume, Close, Abort);
    type Indications = (Opened, Received, Ended, Congested, Drained, DialFailed, Closed);
}

/// One stream. No two in a process have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StreamId(Id);
