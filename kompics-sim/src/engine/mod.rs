//! The event loop: run what is ready, then jump to the next arrival, alarm, request or fault.

mod agenda;
mod environment;
pub(crate) mod network;
mod steering;
mod storage;
mod wheel;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use kompics::{Config, Fault, ManualSystem, Scope, Uses};
use kompics_check::{Cue, Detail, Injection, Layers, Platform, Record, Recorder, Top, Verb};
use kompics_net::{Deliver, Group, Network, ProcessId, Transmit};

use self::agenda::{Due, NEVER, Nanos, nanos};
pub(crate) use self::environment::Environment;
use self::network::{Datagram, SimulatedNetwork};
use crate::choices::Choices;
use crate::plan::Plan;
use crate::watchdog::Pulse;

/// Makes one process's layers, at the start and at each recovery.
pub(crate) type Assemble = Arc<dyn Fn(&mut Layers) -> Box<dyn Any>>;

/// Why a run could not go on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Halt {
    /// A fault reached the root of a process.
    #[error("{0}: {1}")]
    Fault(ProcessId, Fault),
    /// The process is doing more than a run allows, and may never stop.
    #[error("{0}")]
    Runaway(String),
    /// A handler has not returned. Its thread cannot be stopped, and is left running.
    #[error("a handler has not returned after {0:?}")]
    Stuck(Duration),
}

/// The most rounds of timeouts and arrivals at one instant.
const MOST_ROUNDS: u32 = 1 << 20;

pub(crate) struct Engine {
    processes: Vec<Process>,
    pub(crate) environment: Environment,
    assemble: Assemble,
    recorder: Recorder,
    /// Processes that may have something to do at this instant.
    active: Vec<ProcessId>,
    /// How often something has been due since the clock last moved.
    rounds: u32,
    pub(crate) handlers: u64,
    pub(crate) handler_budget: u64,
    /// Whether a request or a fault has happened since this was last cleared.
    pub(crate) cued: bool,
    pulse: Pulse,
}

struct Process {
    /// `None` while it is down.
    life: Option<Life>,
    is_paused: bool,
    /// The time of the alarm that the agenda has for it.
    alarm: Nanos,
    /// Its clock's rate in thousandths.
    rate: u64,
}

pub(crate) struct Life {
    pub(crate) system: ManualSystem,
    network: kompics::Provides<Network>,
    pub(crate) top: Box<dyn Any>,
}

impl Process {
    fn local_time(&self, time: Nanos) -> Duration {
        Duration::from_nanos(match self.rate {
            1000 => time,
            rate => (u128::from(time) * u128::from(rate) / 1000) as Nanos,
        })
    }

    fn true_time(&self, local: Duration) -> Nanos {
        match self.rate {
            1000 => nanos(local),
            rate => {
                (u128::from(nanos(local)) * 1000).div_ceil(rate.into()).min(NEVER.into()) as Nanos
            }
        }
    }
}

impl Engine {
    pub(crate) fn new(
        plan: &Plan,
        verbs: &'static [Verb],
        choices: Choices,
        detail: Detail,
        assemble: Assemble,
    ) -> Self {
        let process = |rank| {
            let drift = plan.weather.drift.get(rank).map_or(0, |drift: &i32| *drift.max(&-999));
            Process {
                life: None,
                is_paused: false,
                alarm: NEVER,
                rate: (1000 + i64::from(drift)) as u64,
            }
        };
        let mut engine = Self {
            processes: (0..plan.processes()).map(process).collect(),
            environment: Environment::new(plan, verbs, choices),
            assemble,
            recorder: Recorder::new(detail, |at, record| {
                at.host::<Environment>().expect("the simulator publishes").record(record);
            }),
            active: Vec::new(),
            rounds: 0,
            handlers: 0,
            handler_budget: u64::MAX,
            cued: false,
            pulse: Pulse::of_this_thread(),
        };
        ProcessId::all(plan.processes()).for_each(|process| engine.boot(process));
        engine.active.reverse();
        engine
    }

