//! Making a failing run small enough to read.
//!
//! The plan is edited as a structure. An edit shifts every later choice, so the smaller plan is
//! tried with the old choices, with none, and then with fresh ones. Last, choices are set to zero.

use std::sync::Arc;
use std::time::Duration;

use kompics_check::{Detail, Kind, Scenario, Scrutiny, Stack, Step, Topology};
use kompics_net::ProcessId;

use super::faults::fits;
use crate::Run;
use crate::choices::Choices;
use crate::plan::{Plan, Weather, When};
use crate::run::play;

/// The handlers that shrinking the plan may run, and again shrinking the choices. Counting
/// handlers and not time keeps the result the same on every machine.
const BUDGET: u64 = 3_000_000;

/// What setting a run up costs, in handlers.
const SETUP: u64 = 300;

struct Shrinker<'a> {
    stack: &'a Stack,
    plan: Plan,
    run: Run,
    budget: u64,
    attempts: u64,
}

/// A smaller plan, and choices with which it shows the same symptom.
pub(super) fn shrink(stack: &Stack, plan: Plan, run: Run) -> (Plan, Vec<u64>) {
    let mut shrinker = Shrinker { stack, plan, run, budget: BUDGET, attempts: 0 };
    // An exhaustive search meets the shortest runs first.
    if shrinker.plan.bounds.is_none() {
        for fresh_tries in [0, 8, 64] {
            while shrinker.simplify_plan(fresh_tries) {}
        }
        shrinker.budget = BUDGET / 3;
        shrinker.simplify_choices();
        shrinker.simplify_plan(0);
    }
    shrinker.end_at_the_violation();
    (shrinker.plan, shrinker.run.choices)
}

impl Shrinker<'_> {
    /// Adopts the plan and the choices if they fail in the same way.
    fn attempt(&mut self, plan: &Plan, choices: Choices) -> bool {
        if self.budget == 0 {
            return false;
        }
        let run = play(self.stack, plan, choices, Scrutiny::AllLayers, Detail::Checkable);
        self.budget = self.budget.saturating_sub(run.handlers + SETUP);
        self.attempts += 1;
        let fails = run.symptom() == self.run.symptom();
        if fails {
            (self.plan, self.run) = (plan.clone(), run);
        }
        fails
    }

    /// Tries each edit once. Returns whether any was kept.
    fn simplify_plan(&mut self, fresh_tries: usize) -> bool {
        let edits: [Edit; 6] = [
            without_process,
            without_request,
            without_strike,
            milder,
            shorter_wait,
            earlier_strike,
        ];
        let mut simplified = false;
        for (kind, edit) in edits.into_iter().enumerate() {
            // The later kinds only tidy up, and are not worth a search.
            let fresh_tries = if kind < 3 { fresh_tries } else { fresh_tries.min(4) };
            let mut position = 0;
            while self.budget > 0
                && let Some(edited) = edit(&self.plan, position)
            {
                let sizes = self.stack.group_sizes();
                let kept = edited.is_some_and(|plan| {
                    (plan.processes() >= *sizes.start()
                        || plan.processes() == self.plan.processes())
                        && fits(&plan, self.stack.model())
                        && self.fails_somehow(&plan, fresh_tries)
                });
                simplified |= kept;
                position += usize::from(!kept);
            }
        }
        simplified
    }

    fn fails_somehow(&mut self, plan: &Plan, fresh_tries: usize) -> bool {
        self.attempt(plan, Choices::stored(self.run.choices.clone()))
            || self.attempt(plan, Choices::stored(Vec::new()))
            || (0..fresh_tries)
                .any(|_| self.attempt(plan, Choices::random(self.attempts, 0).recorded()))
    }

    fn simplify_choices(&mut self) {
        let plan = self.plan.clone();
        let mut width = self.run.choices.len().next_power_of_two();
        while width > 0 && self.budget > 0 {
            // From the end, where a change disturbs the least.
            for start in (0..self.run.choices.len()).step_by(width).rev() {
                let mut choices = self.run.choices.clone();
                let chunk = choices.iter_mut().skip(start).take(width);
                if chunk.map(std::mem::take).fold(false, |any, choice| any | (choice != 0)) {
                    self.attempt(&plan, Choices::stored(choices));
                }
            }
            width /= 2;
        }
    }

    /// What follows a safety violation adds nothing to it.
    fn end_at_the_violation(&mut self) {
        let finding = self.run.judgement.violation().filter(|f| f.property.kind == Kind::Always);
        let last = finding.and_then(|finding| finding.violation.as_ref()?.records.iter().max());
        if let Some(record) = last.and_then(|index| self.run.trace.records.get(*index)) {
            let mut plan = self.plan.clone();
            scenario_of(&mut plan).duration = Some(record.time);
            self.budget = BUDGET;
            self.attempt(&plan, Choices::stored(self.run.choices.clone()));
        }
    }
}

/// Changes a plan at a position. It returns `None` past the last position, and `Some(None)` where
/// it would change nothing.
type Edit = fn(&Plan, usize) -> Option<Option<Plan>>;

