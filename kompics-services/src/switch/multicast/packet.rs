//! What processes send each other.

use kompics_net::ProcessId;
use serde::{Deserialize, Serialize};

/// What [`NackMulticast`](super::NackMulticast) sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packet<M> {
    pub(super) incarnation: u64,
    pub(super) content: Content<M>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Content<M> {
    Data { number: u64, message: M },
    Report(Report),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) serial: u64,
    pub(super) sent: u64,
    /// Its sender's window is full, and everybody is to report.
    pub(super) is_blocked: bool,
    pub(super) views: Vec<View>,
}

/// The part of a report that is for one process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct View {
    pub(super) of: ProcessId,
    pub(super) incarnation: u64,
    /// The first of the reporter's messages that this process may still have.
    pub(super) floor: u64,
    /// The first of this process's messages that the reporter lacks, once it knows where to begin.
    pub(super) next: Option<u64>,
    pub(super) missing: Vec<u64>,
}
