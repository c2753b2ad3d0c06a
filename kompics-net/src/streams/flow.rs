//! Flow control for users that are made of several components.

use std::fmt;
use std::io::IoSlice;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::service::Shared;

/// A stream is not read while this much of it is unhandled.
pub(super) const UNHANDLED_BYTES: usize = 256 << 10;

/// Counts so many bytes of a stream as unhandled, for as long as it exists. A clone counts them
/// again. The stream is not read while 256 KiB are unhandled.
///
/// Queues between components count events and not bytes. A receipt that travels with the bytes
/// bounds them all the way, and whoever keeps it slows the sender.
///
/// ```
/// # extern crate kompics_core as kompics;
/// # use kompics::prelude::*;
/// # use kompics_net::streams::{Receipt, Received};
/// #[derive(Clone, Event)]
/// struct Text(String, Receipt);
///
/// fn decode(cx: &mut Scope, texts: Channel<Text>, Received { bytes, receipt, .. }: Received) {
///     cx.trigger(&texts, Text(String::from_utf8_lossy(&bytes).into(), receipt));
/// }
/// ```
pub struct Receipt(Arc<Shared>, usize);

/// Writes to a stream on the caller's own thread, and only what the socket takes at once. So
/// components can write to their streams in parallel, and know what has left.
///
/// ```
/// # use kompics_net::streams::Writer;
/// # use std::io::IoSlice;
/// /// Call it after adding to the queue, and on `Drained`.
/// fn send(writer: &Writer, queue: &mut Vec<u8>) {
///     let taken = writer.write(&mut [IoSlice::new(queue)]);
///     queue.drain(..taken);
/// }
/// ```
#[derive(Clone)]
pub struct Writer(pub(super) Arc<Shared>);

impl Receipt {
    pub(super) fn new(shared: &Arc<Shared>, bytes: usize) -> Self {
        shared.unhandled.fetch_add(bytes, SeqCst);
        Self(shared.clone(), bytes)
    }

    /// One for so many bytes in place of this, such as for a message that took several reads.
    #[must_use]
    pub fn resized(self, bytes: usize) -> Self {
        Self::new(&self.0, bytes)
    }
}

impl Clone for Receipt {
    fn clone(&self) -> Self {
        Self::new(&self.0, self.1)
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        let before = self.0.unhandled.fetch_sub(self.1, SeqCst);
        if before >= UNHANDLED_BYTES && before - self.1 < UNHANDLED_BYTES {
            self.0.outlet.reactor.wake_by_ref();
        }
    }
}

impl Writer {
    /// Returns how many bytes were taken. If that is not all, or they are not
    /// [flushed](Self::is_flushed), [`Drained`](super::Drained) or [`Closed`](super::Closed) follows.
    /// The slices may be changed, as by [`IoSlice::advance_slices`].
    ///
    /// It never blocks. It may overtake a [`Write`](super::Write) that is still on its way.
    pub fn write(&self, slices: &mut [IoSlice]) -> usize {
        let length: usize = slices.iter().map(|slice| slice.len()).sum();
        // Afterwards would be too late: the reactor may have passed over the socket's event by then.
        self.0.is_awaited.store(true, SeqCst);
        let taken = self.0.outlet.offer(slices);
        if taken == length && self.is_flushed() {
            self.0.is_awaited.store(false, SeqCst);
        }
        taken
    }

    /// Whether the operating system has all that was taken. Under TLS, up to 64 KiB may lag.
    pub fn is_flushed(&self) -> bool {
        !self.0.outlet.has_backlog()
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}
