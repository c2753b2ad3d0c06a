//! Sorting frames by consumer.

use std::ops::Range;
use std::sync::Arc;

use kompics::prelude::*;

use super::events::{Delivery, Inbox, Parcel, Ticket};

/// A share leaves when it has this much, without waiting for the others.
const RIPE: usize = 64 << 10;

/// What each consumer is to get. A parcel that is all for one consumer is passed on as it is. Parts
/// are copied, since in a queue a small slice would keep all the rest in memory, and they are
/// gathered over several parcels, since each delivery costs an event and a system call.
#[derive(Default)]
pub(super) struct Shares {
    all: Vec<Share>,
    /// Those that the current parcel has added to.
    touched: Vec<usize>,
    /// Those that may have gathered something.
    pending: Vec<usize>,
}

struct Share {
    consumer: Inbox,
    /// For as long as it gets every frame of the current parcel, nothing is copied, and this is how
    /// far that goes.
    prefix: Option<usize>,
    /// Of the current parcel.
    frames: u64,
    gathered: Vec<u8>,
    gathered_frames: u64,
    tickets: Vec<Arc<Ticket>>,
    /// The size of its last delivery, which the next is likely to have too.
    expected: usize,
}

impl Shares {
    /// They are numbered in this order.
    pub(super) fn new(consumers: impl Iterator<Item = Inbox>) -> Self {
        let share = |consumer| {
            let (frames, gathered, gathered_frames, tickets, expected) = Default::default();
            Share {
                consumer,
                prefix: Some(0),
                frames,
                gathered,
                gathered_frames,
                tickets,
                expected,
            }
        };
        Self { all: consumers.map(share).collect(), ..Self::default() }
    }

    /// Gives a consumer the next run of the current parcel, whose bytes these are.
    #[inline]
    pub(super) fn add(&mut self, index: usize, bytes: &[u8], run: Range<usize>, frames: u64) {
        let share = &mut self.all[index];
        if share.frames == 0 {
            self.touched.push(index);
        }
        share.frames += frames;
        if share.prefix == Some(run.start) {
            share.prefix = Some(run.end);
        } else {
            share.copy_prefix(bytes);
            share.gathered.extend_from_slice(&bytes[run]);
        }
    }

    /// Ends the current parcel.
    pub(super) fn finish(&mut self, cx: &mut Scope, Parcel { bytes, ticket, .. }: &Parcel) {
        for index in self.touched.drain(..) {
            let share = &mut self.all[index];
            let frames = std::mem::take(&mut share.frames);
            if share.prefix == Some(bytes.len()) {
                share.deliver(cx);
                let tickets = [ticket.clone()].into_iter().collect();
                cx.trigger(&share.consumer, Delivery { bytes: bytes.clone(), frames, tickets });
            } else {
                self.pending.extend((share.gathered_frames == 0).then_some(index));
                share.copy_prefix(bytes);
                share.gathered_frames += frames;
                share.tickets.push(ticket.clone());
                if share.gathered.len() >= RIPE {
                    share.deliver(cx);
                }
            }
            share.prefix = Some(0);
        }
    }

    pub(super) fn are_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Sends all that has been gathered.
    pub(super) fn deliver(&mut self, cx: &mut Scope) {
        self.pending.drain(..).for_each(|index| self.all[index].deliver(cx));
    }
}

impl Share {
    #[inline]
    fn copy_prefix(&mut self, bytes: &[u8]) {
        if let Some(prefix) = self.prefix.take() {
            self.gathered.reserve(std::mem::take(&mut self.expected));
            self.gathered.extend_from_slice(&bytes[..prefix]);
        }
    }

    fn deliver(&mut self, cx: &mut Scope) {
        if let frames @ 1.. = std::mem::take(&mut self.gathered_frames) {
            self.expected = self.gathered.len().min(RIPE);
            let bytes = std::mem::take(&mut self.gathered).into_boxed_slice().into();
            let tickets = self.tickets.drain(..).collect();
            cx.trigger(&self.consumer, Delivery { bytes, frames, tickets });
        }
    }
}
