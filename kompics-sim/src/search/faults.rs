//! The faults of one seed: every kind that the model allows, and no other.
//!
//! Each kind is switched off on many seeds. With all of them always on, they would hide each
//! other, and protocols would seldom get far enough to go wrong.

use std::time::Duration;

use kompics_check::{Dice, Injection, Model, Scenario, Step, Synchrony, Timing};
use kompics_net::ProcessId;

use crate::choices::Choices;
use crate::plan::{Blow, Direction, Moment, Plan, Strike, Weather, When};

pub(super) fn add(mut scenario: Scenario, model: Model, choices: &mut Choices) -> Plan {
    // A run that is searched ends when it has settled.
    scenario.duration = None;
    let links = scenario.topology.timing(Duration::ZERO);
    // Half as much again covers a pause of a quarter, and clocks that are a twentieth off.
    let timing = Timing { delay: links.delay * 3 / 2, losses: links.losses.max(1) };
    let synchronous = model.synchrony == Synchrony::Synchronous;
    let processes = scenario.processes.len();

    let (idle, busy) = activity(&scenario);
    // Agreement protocols fail when rival leaders, overtaken messages and a silenced first decider
    // come together. Drawn one by one, they seldom would.
    let anarchy =
        model.synchrony == Synchrony::Partial && idle > timing.round_trip() && choices.chance(0.6);
    let drift = choices.pick(if synchronous { &[0, 0, 0, 50] } else { &[0, 0, 100, 400] });
    let stalls = model.recovery && !synchronous;
    let weather = Weather {
        hostile_until: busy
            + timing.delay * if anarchy { 30 } else { choices.pick(&[3, 8, 20, 30]) },
        loss: choices.pick(&[0.0, 0.0, 0.0, 0.05, 0.2, 0.5]),
        duplication: choices.pick(&[0.0, 0.0, 0.1, 0.4]),
        stalled_stores: if stalls { choices.pick(&[0.0, 0.0, 0.2, 0.8]) } else { 0.0 },
        failing_stores: if model.recovery { choices.pick(&[0.0, 0.0, 0.0, 0.1]) } else { 0.0 },
        spikes: match model.synchrony {
            Synchrony::Synchronous => 0.0,
            _ if anarchy => choices.pick(&[0.2, 0.4, 0.6]),
            _ => choices.pick(&[0.0, 0.0, 0.1, 0.3, 0.6]),
        },
        longest_spike: choices.pick(&[2, 4, 12]),
        starve_before: if anarchy { idle } else { Duration::ZERO },
        bounded_loss: synchronous,
        calms_down: true,
        extreme_delays: choices.chance(0.3),
        slowdown: if synchronous { 0 } else { choices.pick(&[0, 0, 0, 0, 0, 0, 1, 5]) },
        shuffle: choices.chance(0.5),
        last_words: 0.5,
        encode: choices.chance(0.1),
        drift: (0..processes).map(|_| choices.below(2 * drift + 1) as i32 - drift as i32).collect(),
    };

    let mut plan = Plan { timing, weather, ..Plan::plain(scenario) };
    let mut blows = vec![(Blow::Crash, false)];
    blows.push((Blow::Pause, true));
    if !synchronous && processes > 1 {
        blows.extend([(); 3].map(|()| (cut(processes, choices), true)));
    }
    let count = choices.pick(&[0, 1, 1, 2, 2, 3, 4, 6]);
    // Silencing the first process to decide or deliver leaves the others the least to go on.
    let first_to_know = choices.chance(if anarchy { 0.9 } else { 0.25 });
    for number in 0..count {
        let (blow, ends) = choices.pick(&blows);
        let lasts = match synchronous && blow == Blow::Pause {
            true => links.delay / 4,
            false if anarchy => timing.delay * 20,
            false => timing.delay * choices.pick(&[1, 3, 6, 8, 12, 20]),
        };
        let when = match first_to_know && number == 0 {
            true => When::After { moment: Moment::Indication, skip: 0, handlers: 0 },
            false => when(&plan, choices),
        };
        let strike = Strike { when, blow, lasts: ends.then_some(lasts) };
        plan.strikes.push(strike);
        if !fits(&plan, model) {
            plan.strikes.pop();
        }
    }
    match model.recovery.then(|| choices.below(8)) {
        None => {}
        Some(0) if stalls => add_power_cut(&mut plan, choices),
        Some(0..3) => add_amnesia(&mut plan, !synchronous, choices),
        Some(_) => add_restarts(&mut plan, choices),
    }
    plan
}

