//! A sender's messages: those that are kept for repairs, then those that wait for the window.

use std::collections::VecDeque;
use std::time::Duration;

pub(super) struct Outbox<M> {
    entries: VecDeque<Entry<M>>,
    /// The number of the first entry.
    pub(super) floor: u64,
    /// The number of the first that has not been sent.
    pub(super) sent: u64,
}

struct Entry<M> {
    message: M,
    born: Duration,
    repaired: Option<Duration>,
}

impl<M: Clone> Outbox<M> {
    pub(super) fn new() -> Self {
        Self { entries: VecDeque::new(), floor: 0, sent: 0 }
    }

    pub(super) fn push(&mut self, message: M, now: Duration) {
        self.entries.push_back(Entry { message, born: now, repaired: None });
    }

    pub(super) fn waiting(&self) -> u64 {
        self.floor + self.entries.len() as u64 - self.sent
    }

    /// The next message to send, if its number is below `limit`.
    pub(super) fn take(&mut self, limit: u64, history: u64) -> Option<(u64, M)> {
        let (number, entry) = (self.sent, self.entries.get((self.sent - self.floor) as usize)?);
        let message = (number < limit).then(|| entry.message.clone())?;
        self.sent += 1;
        if self.sent - self.floor > history {
            self.entries.pop_front();
            self.floor += 1;
        }
        Some((number, message))
    }

    /// A message to send again. Many receivers may miss the same one, and one repair in a `pause`
    /// serves them all.
    pub(super) fn repair(&mut self, number: u64, now: Duration, pause: Duration) -> Option<M> {
        let index = number.checked_sub(self.floor).filter(|_| number < self.sent)?;
        let entry = &mut self.entries[index as usize];
        entry.repaired.is_none_or(|last| now >= last + pause).then(|| {
            entry.repaired = Some(now);
            entry.message.clone()
        })
    }

    /// The number of the first message that is from `time` or later, or else has yet to be sent.
    pub(super) fn first_since(&self, time: Duration) -> u64 {
        self.sent.min(self.floor + self.entries.partition_point(|entry| entry.born < time) as u64)
    }
}
