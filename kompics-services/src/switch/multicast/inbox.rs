//! What a receiver has of one sender's messages.

use std::collections::BTreeMap;

pub(super) struct Inbox<M> {
    /// All before it have been delivered or given up.
    pub(super) next: u64,
    /// The sender has sent at least so many.
    end: u64,
    /// The sender will not repair those before it.
    floor: u64,
    /// Those that have overtaken `next`, by less than a window.
    held: BTreeMap<u64, M>,
    window: u64,
}

pub(super) enum Step<M> {
    Message(M),
    Gap(u64),
}

impl<M> Inbox<M> {
    pub(super) fn new(window: u64) -> Self {
        Self { next: 0, end: 0, floor: 0, held: BTreeMap::new(), window }
    }

    /// Returns whether it shows that others are missing, which was not known before.
    pub(super) fn insert(&mut self, number: u64, message: M) -> bool {
        let is_early = number > self.end;
        self.end = self.end.max(number.saturating_add(1));
        if number >= self.next && number - self.next < self.window {
            self.held.insert(number, message);
        }
        is_early
    }

    /// The sender has told which numbers it can repair. Returns what [`insert`](Self::insert) does.
    pub(super) fn bound(&mut self, floor: u64, end: u64) -> bool {
        let is_news = end > self.end;
        self.floor = self.floor.max(floor);
        self.end = self.end.max(end);
        is_news
    }

    pub(super) fn pop(&mut self) -> Option<Step<M>> {
        if let Some(message) = self.held.remove(&self.next) {
            self.next += 1;
            return Some(Step::Message(message));
        }
        let resumption = self.held.keys().next().map_or(self.floor, |held| self.floor.min(*held));
        let count = resumption.checked_sub(self.next).filter(|count| *count > 0)?;
        self.next = resumption;
        Some(Step::Gap(count))
    }

    pub(super) fn is_behind(&self) -> bool {
        self.next < self.end
    }

    /// How far each missing message of the window is after `next`.
    pub(super) fn missing(&self) -> Vec<u64> {
        let offsets = 0..self.end.saturating_sub(self.next).min(self.window);
        offsets.filter(|offset| !self.held.contains_key(&(self.next + offset))).collect()
    }
}
