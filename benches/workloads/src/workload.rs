//! The rows of the table.

use std::{fmt, str::FromStr};

use crate::{flow, history, lifecycle, network, replication, simulation, switch, timers};

/// One thing to measure. Its *size* is the one number that scales it.
///
/// A new workload takes a variant, a place in [`Workload::ALL`] and an arm in [`Workload::spec`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// An origin sends `0..size` to a relay, one value at a time, and gets each back plus one.
    /// Counts messages, two for each round trip.
    Pingpong,
    /// Eight independent ping-pong pairs, each with 100 values in flight. Counts messages.
    PingpongThroughput,
    /// An origin and 999 relays pass one token round a ring `size` times. Counts hops.
    Ring,
    /// In each of `size` rounds a source publishes `0..1000` to 16 sinks, then waits until each
    /// has acknowledged with its sum. Counts deliveries to sinks.
    Fanout,
    /// In each of `size` rounds a collector publishes one signal to 16 producers, then waits until
    /// each has sent it `0..1000`. Counts deliveries to the collector.
    Fanin,
    /// An origin sends `0..64`, 16 in flight, through 64 stages that each [`flow::spin`] for 100 µs
    /// on every value, and back to itself. Counts the stages' handlers. The opposite of ping-pong:
    /// it is slow under a scheduler that keeps every woken component on the waker's thread.
    Pipeline,
    /// Creates and starts 100,000 components with one subscription each, waits until all have
    /// started, stops them, and waits until all have been dropped. Counts components.
    Spawn,
    /// The growth in resident bytes, for each component, over the first half of `Spawn`. It
    /// includes 16 bytes of state and whatever handle keeps the component alive.
    IdleMemory,
    /// On a signal, each of 1,000 owners sets 200 of its runtime's timers for 1 to 10 ms, then
    /// cancels every second one in the same handler. Ends when the others have fired. Counts
    /// timers set.
    Timers,
    /// A client sends `size` messages of 16 bytes over loopback TCP, one at a time, and a server
    /// decodes each and sends it back. Counts round trips.
    NetPingpong,
    /// As `NetPingpong`, with 64 bytes and 1,000 messages in flight.
    NetThroughput,
    /// One simulation of five hosts in a ring, with 1 to 10 ms of latency and no loss. Each starts
    /// 100 datagrams of 8 bytes, which make `size` hops each. Counts hops.
    Sim100,
    /// As `Sim100`, but each host starts one datagram.
    Sim1,
    /// Builds, runs and drops `size` simulations, each with its own seed, in which one datagram
    /// makes 100 hops round three hosts. Counts simulations.
    SimFresh,
    /// Three replicas in memory add up 8-byte commands. A client at the leader proposes `size`
    /// thousand of them one by one, with 1,000 outstanding. Counts commands.
    Smr1000,
    /// As `Smr1000`, with `size` commands and one outstanding.
    Smr1,
    /// Checks a linearizable history of 100,000 gets and puts, by 50 busy clients on 100 keys.
    /// Counts operations.
    Lin,
    /// One tool sends a million notifications of 200 bytes through a server to one other tool, then as
    /// many to two, to three and to four. Each tool has two interests, which the notifications match in
    /// turn. A burst ends when all its tools have all of it. Counts notifications sent.
    Switch,
    /// As `Switch`, with the 5,000 in each burst that the message switcher's paper has.
    Switch5000,
    /// Only the burst of `Switch` to one tool.
    Switch1,
    /// Only the burst of `Switch` to four tools.
    Switch4,
    /// Three processes of a replicated store sync to one disk. 1,000 clients of the leader each wait
    /// for one write at a time, until 50,000 new keys have values of 1 KiB. They share 10
    /// connections. Counts writes.
    Kv,
    /// As `Kv`, with a connection for each client.
    KvUnshared,
}

/// How a workload is run and judged.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The name on the command line and in the table.
    pub name: &'static str,
    /// For each row, its threads and the ratio that we aim for.
    pub targets: &'static [(usize, f64)],
    /// How the size is chosen.
    pub size: Size,
    /// What the figure means.
    pub metric: Metric,
    /// Whom we are compared with.
    pub rival: Rival,
    /// The operations that each unit of size counts for.
    pub operations: u64,
    /// The checksum that a run of the given size must produce.
    pub checksum: fn(Workload, u64) -> u64,
}

/// How a workload's size is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// For each contender apart, so that fast and slow ones run equally long.
    Calibrated,
    /// The same for everybody, because the cost of an operation depends on it.
    Fixed(u64),
}

/// What a workload's figure means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// Operations a second. More is better.
    Rate,
    /// Resident bytes for each operation. Less is better.
    Bytes,
}

