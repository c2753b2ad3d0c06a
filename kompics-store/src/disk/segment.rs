//! One file of a store: reading it, and adding commits to it.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::record::{HEADER, Record, words};
use super::{FORMAT, Refusal};

/// Every format begins with this, and with a record of its version.
const MAGIC: &[u8; 8] = b"kompics\0";

/// Within the first sector, so that a power cut leaves the old mark or the new one.
const MARK_OFFSET: u64 = (MAGIC.len() + HEADER + size_of::<u64>()) as u64;

/// Syncing a file that has grown takes the file system a commit of its own. So a short commit that
/// reaches the end writes zeros ahead, for those after it to land on.
const SHORT: usize = 32 << 10;
static ZEROS: [u8; 256 << 10] = [0; _];

/// What a segment vouches for. Without it, damage at the end would look like a crash in the middle
/// of a commit, and what has been acknowledged would be lost silently.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    /// The commits before this offset have been synced.
    pub(super) end: u64,
    /// The number of the oldest segment that the store needs.
    pub(super) oldest: u64,
    pub(super) has_successor: bool,
}

impl Mark {
    fn record(self) -> Record {
        let words = [self.end, self.oldest, self.has_successor.into()];
        Record::of(words.map(u64::to_le_bytes).as_flattened())
    }
}

pub(super) fn path(directory: &Path, number: u64) -> PathBuf {
    directory.join(format!("{number:012}.segment"))
}

/// The number of the segment that has this file name.
pub(super) fn number(name: &str) -> Option<u64> {
    name.strip_suffix(".segment")?.parse().ok()
}

pub(super) struct Reader {
    file: BufReader<File>,
    length: u64,
    number: u64,
    pub(super) mark: Mark,
    pub(super) owner: String,
    /// The end of what has been read.
    pub(super) end: u64,
}

impl Reader {
    pub(super) fn open(directory: &Path, number: u64) -> Result<Self, Refusal> {
        let file = File::open(path(directory, number))?;
        let (length, mut file, mut magic) = (file.metadata()?.len(), BufReader::new(file), vec![]);
        file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        let damaged = || Refusal::Damaged(format!("segment {number} has no sound header"));
        if magic != MAGIC {
            return Err(damaged());
        }
        let mut end = MAGIC.len() as u64;
        let mut next = || {
            let record = Record::read(&mut file, number, length - end)?.ok_or_else(damaged)?;
            end += (HEADER + record.body().len()) as u64;
            Ok::<_, Refusal>(record)
        };
        match words(next()?.body()) {
            Some([FORMAT]) => {}
            Some([format]) if format > FORMAT => return Err(Refusal::NewerFormat(format)),
            _ => return Err(damaged()),
        }
        let [marked, oldest, successors] = words(next()?.body()).ok_or_else(damaged)?;
        let owner = String::from_utf8_lossy(next()?.body()).into_owned();
        let mark = Mark { end: marked, oldest, has_successor: successors > 0 };
        Ok(Self { file, length, number, mark, owner, end })
    }

    /// The next commit, with the offset of its body. Past the mark, one that is not whole is what a
    /// crash has cut short.
    pub(super) fn next_commit(&mut self) -> Result<Option<(Record, u64)>, Refusal> {
        let Self { number, end, .. } = *self;
        match Record::read(&mut self.file, number, self.length - end)? {
            Some(record) => {
                self.end += (HEADER + record.body().len()) as u64;
                Ok(Some((record, end + HEADER as u64)))
            }
            None if end >= self.mark.end => Ok(None),
            None => Err(Refusal::Damaged(format!("segment {number} is wrong from byte {end} on"))),
        }
    }
}

#[derive(Debug)]
pub(super) struct Writer {
    file: File,
    length: u64,
    pub(super) number: u64,
    pub(super) mark: Mark,
}

impl Writer {
    /// It gets its name only when it is complete, so an empty segment is never a new one.
    pub(super) fn create(
        directory: &Path,
        number: u64,
        oldest: u64,
        owner: &str,
    ) -> io::Result<Self> {
        let header = |mark: Mark| {
            let records =
                [Record::of(&FORMAT.to_le_bytes()), mark.record(), Record::of(owner.as_bytes())];
            let mut bytes = MAGIC.to_vec();
            records.into_iter().for_each(|mut record| bytes.extend(record.seal(number)));
            bytes
        };
        let mut mark = Mark { end: 0, oldest, has_successor: false };
        mark.end = header(mark).len() as u64;
        let draft = directory.join("draft");
        let mut file = File::create(&draft)?;
        file.write_all(&header(mark))?;
        file.sync_all()?;
        fs::rename(draft, path(directory, number))?;
        sync_directory(directory)?;
        Ok(Self { file, length: mark.end, number, mark })
    }

    /// Goes on after the last whole commit of a segment that has been read to its end.
    pub(super) fn resume(directory: &Path, reader: &Reader) -> io::Result<Self> {
        let Reader { number, mark, end, .. } = *reader;
        let mut file = File::options().read(true).write(true).open(path(directory, number))?;
        // What lies past the mark may be in the kernel's cache alone. If a sync of it has failed,
        // another would do nothing unless it is written again.
        let mut unmarked = Vec::new();
        file.seek(SeekFrom::Start(mark.end))?;
        (&file).take(end - mark.end).read_to_end(&mut unmarked)?;
        let mut writer = Self { file, length: end, number, mark };
        writer.write_at(mark.end, &unmarked)?;
        writer.file.set_len(end)?;
        writer.file.sync_all()?;
        writer.vouch(Mark { end, ..mark })?;
        Ok(writer)
    }

    /// Makes a commit durable with one sync, and returns the offset of its body. The new mark
    /// reaches the disk with the next, or when the kernel sees fit.
    pub(super) fn append(&mut self, commit: &mut Record) -> io::Result<u64> {
        let (start, bytes) = (self.mark.end, commit.seal(self.number));
        let end = start + bytes.len() as u64;
        self.write_at(start, bytes)?;
        if end > self.length && bytes.len() < SHORT {
            self.file.write_all(&ZEROS)?;
            self.length = end + ZEROS.len() as u64;
        }
        self.file.sync_data()?;
        self.set_mark(Mark { end, ..self.mark })?;
        Ok(start + HEADER as u64)
    }

    /// Makes a mark durable.
    pub(super) fn vouch(&mut self, mark: Mark) -> io::Result<()> {
        self.set_mark(mark)?;
        self.file.sync_data()
    }

    fn set_mark(&mut self, mark: Mark) -> io::Result<()> {
        self.mark = mark;
        self.write_at(MARK_OFFSET, mark.record().seal(self.number))
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.write_all(bytes)
    }
}

pub(super) fn sync_directory(directory: &Path) -> io::Result<()> {
    // Elsewhere a directory cannot be opened as a file.
    if cfg!(unix) { File::open(directory)?.sync_all() } else { Ok(()) }
}
