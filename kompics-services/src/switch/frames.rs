//! Cutting a stream into frames: four bytes of length, little-endian, then a kind and the content.

use std::io::{self, Read};

use serde::Serialize;

use super::limits::{BODY_BYTES, FIELD_BYTES};

pub(super) const HEADER: usize = 5;

/// A message at every limit fits, with its names and whatever carries it.
const LONGEST: usize = BODY_BYTES + FIELD_BYTES + 4096;

/// The most that one read takes.
const READ_BYTES: usize = 128 << 10;

/// Appends a frame, whose content `fill` appends.
#[inline]
pub(super) fn put<T>(bytes: &mut Vec<u8>, kind: u8, fill: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let start = bytes.len();
    bytes.extend_from_slice(&[0, 0, 0, 0, kind]);
    let outcome = fill(bytes);
    let length = (bytes.len() - start - HEADER) as u32;
    bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
    outcome
}

pub(super) fn put_value(bytes: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, bytes).expect("our own types can be encoded");
}

/// The size of the frame that `bytes` begin with, once its header is there.
#[inline]
pub(super) fn size(bytes: &[u8]) -> Option<usize> {
    let [length @ .., _] = *bytes.first_chunk::<HEADER>()?;
    Some(HEADER.saturating_add(u32::from_le_bytes(length) as usize))
}

#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) kind: u8,
    pub(super) content: &'a [u8],
    pub(super) whole: &'a [u8],
}

/// The bytes of a stream that have yet to be taken.
#[derive(Default)]
pub(super) struct Frames {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl Frames {
    pub(super) fn push(&mut self, bytes: Vec<u8>) {
        if self.start == self.end {
            self.buffer = bytes;
        } else {
            self.compact();
            self.buffer.truncate(self.end);
            self.buffer.extend_from_slice(&bytes);
        }
        (self.start, self.end) = (0, self.buffer.len());
    }

    /// Reads once. The end of the stream is an error.
    pub(super) fn read_from(&mut self, mut source: impl Read) -> io::Result<()> {
        self.compact();
        let room = self.end..self.end + READ_BYTES;
        if self.buffer.len() < room.end {
            self.buffer.resize(room.end, 0);
        }
        match source.read(&mut self.buffer[room]) {
            Ok(0) => return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it has hung up")),
            Ok(count) => self.end += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Gives back the memory of a stream that has nothing left.
    pub(super) fn shrink(&mut self) {
        if self.start == self.end {
            *self = Self::default();
        }
    }

    /// So many bytes that are no frame.
    pub(super) fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let taken = *self.buffer[self.start..self.end].first_chunk()?;
        self.start += N;
        Some(taken)
    }

    #[inline]
    pub(super) fn next(&mut self) -> Result<Option<Frame<'_>>, String> {
        let rest = &self.buffer[self.start..self.end];
        let Some(size) = size(rest) else { return Ok(None) };
        if size > LONGEST {
            return Err(format!("a frame of {size} bytes is over the limit of {LONGEST}"));
        }
        let Some(whole) = rest.get(..size) else { return Ok(None) };
        self.start += size;
        Ok(Some(Frame { kind: whole[HEADER - 1], content: &whole[HEADER..], whole }))
    }

    fn compact(&mut self) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
    }
}
