//! The bytes of records, and of the changes in a commit.

use std::io::{self, Read};

use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

/// A checksum, and then the length of the body. The checksum covers the length and the body.
pub(super) const HEADER: usize = 16;

/// A record while its body is being put together.
pub(super) struct Record(Vec<u8>);

/// A key with its new value, or with none if it is deleted.
pub(super) type Edit<'a> = (&'a [u8], Option<&'a [u8]>);

/// serde would take a slice one byte at a time.
struct Whole<'a>(&'a [u8]);

impl Serialize for Whole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl Record {
    pub(super) fn of(body: &[u8]) -> Self {
        Self([&[0; HEADER], body].concat())
    }

    pub(super) fn body(&self) -> &[u8] {
        &self.0[HEADER..]
    }

    pub(super) fn push(&mut self, (key, value): Edit) {
        let edit = (Whole(key), value.map(Whole));
        self.0 = postcard::to_extend(&edit, std::mem::take(&mut self.0)).expect("a vector grows");
    }

    /// Empties its body, and gives back what an unusually long one has taken.
    pub(super) fn clear(&mut self) {
        self.0.truncate(HEADER);
        self.0.shrink_to(4 << 20);
    }

    /// All of its bytes. They are a record only in the segment with this number.
    pub(super) fn seal(&mut self, segment: u64) -> &[u8] {
        let length = self.body().len() as u64;
        self.0[8..HEADER].copy_from_slice(&length.to_le_bytes());
        let checksum = xxh3_64(&self.0[8..]) ^ segment;
        self.0[..8].copy_from_slice(&checksum.to_le_bytes());
        &self.0
    }

    /// The next record, if a whole one lies within `room` bytes.
    pub(super) fn read(file: &mut impl Read, segment: u64, room: u64) -> io::Result<Option<Self>> {
        let Some(room) = room.checked_sub(HEADER as u64) else { return Ok(None) };
        let mut bytes = vec![0; HEADER];
        file.read_exact(&mut bytes)?;
        let [checksum, length] = words(&bytes).expect("a header is two words");
        if length > room {
            return Ok(None);
        }
        file.take(length).read_to_end(&mut bytes)?;
        Ok((xxh3_64(&bytes[8..]) ^ segment == checksum).then_some(Self(bytes)))
    }
}

/// The numbers in `bytes`, if it is exactly so many.
pub(super) fn words<const N: usize>(bytes: &[u8]) -> Option<[u64; N]> {
    let (words, []) = bytes.as_chunks() else { return None };
    Some(<[_; N]>::try_from(words).ok()?.map(u64::from_le_bytes))
}

/// Visits the changes in the body of a commit, each with the offsets of its beginning and its end.
pub(super) fn edits(body: &[u8], mut visit: impl FnMut(Edit, [u64; 2])) -> io::Result<()> {
    let mut rest = body;
    while !rest.is_empty() {
        let (edit, later) = postcard::take_from_bytes(rest)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        visit(edit, [rest, later].map(|left| (body.len() - left.len()) as u64));
        rest = later;
    }
    Ok(())
}
