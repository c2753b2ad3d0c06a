//! Stable storage in a directory, as a journal of commits in numbered segments.
//!
//! | In the directory | Holds |
//! |---|---|
//! | `000000000001.segment` and so on | `kompics\0`, and then records: the format, a mark, the owner, and one for each commit |
//! | `draft` | The next segment, while it is being made |
//! | `lock` | Nothing. Whoever has the store open holds a lock on it |
//!
//! A record is a checksum, a length and a body. The checksum is the XXH3 of the other two, XORed
//! with the segment's number. A mark is the end of the commits that have been synced, the number of
//! the oldest segment, and whether there is a next one. All these numbers are 64-bit little-endian.
//!
//! A commit is its changes in postcard, each a key and an optional value. A key is the names of its
//! [parts](crate::Store::part) and of its variable or table, each as a kind, a length and its bytes,
//! and then its key in the table. All are in postcard, as values are.

mod driver;
mod error;
mod index;
mod journal;
mod open;
mod record;
mod segment;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use kompics::{Provides, Scope};

use self::driver::Driver;
pub use self::error::{OpenError, Refusal};
use self::journal::Journal;
use crate::{Contents, Storage, Store};

/// The version of the format that this build writes, and the highest that it reads.
pub const FORMAT: u64 = 1;

const SEGMENT_BYTES: u64 = 16 << 20;

/// An open store on disk. It is closed when the last clone, and all that use it, are dropped.
///
/// ```
/// # extern crate kompics_core as kompics;
/// use kompics::prelude::*;
/// use kompics_store::disk::Disk;
///
/// let directory = tempfile::tempdir()?;
/// let disk = Disk::open(directory.path(), "p1")?;
/// let store = System::new().setup(|cx| disk.store(cx));
/// assert_eq!(store.variable::<u64>("epoch").retrieve(), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Disk(Arc<Journal>);

impl Disk {
    /// Opens the store in a directory, and makes either if it is missing. `owner` says whose it is,
    /// such as a stack and a process, so that nobody starts from another's past.
    ///
    /// It verifies the whole store first, and leaves one that it [refuses](Refusal) unchanged.
    pub fn open(directory: impl AsRef<Path>, owner: &str) -> Result<Self, OpenError> {
        let directory = directory.as_ref();
        let refused = |refusal| OpenError { directory: directory.into(), refusal };
        open::open(directory, owner, SEGMENT_BYTES).map(Arc::new).map(Self).map_err(refused)
    }

    /// Provides `port` from a child of the caller, which has a thread of its own.
    pub fn mount(&self, cx: &mut Scope, port: Provides<Storage>) -> Arc<dyn Contents> {
        let driver = Driver::new(cx, port, self.0.clone());
        let (driver, thread) = (cx.create(driver), cx.pool(1));
        cx.move_to(&driver, &thread);
        self.0.clone()
    }

    /// [Mounts](Self::mount) it, for components that are not part of a stack.
    pub fn store(&self, cx: &mut Scope) -> Store {
        let membrane = cx.membrane();
        let contents = self.mount(cx, membrane.provides());
        Store::new(cx, membrane.uses(), contents)
    }
}

impl fmt::Debug for Disk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Disk").field(&self.0.directory).finish()
    }
}
