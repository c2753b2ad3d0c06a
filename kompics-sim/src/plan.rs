//! All that is decided before a run starts. Saved failures hold it, so its fields are a format.

use std::sync::Arc;
use std::time::Duration;

use kompics_check::{Partition, Record, Scenario, Timing, Trace};
use kompics_net::ProcessId;
use serde::{Deserialize, Serialize};

use crate::Bounds;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) scenario: Arc<Scenario>,
    pub(crate) timing: Timing,
    pub(crate) weather: Weather,
    pub(crate) strikes: Vec<Strike>,
    /// In an exhaustive search, the choices are the run's first steps, within these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bounds: Option<Bounds>,
}

/// How the network, the clocks and the scheduler misbehave. The default is not at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Weather {
    /// The end of the hostile phase, to which the chances, starvation and strikes are confined.
    pub(crate) hostile_until: Duration,
    pub(crate) loss: f64,
    pub(crate) duplication: f64,
    pub(crate) spikes: f64,
    /// The chance that a commit to stable storage takes longer than a message.
    pub(crate) stalled_stores: f64,
    /// The chance that one fails, upon which its process crashes, and later recovers.
    pub(crate) failing_stores: f64,
    /// The longest spike, as a multiple of the delay that algorithms expect.
    pub(crate) longest_spike: u64,
    /// The topics that are in use before this time lose nearly everything. Before any request those
    /// are the heartbeats, so a protocol then runs at full speed under detectors that are all wrong.
    pub(crate) starve_before: Duration,
    /// Keeps all loss within the timing's bound, even in the hostile phase.
    pub(crate) bounded_loss: bool,
    /// Keeps the topology's own loss within it in the calm phase.
    pub(crate) calms_down: bool,
    /// Each delay is the link's shortest or its longest, which makes for races and ties.
    pub(crate) extreme_delays: bool,
    /// How many times their own length is added to all delays, unknown to the algorithms.
    pub(crate) slowdown: u32,
    /// Any ready component may run next, not only the one that has waited longest.
    pub(crate) shuffle: bool,
    /// The chance that a datagram still arrives, if its sender crashes while it is in flight.
    pub(crate) last_words: f64,
    /// Messages are encoded and decoded, as on a socket.
    pub(crate) encode: bool,
    /// How fast each process's clock runs, in parts per thousand above the true rate.
    pub(crate) drift: Vec<i32>,
}

/// One fault from its beginning to its end, so that removing it leaves the plan within the model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Strike {
    pub(crate) when: When,
    pub(crate) blow: Blow,
    /// `None` is for good, which only a crash can be.
    pub(crate) lasts: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum When {
    At(Duration, ProcessId),
    /// At whichever process meets `moment` after `skip` earlier ones, once it has run `handlers`
    /// more or has nothing left to do.
    After {
        moment: Moment,
        skip: u32,
        handlers: u32,
    },
    /// Like `After`, but it counts only from when the `Next` before it has found its victim.
    Next {
        moment: Moment,
        skip: u32,
        handlers: u32,
    },
}

/// Where protocols are fragile. Uniform timing rarely hits these.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Moment {
    Request,
    Indication,
    Send,
    Delivery,
    /// A failure detector or a leader election has changed its mind.
    Detection,
    /// A batch is on its way to stable storage.
    Store,
    /// It is durable, and its continuation is yet to run.
    Stored,
    /// A datagram leaves a process that has a batch on its way to stable storage.
    Unsynced,
    /// A process is starting again.
    Recovery,
    /// A process has become the leader.
    Election,
    /// A request has returned.
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Blow {
    Crash,
    /// Every process crashes.
    Blackout,
    Pause,
    /// A pause in which the victim is cut off too, so it wakes with no news of what it has missed.
    Suspension,
    /// Cuts the victim and the `allies` after it in rank off from the `others` after those.
    /// Processes beyond both form a bridge.
    Cut {
        allies: usize,
        others: usize,
        direction: Direction,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Direction {
    Both,
    Outward,
    Inward,
}

impl Plan {
    /// The scenario as it is written, with nothing added.
    pub(crate) fn plain(scenario: Scenario) -> Self {
        let timing = scenario.topology.timing(Duration::ZERO);
        let (weather, strikes, bounds) = Default::default();
        Self { scenario: Arc::new(scenario), timing, weather, strikes, bounds }
    }

    pub(crate) fn processes(&self) -> usize {
        self.scenario.processes.len()
    }
}

impl Moment {
    /// Looks only at what every level of detail records, so that recording more changes no run.
    pub(crate) fn is_met_by(self, record: &Record, trace: &Trace) -> bool {
        let Some(layer) = record.layer else {
            return self == Moment::Recovery && record.verb == "recover";
        };
        let matches = match self {
            Moment::Request => layer == 0 && record.is_request,
            Moment::Indication => layer == 0 && !record.is_request,
            Moment::Send => record.verb == "send",
            Moment::Delivery => record.verb == "deliver",
            Moment::Store => record.verb == "store",
            Moment::Stored => record.verb == "stored",
            Moment::Election => {
                layer == 0 && record.verb == "trust" && record.peer == record.process
            }
            Moment::Return => layer == 0 && record.verb.ends_with("return"),
            Moment::Unsynced | Moment::Recovery => false,
            Moment::Detection => {
                !record.time.is_zero() && matches!(record.verb, "trust" | "suspect" | "detect")
            }
        };
        matches && (layer == 0 || !trace.layers[layer].specification.is_plumbing())
    }
}

pub(crate) fn cut(
    victim: ProcessId,
    processes: usize,
    (allies, others, direction): (usize, usize, Direction),
) -> Partition {
    let mut ring = (0..processes).map(|step| ProcessId::new((victim.rank() + step) % processes));
    let mut groups: Vec<Vec<_>> =
        vec![ring.by_ref().take(1 + allies).collect(), ring.take(others).collect()];
    groups.iter_mut().for_each(|group| group.sort());
    if direction == Direction::Inward {
        groups.reverse();
    }
    Partition { groups, one_way: direction != Direction::Both }
}
