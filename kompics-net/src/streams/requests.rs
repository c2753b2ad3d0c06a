//! What a user asks of streams.

use kompics::Event;

use super::StreamId;
use crate::sockets::reactor::{Destination, Id};
use crate::sockets::{Address, Listener, ListenerId};

/// How a stream begins.
#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub(super) is_paused: bool,
    pub(super) queue_bytes: Option<usize>,
}

/// Accepts streams on a listener. Each begins with [`Opened`](super::Opened). A UDP listener is a
/// fault. Another `Listen` on the same listener changes the settings for later streams.
#[derive(Clone, Event)]
pub struct Listen {
    pub(super) listener: Listener,
    pub(super) options: Options,
    pub(super) caller: Option<String>,
}

impl Listen {
    /// With the listener's TLS, if it has any.
    pub fn on(listener: Listener) -> Self {
        Self { listener, options: Options::default(), caller: None }
    }

    /// Where it accepts.
    pub fn listener(&self) -> &Listener {
        &self.listener
    }

    /// If the listener has TLS, it lets in only those whose certificate is for `name`.
    #[must_use]
    pub fn only_for(self, name: &str) -> Self {
        Self { caller: Some(name.into()), ..self }
    }

    /// Its streams are not read until they are [resumed](Resume).
    #[must_use]
    pub fn paused(mut self) -> Self {
        self.options.is_paused = true;
        self
    }

    /// Its streams have this in place of [`queue_bytes`](crate::sockets::Limits::queue_bytes).
    #[must_use]
    pub fn with_queue_bytes(mut self, limit: usize) -> Self {
        self.options.queue_bytes = Some(limit);
        self
    }
}

/// Accepts the callers that wait for a listener, and lets go of it. Streams that are open go on.
#[derive(Clone, Copy, Debug, Event)]
pub struct StopListening(pub ListenerId);

/// Makes one stream. Attempts go on, with back-off, until it is [`Opened`](super::Opened) or the
/// user closes it, and what is written meanwhile waits. An address that no attempt could reach,
/// such as UDP's, is a fault.
///
/// A stream that has closed stays closed. To reconnect, dial [again](Self::again), after a pause of your own if
/// the other side might hang up at once.
///
/// ```
/// # extern crate kompics_core as kompics;
/// # use kompics::prelude::*;
/// # use kompics_net::sockets::Address;
/// # use kompics_net::streams::{Dial, Streams, Write};
/// fn greet(cx: &mut Scope, streams: Uses<Streams>, address: Address) {
///     let dial = Dial::to(address);
///     let stream = dial.stream();
///     cx.trigger(&streams, dial);
///     cx.trigger(&streams, Write { stream, bytes: b"hello\n".into() });
/// }
/// ```
#[derive(Clone, Event)]
pub struct Dial {
    pub(super) stream: StreamId,
    pub(super) destination: Destination,
    pub(super) options: Options,
}

impl Dial {
    /// Without TLS.
    pub fn to(address: Address) -> Self {
        let destination = Destination { address, tls: None };
        Self { stream: StreamId(Id::new()), destination, options: Options::default() }
    }

    /// The stream that this makes.
    pub fn stream(&self) -> StreamId {
        self.stream
    }

    /// Where it leads.
    pub fn address(&self) -> &Address {
        &self.destination.address
    }

    /// The same for a new stream.
    #[must_use]
    pub fn again(&self) -> Self {
        Self { stream: StreamId(Id::new()), ..self.clone() }
    }

    /// The stream is not read until it is [resumed](Resume).
    #[must_use]
    pub fn paused(mut self) -> Self {
        self.options.is_paused = true;
        self
    }

    /// With TLS, to somebody whose certificate is for `name`.
    #[cfg(feature = "tls")]
    #[must_use]
    pub fn with_tls(mut self, tls: crate::sockets::Tls, name: &str) -> Self {
        self.destination.tls = Some((tls, name.into()));
        self
    }

    /// The stream has this in place of [`queue_bytes`](crate::sockets::Limits::queue_bytes).
    #[must_use]
    pub fn with_queue_bytes(mut self, limit: usize) -> Self {
        self.options.queue_bytes = Some(limit);
        self
    }
}

/// Sends bytes. Writes that are triggered together leave in one system call.
#[derive(Clone, Debug, Event)]
pub struct Write {
    /// The stream.
    pub stream: StreamId,
    /// What to send.
    pub bytes: Vec<u8>,
}

/// Stops reading a stream, which in time stops its sender. What has been read already still
/// arrives. That the other side has left is not noticed either, until the stream is resumed.
#[derive(Clone, Copy, Debug, Event)]
pub struct Pause(pub StreamId);

/// Reads a paused stream again.
#[derive(Clone, Copy, Debug, Event)]
pub struct Resume(pub StreamId);

/// Sends what has been written, then closes the stream. What arrives meanwhile is discarded. It
/// takes at most [`silence_time`](crate::sockets::Limits::silence_time).
#[derive(Clone, Copy, Debug, Event)]
pub struct Close(pub StreamId);

/// Closes a stream at once, and discards what waits.
#[derive(Clone, Copy, Debug, Event)]
pub struct Abort(pub StreamId);
