//! The frames that wait for one tool.

use std::collections::VecDeque;
use std::io::IoSlice;

use kompics_net::streams::Writer;

use crate::switch::Gap;
use crate::switch::limits::QUEUE_BYTES;
use crate::switch::wire::{Notice, put_control};

/// Memory is given back in blocks of about this size.
const BLOCK: usize = 256 << 10;

/// The most blocks that are kept for the next burst.
const SPARES: usize = 32;

/// Empty blocks that all queues share. Fresh memory costs a page fault for every twenty messages.
#[derive(Default)]
pub(super) struct Spares(Vec<Vec<u8>>);

impl Spares {
    fn keep(&mut self, mut block: Vec<u8>) {
        if self.0.len() < SPARES && (BLOCK / 2..=2 * BLOCK).contains(&block.capacity()) {
            block.clear();
            self.0.push(block);
        }
    }
}

#[derive(Default)]
pub(super) struct Queue {
    full: VecDeque<Vec<u8>>,
    full_bytes: usize,
    filling: Vec<u8>,
    /// How much of the oldest block has been written.
    written: usize,
    /// How many messages it holds, if nothing has been written yet.
    messages: u64,
    /// Those that were turned away, and that the tool has yet to be told of.
    dropped: u64,
    /// The socket is full.
    pub(super) is_blocked: bool,
}

impl Queue {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.full_bytes + self.filling.len() - self.written
    }

    /// It stays so until half is free, so that gaps are few and long.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.dropped > 0 || self.len() >= QUEUE_BYTES
    }

    /// A frame that may be dropped.
    #[inline]
    pub(super) fn offer(&mut self, frame: &[u8], spares: &mut Spares) {
        if self.is_full() {
            self.dropped += 1;
        } else {
            self.messages += 1;
            self.end(frame.len(), spares).extend_from_slice(frame);
        }
    }

    pub(super) fn tell(&mut self, notice: &Notice) {
        put_control(self.end(0, &mut Spares::default()), notice);
    }

    /// Goes before all that waits, of which nothing may have been written.
    pub(super) fn begin_with(&mut self, bytes: Vec<u8>) {
        self.full_bytes += bytes.len();
        self.full.push_front(bytes);
    }

    /// Empties the queue of a tool that never came. Returns how many messages that loses.
    pub(super) fn abandon(&mut self) -> u64 {
        let Self { messages, dropped, .. } = std::mem::take(self);
        messages + dropped
    }

    /// All that waits, if it is little.
    pub(super) fn short_rest(&self) -> Option<Vec<u8>> {
        let bytes = self.full.iter().chain([&self.filling]).flatten().skip(self.written);
        (self.len() < BLOCK).then(|| bytes.copied().collect())
    }

    /// Writes what the socket takes.
    pub(super) fn send(&mut self, writer: &Writer, spares: &mut Spares) {
        loop {
            if self.dropped > 0 && self.len() < QUEUE_BYTES / 2 {
                let count = std::mem::take(&mut self.dropped);
                self.tell(&Notice::Gap(Gap::Dropped(count)));
            }
            let oldest = &self.full.front().unwrap_or(&self.filling)[self.written..];
            if self.is_blocked || oldest.is_empty() {
                return;
            }
            let taken = writer.write(&mut [IoSlice::new(oldest)]);
            self.is_blocked = taken < oldest.len();
            if self.is_blocked {
                self.written += taken;
                continue;
            }
            self.written = 0;
            let block = self.full.pop_front().inspect(|block| self.full_bytes -= block.len());
            spares.keep(block.unwrap_or_else(|| std::mem::take(&mut self.filling)));
        }
    }

    /// The block to append so many bytes to.
    #[inline]
    fn end(&mut self, length: usize, spares: &mut Spares) -> &mut Vec<u8> {
        if self.filling.is_empty() {
            self.filling = spares.0.pop().unwrap_or_default();
        } else if self.filling.len() + length > BLOCK {
            let next = spares.0.pop().unwrap_or_else(|| Vec::with_capacity(BLOCK));
            let mut block = std::mem::replace(&mut self.filling, next);
            if block.len() < block.capacity() / 8 * 7 {
                block.shrink_to_fit();
            }
            self.full_bytes += block.len();
            self.full.push_back(block);
        }
        &mut self.filling
    }
}
