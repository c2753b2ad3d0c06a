//! Numbered runs on many threads, up to the first with a problem.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use kompics_check::{Detail, Record, Scrutiny};
use kompics_net::ProcessId;

use super::report::{Problem, Tally};
use super::{Search, shrink};
use crate::choices::Choices;
use crate::plan::Plan;
use crate::run::play;
use crate::watchdog::{quietly, watch, watch_one};
use crate::{Failure, Run};

/// The first seeds, and one in this many after them, are run twice to check determinism.
const TWICE_EVERY: u64 = 256;
const TWICE_FIRST: u64 = 8;

/// All that a run depends on.
type Trial = (Plan, Choices);

/// What the threads of one sweep share.
struct Progress {
    start: u64,
    next_seed: AtomicU64,
    /// The lowest seed with a problem. Lower ones still run, so that the result is always the same.
    end: AtomicU64,
    current: Vec<AtomicU64>,
}

enum Suspect {
    Failed,
    Differed(String),
}

/// One thread's sums, what it has kept, and the seed at which it stopped early.
type Share<T> = (Tally, Vec<(u64, T)>, Option<(u64, Suspect)>);

/// What a sweep has found.
pub(crate) struct Swept<T> {
    pub(crate) runs: u64,
    pub(crate) tally: Tally,
    /// What was kept of each run, in order of seeds.
    pub(crate) kept: Vec<(u64, T)>,
    pub(crate) problem: Option<Problem>,
}

impl Search {
    /// Plays the `trial` of each seed, and offers each run that has no problem to `keep`.
    pub(crate) fn sweep<T: Send + 'static>(
        &self,
        Range { start, end }: Range<u64>,
        trial: impl Fn(u64) -> Trial + Send + Sync + 'static,
        keep: impl Fn(Run) -> Option<T> + Send + Sync + 'static,
        mut progress: impl FnMut(u64),
    ) -> Swept<T> {
        let (search, trial) = (Arc::new(self.clone()), Arc::new(trial));
        let shared = Arc::new(Progress {
            start,
            next_seed: start.into(),
            end: end.max(start).into(),
            current: (0..self.threads).map(|_| start.into()).collect(),
        });
        let (own, theirs, their_trial) = (search.clone(), shared.clone(), trial.clone());
        let work = move |thread| quietly(|| own.work(&theirs, thread, &*their_trial, &keep));
        let stuck =
            |thread: usize| _ = shared.end.fetch_min(shared.current[thread].load(Relaxed), Relaxed);
        let meanwhile = || progress(shared.next_seed.load(Relaxed) - start);
        let results = watch(self.threads, self.patience, work, stuck, meanwhile);

        let (mut tally, mut kept, mut suspect) = (Tally::default(), Vec::new(), None);
        let seed = shared.end.load(Relaxed);
        for (their_tally, their_kept, found) in results.into_iter().flatten() {
            tally.merge(their_tally);
            kept.extend(their_kept);
            suspect = suspect.or(found.filter(|(found, _)| *found == seed));
        }
        kept.sort_by_key(|(seed, _)| *seed);
        let stuck = Problem::Stuck { seed, patience: self.patience };
        let problem = (seed < end).then(|| match suspect {
            None => stuck,
            Some((_, Suspect::Differed(difference))) => {
                Problem::Nondeterminism { seed, difference }
            }
            Some((_, Suspect::Failed)) => {
                watch_one(self.patience, move || search.explain(seed, trial(seed))).unwrap_or(stuck)
            }
        });
        Swept { runs: seed - start + u64::from(problem.is_some()), tally, kept, problem }
    }

    fn work<T>(
        &self,
        progress: &Progress,
        thread: usize,
        trial: impl Fn(u64) -> Trial,
        keep: impl Fn(Run) -> Option<T>,
    ) -> Share<T> {
        let (mut tally, mut kept) = (Tally::default(), Vec::new());
        let claim = |seed: u64| (seed < progress.end.load(Relaxed)).then(|| seed + 1);
        while let Ok(seed) = progress.next_seed.fetch_update(Relaxed, Relaxed, claim) {
            progress.current[thread].store(seed, Relaxed);
            let (plan, choices) = trial(seed);
            let run = self.play(&plan, choices.clone(), Detail::Checkable);
            let twice = seed - progress.start < TWICE_FIRST || seed % TWICE_EVERY == 0;
            let suspect = match run.symptom() {
                Some(_) => Some(Suspect::Failed),
                None if twice => self.difference(&plan, &choices).map(Suspect::Differed),
                None => None,
            };
            if let Some(suspect) = suspect {
                progress.end.fetch_min(seed, Relaxed);
                return (tally, kept, Some((seed, suspect)));
            }
            tally.add(&plan, &run, twice);
            (self.inspect)(&run);
            kept.extend(keep(run).map(|note| (seed, note)));
        }
        (tally, kept, None)
    }

    pub(super) fn play(&self, plan: &Plan, choices: Choices, detail: Detail) -> Run {
        play(&self.stack, plan, choices, Scrutiny::AllLayers, detail)
    }

    /// Runs a seed twice, and describes the first event that differs.
    fn difference(&self, plan: &Plan, choices: &Choices) -> Option<String> {
        let [one, other] = [(); 2].map(|()| self.play(plan, choices.clone(), Detail::Everything));
        let same = one.trace.records.iter().zip(&other.trace.records);
        let first =
            same.take_while(|(one, other)| one.fingerprint() == other.fingerprint()).count();
        let describe = |run: &Run| match run.trace.records.get(first) {
            None => "ends".to_string(),
            Some(record @ Record { process, time, layer, .. }) => {
                let layer = layer.map_or("the faults".into(), |layer| run.trace.path(layer));
                format!("has `{record}` at {process} in {layer}, at {time:?}")
            }
        };
        let differs = first < one.trace.records.len().max(other.trace.records.len());
        differs.then(|| {
            ProcessId::with_names(&plan.scenario.names(), || {
                format!(
                    "at event {first}, one run {}, and the other {}",
                    describe(&one),
                    describe(&other)
                )
            })
        })
    }

    /// Shrinks the failure of a seed, unless it is a matter of luck.
    fn explain(&self, seed: u64, (plan, choices): Trial) -> Problem {
        let shrunk = quietly(|| {
            let run = self.play(&plan, choices.clone().recorded(), Detail::Checkable);
            match (self.difference(&plan, &choices), run.symptom()) {
                (Some(difference), _) => Err(difference),
                (None, None) => Err("it failed once, and not when it was run again".into()),
                (None, Some(_)) => Ok(shrink::shrink(&self.stack, plan, run)),
            }
        });
        match shrunk {
            Err(difference) => Problem::Nondeterminism { seed, difference },
            Ok((plan, choices)) => {
                // Not quietly: a panic prints its place once.
                let run = self.play(&plan, Choices::stored(choices), Detail::Everything);
                match run.symptom() {
                    Some(_) => {
                        Problem::Failure(Box::new(Failure::new(&self.stack, seed, plan, run)))
                    }
                    None => {
                        let difference = "its shrunk form failed once, and not again".into();
                        Problem::Nondeterminism { seed, difference }
                    }
                }
            }
        }
    }
}
