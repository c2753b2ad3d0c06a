//! A store that cannot be trusted is refused, and left as it is.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kompics_store::disk::{Disk, Refusal};
use tempfile::tempdir;

use crate::support::{OWNER, file, log, open, read_log, with_store, write};

/// The entries of a store, with its file. A kill leaves that as a clean stop does.
fn specimen() -> (BTreeMap<u64, String>, Vec<u8>) {
    let directory = tempdir().unwrap();
    let entries: BTreeMap<_, _> = (0..3).map(|n| (n, format!("entry number {n}"))).collect();
    let bytes = with_store(open(directory.path()), |system, store| {
        entries.iter().for_each(|(key, value)| write(system, vec![log(store).put(key, value)]));
        fs::read(file(directory.path())).unwrap()
    });
    (entries, bytes)
}

/// The offset after the last commit of a [`specimen`].
fn end(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|byte| *byte != 0).unwrap() + 1
}

/// Opens a store, and asserts that a refusal names it and has not changed it.
fn try_open(directory: &Path) -> Result<Disk, Refusal> {
    let before = fs::read(file(directory)).unwrap();
    Disk::open(directory, OWNER).map_err(|error| {
        assert!(error.to_string().contains(directory.to_str().unwrap()), "{error}");
        assert!(fs::read(file(directory)).unwrap() == before, "changed, and then: {error}");
        error.refusal
    })
}

fn read_bytes(bytes: &[u8]) -> Result<BTreeMap<u64, String>, Refusal> {
    let directory = tempdir().unwrap();
    fs::write(file(directory.path()), bytes).unwrap();
    try_open(directory.path()).map(read_log)
}

#[track_caller]
fn assert_damaged(bytes: &[u8]) {
    let result = read_bytes(bytes);
    assert!(matches!(result, Err(Refusal::Damaged(_))), "{} bytes: {result:?}", bytes.len());
}

#[test]
fn an_empty_or_foreign_file_is_refused() {
    let noise: Vec<u8> = (0..50_000_u32).map(|n| (n.wrapping_mul(n) >> 7) as u8).collect();
    for bytes in [&[][..], b"shopping list", &[0; 8192], &noise] {
        assert_damaged(bytes);
    }
}

#[test]
fn a_truncated_store_is_refused() {
    let (entries, bytes) = specimen();
    (0..end(&bytes)).for_each(|length| assert_damaged(&bytes[..length]));
    assert_eq!(read_bytes(&bytes[..end(&bytes)]).unwrap(), entries);
}

/// Above all, damage to the latest commit does not bring back the one before.
#[test]
fn every_flipped_byte_is_refused_unless_it_is_past_the_last_commit() {
    let (entries, mut bytes) = specimen();
    let end = end(&bytes);
    bytes.truncate(end + 20);
    for at in 0..bytes.len() {
        bytes[at] ^= 1 << (at % 8);
        match at < end {
            true => assert_damaged(&bytes),
            false => assert_eq!(read_bytes(&bytes).unwrap(), entries),
        }
        bytes[at] ^= 1 << (at % 8);
    }
}

#[test]
fn another_owners_store_is_refused() {
    let directory = tempdir().unwrap();
    drop(Disk::open(directory.path(), "p2").unwrap());
    let refusal = try_open(directory.path()).unwrap_err();
    assert_eq!(refusal.to_string(), "it belongs to `p2`, not to `test`");
}

#[test]
fn a_store_in_use_is_refused_until_it_is_closed() {
    let directory = tempdir().unwrap();
    let first = open(directory.path());
    assert!(matches!(try_open(directory.path()), Err(Refusal::InUse)));
    drop(first);
    assert!(try_open(directory.path()).is_ok());
}

#[test]
fn a_file_in_place_of_the_directory_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(matches!(Disk::open(file.path(), OWNER).unwrap_err().refusal, Refusal::Io(_)));
}

#[test]
fn a_crash_while_the_store_was_being_made_leaves_no_obstacle() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("draft"), "half").unwrap();
    assert_eq!(read_log(open(directory.path())), BTreeMap::new());
}
