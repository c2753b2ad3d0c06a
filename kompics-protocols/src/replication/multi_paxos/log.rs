//! The slots that a replica has in memory.

use std::collections::VecDeque;
use std::ops::Range;

use super::wire::Slot;

/// The range that any other widens.
const NOTHING: Range<u64> = Range { start: u64::MAX, end: 0 };

/// Slots with no gaps. Those before `decided` are final and have been applied.
pub(super) struct Log<C> {
    start: u64,
    slots: VecDeque<Slot<C>>,
    pub(super) decided: u64,
    /// Covers the slots that have changed since they were last stored.
    changed: Range<u64>,
}

impl<C> Log<C> {
    pub(super) fn new(start: u64, slots: VecDeque<Slot<C>>) -> Self {
        Self { start, slots, decided: start, changed: NOTHING }
    }

    pub(super) fn start(&self) -> u64 {
        self.start
    }

    pub(super) fn end(&self) -> u64 {
        self.start + self.slots.len() as u64
    }

    #[inline]
    pub(super) fn get(&self, index: u64) -> Option<&Slot<C>> {
        self.slots.get(index.checked_sub(self.start)? as usize)
    }

    /// Those of `indices` that it has.
    pub(super) fn range(&self, indices: Range<u64>) -> impl Iterator<Item = (u64, &Slot<C>)> {
        let indices = indices.start.max(self.start)..indices.end;
        indices.map_while(|index| Some((index, self.get(index)?)))
    }

    /// Replaces an undecided slot, or adds the next.
    #[inline(always)]
    pub(super) fn put(&mut self, index: u64, slot: Slot<C>) {
        assert!((self.decided..=self.end()).contains(&index), "slot {index} is not open");
        match index == self.end() {
            true => self.slots.push_back(slot),
            false => self.slots[(index - self.start) as usize] = slot,
        }
        self.changed = self.changed.start.min(index)..self.changed.end.max(index + 1);
    }

    pub(super) fn take_changed(&mut self) -> Range<u64> {
        std::mem::replace(&mut self.changed, NOTHING)
    }

    pub(super) fn drop_undecided(&mut self) {
        self.slots.truncate((self.decided - self.start) as usize);
    }

    /// Drops the slots before `index`, which a snapshot stands for. It may be past the end.
    pub(super) fn drop_before(&mut self, index: u64) {
        let count = index.saturating_sub(self.start).min(self.slots.len() as u64);
        self.slots.drain(..count as usize);
        (self.start, self.decided) = (self.start.max(index), self.decided.max(index));
    }
}
