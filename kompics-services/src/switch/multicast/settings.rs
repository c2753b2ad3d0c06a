//! The protocol's times and bounds.

use std::time::Duration;

use kompics_check::Timing;

/// How [`NackMulticast`](super::NackMulticast) paces itself. All processes should have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How long to wait before asking again for what is missing.
    pub round_trip: Duration,
    /// The longest time between two reports of a process.
    pub heartbeat: Duration,
    /// A receiver that makes no progress for this long is not waited for.
    pub silence: Duration,
    /// How many messages a sender may be ahead of its slowest receiver. It is congested once four
    /// times as many more wait.
    pub window: u64,
    /// How many messages that have been sent are kept for repairs. At least the window.
    pub history: u64,
    /// A process that a sender meets for the first time gets the messages that are younger than this.
    pub recall: Duration,
}

impl Settings {
    /// For datagrams on a local network.
    pub const LOCAL_NETWORK: Self = Self {
        round_trip: Duration::from_millis(20),
        heartbeat: Duration::from_millis(500),
        silence: Duration::from_secs(3),
        // So many fit in the receive buffer that Linux grants by default.
        window: 128,
        history: 16_384,
        recall: Duration::from_secs(1),
    };
}

impl From<Timing> for Settings {
    fn from(timing: Timing) -> Self {
        let round_trip = timing.round_trip();
        let (heartbeat, silence) = (round_trip * 4, round_trip * 10);
        Self { round_trip, heartbeat, silence, recall: silence, ..Self::LOCAL_NETWORK }
    }
}