/// On some seeds, aims at what a stack with leaders is prone to.
pub(super) fn add_for_leaders(plan: &mut Plan, model: Model, choices: &mut Choices) {
    if plan.processes() >= 3 && model.synchrony != Synchrony::Synchronous {
        match choices.below(10) {
            0..3 => pursue(plan, model, choices),
            3..5 => straggle(plan, model, choices),
            _ => {}
        }
    }
}

/// Followers fall behind again and again, and the answers by which they catch up come late, twice,
/// or while their disks are still busy with an earlier one.
fn straggle(plan: &mut Plan, model: Model, choices: &mut Choices) {
    let weather = &mut plan.weather;
    (weather.spikes, weather.longest_spike, weather.duplication) = (0.4, 12, 0.4);
    (weather.loss, weather.starve_before) = (choices.pick(&[0.05, 0.2]), Duration::ZERO);
    weather.stalled_stores = if model.recovery { choices.pick(&[0.2, 0.5]) } else { 0.0 };
    weather.hostile_until += plan.timing.delay * 40;
}

/// Puts a pursuit in the place of a plan's strikes: whichever process has just been elected, or has
/// just answered, is silenced, and then the next. Each leaves behind what only it knows.
fn pursue(plan: &mut Plan, model: Model, choices: &mut Choices) {
    let processes = plan.processes();
    // Long enough for the others to notice, to elect another leader, and to answer.
    let term = plan.timing.delay * 20;
    let isolation = Blow::Cut { allies: 0, others: processes - 1, direction: Direction::Both };
    let count = choices.pick(&[1, 2, 2, 2, 3]);
    plan.strikes.clear();
    plan.weather.starve_before = Duration::ZERO;
    plan.weather.hostile_until += term * count;
    if choices.chance(0.7) {
        // Storms would have chosen other leaders before the pursuit had got far.
        (plan.weather.loss, plan.weather.spikes, plan.weather.failing_stores) = (0.0, 0.0, 0.0);
    }
    for left in (1..=count).rev() {
        let moment = match left == count {
            true => choices.pick(&[Moment::Election, Moment::Election, Moment::Return]),
            false => choices.pick(&[Moment::Return, Moment::Return, Moment::Election]),
        };
        let when = When::Next { moment, skip: choices.pick(&[0, 0, 0, 1, 3]), handlers: 0 };
        let (blow, lasts) = match choices.below(6) {
            0 if model.recovery => (Blow::Crash, term),
            1 => (Blow::Suspension, term),
            // A cut gives way to the next, but its end would end that too.
            2 => (cut(processes, choices), term * left),
            _ => (isolation, term * left),
        };
        plan.strikes.push(Strike { when, blow, lasts: Some(lasts) });
    }
}

/// How long the scripts wait before the first request of any, and before the last.
fn activity(scenario: &Scenario) -> (Duration, Duration) {
    let wait = |step: &Step| if let Step::Wait(time) = step { Some(*time) } else { None };
    let scripts = scenario.processes.iter().map(|process| &process.script);
    let scripts = scripts.filter(|script| !script.is_empty());
    let first = scripts.clone().map(|script| script.iter().map_while(wait).sum()).min();
    let last = scripts.map(|script| script.iter().filter_map(wait).sum()).max();
    (first.unwrap_or_default(), last.unwrap_or_default())
}

/// Slow disks, and all processes crash just after one has told its user something.
fn add_power_cut(plan: &mut Plan, choices: &mut Choices) {
    plan.weather.stalled_stores = 1.0;
    plan.weather.hostile_until += plan.timing.delay * 30;
    let skip = choices.pick(&[0, 0, 0, 1, 2, 5]);
    let when = When::After { moment: Moment::Indication, skip, handlers: 0 };
    plan.strikes.push(Strike { when, blow: Blow::Blackout, lasts: Some(Duration::ZERO) });
}

