//! Where the value of each key is, and how much of each segment still counts.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Bound::{Included, Unbounded};
use std::path::Path;

use super::record::{HEADER, edits};
use super::segment;
use crate::Entry;

#[derive(Debug, Default)]
pub(super) struct Index {
    places: BTreeMap<Box<[u8]>, Place>,
    segments: BTreeMap<u64, Usage>,
    pub(super) total: Usage,
}

/// The change that last set a key. Its value is its last bytes.
#[derive(Clone, Copy, Debug)]
struct Place {
    segment: u64,
    end: u64,
    change_bytes: u64,
    value_bytes: usize,
}

/// The bytes of commits, and of the changes in them that no later one has undone.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub(super) written: u64,
    pub(super) live: u64,
}

impl Index {
    /// Takes in the commit whose body is at this offset of a segment.
    pub(super) fn note(&mut self, segment: u64, offset: u64, body: &[u8]) -> io::Result<()> {
        self.count(segment, |usage| usage.written += (HEADER + body.len()) as u64);
        edits(body, |(key, value), [start, end]| {
            let old = match value.map(<[u8]>::len) {
                Some(value_bytes) => {
                    let change_bytes = end - start;
                    self.count(segment, |usage| usage.live += change_bytes);
                    let place = Place { segment, end: offset + end, change_bytes, value_bytes };
                    self.places.insert(key.into(), place)
                }
                None => self.places.remove(key),
            };
            if let Some(old) = old {
                self.count(old.segment, |usage| usage.live -= old.change_bytes);
            }
        })
    }

    fn count(&mut self, segment: u64, change: impl Fn(&mut Usage)) {
        change(self.segments.entry(segment).or_default());
        change(&mut self.total);
    }

    pub(super) fn usage(&self, segment: u64) -> Usage {
        self.segments.get(&segment).copied().unwrap_or_default()
    }

    /// Whether the change that ends here is the one that holds the key's value.
    pub(super) fn is_live(&self, key: &[u8], segment: u64, end: u64) -> bool {
        self.places.get(key).is_some_and(|place| (place.segment, place.end) == (segment, end))
    }

    pub(super) fn forget(&mut self, segment: u64) {
        let usage = self.segments.remove(&segment).unwrap_or_default();
        assert!(usage.live == 0, "segment {segment} still holds values");
        self.total.written -= usage.written;
    }

    pub(super) fn scan(&self, directory: &Path, prefix: &[u8]) -> io::Result<Vec<Entry>> {
        let places = self.places.range::<[u8], _>((Included(prefix), Unbounded));
        let places = places.map(|(key, place)| (&**key, place));
        let mut open: Option<(u64, File)> = None;
        let read = |(key, place): (&[u8], &Place)| {
            let (_, file) = match &mut open {
                Some(open) if open.0 == place.segment => open,
                open => {
                    let file = File::open(segment::path(directory, place.segment))?;
                    open.insert((place.segment, file))
                }
            };
            let mut value = vec![0; place.value_bytes];
            file.seek(SeekFrom::Start(place.end - value.len() as u64))?;
            file.read_exact(&mut value)?;
            Ok((key.to_vec(), value))
        };
        places.take_while(|(key, _)| key.starts_with(prefix)).map(read).collect()
    }
}
