//! Why a store does not open.

use std::io;
use std::path::PathBuf;

use super::FORMAT;

/// A store could not be opened.
#[derive(Debug, thiserror::Error)]
#[error("cannot open the store in {}: {refusal}", directory.display())]
#[non_exhaustive]
pub struct OpenError {
    /// Its directory.
    pub directory: PathBuf,
    /// The reason.
    pub refusal: Refusal,
}

/// The reason in an [`OpenError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It is open already, in this process or another.
    #[error("it is in use")]
    InUse,
    /// A file is missing, is not what was written to it, or was never part of a store.
    #[error("it is damaged, or is not a store, and has been left as it is ({0})")]
    Damaged(String),
    /// A later release has written it.
    #[error("it has format {0}, and this build reads only up to {FORMAT}")]
    NewerFormat(u64),
    /// It was made for another owner.
    #[error("it belongs to `{owner}`, not to `{wanted}`")]
    OtherOwner {
        /// Whose it is.
        owner: String,
        /// Who has asked for it.
        wanted: String,
    },
    /// The operating system has refused.
    #[error(transparent)]
    Io(#[from] io::Error),
}
