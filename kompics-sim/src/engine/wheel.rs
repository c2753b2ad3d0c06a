//! A timing wheel: the keys of the next few milliseconds, in one short sorted list for each span.

use super::agenda::Nanos;

/// A time, and below it what orders equal times, so that keys compare without a branch.
pub(super) type Key = u128;

pub(super) const NO_KEY: Key = Key::MAX;

#[inline]
pub(super) fn time_of(key: Key) -> Nanos {
    (key >> 64) as Nanos
}

/// A span is 33 µs, and the wheel 34 ms, which covers the usual links.
const SPAN_BITS: u32 = 15;
const SPANS: usize = 1024;

/// The most keys in a span, since an insertion may have to move them all.
const CROWD: usize = 16;

pub(super) struct Wheel {
    /// Each has its earliest key last.
    spans: Option<Box<[Vec<Key>; SPANS]>>,
    /// Every key is within one turn from this span.
    start: u64,
    first: Key,
    len: usize,
}

impl Default for Wheel {
    fn default() -> Self {
        Self { spans: None, start: 0, first: NO_KEY, len: 0 }
    }
}

impl Wheel {
    /// Returns false if the key is out of reach, or its span is crowded.
    #[inline]
    pub(super) fn insert(&mut self, key: Key) -> bool {
        let span = time_of(key) >> SPAN_BITS;
        let list = &mut self.spans.get_or_insert_with(empty_spans)[span as usize % SPANS];
        if span.wrapping_sub(self.start) >= SPANS as u64 || list.len() == CROWD {
            return false;
        }
        let mut least = key;
        for other in list.iter_mut().filter(|other| **other < key) {
            std::mem::swap(other, &mut least);
        }
        list.push(least);
        (self.first, self.len) = (self.first.min(key), self.len + 1);
        true
    }

    #[inline]
    pub(super) fn first(&self) -> Key {
        self.first
    }

    #[inline]
    pub(super) fn remove_first(&mut self) -> Key {
        let spans = self.spans.as_mut().expect("it has a key");
        let mut span = (time_of(self.first) >> SPAN_BITS) as usize;
        spans[span % SPANS].pop();
        self.len -= 1;
        while self.len > 0 && spans[span % SPANS].is_empty() {
            span += 1;
        }
        std::mem::replace(&mut self.first, spans[span % SPANS].last().copied().unwrap_or(NO_KEY))
    }

    /// No key may be earlier than `time`.
    #[inline]
    pub(super) fn turn_to(&mut self, time: Nanos) {
        self.start = self.start.max(time >> SPAN_BITS);
    }
}

#[cold]
fn empty_spans() -> Box<[Vec<Key>; SPANS]> {
    Box::new([const { Vec::new() }; SPANS])
}
