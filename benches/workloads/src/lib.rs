//! What every contender must do, and how it is measured.
//!
//! The logic of each workload lives here, once, so a contender supplies only what is being
//! compared: its components, their delivery and their timers. [`Workload`] defines the rows.
//! A program lists its [`Contender`]s and hands them to [`serve`]. The driver then runs that
//! program once for each [`Trial`].

pub mod flow;
pub mod history;
pub mod lifecycle;
pub mod network;
pub mod replication;
pub mod simulation;
pub mod switch;
pub mod timers;

mod batch;
mod contender;
mod tally;
mod trial;
mod workload;

pub use contender::{Contender, OURS, Offer, Run, serve};
pub use trial::{Latency, Measurement, Trial, cpu_seconds_of};
pub use workload::{Metric, Rival, Size, Spec, Workload};

/// The sum of `0..count`, on which most checksums are built.
const fn sum_below(count: u64) -> u64 {
    count * count.saturating_sub(1) / 2
}
