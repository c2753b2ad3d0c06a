//! The frames that wait for one consumer.

use std::collections::VecDeque;
use std::io::IoSlice;

use bytes::Bytes;

use super::frame;

/// Shorter deliveries are copied together, so that a slow trickle takes no more memory than a burst.
const SHARED_FROM: usize = 4 << 10;
const CHUNK: usize = 64 << 10;

/// The most chunks in one write, which is as much as a socket is likely to take.
const SLICES: usize = 64;

/// It knows where frames end, so it can count them, and begin anew with one that was cut short.
#[derive(Default)]
pub(super) struct Queue {
    chunks: VecDeque<(Bytes, u64)>,
    /// The chunk after those, which is still growing.
    last: (Vec<u8>, u64),
    /// How much of the oldest chunk has been written.
    written: usize,
    /// The frames in all chunks, and their size, written or not.
    frames: u64,
    bytes: usize,
    /// The frames in the chunks that have left.
    delivered: u64,
}

impl Queue {
    pub(super) fn push(&mut self, bytes: Bytes, frames: u64) {
        self.frames += frames;
        self.bytes += bytes.len();
        let is_shared = bytes.len() >= SHARED_FROM;
        if self.last.1 > 0 && (is_shared || self.last.0.len() + bytes.len() > CHUNK) {
            let (last, frames) = std::mem::take(&mut self.last);
            self.chunks.push_back((last.into_boxed_slice().into(), frames));
        }
        if is_shared {
            self.chunks.push_back((bytes, frames));
        } else {
            self.last.0.extend_from_slice(&bytes);
            self.last.1 += frames;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// The bytes behind the chunk that is being written. That one may be a single frame longer than
    /// the limit, which is no sign of a slow consumer.
    pub(super) fn backlog(&self) -> usize {
        self.bytes - if self.written > 0 { self.oldest().len() } else { 0 }
    }

    /// Offers the bytes to `write` until it takes less than all. Returns how much it has taken.
    pub(super) fn send(&mut self, mut write: impl FnMut(&mut [IoSlice]) -> usize) -> usize {
        let mut sent = 0;
        loop {
            let (mut slices, mut count, mut offered) = ([IoSlice::new(&[]); SLICES], 0, 0);
            let chunks = self.chunks.iter().map(|(bytes, _)| &bytes[..]).chain([&self.last.0[..]]);
            for (slice, chunk) in slices.iter_mut().zip(chunks) {
                *slice = IoSlice::new(&chunk[if count == 0 { self.written } else { 0 }..]);
                (count, offered) = (count + 1, offered + slice.len());
            }
            let taken = write(&mut slices[..count]);
            self.advance(taken);
            sent += taken;
            if taken < offered || self.is_empty() {
                return sent;
            }
        }
    }

    /// The connection has ended. The next begins with the frame that this one took only part of.
    pub(super) fn rewind(&mut self) {
        self.written = self.left_of_oldest().1;
    }

    /// Returns how many frames had not left whole.
    pub(super) fn clear(&mut self) -> u64 {
        let (delivered, (dropped, _)) = (self.delivered(), self.waiting());
        *self = Self { delivered, ..Self::default() };
        dropped
    }

    /// The frames that have left whole.
    pub(super) fn delivered(&self) -> u64 {
        self.delivered + self.left_of_oldest().0
    }

    /// The frames that have not, and their size.
    pub(super) fn waiting(&self) -> (u64, usize) {
        let (frames, bytes) = self.left_of_oldest();
        (self.frames - frames, self.bytes - bytes)
    }

    fn oldest(&self) -> &[u8] {
        self.chunks.front().map_or(&self.last.0, |(bytes, _)| bytes)
    }

    fn left_of_oldest(&self) -> (u64, usize) {
        let frames = frame::split(&self.oldest()[..self.written]);
        frames.fold((0, 0), |(count, bytes), (_, frame)| (count + 1, bytes + frame.len()))
    }

    fn advance(&mut self, count: usize) {
        self.written += count;
        while self.written > 0 && self.written >= self.oldest().len() {
            let length = self.oldest().len();
            let popped = self.chunks.pop_front().map(|(_, frames)| frames);
            let frames = popped.unwrap_or_else(|| std::mem::take(&mut self.last).1);
            self.written -= length;
            self.bytes -= length;
            self.frames -= frames;
            self.delivered += frames;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// What a connection gets that takes up to `room` bytes.
    fn take(queue: &mut Queue, room: usize) -> Vec<u8> {
        let mut taken = Vec::new();
        queue.send(|slices| {
            let before = taken.len();
            for slice in slices {
                taken.extend_from_slice(&slice[..slice.len().min(room - taken.len())]);
            }
            taken.len() - before
        });
        taken
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn each_frame_leaves_whole_once_or_is_counted_as_dropped(
            rounds in vec(
                (vec(vec(prop_oneof![0..20_usize, 0..9000_usize], 1..3), 0..90), 0..400_000_usize, any::<bool>()),
                0..5,
            ),
        ) {
            let (mut queue, mut next, mut delivered) = (Queue::default(), 0, 0);
            let mut expected = VecDeque::new();
            for (parcels, room, overflows) in rounds.into_iter().chain([(vec![], usize::MAX, false)]) {
                for lengths in parcels {
                    let mut bytes = Vec::new();
                    for length in &lengths {
                        frame::append(&mut bytes, next, &vec![0; *length]);
                        expected.push_back((next, frame::HEADER + length));
                        next += 1;
                    }
                    queue.push(bytes.into(), lengths.len() as u64);
                }
                for (route, frame) in frame::split(&take(&mut queue, room)) {
                    prop_assert_eq!(expected.pop_front(), Some((route, frame.len())));
                    delivered += 1;
                }
                let bytes = expected.iter().map(|(_, length)| length).sum();
                prop_assert_eq!(queue.waiting(), (expected.len() as u64, bytes));
                if overflows {
                    prop_assert_eq!(queue.clear(), expected.drain(..).count() as u64);
                }
                queue.rewind();
                prop_assert_eq!(queue.delivered(), delivered);
            }
            prop_assert!(expected.is_empty() && queue.is_empty());
        }
    }
}
