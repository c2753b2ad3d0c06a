//! A host's frames in pieces that fit a datagram.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::switch::frames::Frames;

/// With every header, it stays below what an Ethernet carries in one packet.
const CHUNK: usize = 1300;

/// Whole frames, or a part of a single long one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Chunk {
    /// Whether it begins where a frame does, so that a receiver can go on from here after a gap.
    is_aligned: bool,
    bytes: Bytes,
}

#[derive(Default)]
pub(super) struct Packer {
    ready: Vec<Chunk>,
    filling: Vec<u8>,
}

impl Packer {
    pub(super) fn push(&mut self, frame: &[u8]) {
        if self.filling.len() + frame.len() > CHUNK {
            self.finish();
        }
        if frame.len() <= CHUNK {
            return self.filling.extend_from_slice(frame);
        }
        for (index, part) in frame.chunks(CHUNK).enumerate() {
            self.ready.push(Chunk { is_aligned: index == 0, bytes: Bytes::copy_from_slice(part) });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.filling.is_empty()
    }

    pub(super) fn take(&mut self) -> Vec<Chunk> {
        self.finish();
        std::mem::take(&mut self.ready)
    }

    fn finish(&mut self) {
        if !self.filling.is_empty() {
            self.ready
                .push(Chunk { is_aligned: true, bytes: Bytes::copy_from_slice(&self.filling) });
            self.filling.clear();
        }
    }
}

/// One is made afresh after each gap.
#[derive(Default)]
pub(super) struct Unpacker {
    is_aligned: bool,
    pub(super) frames: Frames,
}

impl Unpacker {
    pub(super) fn push(&mut self, chunk: Chunk) {
        self.is_aligned |= chunk.is_aligned;
        if self.is_aligned {
            self.frames.push(chunk.bytes.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::switch::frames;

    #[test]
    fn a_gap_costs_only_the_frames_that_it_touches() {
        let lengths = [10, 20, 3000, 30, CHUNK - frames::HEADER, 1290, 40];
        let mut packer = Packer::default();
        for length in lengths {
            let mut frame = Vec::new();
            frames::put(&mut frame, 0, |content| content.resize(frames::HEADER + length, 0));
            packer.push(&frame);
        }
        let chunks = packer.take();
        let touched: [&[usize]; 9] =
            [&[10, 20], &[3000], &[3000], &[3000], &[30], &[1295], &[1290], &[40], &[]];
        for (lost, touched) in touched.into_iter().enumerate() {
            let (mut unpacker, mut arrived) = (Unpacker::default(), Vec::new());
            for (index, chunk) in chunks.iter().enumerate() {
                match index == lost {
                    true => unpacker = Unpacker::default(),
                    false => unpacker.push(chunk.clone()),
                }
                while let Some(frame) = unpacker.frames.next().unwrap() {
                    arrived.push(frame.content.len());
                }
            }
            let expected = lengths.into_iter().filter(|length| !touched.contains(length));
            assert_eq!(arrived, Vec::from_iter(expected), "without chunk {lost}");
        }
    }
}