    fn boot(&mut self, id: ProcessId) {
        let (group, environment) = (Group::new(id, self.processes.len()), &mut self.environment);
        let process = &mut self.processes[id.rank()];
        let mut system = ManualSystem::new(Config::default());
        system.advance_to(process.local_time(environment.now), environment);
        let (timing, incarnation) = (environment.timing, environment.network.incarnation(id));
        let _in_user_code = self.pulse.beat();
        let (network, (top, layers)) = system.setup(environment, |cx| {
            let mut inner = None;
            let network: Uses<Network> =
                cx.provide(|port| SimulatedNetwork::new(*inner.insert(port), id));
            let (storage, recorder) = (Some(storage::mount(id)), self.recorder.clone());
            let platform = Platform { group, timing, incarnation, network, storage, recorder };
            (inner.expect("it has been made"), platform.assemble(cx, &*self.assemble))
        });
        if layers.len() > environment.trace.layers.len() {
            environment.trace.layers = layers;
        }
        process.life = Some(Life { system, network, top });
        self.active.push(id);
    }

    pub(crate) fn now(&self) -> Duration {
        Duration::from_nanos(self.environment.now)
    }

    pub(crate) fn life(&self, process: ProcessId) -> Option<&Life> {
        self.processes[process.rank()].life.as_ref()
    }

    /// Acts as the root of a process that is up.
    pub(crate) fn enter<T>(
        &mut self,
        id: ProcessId,
        act: impl FnOnce(&mut Scope, &dyn Any) -> T,
    ) -> Option<T> {
        let (Life { system, top, .. }, environment) = self.wake(id)?;
        Some(system.setup(environment, |cx| act(cx, &**top)))
    }

    /// Sets the clock of a process that is up, and notes that it may have work.
    #[inline(always)]
    fn wake(&mut self, id: ProcessId) -> Option<(&mut Life, &mut Environment)> {
        let process = &mut self.processes[id.rank()];
        let time = process.local_time(self.environment.now);
        let life = process.life.as_mut()?;
        life.system.advance_to(time, &mut self.environment);
        if self.active.last() != Some(&id) {
            self.active.push(id);
        }
        Some((life, &mut self.environment))
    }

    /// Does everything at the current instant, or else at the next, up to `limit`. Returns false
    /// when there is nothing more to do by then.
    #[inline(always)]
    pub(crate) fn advance(&mut self, limit: Duration) -> Result<bool, Halt> {
        if self.active.is_empty() && !self.move_on(nanos(limit))? {
            return Ok(false);
        }
        self.settle_all().map(|()| true)
    }

    #[inline(always)]
    fn settle_all(&mut self) -> Result<(), Halt> {
        while let Some(process) = self.active.pop() {
            self.settle(process)?;
        }
        Ok(())
    }

