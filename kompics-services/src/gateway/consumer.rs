//! The Consumer Handler: it keeps one consumer's queue, and writes it without ever blocking.

use std::sync::Arc;
use std::time::Duration;

use kompics::prelude::*;
use kompics_net::streams::{
    Abort, Close, Closed, Drained, Ended, Opened, Resume, StreamId, Streams, Writer,
};

use super::events::{Delivery, Inbox, Notice, Read, Retired, Ticket};
use super::queue::Queue;
use super::{ConsumerCounts, Counts};

/// The overflows of an absent consumer share a line of the log for this long.
const LOG_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct ConsumerHandler {
    name: String,
    inbox: Inbox,
    streams: Uses<Streams>,
    retirements: Channel<Retired>,
    terms: Terms,
    connection: Option<(StreamId, Writer)>,
    queue: Queue,
    /// Those of the parcels that have filled a lossless queue.
    tickets: Vec<Arc<Ticket>>,
    state: State,
    /// Its `delivered` and `queued` are in the queue instead.
    counts: ConsumerCounts,
}

#[derive(Default)]
struct Terms {
    queue_bytes: usize,
    is_lossless: bool,
    is_suspended: bool,
    drain_time: Duration,
}

#[derive(Default)]
struct State {
    /// A `Flush` is on its way.
    is_flushing: bool,
    /// The socket is full, and `Drained` will come.
    is_blocked: bool,
    /// The consumer has written something.
    has_written: bool,
    /// The connection on which all has been sent, until the consumer has closed it too.
    closing: Option<StreamId>,
    /// Once it is dismissed, whether the consumer has taken anything lately.
    progress: Option<bool>,
    /// During a pause of the log, the frames that have been dropped in it.
    unlogged: Option<u64>,
}

/// Sent to itself, so that the deliveries that have come meanwhile leave in one write.
#[derive(Clone, Event)]
struct Flush;

impl Component for ConsumerHandler {
    fn create(&mut self, cx: &mut Context<Self>) {
        let flushes: Channel<Flush> = cx.channel();
        cx.set_name(&self.name);
        cx.subscribe(&self.inbox, move |this, cx, delivery| {
            this.enqueue(cx, delivery);
            if !this.state.is_blocked && !std::mem::replace(&mut this.state.is_flushing, true) {
                cx.trigger(&flushes, Flush);
            }
        });
        cx.subscribe(&flushes, |this, _, Flush| {
            this.state.is_flushing = false;
            this.send();
        });
        cx.subscribe(&self.inbox, |this, _, Drained(_)| this.send());
        cx.subscribe(&self.inbox, Self::open);
        // What it writes is of no interest, but that it does is.
        cx.subscribe(&self.inbox, |this, _, _: Read| this.state.has_written = true);
        cx.subscribe(&self.inbox, |this, cx, Ended(stream)| this.lose(cx, stream));
        cx.subscribe(&self.inbox, Self::closed);
        cx.subscribe(&self.inbox, Self::heed);
        cx.upon(Self::is_finished, Self::retire);
    }
}

impl ConsumerHandler {
    pub(super) fn new(
        name: String,
        inbox: Inbox,
        streams: Uses<Streams>,
        retirements: Channel<Retired>,
    ) -> Self {
        let (terms, connection, queue, tickets, state, counts) = Default::default();
        Self { name, inbox, streams, retirements, terms, connection, queue, tickets, state, counts }
    }

    fn enqueue(&mut self, cx: &mut Context<Self>, delivery: Delivery) {
        let Delivery { bytes, frames, tickets } = delivery;
        if self.is_full() && !self.terms.is_lossless {
            // It may be this handler that is behind, and not the consumer.
            self.send();
            if self.is_full() {
                self.overflow(cx);
            }
        }
        self.queue.push(bytes, frames);
        if self.is_full() && self.terms.is_lossless {
            self.tickets.extend(tickets);
        }
    }

    fn is_full(&self) -> bool {
        self.queue.backlog() >= self.terms.queue_bytes.max(1)
    }

    fn send(&mut self) {
        if let Some((_, writer)) = self.connection.as_ref().filter(|_| !self.terms.is_suspended) {
            let sent = self.queue.send(|slices| writer.write(slices));
            self.state.progress.iter_mut().for_each(|progress| *progress |= sent > 0);
        }
        self.state.is_blocked = !self.queue.is_empty();
        if !(self.is_full() && self.terms.is_lossless) {
            self.tickets.clear();
        }
    }

