//! Everything outside the processes, which their components reach as the host.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use kompics::Host;
use kompics_check::{Dice, Director, Injection, Record, Scenario, Timing, Trace, Verb};
use kompics_net::ProcessId;

use super::agenda::{Agenda, Nanos, nanos};
use super::network::Wires;
use super::storage::Disk;
use crate::choices::Choices;
use crate::plan::{Blow, Direction, Moment, Plan, Strike, Weather, When, cut};

pub(crate) struct Environment {
    pub(crate) now: Nanos,
    pub(crate) choices: Choices,
    pub(crate) agenda: Agenda,
    pub(crate) director: Director,
    pub(crate) trace: Trace,
    pub(crate) network: Wires,
    /// Only those of processes that use storage.
    pub(crate) disks: BTreeMap<ProcessId, Disk>,
    pub(super) scenario: Arc<Scenario>,
    pub(super) timing: Timing,
    pub(super) weather: Weather,
    hostile_until: Nanos,
    /// Strikes that wait for their moment.
    lurking: Vec<Strike>,
    /// Strikes whose moment has come, each with its victim and the handlers that it may still run.
    aimed: Vec<(ProcessId, u32, Strike)>,
}

impl Host for Environment {
    fn random(&mut self, bound: u64) -> u64 {
        self.choices.below(bound)
    }
}

impl Environment {
    pub(super) fn new(plan: &Plan, verbs: &'static [Verb], choices: Choices) -> Self {
        let mut environment = Self {
            now: 0,
            choices,
            agenda: Agenda::default(),
            director: Director::new(plan.scenario.clone(), verbs),
            trace: Trace { processes: plan.processes(), ..Trace::default() },
            network: Wires::new(plan.processes()),
            disks: BTreeMap::new(),
            scenario: plan.scenario.clone(),
            timing: plan.timing,
            weather: plan.weather.clone(),
            hostile_until: nanos(plan.weather.hostile_until),
            lurking: Vec::new(),
            aimed: Vec::new(),
        };
        for strike in &plan.strikes {
            match strike.when {
                When::After { .. } | When::Next { .. } => environment.lurking.push(*strike),
                When::At(time, victim) => {
                    let injection = environment.begin(strike, victim, time);
                    environment.director.add(time, injection);
                }
            }
        }
        environment
    }

    #[inline]
    pub(super) fn is_hostile(&self) -> bool {
        self.now < self.hostile_until
    }

    /// What has piled up beyond what a run may have.
    #[inline]
    pub(super) fn excess(&self) -> Option<&'static str> {
        if self.agenda.len() > 1 << 22 {
            return Some("millions of datagrams are in flight");
        }
        (self.trace.records.len() > 1 << 23).then_some("the trace has millions of records")
    }

    /// Stamps a record with the true time, and appends it to the trace.
    #[inline]
    pub(super) fn record(&mut self, mut record: Record) {
        record.time = Duration::from_nanos(self.now);
        self.director.observe(&record);
        self.aim(record.process, |moment, trace| moment.is_met_by(&record, trace));
        self.trace.push(record);
    }

    /// Counts down the strikes whose moment a process has met, and aims those that are due at it.
    #[inline]
    pub(super) fn aim(&mut self, process: ProcessId, is_met: impl Fn(Moment, &Trace) -> bool) {
        if self.lurking.is_empty() || !self.is_hostile() {
            return;
        }
        let mut is_behind = false;
        self.lurking.retain_mut(|strike| {
            if matches!(strike.when, When::Next { .. }) && std::mem::replace(&mut is_behind, true) {
                return true;
            }
            let (When::After { moment, skip, handlers } | When::Next { moment, skip, handlers }) =
                &mut strike.when
            else {
                return false;
            };
            if !is_met(*moment, &self.trace) {
                return true;
            }
            let Some(fewer) = skip.checked_sub(1) else {
                self.aimed.push((process, *handlers, *strike));
                return false;
            };
            *skip = fewer;
            true
        });
    }

    #[inline]
    pub(super) fn is_ambushed(&self) -> bool {
        !self.aimed.is_empty()
    }

    /// The fault that hits a process before its next handler, if any.
    pub(super) fn spring(&mut self, process: ProcessId, is_idle: bool) -> Option<Injection> {
        let position = self.aimed.iter().position(|(victim, ..)| *victim == process)?;
        let handlers = &mut self.aimed[position].1;
        if *handlers > 0 && !is_idle {
            *handlers -= 1;
            return None;
        }
        let strike = self.aimed.remove(position).2;
        Some(self.begin(&strike, process, Duration::from_nanos(self.now)))
    }

    /// Crashes a process before its next handler, for a time or for good.
    pub(super) fn fell(&mut self, process: ProcessId, lasts: Option<Duration>) {
        let when = When::At(Duration::from_nanos(self.now), process);
        self.aimed.insert(0, (process, 0, Strike { when, blow: Blow::Crash, lasts }));
    }

    /// Schedules the end of a strike, and returns its beginning.
    fn begin(&mut self, strike: &Strike, victim: ProcessId, time: Duration) -> Injection {
        let (beginning, end) = match strike.blow {
            Blow::Crash => (Injection::Crash(victim), Injection::Recover(victim)),
            Blow::Blackout => {
                let crash = Strike { blow: Blow::Crash, ..*strike };
                for other in ProcessId::all(self.trace.processes).filter(|other| *other != victim) {
                    let injection = self.begin(&crash, other, time);
                    self.director.add(time, injection);
                }
                return self.begin(&crash, victim, time);
            }
            Blow::Pause => (Injection::Pause(victim), Injection::Resume(victim)),
            Blow::Suspension => {
                let (others, direction) = (self.trace.processes - 1, Direction::Both);
                let cut = Strike { blow: Blow::Cut { allies: 0, others, direction }, ..*strike };
                let injection = self.begin(&cut, victim, time);
                self.director.add(time, injection);
                (Injection::Pause(victim), Injection::Resume(victim))
            }
            Blow::Cut { allies, others, direction } => {
                let partition = cut(victim, self.trace.processes, (allies, others, direction));
                (Injection::Partition(partition), Injection::Heal)
            }
        };
        if let Some(lasts) = strike.lasts {
            // Strictly later, so that the end cannot come first.
            self.director.add(time.saturating_add(lasts.max(Duration::from_nanos(1))), end);
        }
        beginning
    }

    pub(super) fn note_crash(&mut self, process: ProcessId) {
        self.aimed.retain(|(victim, ..)| *victim != process);
        self.network.note_crash(process);
        self.cut_power(process);
    }
}
