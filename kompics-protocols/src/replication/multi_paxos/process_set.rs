//! Sets of processes, as one word.

use std::fmt;

use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ProcessSet(u64);

impl ProcessSet {
    pub(super) const ALL: Self = Self(u64::MAX);

    pub(super) fn of(process: ProcessId) -> Self {
        Self(1_u64.unbounded_shl(process.rank() as u32))
    }

    pub(super) fn contains(self, process: ProcessId) -> bool {
        self.0 & Self::of(process).0 != 0
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(super) fn set(&mut self, process: ProcessId, is_in: bool) {
        let one = Self::of(process);
        *self = if is_in { self.union(one) } else { self.without(one) };
    }

    /// Whether it has more than half of `members`.
    pub(super) fn is_majority_of(self, members: Self) -> bool {
        members.mostly(|member| self.contains(member))
    }

    /// Whether it holds for more than half of these.
    #[inline]
    pub(super) fn mostly(self, holds: impl Fn(ProcessId) -> bool) -> bool {
        let lead: i32 = self.iter().map(|process| if holds(process) { 1 } else { -1 }).sum();
        lead > 0
    }

    #[inline]
    pub(super) fn iter(mut self) -> impl Iterator<Item = ProcessId> {
        std::iter::from_fn(move || {
            let rank = (self.0 != 0).then(|| self.0.trailing_zeros())?;
            self.0 &= self.0 - 1;
            Some(ProcessId::new(rank as usize))
        })
    }
}

impl FromIterator<ProcessId> for ProcessSet {
    fn from_iter<I: IntoIterator<Item = ProcessId>>(processes: I) -> Self {
        processes.into_iter().map(Self::of).fold(Self::default(), Self::union)
    }
}

impl fmt::Debug for ProcessSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
