//! The search for a violation over many seeds.

mod faults;
pub(crate) mod report;
mod shrink;
mod sweep;
mod workload;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kompics_check::{Detail, Scenario, Stack};

use self::report::Report;
use crate::choices::Choices;
use crate::plan::Plan;
use crate::watchdog::{PATIENCE, quietly};
use crate::{Bounds, Exhaustive, Run};

/// Runs a stack on many seeds, looking for a violation at any of its layers.
///
/// Each seed chooses the group size, a workload from the stack's verbs, and a mix of the faults
/// that its model allows. The result does not depend on the number of threads.
#[derive(Clone)]
#[must_use = "nothing is searched until `run` or `assert_holds` is called"]
pub struct Search {
    pub(crate) stack: Stack,
    pub(crate) scenario: Option<Scenario>,
    seeds: Range<u64>,
    threads: usize,
    patience: Duration,
    inspect: Arc<dyn Fn(&Run) + Send + Sync>,
}

/// The streams of a seed's choices.
const PLAN: u64 = 1;
const RUN: u64 = 2;

impl Search {
    /// A search of the seeds `0..10_000`, on all cores.
    pub fn new(stack: Stack) -> Self {
        let threads = kompics::Config::default().workers;
        let inspect = Arc::new(|_: &Run| ());
        Self { stack, scenario: None, seeds: 0..10_000, threads, patience: PATIENCE, inspect }
    }

    /// Sets the seeds.
    pub fn seeds(self, seeds: Range<u64>) -> Self {
        Self { seeds, ..self }
    }

    /// Fixes the processes, links and scripts. The search adds schedules and faults.
    pub fn scenario(self, scenario: Scenario) -> Self {
        Self { scenario: Some(scenario), ..self }
    }

    /// Sets the number of threads.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Sets how long one handler may take before it counts as stuck. Default: 10 s.
    pub fn handler_timeout(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Shows `inspect` each run that has no problem, in no particular order.
    pub fn inspect(self, inspect: impl Fn(&Run) + Send + Sync + 'static) -> Self {
        Self { inspect: Arc::new(inspect), ..self }
    }

    /// Turns it into a search of every run within `bounds`, in place of seeds.
    pub fn exhaustive(self, bounds: Bounds) -> Exhaustive {
        Exhaustive::new(self, bounds)
    }

    /// Searches, and panics with the shrunk counterexample unless everything holds.
    #[track_caller]
    pub fn assert_holds(self) {
        self.run().assert_holds();
    }

    /// Searches.
    pub fn run(self) -> Report {
        self.run_with_progress(|_| ())
    }

    /// Searches, and tells `progress` the number of seeds begun, a few times a second.
    pub fn run_with_progress(self, progress: impl FnMut(u64)) -> Report {
        let (began, own) = (Instant::now(), self.clone());
        let trial = move |seed| (own.plan(seed), Choices::random(seed, RUN));
        let swept = self.sweep(self.seeds.clone(), trial, |_| None::<()>, progress);
        Report::new(&self.stack, swept.runs, began.elapsed(), swept.tally, swept.problem)
    }

    /// Each seed that fails, with its run, which shows how easily a bug is found. The seeds are played
    /// one by one on the calling thread. Nothing is shrunk, and a handler that is stuck stays so.
    pub fn failures(self) -> impl Iterator<Item = (u64, Run)> {
        self.seeds.clone().filter_map(move |seed| {
            let choices = Choices::random(seed, RUN);
            let run = quietly(|| self.play(&self.plan(seed), choices, Detail::Checkable));
            run.symptom().is_some().then_some((seed, run))
        })
    }

    fn plan(&self, seed: u64) -> Plan {
        let mut choices = Choices::random(seed, PLAN);
        let own = || workload::generate(&self.stack, &mut choices);
        let scenario = self.scenario.clone().unwrap_or_else(own);
        let mut plan = faults::add(scenario, self.stack.model(), &mut choices);
        if self.stack.has_leaders() {
            faults::add_for_leaders(&mut plan, self.stack.model(), &mut choices);
        }
        plan
    }
}
