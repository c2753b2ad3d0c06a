//! Stable storage: what a process still has after a crash. Use it through the `kompics` crate.
//!
//! An algorithm gets a [`Store`] when it is assembled, and names its [`Variable`]s and [`Table`]s
//! there. Changes go out in atomic [`Batch`]es. A simulator and a disk provide the same [`Storage`]
//! port, so an algorithm cannot tell them apart.

// The `Event` derive names the core as users do.
extern crate kompics_core as kompics;

mod batch;
#[cfg(feature = "disk")]
pub mod disk;
mod error;
mod port;
mod store;
mod variable;

pub use batch::{Batch, Change};
pub use error::StorageError;
pub use port::{Contents, Entry, Failed, Storage, Stored, Write};
pub use store::Store;
pub use variable::{Storable, Table, Variable};
