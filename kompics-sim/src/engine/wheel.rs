//! A timing wheel: the keys of the next few milliseconds, in one short sorted list for each span.

use super::agenda::Nanos;

/// A time, a sequence number and a slot in one integer, so that keys compare without a branch.
pub(super) type Key = u128;

pub(super) const NO_KEY: Key = Key::MAX;

const SLOT_BITS: u32 = 26;

#[inline]
pub(super) fn key(time: Nanos, number: u64, slot: usize) -> Key {
    Key::from(time) << 64 | Key::from(number << SLOT_BITS | slot as u64)
}

#[inline]
pub(super) fn time_of(key: Key) -> Nanos {
    (key >> 64) as Nanos
}

#[inline]
pub(super) fn slot_of(key: Key) -> usize {
    key as usize % (1 << SLOT_BITS)
}

/// A span is 33 µs, and the wheel 34 ms, which covers the usual links.
const SPAN_BITS: u32 = 15;
const SPANS: usize = 1024;

/// The most keys that an insertion may pass.
const CROWD: usize = 8;

pub(super) struct Wheel {
    /// The first key of each span, and then for each slot the key that follows its own.
    links: Vec<Key>,
    /// Every key is within one turn from this span.
    start: u64,
    first: Key,
    len: usize,
}

impl Default for Wheel {
    fn default() -> Self {
        Self { links: Vec::new(), start: 0, first: NO_KEY, len: 0 }
    }
}

impl Wheel {
    /// Returns false if the key is out of reach, or its span is crowded.
    #[inline]
    pub(super) fn insert(&mut self, key: Key) -> bool {
        let (span, own) = (time_of(key) >> SPAN_BITS, SPANS + slot_of(key));
        if span.wrapping_sub(self.start) >= SPANS as u64 {
            return false;
        }
        if own >= self.links.len() {
            self.links.resize(own + 1, NO_KEY);
        }
        let mut link = span as usize % SPANS;
        for _ in 0..CROWD {
            let next = self.links[link];
            if key < next {
                (self.links[link], self.links[own]) = (key, next);
                (self.first, self.len) = (self.first.min(key), self.len + 1);
                return true;
            }
            link = SPANS + slot_of(next);
        }
        false
    }

    #[inline]
    pub(super) fn first(&self) -> Key {
        self.first
    }

    #[inline]
    pub(super) fn remove_first(&mut self) -> Key {
        let mut span = (time_of(self.first) >> SPAN_BITS) as usize % SPANS;
        self.links[span] = self.links[SPANS + slot_of(self.first)];
        self.len -= 1;
        while self.links[span] == NO_KEY && self.len > 0 {
            span = (span + 1) % SPANS;
        }
        std::mem::replace(&mut self.first, self.links[span])
    }

    /// No key may be earlier than `time`.
    #[inline]
    pub(super) fn turn_to(&mut self, time: Nanos) {
        self.start = self.start.max(time >> SPAN_BITS);
    }
}
