//! Making, verifying and opening a store.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use super::Refusal;
use super::index::Index;
use super::journal::{Journal, Tail};
use super::record::Record;
use super::segment::{self, Mark, Reader, Writer, sync_directory};

pub(super) fn open(directory: &Path, owner: &str, segment_bytes: u64) -> Result<Journal, Refusal> {
    let directory = std::path::absolute(directory)?;
    create_directory(&directory)?;
    let lock = File::options().append(true).create(true).open(directory.join("lock"))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Refusal::InUse,
        TryLockError::Error(error) => error.into(),
    })?;
    let mut numbers = Vec::new();
    for entry in fs::read_dir(&directory)? {
        numbers.extend(entry?.file_name().to_str().and_then(segment::number));
    }
    numbers.sort_unstable();
    let mut index = Index::default();
    let writer = match numbers.is_empty() {
        true => Writer::create(&directory, 1, 1, owner)?,
        false => recover(&directory, owner, &numbers, &mut index)?,
    };
    let (tail, index) = (Some(Tail { writer, commit: Record::of(&[]) }).into(), index.into());
    Ok(Journal { directory, owner: owner.into(), segment_bytes, tail, index, _lock: lock })
}

/// Reads the segments with these numbers, and changes nothing until all have been verified.
fn recover(
    directory: &Path,
    wanted: &str,
    numbers: &[u64],
    index: &mut Index,
) -> Result<Writer, Refusal> {
    let newest = numbers[numbers.len() - 1];
    let Mark { oldest, has_successor, .. } = Reader::open(directory, newest)?.mark;
    let mut needed = oldest..=newest + u64::from(has_successor);
    if let Some(number) = needed.find(|number| numbers.binary_search(number).is_err()) {
        return Err(Refusal::Damaged(format!("segment {number} is missing")));
    }
    let mut replay = |number| {
        let mut reader = Reader::open(directory, number)?;
        if reader.owner != wanted {
            return Err(Refusal::OtherOwner { owner: reader.owner, wanted: wanted.into() });
        }
        while let Some((record, offset)) = reader.next_commit()? {
            let damaged = |error| Refusal::Damaged(format!("segment {number}: {error}"));
            index.note(number, offset, record.body()).map_err(damaged)?;
        }
        Ok(reader)
    };
    let mut unclosed = Vec::new();
    for number in oldest..newest {
        unclosed.extend(Some(replay(number)?).filter(|reader| !reader.mark.has_successor));
    }
    let newest = replay(newest)?;

    // A crash may have come in the middle of beginning a segment, or of removing one.
    sync_directory(directory)?;
    for reader in unclosed {
        let mut writer = Writer::resume(directory, &reader)?;
        writer.vouch(Mark { has_successor: true, ..writer.mark })?;
    }
    let writer = Writer::resume(directory, &newest)?;
    for number in numbers.iter().filter(|number| **number < oldest) {
        fs::remove_file(segment::path(directory, *number))?;
    }
    Ok(writer)
}

/// Like `create_dir_all`, but the new directories outlive a power cut.
fn create_directory(directory: &Path) -> io::Result<()> {
    let Some(parent) = directory.parent().filter(|_| !directory.exists()) else { return Ok(()) };
    create_directory(parent)?;
    fs::create_dir_all(directory)?;
    sync_directory(parent)
}
