//! What a user is told of streams.

use std::fmt;

use kompics::{Event, Keyed};

use super::{Receipt, StreamId, Writer};
use crate::sockets::{Address, ConnectionError, ListenerId};

/// A stream has been accepted or dialled, and is past its TLS handshake.
#[derive(Clone, Debug, Event)]
#[non_exhaustive]
pub struct Opened {
    /// The stream.
    pub stream: StreamId,
    /// The listener that accepted it, or `None` if it was dialled.
    pub listener: Option<ListenerId>,
    /// The other end. For a caller that has no address, as on a Unix socket, the listener's.
    pub address: Address,
    /// For a user that keeps a queue of its own.
    pub writer: Writer,
    /// On a Unix socket, the effective user id of the other end, as the kernel vouches for it.
    pub user: Option<u32>,
}

/// The next bytes of a stream, cut anywhere.
///
/// They count as unhandled until this event is dropped, which is at the end of the handler unless
/// it keeps the receipt or passes it on. The bytes alone can be kept freely.
#[derive(Clone, Event)]
#[non_exhaustive]
pub struct Received {
    /// The stream.
    pub stream: StreamId,
    /// At least one.
    pub bytes: Vec<u8>,
    /// What counts them as unhandled.
    pub receipt: Receipt,
}

/// The other side will send no more, though it may still read. Answer with
/// [`Close`](super::Close) once everything is written.
#[derive(Clone, Copy, Debug, Event)]
pub struct Ended(pub StreamId);

/// 1 MiB waits to be sent, or a quarter of the stream's limit if that is less. Stop writing to it,
/// or [`Pause`](super::Pause) whatever feeds it, until it is [`Drained`].
#[derive(Clone, Copy, Debug, Event)]
pub struct Congested(pub StreamId);

/// Nothing waits any more for a stream that was [`Congested`], or its [`Writer`] may take more.
#[derive(Clone, Copy, Debug, Event)]
pub struct Drained(pub StreamId);

/// One attempt to dial has failed. Another follows.
#[derive(Clone, Debug, Event)]
#[non_exhaustive]
pub struct DialFailed {
    /// The stream.
    pub stream: StreamId,
    /// What went wrong.
    pub error: ConnectionError,
}

/// A stream is gone. This is its last event.
#[derive(Clone, Debug, Event)]
#[non_exhaustive]
pub struct Closed {
    /// The stream.
    pub stream: StreamId,
    /// `None` if either side has closed it on purpose.
    pub error: Option<ConnectionError>,
    /// The bytes that still waited in its queue. Those before them may not have arrived either.
    pub unsent: usize,
}

impl fmt::Debug for Received {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Received({:?}, <{} bytes>)", self.stream, self.bytes.len())
    }
}

macro_rules! keyed_by_stream {
    ($($event:ident.$field:tt),+) => {$(
        impl Keyed for $event {
            type Key = StreamId;

            fn key(&self) -> StreamId {
                self.$field
            }
        }
    )+};
}

keyed_by_stream!(Opened.stream, Received.stream, Ended.0, Congested.0, Drained.0);
keyed_by_stream!(DialFailed.stream, Closed.stream);