    #[inline]
    fn move_on(&mut self, limit: Nanos) -> Result<bool, Halt> {
        let environment = &mut self.environment;
        let (due, cue) = (environment.agenda.next_time(), environment.director.next_time());
        let cue = cue.map_or(NEVER, nanos);
        self.rounds = if due > environment.now { 0 } else { self.rounds + 1 };
        if self.rounds > MOST_ROUNDS {
            let excess = "timers or messages keep following each other with no delay";
            return Err(Halt::Runaway(format!("{excess}, at {:?}", self.now())));
        }
        environment.now = environment.now.max(due.min(cue).min(limit));
        if due <= cue.min(limit) {
            while let Some(due) = self.environment.agenda.pop() {
                self.happen(due);
                if self.environment.agenda.next_time() > self.environment.now {
                    break;
                }
            }
        } else if cue <= limit {
            let now = self.now();
            self.environment.director.poll(now).into_iter().for_each(|cue| self.obey(cue));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    #[inline]
    fn happen(&mut self, due: Due) {
        match due {
            Due::Arrival(datagram) => self.arrive(datagram),
            Due::Alarm(id) => {
                let process = &mut self.processes[id.rank()];
                if process.alarm == self.environment.now {
                    process.alarm = NEVER;
                    self.wake(id);
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn arrive(&mut self, datagram: Datagram) {
        if self.environment.survives(&datagram)
            && let Some((Life { system, network, .. }, environment)) = self.wake(datagram.to)
        {
            let event = Deliver { from: datagram.from, message: datagram.envelope };
            system.publish(environment, network, event);
        } else {
            self.environment.network.counts.lost += 1;
        }
    }

    /// Runs one process until it has nothing left to do at this instant.
    #[inline]
    fn settle(&mut self, id: ProcessId) -> Result<(), Halt> {
        // A long enough burst for a large group to talk, and short enough to report a loop quickly.
        let most_at_once = self.handlers + 2_000_000 + 1000 * self.processes.len() as u64;
        let most = most_at_once.min(self.handler_budget);
        loop {
            let (process, environment) = (&mut self.processes[id.rank()], &mut self.environment);
            let Some(Life { system, network, .. }) = &mut process.life else { return Ok(()) };
            let ready = if process.is_paused { 0 } else { system.ready() };
            if environment.is_ambushed()
                && let Some(injection) = environment.spring(id, ready == 0)
            {
                self.inject(injection);
                continue;
            }
            if ready == 0 {
                if let Some(Err(fault)) = system.outcome() {
                    return Err(Halt::Fault(id, fault));
                }
                let Some(local) = system.next_alarm() else { return Ok(()) };
                // A timer that was set before a pause may be overdue already.
                let alarm = process.true_time(local).max(environment.now);
                if alarm < process.alarm {
                    process.alarm = alarm;
                    environment.agenda.push(alarm, Due::Alarm(id));
                }
                return Ok(());
            }
            let chosen =
                if environment.weather.shuffle { environment.choices.index(ready) } else { 0 };
            if self.handlers >= most || environment.excess().is_some() {
                let place = system.path_of(chosen);
                return Err(self.runaway(id, &place, most_at_once));
            }
            self.handlers += 1;
            let _in_user_code = self.pulse.beat();
            system.step_and_serve(
                chosen,
                environment,
                network,
                |environment, send: Transmit<_>| {
                    if self.handlers >= most || !environment.may_send_at_once(id, send.to) {
                        return Some(send);
                    }
                    self.handlers += 1;
                    environment.transmit(id, send);
                    None
                },
            );
        }
    }

    #[cold]
    fn runaway(&self, id: ProcessId, place: &str, most_at_once: u64) -> Halt {
        let excess = match self.environment.excess() {
            _ if self.handlers >= most_at_once => {
                "components keep triggering each other with no delay"
            }
            Some(excess) if self.handlers < self.handler_budget => excess,
            _ => "the run has used up its budget of handlers",
        };
        Halt::Runaway(format!("{excess}, at {:?} in {place} of {id}", self.now()))
    }

    /// Injects a fault now, if it applies.
    pub(crate) fn inject(&mut self, injection: Injection) {
        let now = self.now();
        self.environment.director.inject(injection, now).into_iter().for_each(|cue| self.obey(cue));
    }

    fn obey(&mut self, cue: Cue) {
        self.cued = true;
        let injection = match cue {
            Cue::Inject(injection) => injection,
            Cue::Request(process, request) => {
                self.enter(process, |cx, top| {
                    top.downcast_ref::<Top>()
                        .expect("only a stack has scripts")
                        .request(cx, request);
                });
                return;
            }
        };
        self.environment.record(Record::of_injection(self.now(), &injection));
        match injection {
            Injection::Crash(id) => {
                let process = &mut self.processes[id.rank()];
                (process.life, process.is_paused, process.alarm) = (None, false, NEVER);
                self.environment.note_crash(id);
            }
            Injection::Recover(id) => self.boot(id),
            Injection::Pause(id) => self.processes[id.rank()].is_paused = true,
            Injection::Resume(id) => {
                self.processes[id.rank()].is_paused = false;
                self.wake(id);
            }
            Injection::Partition(partition) => self.environment.network.partition = Some(partition),
            Injection::Heal => self.environment.network.partition = None,
        }
    }
}
