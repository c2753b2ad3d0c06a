//! Reading a user's file as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// A file's text, with its name for messages.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) text: String,
}

impl Source {
    /// Reads UTF-8 of at most `most_bytes`, and drops a byte-order mark.
    pub(crate) fn read(path: &Path, most_bytes: usize) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = read_at_most(path, most_bytes as u64)
            .map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            Error::new(format!("{name}:{line}: this is not UTF-8 text")).help("save it as UTF-8")
        })?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Self { path: name, text })
    }

    /// A path in a file starts from that file's folder.
    pub(super) fn beside(&self, path: &str) -> PathBuf {
        Path::new(&self.path).parent().unwrap_or(Path::new("")).join(path)
    }
}

fn read_at_most(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length to look at first.
    if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", most >> 20)));
    }
    Ok(bytes)
}