/// Whom a row compares us with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rival {
    /// The best of the peers that offer the workload.
    Peers,
    /// Ourselves, on one worker.
    OneWorker,
}

impl Workload {
    /// Every workload, in the order of the table.
    pub const ALL: &[Self] = &[
        Self::Pingpong,
        Self::Pipeline,
        Self::PingpongThroughput,
        Self::Ring,
        Self::Fanout,
        Self::Fanin,
        Self::Spawn,
        Self::IdleMemory,
        Self::Timers,
        Self::NetPingpong,
        Self::NetThroughput,
        Self::Sim100,
        Self::Sim1,
        Self::SimFresh,
        Self::Smr1000,
        Self::Smr1,
        Self::Lin,
        Self::Switch,
        Self::Switch5000,
        Self::Switch1,
        Self::Switch4,
        Self::Kv,
        Self::KvUnshared,
    ];

    /// How this workload is run and judged.
    pub fn spec(self) -> Spec {
        let rate = |name, targets, operations, checksum| Spec {
            name,
            targets,
            size: Size::Calibrated,
            metric: Metric::Rate,
            rival: Rival::Peers,
            operations,
            checksum,
        };
        let flow = |name, targets| rate(name, targets, flow::operations(self), flow::checksum);
        let simulation =
            |name, targets| rate(name, targets, simulation::operations(self), simulation::checksum);
        let replication = |name, targets| {
            rate(name, targets, replication::operations(self), replication::checksum)
        };
        let switch = |name, size| Spec {
            size: Size::Fixed(size),
            ..rate(name, &[(2, 2.0)], switch::audiences(self).len() as u64, switch::checksum)
        };
        let lifecycle = |name, targets| Spec {
            size: Size::Fixed(lifecycle::COMPONENTS),
            ..rate(name, targets, 1, lifecycle::checksum)
        };
        let store = |name| Spec {
            size: Size::Fixed(50_000),
            ..rate(name, &[(2, 10.0)], 1, |_, size| crate::sum_below(size))
        };
        match self {
            Self::Pingpong => flow("pingpong", &[(1, 2.0), (2, 2.5)]),
            Self::PingpongThroughput => flow("pingpong-throughput", &[(1, 3.0), (2, 3.0)]),
            Self::Ring => flow("ring", &[(1, 2.0), (2, 2.5)]),
            Self::Fanout => flow("fanout", &[(1, 5.0), (2, 5.0)]),
            Self::Fanin => flow("fanin", &[(1, 2.0), (2, 2.0)]),
            Self::Pipeline => Spec {
                size: Size::Fixed(64),
                rival: Rival::OneWorker,
                ..flow("pipeline", &[(2, 1.8)])
            },
            Self::Spawn => lifecycle("spawn", &[(1, 2.0), (2, 2.0)]),
            Self::IdleMemory => {
                Spec { metric: Metric::Bytes, ..lifecycle("idle-memory", &[(1, 2.0)]) }
            }
            Self::Timers => Spec {
                size: Size::Fixed(timers::OWNERS),
                ..rate("timers", &[(1, 2.0), (2, 2.0)], timers::TIMERS_EACH, timers::checksum)
            },
            Self::NetPingpong => rate("net-pingpong", &[(2, 2.0)], 1, network::checksum),
            Self::NetThroughput => rate("net-throughput", &[(2, 10.0)], 1, network::checksum),
            Self::Sim100 => simulation("sim-100", &[(1, 3.0)]),
            Self::Sim1 => simulation("sim-1", &[(1, 5.0)]),
            Self::SimFresh => simulation("sim-fresh", &[(1, 3.0)]),
            Self::Smr1000 => replication("smr-1000", &[(1, 2.0)]),
            Self::Smr1 => replication("smr-1", &[(1, 1.0)]),
            Self::Switch => switch("switch", 1_000_000),
            Self::Switch5000 => switch("switch-5000", 5000),
            Self::Switch1 => switch("switch-1", 1_000_000),
            Self::Switch4 => switch("switch-4", 1_000_000),
            Self::Lin => Spec {
                size: Size::Fixed(history::OPERATIONS),
                ..rate("lin", &[(1, 2.0)], 1, |_, _| true.into())
            },
            Self::Kv => store("kv"),
            Self::KvUnshared => store("kv-unshared"),
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.spec().name)
    }
}

impl FromStr for Workload {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|workload| workload.spec().name == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|workload| workload.spec().name).collect();
            // If LLVM knows how many there are, it takes exponential time over this sum of lengths.
            let names = std::hint::black_box(names).join(", ");
            format!("no workload is called `{name}`; there are {names}")
        })
    }
}