    /// The whole queue goes, so that the next connection has no gap in it.
    fn overflow(&mut self, cx: &mut Context<Self>) {
        let (connection, dropped) = (self.connection.take(), self.queue.clear());
        // `Close` would wait for a consumer that does not read, and so would the next dial.
        connection.iter().for_each(|(stream, _)| cx.trigger(&self.streams, Abort(*stream)));
        self.counts.dropped += dropped;
        self.counts.overflows += 1;
        match &mut self.state.unlogged {
            _ if connection.is_some() => tracing::warn!(
                "consumer {} is disconnected: its queue has overflowed, and {dropped} frames are \
                 dropped",
                self.name
            ),
            Some(unlogged) => *unlogged += dropped,
            None => self.log_absence(cx, dropped),
        }
    }

    fn log_absence(&mut self, cx: &mut Context<Self>, dropped: u64) {
        self.state.unlogged = (dropped > 0).then_some(0);
        if dropped > 0 {
            tracing::warn!(
                "consumer {} is absent: its queue has overflowed, and {dropped} frames are dropped",
                self.name
            );
            cx.after(LOG_PAUSE, |this, cx| this.log_absence(cx, this.state.unlogged.unwrap_or(0)));
        }
    }

    fn open(&mut self, cx: &mut Context<Self>, Opened { stream, address, writer, .. }: Opened) {
        // The old one may be dead without our knowing, and must not lock a restarted consumer out.
        if self.connection.is_some() {
            tracing::warn!("consumer {} has a new connection, so its old one is closed", self.name);
        }
        tracing::info!("consumer {} is connected at {address}", self.name);
        self.hang_up(cx);
        self.connection = Some((stream, writer));
        cx.trigger(&self.streams, Resume(stream));
        self.send();
    }

    fn lose(&mut self, cx: &mut Context<Self>, stream: StreamId) {
        if self.connection.as_ref().is_some_and(|(current, _)| *current == stream) {
            tracing::info!("consumer {} has left", self.name);
            self.hang_up(cx);
        }
    }

    fn closed(&mut self, cx: &mut Context<Self>, Closed { stream, error, .. }: Closed) {
        self.lose(cx, stream);
        if self.state.closing.take_if(|closing| *closing == stream).is_some()
            && let Some(error) = error
        {
            tracing::warn!("consumer {} may not have got its last frames: {error}", self.name);
        }
    }

    fn hang_up(&mut self, cx: &mut Scope) {
        if let Some((stream, _)) = self.connection.take() {
            cx.trigger(&self.streams, Close(stream));
            self.queue.rewind();
        }
    }

    fn heed(&mut self, cx: &mut Context<Self>, notice: Notice) {
        match notice {
            Notice::Configure(config) => {
                let own = &config.consumers[&self.name];
                self.terms = Terms {
                    queue_bytes: own.queue_bytes,
                    is_lossless: own.is_lossless,
                    is_suspended: own.is_suspended,
                    drain_time: config.drain_time,
                };
                self.send();
            }
            Notice::Moved => self.hang_up(cx),
            Notice::Dismissed => {
                (self.terms.is_suspended, self.state.progress) = (false, Some(true));
                self.review(cx);
            }
            Notice::Count(census) => census.add(cx, self.counts()),
        }
    }

    /// Goes on for as long as a dismissed consumer takes something.
    fn review(&mut self, cx: &mut Context<Self>) {
        // A slow consumer makes a little room long before its socket says so.
        self.send();
        if self.state.progress == Some(true) {
            self.state.progress = Some(false);
            cx.after(self.terms.drain_time, Self::review);
        } else {
            self.hang_up(cx);
        }
    }

    fn is_finished(&self) -> bool {
        let is_served = |(_, writer): &(_, Writer)| self.queue.is_empty() && writer.is_flushed();
        self.state.progress.is_some()
            && self.state.closing.is_none()
            && self.connection.as_ref().is_none_or(is_served)
    }

    fn retire(&mut self, cx: &mut Context<Self>) {
        // If this process had gone, the consumer's next write would reset the connection, and the
        // kernel would throw away the frames that it still holds.
        let open = self.connection.as_ref().map(|(stream, _)| *stream);
        self.state.closing = open.filter(|_| self.state.has_written);
        self.hang_up(cx);
        if self.state.closing.is_some() {
            return tracing::info!("consumer {} has yet to close its connection", self.name);
        }
        let left = self.queue.clear();
        if let dropped @ 1.. = left + self.state.unlogged.unwrap_or(0) {
            tracing::warn!("consumer {} is given up, and {dropped} frames are dropped", self.name);
        }
        self.counts.dropped += left;
        cx.trigger(&self.retirements, Retired(self.inbox, self.counts()));
        (self.queue, self.tickets, self.state, self.counts) = Default::default();
    }

    fn counts(&self) -> Counts {
        let (queued, bytes) = self.queue.waiting();
        let own = ConsumerCounts {
            connections: self.connection.is_some().into(),
            delivered: self.queue.delivered(),
            queued,
            queued_bytes: bytes as u64,
            ..self.counts
        };
        Counts { consumers: [(self.name.clone(), own)].into(), ..Counts::default() }
    }
}
