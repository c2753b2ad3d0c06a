//! What a user can tune.

use std::time::Duration;

use crate::prelude::*;

/// The settings of one replica. Only `members` must be the same at all.
///
/// ```
/// # use kompics_protocols::replication::Settings;
/// # use std::time::Duration;
/// let impatient = Settings { timeout: Duration::from_secs(1), ..Settings::default() };
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The first members. A replica that has started before goes by what it has stored. Default:
    /// `None`, which is the whole group.
    pub members: Option<Vec<ProcessId>>,
    /// The time between heartbeats. A peer that misses four is suspected, and what gets no answer
    /// is sent again after two, four, and then every eight.
    /// Default: 50 ms, or from a [`Timing`], its round trip.
    pub heartbeat: Duration,
    /// How long a request waits for a majority, to within two heartbeats. Default: 5 s, or from a
    /// [`Timing`], 25 heartbeats if that is more.
    pub timeout: Duration,
    /// A snapshot is made when the log has grown by this, and by the size of the last snapshot.
    /// A state that knows its [`size`](crate::replication::StateMachine::size) may put that off.
    /// Each batch of commands counts for 1 KiB more than it holds. Default: 16 MiB.
    pub snapshot_bytes: usize,
    /// The pieces in which snapshots are stored and sent, up to
    /// [`COMMAND_BYTES`](Self::COMMAND_BYTES). Default: 1 MiB.
    pub chunk_bytes: usize,
    /// Requests are refused while this much waits. Default: 256 MiB.
    pub backlog_bytes: usize,
    /// Whether to indicate each [`Notice`](crate::replication::Notice). Default: no.
    pub announces_changes: bool,
    /// Whether to indicate each [`Applied`](crate::replication::Applied). Default: no.
    pub announces_commands: bool,
}

impl Settings {
    /// The longest encoding of one command.
    pub const COMMAND_BYTES: usize = 2 << 20;

    /// The most processes in the group, members or not.
    pub const PROCESSES: usize = 64;

    /// Panics with the cause, if a replica cannot run with these.
    pub(super) fn validate(&self, group: Group) {
        let (size, most) = (group.size(), Self::PROCESSES);
        assert!(size <= most, "a replicated log has at most {most} processes, not {size}");
        assert!(!self.heartbeat.is_zero(), "`heartbeat` must be longer than zero");
        assert!(
            (1..=Self::COMMAND_BYTES).contains(&self.chunk_bytes),
            "`chunk_bytes` must be from 1 to {}",
            Self::COMMAND_BYTES
        );
        let Some(members) = &self.members else { return };
        assert!(!members.is_empty(), "`members` must name at least one process");
        for member in members {
            assert!(member.rank() < size, "the member {member} is not in the group of {size}");
        }
    }

    pub(super) fn timeout_ticks(&self) -> u64 {
        self.timeout.as_nanos().div_ceil(self.heartbeat.as_nanos()).try_into().unwrap_or(u64::MAX)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            members: None,
            heartbeat: Duration::from_millis(50),
            timeout: Duration::from_secs(5),
            snapshot_bytes: 16 << 20,
            chunk_bytes: 1 << 20,
            backlog_bytes: 256 << 20,
            announces_changes: false,
            announces_commands: false,
        }
    }
}

impl From<Timing> for Settings {
    fn from(timing: Timing) -> Self {
        let (heartbeat, default) = (timing.round_trip(), Self::default());
        Self { heartbeat, timeout: default.timeout.max(heartbeat * 25), ..default }
    }
}