/// Restarts that nobody can notice, just after a process has sent what it may yet forget.
fn add_amnesia(plan: &mut Plan, can_delay: bool, choices: &mut Choices) {
    plan.weather.last_words = 1.0;
    if can_delay {
        // What it forgets matters only to a message that has been overtaken.
        (plan.weather.spikes, plan.weather.longest_spike) = (0.4, 2);
    }
    for _ in 0..choices.pick(&[1, 2, 3]) {
        let skip = choices.below(4 * plan.processes() as u64) as u32;
        let when = When::After { moment: Moment::Unsynced, skip, handlers: u32::MAX };
        plan.strikes.push(Strike { when, blow: Blow::Crash, lasts: Some(Duration::ZERO) });
    }
}

/// Crashes from which processes recover. Any number may be down at once.
fn add_restarts(plan: &mut Plan, choices: &mut Choices) {
    let processes = plan.processes() as u64;
    for earlier in 0..choices.pick(&[0, 1, 1, 2, 2, 3, 5]) {
        let when = match choices.below(8) {
            0 | 1 => after(&[(Moment::Store, processes), (Moment::Store, 6 * processes)], choices),
            2 => after(&[(Moment::Stored, processes), (Moment::Stored, 6 * processes)], choices),
            // The same process again, in the middle of its recovery.
            3 if earlier > 0 => after(&[(Moment::Recovery, earlier)], choices),
            // Between two requests, where a counter that starts again repeats itself.
            4 => after(&[(Moment::Request, 2)], choices),
            _ => when(plan, choices),
        };
        let blow = if choices.chance(0.15) { Blow::Blackout } else { Blow::Crash };
        // From before anyone can notice, with its old datagrams in flight, to long after.
        let lasts = plan.timing.delay * choices.pick(&[0, 0, 1, 1, 3, 8, 20]);
        plan.strikes.push(Strike { when, blow, lasts: Some(lasts) });
    }
}

/// Whether the strikes are within the model, given the crashes that the scenario has itself.
pub(super) fn fits(plan: &Plan, model: Model) -> bool {
    let crashes = |(rank, process): &(usize, &kompics_check::Process)| {
        let fault = Injection::Crash(ProcessId::new(*rank));
        process.script.iter().any(|step| matches!(step, Step::Crash))
            || plan.scenario.faults.iter().any(|(_, injection)| *injection == fault)
    };
    let scripted = plan.scenario.processes.iter().enumerate().filter(crashes).count();
    let for_good = plan.strikes.iter().filter(|strike| strike.lasts.is_none()).count();
    let pauses = plan.strikes.iter().filter(|strike| strike.blow == Blow::Pause).count();
    for_good <= model.most_crashes(plan.processes()).saturating_sub(scripted)
        // Two pauses in a row would be one long one.
        && (model.synchrony != Synchrony::Synchronous || pauses <= 1)
}

/// A full, one-way or bridge partition, or a single link.
fn cut(processes: usize, choices: &mut Choices) -> Blow {
    let allies = if choices.chance(0.3) { choices.index(processes - 1) } else { 0 };
    let rest = processes - 1 - allies;
    let others = if choices.chance(0.4) { 1 + choices.index(rest) } else { rest };
    let direction =
        choices.pick(&[Direction::Both, Direction::Both, Direction::Outward, Direction::Inward]);
    Blow::Cut { allies, others, direction }
}

fn when(plan: &Plan, choices: &mut Choices) -> When {
    let processes = plan.processes() as u64;
    if choices.chance(0.25) {
        let time =
            Duration::from_millis(choices.below(plan.weather.hostile_until.as_millis() as u64));
        // The first process is where most algorithms begin.
        let victim = if choices.chance(0.3) { 0 } else { choices.index(plan.processes()) };
        return When::At(time, ProcessId::new(victim));
    }
    let moments = [
        (Moment::Request, 3),
        (Moment::Indication, processes),
        (Moment::Indication, 3 * processes),
        (Moment::Send, 4 * processes),
        (Moment::Send, 12 * processes),
        (Moment::Delivery, 4 * processes),
        (Moment::Delivery, 12 * processes),
        (Moment::Detection, processes),
    ];
    after(&moments, choices)
}

/// At one of the moments, each of which is given with how often it usually comes.
fn after(moments: &[(Moment, u64)], choices: &mut Choices) -> When {
    let (moment, usual) = choices.pick(moments);
    let handlers = if choices.chance(0.5) { u32::MAX } else { choices.below(16) as u32 };
    When::After { moment, skip: choices.below(usual) as u32, handlers }
}
