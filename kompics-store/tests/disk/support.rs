//! Writing to a store from a test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kompics::prelude::*;
use kompics_store::disk::Disk;
use kompics_store::{Batch, Store};

pub const OWNER: &str = "test";

pub fn file(directory: &Path) -> PathBuf {
    directory.join("000000000001.segment")
}

/// Stores its batches at once, and announces the position of each that is durable.
struct Writer(Vec<Batch>, Channel<usize>);

impl Component for Writer {
    fn create(&mut self, cx: &mut Context<Self>) {
        for (position, batch) in self.0.drain(..).enumerate() {
            batch.store(cx, move |this, cx| cx.trigger(&this.1, position));
        }
    }
}

/// Runs `work` on the open store, and closes it.
pub fn with_store<T>(disk: Disk, work: impl FnOnce(&System, &Store) -> T) -> T {
    let system = System::new();
    let store = system.setup(|cx| disk.store(cx));
    let result = work(&system, &store);
    system.shutdown().unwrap();
    result
}

/// Returns when all of the batches have been acknowledged, in order.
pub fn write(system: &System, batches: Vec<Batch>) {
    try_write(system, batches).unwrap();
}

/// Like [`write`], but returns an error if the system stops first.
pub fn try_write(system: &System, batches: Vec<Batch>) -> Result<(), kompics::Error> {
    let (count, acknowledged) = (batches.len(), system.setup(|cx| cx.channel()));
    let mut positions = system.receiver::<usize, _>(&acknowledged);
    system.create(Writer(batches, acknowledged));
    (0..count).try_for_each(|position| positions.recv().map(|next| assert_eq!(next, position)))
}

pub fn open(directory: &Path) -> Disk {
    Disk::open(directory, OWNER).unwrap()
}

pub fn log(store: &Store) -> kompics_store::Table<u64, String> {
    store.table("log")
}

pub fn read_log(disk: Disk) -> BTreeMap<u64, String> {
    with_store(disk, |_, store| log(store).retrieve_all())
}
