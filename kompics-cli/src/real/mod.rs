//! Scenarios on real processes and sockets.
//!
//! A [`host`] is one process's network and layers. In `run --real`, each [`child`] has one, and
//! the [`parent`] directs and judges them. A [`node`] has one too, and directs itself.

pub(crate) mod child;
mod cluster;
mod host;
pub(crate) mod node;
pub(crate) mod parent;
mod shaper;
mod stall;
mod wire;

use std::time::Duration;

use kompics_check::{Scenario, Timing};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The most processes that `run --real` starts. They share one machine, and every two of them are
/// connected.
pub(crate) const MOST_PROCESSES: usize = 32;

/// The scenario's bounds, with a margin on each datagram's delay for the scheduler.
pub(crate) fn timing(scenario: &Scenario, chosen: Option<Duration>) -> Timing {
    scenario.topology.timing(chosen.unwrap_or_else(|| margin(scenario)))
}

/// What the default must cover is a stall of the whole process, once in a timeout. On lossy links a
/// timeout already spans an attempt for each loss, so the attempts share the margin.
fn margin(scenario: &Scenario) -> Duration {
    let crowd = scenario.processes.len().min(MOST_PROCESSES) as u32;
    let stall = Duration::from_millis(250) + Duration::from_millis(1) * crowd * crowd;
    let attempts = scenario.topology.timing(Duration::ZERO).losses + 1;
    stall / attempts
}

/// Sends the log to standard error, unless the program has set up its own.
pub(crate) fn log(level: tracing::Level) {
    let format = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
    // Reporting a closed standard error on standard error would panic, in whichever thread logs.
    let _ = format.log_internal_errors(false).with_max_level(level).try_init();
}

/// Raises the limit on open files, often only 1,024, as far as is needed and allowed, and returns it.
pub(crate) fn allow_files(needed: usize) -> usize {
    let (needed, limit) = (needed as u64, getrlimit(Resource::Nofile));
    let allowed = needed.min(limit.maximum.unwrap_or(needed)).max(limit.current.unwrap_or(needed));
    // What counts is the limit that results.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(allowed), ..limit });
    getrlimit(Resource::Nofile).current.unwrap_or(needed) as usize
}
