//! The links between processes. Simulated and real runs shape their traffic by the same rules.

use std::time::Duration;

use kompics_net::ProcessId;
use serde::{Deserialize, Serialize};

use crate::Timing;

/// A source of chance. Zero and `false` are the uneventful answers, which shrinking moves towards.
pub trait Dice {
    /// A number in `0..bound`.
    fn below(&mut self, bound: u64) -> u64;

    /// True with the given probability.
    fn chance(&mut self, probability: f64) -> bool;
}

impl Dice for kompics::Scope<'_> {
    fn below(&mut self, bound: u64) -> u64 {
        self.random(bound)
    }

    fn chance(&mut self, probability: f64) -> bool {
        const STEPS: u64 = 1 << 32;
        STEPS - self.random(STEPS) <= (probability * STEPS as f64) as u64
    }
}

/// One direction between two processes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// The shortest delay. Default: 10 ms.
    pub latency: Duration,
    /// The most that is added to it, evenly distributed, in whole microseconds.
    pub jitter: Duration,
    /// The probability that a datagram is lost.
    pub loss: f64,
}

impl Default for Link {
    fn default() -> Self {
        Self { latency: Duration::from_millis(10), jitter: Duration::ZERO, loss: 0.0 }
    }
}

impl Link {
    /// Whether the next datagram is lost.
    #[inline]
    pub fn loses(&self, dice: &mut impl Dice) -> bool {
        self.loss > 0.0 && dice.chance(self.loss)
    }

    /// The delay of the next datagram.
    #[inline]
    pub fn delay(&self, dice: &mut impl Dice) -> Duration {
        self.latency + Duration::from_micros(self.jitter_in_micros(dice))
    }

    /// What the next datagram takes beyond the latency.
    #[inline]
    pub fn jitter_in_micros(&self, dice: &mut impl Dice) -> u64 {
        match self.jitter.as_secs() * 1_000_000 + u64::from(self.jitter.subsec_micros()) {
            0 => 0,
            most => dice.below(most + 1),
        }
    }
}

/// The link in each direction between each two processes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Topology {
    /// The link wherever no other is [set](Self::set).
    pub default: Link,
    /// Sorted by sender and receiver.
    exceptions: Vec<((ProcessId, ProcessId), Link)>,
}

impl Topology {
    /// The same link everywhere.
    pub fn uniform(link: Link) -> Self {
        Self { default: link, exceptions: Vec::new() }
    }

    fn position(&self, from: ProcessId, to: ProcessId) -> Result<usize, usize> {
        self.exceptions.binary_search_by_key(&(from, to), |(ends, _)| *ends)
    }

    /// Sets the link in one direction.
    pub fn set(&mut self, from: ProcessId, to: ProcessId, link: Link) {
        match self.position(from, to) {
            Ok(position) => self.exceptions[position].1 = link,
            Err(position) => self.exceptions.insert(position, ((from, to), link)),
        }
    }

    /// The link between two different processes.
    #[inline]
    pub fn link(&self, from: ProcessId, to: ProcessId) -> &Link {
        if self.exceptions.is_empty() {
            return &self.default;
        }
        self.position(from, to).map_or(&self.default, |position| &self.exceptions[position].1)
    }

    /// The links that have been [set](Self::set), with their senders and receivers.
    pub fn exceptions(&self) -> impl Iterator<Item = (ProcessId, ProcessId, Link)> {
        self.exceptions.iter().map(|&((from, to), link)| (from, to, link))
    }

    /// Every link that has been described.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.exceptions.iter().map(|(_, link)| link).chain([&self.default])
    }

    /// The bounds that these links keep, with `margin` for scheduling added to the delay. A run of
    /// losses longer than the bound has a chance below one in ten million.
    pub fn timing(&self, margin: Duration) -> Timing {
        const MOST_LOSSES: usize = 200;
        let longest = self.links().map(|link| link.latency + link.jitter).max().unwrap_or_default();
        let loss =
            self.links().map(|link| link.loss).filter(|loss| *loss < 1.0).fold(0.0, f64::max);
        // Products, since they are exact in every build, which logarithms need not be.
        let chances = std::iter::successors(Some(loss), |chance| Some(chance * loss));
        let losses = chances.take(MOST_LOSSES).take_while(|chance| *chance >= 1e-7).count() as u32;
        // The extra millisecond keeps an answer ahead of a timeout that is due at the same time.
        Timing { delay: longest + margin + Duration::from_millis(1), losses }
    }
}

/// Groups of processes that cannot reach each other. A process in no group reaches, and is reached
/// by, all.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partition {
    /// The groups.
    pub groups: Vec<Vec<ProcessId>>,
    /// Cuts only what the first group sends.
    pub one_way: bool,
}

impl Partition {
    /// Whether a datagram that is sent now is lost.
    pub fn cuts(&self, from: ProcessId, to: ProcessId) -> bool {
        let group_of = |process| self.groups.iter().position(|group| group.contains(&process));
        let ends = group_of(from).zip(group_of(to));
        ends.is_some_and(|(from, to)| from != to && (from == 0 || !self.one_way))
    }
}