fn scenario_of(plan: &mut Plan) -> &mut Scenario {
    Arc::make_mut(&mut plan.scenario)
}

fn edited(plan: &Plan, change: impl FnOnce(&mut Plan)) -> Option<Plan> {
    let mut plan = plan.clone();
    change(&mut plan);
    Some(plan)
}

fn without_process(plan: &Plan, position: usize) -> Option<Option<Plan>> {
    let (count, old) = (plan.processes(), &plan.scenario);
    let gone = count.checked_sub(position + 1).filter(|_| count > 1 && old.faults.is_empty())?;
    let renumber = |process: &mut ProcessId| {
        let rank = process.rank() - usize::from(process.rank() > gone);
        *process = ProcessId::new(rank.min(count - 2));
    };
    // With one process fewer, the scenario's own crashes might be too many for the model.
    let mut steps = old.processes.iter().flat_map(|process| &process.script);
    if steps.any(|step| matches!(step, Step::Crash)) {
        return None;
    }
    Some(edited(plan, |plan| {
        plan.weather.drift.truncate(gone);
        for strike in &mut plan.strikes {
            if let When::At(_, victim) = &mut strike.when {
                renumber(victim);
            }
        }
        let scenario = scenario_of(plan);
        scenario.processes.remove(gone);
        let numbered = old.names() == Scenario::new(count).names();
        for (rank, process) in scenario.processes.iter_mut().enumerate() {
            if numbered {
                process.name.clone_from(&old.processes[rank].name);
            }
            for step in &mut process.script {
                if let Step::Request(request) = step {
                    renumber(&mut request.peer);
                }
            }
        }
        scenario.topology = Topology::uniform(old.topology.default);
        for (mut from, mut to, link) in old.topology.exceptions() {
            if from.rank() != gone && to.rank() != gone {
                [&mut from, &mut to].into_iter().for_each(renumber);
                scenario.topology.set(from, to, link);
            }
        }
    }))
}

/// The rank and the index of the step at `position`, counting from the last.
fn step_at(plan: &Plan, position: usize) -> Option<(usize, usize, &Step)> {
    let scripts = plan.scenario.processes.iter().enumerate();
    let steps = scripts.flat_map(|(rank, process)| {
        process.script.iter().enumerate().map(move |(index, step)| (rank, index, step))
    });
    steps.rev().nth(position)
}

fn without_request(plan: &Plan, position: usize) -> Option<Option<Plan>> {
    let (rank, index, step) = step_at(plan, position)?;
    if !matches!(step, Step::Request(_)) {
        return Some(None);
    }
    Some(edited(plan, |plan| {
        let script = &mut scenario_of(plan).processes[rank].script;
        script.remove(index);
        while script.pop_if(|step| matches!(step, Step::Wait(_))).is_some() {}
    }))
}

fn shorter_wait(plan: &Plan, position: usize) -> Option<Option<Plan>> {
    let (rank, index, step) = step_at(plan, position / 2)?;
    let Step::Wait(time) = step else { return Some(None) };
    let half = Duration::from_millis(time.as_millis() as u64 / 2);
    Some(edited(plan, |plan| {
        let script = &mut scenario_of(plan).processes[rank].script;
        if position.is_multiple_of(2) || half.is_zero() {
            script.remove(index);
        } else {
            script[index] = Step::Wait(half);
        }
    }))
}

fn without_strike(plan: &Plan, position: usize) -> Option<Option<Plan>> {
    plan.strikes.get(position)?;
    Some(edited(plan, |plan| _ = plan.strikes.remove(position)))
}

/// An aimed strike that comes earlier needs less before it, which lets requests go.
fn earlier_strike(plan: &Plan, position: usize) -> Option<Option<Plan>> {
    let mut strike = *plan.strikes.get(position / 2)?;
    let (When::After { skip: skip @ 1.., .. } | When::Next { skip: skip @ 1.., .. }) =
        &mut strike.when
    else {
        return Some(None);
    };
    *skip = if position.is_multiple_of(2) { *skip / 2 } else { *skip - 1 };
    Some(edited(plan, |plan| plan.strikes[position / 2] = strike))
}

fn milder(plan: &Plan, position: usize) -> Option<Option<Plan>> {
    let changes: &[fn(&mut Weather)] = &[
        |weather| weather.encode = false,
        |weather| weather.drift.clear(),
        |weather| weather.slowdown = 0,
        |weather| weather.duplication = 0.0,
        |weather| weather.loss = 0.0,
        |weather| weather.starve_before = Duration::ZERO,
        |weather| weather.spikes = 0.0,
        |weather| weather.stalled_stores = 0.0,
        |weather| weather.failing_stores = 0.0,
        |weather| weather.shuffle = false,
        |weather| weather.last_words = 0.0,
    ];
    let change = changes.get(position)?;
    Some(edited(plan, |plan| change(&mut plan.weather)).filter(|new| new.weather != plan.weather))
}
