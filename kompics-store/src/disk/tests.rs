//! The journal with tiny segments, against a map, through power cuts and the loss of files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use tempfile::tempdir;

use super::journal::Journal;
use super::record::Record;
use super::{FORMAT, Refusal, open, segment};
use crate::Contents;

const SEGMENT_BYTES: u64 = 2000;
const SECTOR: usize = 512;

type Map = BTreeMap<Vec<u8>, Vec<u8>>;
type Files = BTreeMap<PathBuf, Vec<u8>>;

fn reopen(directory: &Path) -> Result<Journal, Refusal> {
    open::open(directory, "test", SEGMENT_BYTES)
}

fn contents(journal: &Journal) -> Map {
    journal.scan(&[]).unwrap().into_iter().collect()
}

/// Commits a few puts and deletes. Low keys change often, and high ones seldom.
fn change(journal: &Journal, map: &mut Map, random: &mut Rng) {
    let mut next = || {
        let keys = random.u8(1..40);
        let value = vec![random.u8(1..); random.usize(..400)];
        (vec![random.u8(..keys)], (random.u8(..4) > 0).then_some(value))
    };
    let changes = [next(), next(), next()];
    journal.commit(changes.iter().map(|(key, value)| (&key[..], value.as_deref()))).unwrap();
    for (key, value) in changes {
        match value {
            Some(value) => map.insert(key, value),
            None => map.remove(&key),
        };
    }
}

fn segments(directory: &Path) -> Files {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some());
    paths.map(|path| (path.file_name().unwrap().into(), fs::read(path).unwrap())).collect()
}

/// What a store with these files holds, before and after one more commit and another opening.
fn read(files: &Files) -> Result<Map, Refusal> {
    let directory = tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(directory.path().join(name), bytes).unwrap());
    let journal = reopen(directory.path())?;
    let found = contents(&journal);
    let mut changed = found.clone();
    change(&journal, &mut changed, &mut Rng::with_seed(0));
    drop(journal);
    assert_eq!(contents(&reopen(directory.path()).unwrap()), changed);
    Ok(found)
}

#[test]
fn it_holds_what_a_map_does_in_about_twice_the_room() {
    let (directory, mut map, mut random) = (tempdir().unwrap(), Map::new(), Rng::with_seed(1));
    for _ in 0..10 {
        let journal = reopen(directory.path()).unwrap();
        assert_eq!(contents(&journal), map);
        for _ in 0..30 {
            change(&journal, &mut map, &mut random);
            while journal.tidy().unwrap() {}
            assert_eq!(contents(&journal), map);
            let live: usize = map.values().map(|value| value.len() + 5).sum();
            let most = 2 * live as u64 / SEGMENT_BYTES + 3;
            assert!(segments(directory.path()).len() as u64 <= most);
        }
    }
}

#[test]
fn a_power_cut_keeps_all_of_a_commit_or_none() {
    let (directory, mut map, mut random) = (tempdir().unwrap(), Map::new(), Rng::with_seed(2));
    let (journal, mut kept) = (reopen(directory.path()).unwrap(), [0, 0]);
    for _ in 0..40 {
        let (old, before) = (map.clone(), segments(directory.path()));
        let old_mark = journal.tail.lock().as_ref().unwrap().writer.mark;
        change(&journal, &mut map, &mut random);
        let (name, mut torn) = segments(directory.path()).pop_last().unwrap();
        let mut files = before.clone();
        let unwritten = files.remove(&name).unwrap_or_else(|| {
            let (empty, number) = (tempdir().unwrap(), segment::number(name.to_str().unwrap()));
            segment::Writer::create(empty.path(), number.unwrap(), old_mark.oldest, "test")
                .unwrap();
            segments(empty.path()).remove(&name).unwrap()
        });
        // The new mark is written only after the sync, and any of the other sectors may be missing.
        torn[..80].copy_from_slice(&unwritten[..80]);
        for (start, sector) in (0..).step_by(SECTOR).zip(torn.chunks_mut(SECTOR).take(10)) {
            if random.u8(..3) == 0 {
                let old = unwritten.iter().skip(start).chain(std::iter::repeat(&0));
                sector.iter_mut().zip(old).for_each(|(byte, old)| *byte = *old);
            }
        }
        files.insert(name, torn);
        let found = read(&files).unwrap();
        assert!(found == old || found == map);
        kept[usize::from(found == map)] += 1;
        while journal.tidy().unwrap() {}
    }
    assert!(kept.iter().all(|count| *count > 5), "{kept:?}");
}

#[test]
fn a_segment_whose_removal_was_cut_short_brings_nothing_back() {
    let (directory, mut map, mut random) = (tempdir().unwrap(), Map::new(), Rng::with_seed(3));
    let journal = reopen(directory.path()).unwrap();
    (0..60).for_each(|_| change(&journal, &mut map, &mut random));
    let mut files = segments(directory.path());
    while journal.tidy().unwrap() {}
    // Removals reach the disk in any order, so the first may be the one that is undone.
    let (first, mut left) = (files.pop_first().unwrap(), segments(directory.path()));
    assert!(files.keys().any(|name| !left.contains_key(name)));
    left.extend([first]);
    assert_eq!(read(&left).unwrap(), map);
}

#[test]
fn a_store_that_lacks_a_segment_or_has_one_misplaced_is_refused() {
    let (directory, mut map, mut random) = (tempdir().unwrap(), Map::new(), Rng::with_seed(4));
    let journal = reopen(directory.path()).unwrap();
    (0..20).for_each(|_| change(&journal, &mut map, &mut random));
    let whole = segments(directory.path());
    assert!(whole.len() > 2 && read(&whole).unwrap() == map);
    for (name, other) in whole.keys().zip(whole.values().cycle().skip(1)) {
        let mut files = whole.clone();
        files.remove(name);
        assert!(matches!(read(&files), Err(Refusal::Damaged(why)) if why.ends_with("missing")));
        files.insert(name.clone(), other.clone());
        assert!(matches!(read(&files), Err(Refusal::Damaged(_))));
    }
}

#[test]
fn a_newer_format_is_refused() {
    let bytes = [b"kompics\0", Record::of(&(FORMAT + 1).to_le_bytes()).seal(1)].concat();
    let refusal = read(&Files::from([(segment::path(Path::new(""), 1), bytes)])).unwrap_err();
    assert!(matches!(refusal, Refusal::NewerFormat(format) if format == FORMAT + 1), "{refusal}");
}
