//! The order in which one component's timers are due.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::alarms::Nanos;
use super::timers::Ticket;

/// A cancelled timer stays here until it is met, so every reader says which tickets are live.
#[derive(Default)]
pub(super) struct Deadlines {
    /// The delays that the running handler has asked for. They share one reading of the clock, and
    /// those that it cancels again are never sorted.
    unstarted: SmallVec<[Deadline; 2]>,
    started: BinaryHeap<Deadline>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Deadline {
    pub(super) time: Nanos,
    pub(super) ticket: Ticket,
}

/// The earliest is the greatest. As one integer it is compared without a branch.
impl Ord for Deadline {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |this: &Self| u128::from(this.time) << 64 | u128::from(this.ticket.number);
        key(other).cmp(&key(self))
    }
}

impl PartialOrd for Deadline {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Deadlines {
    #[inline]
    pub(super) fn add_delay(&mut self, delay: Nanos, ticket: Ticket) {
        self.unstarted.push(Deadline { time: delay, ticket });
    }

    pub(super) fn add(&mut self, deadline: Deadline) {
        self.started.push(deadline);
    }

    #[inline]
    pub(super) fn has_unstarted(&self) -> bool {
        !self.unstarted.is_empty()
    }

    /// Lets the delays count from `now`. There are `live` tickets in all.
    pub(super) fn start(&mut self, now: Nanos, live: usize, is_live: impl Fn(Ticket) -> bool) {
        // Cancelled deadlines are swept out once they outnumber the live ones.
        if self.started.len() > 2 * live + 64 {
            self.started.retain(|deadline| is_live(deadline.ticket));
        }
        self.started.reserve(self.unstarted.len().min(live));
        for Deadline { time: delay, ticket } in std::mem::take(&mut self.unstarted) {
            if is_live(ticket) {
                self.started.push(Deadline { time: now + delay, ticket });
            }
        }
    }

    #[inline]
    pub(super) fn first(&mut self, is_live: impl Fn(Ticket) -> bool) -> Option<Deadline> {
        loop {
            let first = *self.started.peek()?;
            if is_live(first.ticket) {
                return Some(first);
            }
            self.remove_first();
        }
    }

    pub(super) fn remove_first(&mut self) {
        self.started.pop();
    }
}
