//! The workloads that create many components and send them nothing.
//!
//! Each component holds a [`Life`] and can receive a `u64`: it has one subscription, or a mailbox.

use std::array;

use crate::{Measurement, Trial, Workload, sum_below, tally::Tally};

/// The workloads that [`measure`] runs.
pub const WORKLOADS: &[Workload] = &[Workload::Spawn, Workload::IdleMemory];

pub(crate) const COMPONENTS: u64 = 100_000;

/// Lives are counted in parts, so that two creators do not contend for the benchmark's own counter.
const PARTS: u64 = 4;

/// Measures components' lives.
///
/// `create` makes and starts a component for each life, and returns whatever keeps them alive.
/// Once all have started, `stop` must cause each to be dropped. Neither needs to wait.
pub fn measure<H>(
    trial: Trial,
    create: impl FnOnce(&'static Census) -> H,
    stop: impl FnOnce(H),
) -> Measurement {
    let size = trial.size;
    let tallies = || array::from_fn(|part| Tally::new((size + PARTS - 1 - part as u64) / PARTS));
    let census = Census { size, started: tallies(), dropped: tallies() };
    let census = &*Box::leak(Box::new(census));
    let idle = trial.workload == Workload::IdleMemory;
    trial.measure(|| {
        let handles = create(census);
        let started = census.started.iter().map(Tally::wait).sum();
        if idle {
            // The components must outlive the reading of resident memory.
            std::mem::forget(handles);
            return started;
        }
        stop(handles);
        started + census.dropped.iter().map(Tally::wait).sum::<u64>()
    })
}

/// Hands out the lives, and counts their starts and ends.
#[derive(Debug)]
pub struct Census {
    size: u64,
    started: [Tally; PARTS as usize],
    dropped: [Tally; PARTS as usize],
}

impl Census {
    /// Every life.
    pub fn lives(&'static self) -> impl Iterator<Item = Life> + Send {
        self.share(0, 1)
    }

    /// The lives of one of `creators` that work in parallel.
    pub fn share(
        &'static self,
        creator: usize,
        creators: usize,
    ) -> impl Iterator<Item = Life> + Send {
        let numbers = (creator as u64..self.size).step_by(creators);
        numbers.map(move |number| Life { number, census: self })
    }
}

/// The state of one component. Dropping it reports the component's end.
#[derive(Debug)]
pub struct Life {
    number: u64,
    census: &'static Census,
}

impl Life {
    /// Reports that the component has started. Call it once, from the component's start handler.
    pub fn start(&self) {
        self.census.started[(self.number % PARTS) as usize].add(self.number);
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        self.census.dropped[(self.number % PARTS) as usize].add(self.number);
    }
}

/// The sum of the numbers of the components that started and, for `spawn`, of those dropped.
pub(crate) fn checksum(workload: Workload, size: u64) -> u64 {
    sum_below(size) * if workload == Workload::IdleMemory { 1 } else { 2 }
}
