//! The segments as a whole: committing to the newest, and clearing out the oldest.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use parking_lot::Mutex;

use super::index::Index;
use super::record::{Edit, Record, edits};
use super::segment::{self, Mark, Reader, Writer};
use crate::{Contents, Entry, StorageError};

pub(super) struct Journal {
    pub(super) directory: PathBuf,
    pub(super) owner: String,
    /// A segment of this size takes no more.
    pub(super) segment_bytes: u64,
    /// Taken before the index. `None` after a failure, since no later batch may become durable
    /// without the failed one.
    pub(super) tail: Mutex<Option<Tail>>,
    /// Apart from the tail, so that a read does not wait for a sync.
    pub(super) index: Mutex<Index>,
    /// Last, so that it is released only when the files are closed.
    pub(super) _lock: File,
}

/// The newest segment, and the commit that is being put together for it.
pub(super) struct Tail {
    pub(super) writer: Writer,
    pub(super) commit: Record,
}

impl Journal {
    /// Makes the changes durable, all or none.
    pub(super) fn commit<'a>(
        &self,
        changes: impl Iterator<Item = Edit<'a>>,
    ) -> Result<(), StorageError> {
        self.attempt(|tail| {
            changes.for_each(|change| tail.commit.push(change));
            self.append(tail)
        })
    }

    /// Removes the oldest segment if that is cheap, or if most of the store is waste. Returns whether
    /// it has. Going by age means that no deletion is dropped while the value that it hides is left.
    pub(super) fn tidy(&self) -> Result<bool, StorageError> {
        self.attempt(|tail| {
            let (index, oldest) = (self.index.lock(), tail.writer.mark.oldest);
            let (own, all) = (index.usage(oldest), index.total);
            drop(index);
            let is_cheap = own.live <= own.written / 8;
            let is_wasteful = all.written > 2 * (all.live + self.segment_bytes);
            if oldest == tail.writer.number || !(is_cheap || is_wasteful) {
                return Ok(false);
            }
            self.gather(oldest, own.live, &mut tail.commit)?;
            self.append(tail)?;
            self.index.lock().forget(oldest);
            tail.writer.vouch(Mark { oldest: oldest + 1, ..tail.writer.mark })?;
            fs::remove_file(segment::path(&self.directory, oldest))?;
            Ok(true)
        })
    }

    /// Copies the `live` bytes of a segment's changes into a commit.
    fn gather(&self, segment: u64, mut live: u64, commit: &mut Record) -> io::Result<()> {
        let mut reader = Reader::open(&self.directory, segment).map_err(io::Error::other)?;
        while live > 0 {
            let next = reader.next_commit().map_err(io::Error::other)?;
            let (record, offset) = next.ok_or(io::ErrorKind::UnexpectedEof)?;
            let index = self.index.lock();
            edits(record.body(), |edit @ (key, _), [start, end]| {
                if index.is_live(key, segment, offset + end) {
                    commit.push(edit);
                    live -= end - start;
                }
            })?;
        }
        Ok(())
    }

    fn append(&self, Tail { writer, commit }: &mut Tail) -> io::Result<()> {
        if commit.body().is_empty() {
            return Ok(());
        }
        let Writer { number, mark, .. } = *writer;
        if mark.end >= self.segment_bytes {
            let next = Writer::create(&self.directory, number + 1, mark.oldest, &self.owner)?;
            std::mem::replace(writer, next).vouch(Mark { has_successor: true, ..mark })?;
        }
        let offset = writer.append(commit)?;
        self.index.lock().note(writer.number, offset, commit.body())?;
        commit.clear();
        Ok(())
    }

    fn attempt<T>(&self, work: impl FnOnce(&mut Tail) -> io::Result<T>) -> Result<T, StorageError> {
        let mut place = self.tail.lock();
        let failed = || self.failure(io::Error::other("an earlier write has failed"));
        let mut tail = place.take().ok_or_else(failed)?;
        let outcome = work(&mut tail).map_err(|error| self.failure(error))?;
        *place = Some(tail);
        Ok(outcome)
    }

    fn failure(&self, error: io::Error) -> StorageError {
        StorageError::Medium(format!("{}: {error}", self.directory.display()))
    }
}

impl Contents for Journal {
    fn scan(&self, prefix: &[u8]) -> Result<Vec<Entry>, StorageError> {
        self.index.lock().scan(&self.directory, prefix).map_err(|error| self.failure(error))
    }
}
