//! The ways to run a system, behind one interface.
//!
//! A simulation has the default queue sizes, and runs each instant to its end. Stepping a system by
//! hand, as the simulator does inside, also allows small queues and calls between any two handlers.

use std::task::{self, Waker};
use std::time::Duration;

use kompics::sim::Halt;
use kompics::{Carries, Config, Error, Handle, Host, ManualSystem, Sink, Undelivered, prelude::*};

use crate::support::{MILLISECOND, Script, wait_until, watched};

pub const CRAMPED: Config = Config { workers: 3, queue_capacity: 64, queue_limit: 20_000 };

const PROCESS: ProcessId = ProcessId::new(0);

#[derive(Clone, Copy, Debug)]
enum Way {
    Pool,
    Stepped { seed: u64 },
    Simulated { seed: u64 },
}

/// Runs `test` on a pool and on virtual time, under several seeds. The system must then shut down
/// without a fault, unless the test has ended it.
pub fn on_both(test: impl Fn(&mut Backend) + Send + 'static) {
    on_both_with(Config::default(), 4, test);
}

/// As [`on_both`], with queues that fill after a few events.
pub fn on_both_cramped(test: impl Fn(&mut Backend) + Send + 'static) {
    on_both_with(CRAMPED, 3, test);
}

pub fn on_both_with(config: Config, seeds: u64, test: impl Fn(&mut Backend) + Send + 'static) {
    let simulated_seeds = if config == Config::default() { seeds } else { 0 };
    let simulated = (0..simulated_seeds).map(|seed| Way::Simulated { seed });
    let ways = (0..seeds).map(|seed| Way::Stepped { seed }).chain(simulated).chain([Way::Pool]);
    watched(move || {
        for way in ways {
            println!("{way:?}");
            let mut backend = Backend::new(Config { workers: 3, ..config }, way);
            test(&mut backend);
            if backend.runner.is_some() {
                backend.shutdown().expect("no fault reaches the root");
            }
        }
    });
}

pub struct Backend {
    runner: Option<Runner>,
    handle: Handle,
}

enum Runner {
    Pool(System),
    Stepped(ManualSystem, Dice),
    Simulated(Box<Simulation<()>>),
}

/// Runs a simulation for a time, and returns the fault that has stopped it, if any.
fn simulate(simulation: &mut Simulation<()>, time: Duration) -> Option<Fault> {
    // A call on a handle or a receiver may have woken a component behind the simulator's back.
    simulation.setup(PROCESS, |_, ()| ());
    match simulation.try_run_for(time).err()? {
        Halt::Fault(_, fault) => Some(fault),
        halt => panic!("{halt}"),
    }
}

struct Dice(fastrand::Rng);

impl Host for Dice {
    fn random(&mut self, bound: u64) -> u64 {
        self.0.u64(..bound)
    }
}

/// Runs one handler of any ready component. Returns whether there was one.
fn step(system: &mut ManualSystem, dice: &mut Dice) -> bool {
    let ready = system.ready();
    if ready > 0 {
        // Near the front, since taking from the middle of a long queue is slow.
        system.step(dice.0.usize(..ready.min(64)), dice);
    }
    ready > 0
}

/// Takes a step, or else jumps to the next timer.
fn advance(system: &mut ManualSystem, dice: &mut Dice) {
    if !step(system, dice) {
        system.advance_to(system.next_alarm().expect("the system is stuck"), dice);
    }
}

impl Runner {
    fn setup<T>(&mut self, build: impl FnOnce(&mut Scope) -> T) -> T {
        match self {
            Self::Pool(system) => system.setup(build),
            Self::Stepped(system, dice) => system.setup(dice, build),
            Self::Simulated(simulation) => simulation.setup(PROCESS, |cx, ()| build(cx)),
        }
    }
}

impl Backend {
    fn new(config: Config, way: Way) -> Self {
        let mut runner = match way {
            Way::Pool => Runner::Pool(System::with_config(config)),
            Way::Stepped { seed } => {
                Runner::Stepped(ManualSystem::new(config), Dice(fastrand::Rng::with_seed(seed)))
            }
            Way::Simulated { seed } => Runner::Simulated(Box::new(
                Simulation::builder(1).seed(seed).shuffled().build(|_| ()),
            )),
        };
        let handle = runner.setup(|cx| {
            // In the place of the simulator's network, so that paths are numbered alike.
            if !matches!(way, Way::Simulated { .. }) {
                cx.create(Script::default());
            }
            cx.handle()
        });
        Self { runner: Some(runner), handle }
    }

    /// With no watchdog, and no shutdown at the end.
    pub fn on_pool(config: Config) -> Self {
        Self::new(config, Way::Pool)
    }

    fn runner(&mut self) -> &mut Runner {
        self.runner.as_mut().expect("the system has not ended")
    }

    pub fn is_stepped(&self) -> bool {
        !matches!(self.runner, Some(Runner::Pool(_)))
    }

    /// For the calls that never block, such as `snapshot`.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    pub fn setup<T>(&mut self, build: impl FnOnce(&mut Scope) -> T) -> T {
        self.runner().setup(build)
    }

    pub fn create(&mut self, component: impl Component) -> Child {
        self.setup(|cx| cx.create(component))
    }

    pub fn channel<S: kompics::EventSet>(&mut self) -> Channel<S> {
        self.setup(|cx| cx.channel())
    }

    /// Publishes the events one by one, waiting for room before each.
    pub fn try_publish<S: Sink<Events: Carries<E, Which>>, E: Event, Which>(
        &mut self,
        sink: &S,
        events: impl IntoIterator<Item = E>,
    ) -> Result<(), Error> {
        let (handle, mut task) = (self.handle(), task::Context::from_waker(Waker::noop()));
        events.into_iter().try_for_each(|event| {
            if self.is_stepped() {
                self.run_until(|| handle.poll_ready(sink, &mut task).is_ready());
            }
            handle.publish(sink, event)
        })
    }

    pub fn publish<S: Sink<Events: Carries<E, Which>>, E: Event, Which>(
        &mut self,
        sink: &S,
        events: impl IntoIterator<Item = E>,
    ) {
        self.try_publish(sink, events).expect("the channel takes the events");
    }

    /// Lets the system get on for a while, which may be no time at all.
    pub fn run_briefly(&mut self) {
        match self.runner() {
            Runner::Pool(_) => std::thread::yield_now(),
            Runner::Stepped(system, dice) => {
                (0..dice.0.u8(..40)).for_each(|_| _ = step(system, dice));
            }
            Runner::Simulated(_) => {
                if self.setup(|cx| cx.random(2)) == 0 {
                    self.settle();
                }
            }
        }
    }

    /// Runs until no component has anything to do. Timers that are not yet due do not count.
    pub fn settle(&mut self) {
        match self.runner() {
            Runner::Pool(system) => system.settle(),
            Runner::Stepped(system, dice) => while step(system, dice) {},
            Runner::Simulated(simulation) => _ = simulate(simulation, Duration::ZERO),
        }
    }

    pub fn run_until(&mut self, mut condition: impl FnMut() -> bool) {
        match self.runner() {
            Runner::Pool(_) => wait_until(condition),
            Runner::Stepped(system, dice) => {
                while !condition() {
                    advance(system, dice);
                }
            }
            Runner::Simulated(simulation) => {
                while !condition() {
                    simulate(simulation, MILLISECOND);
                }
            }
        }
    }

    /// Runs until the system ends by itself.
    pub fn wait(&mut self) -> Result<(), Fault> {
        match self.runner.take().expect("the system has not ended") {
            Runner::Pool(system) => system.wait(),
            Runner::Stepped(mut system, mut dice) => loop {
                match system.outcome() {
                    Some(outcome) => break outcome,
                    None => advance(&mut system, &mut dice),
                }
            },
            Runner::Simulated(mut simulation) => loop {
                match simulate(&mut simulation, MILLISECOND) {
                    Some(fault) => break Err(fault),
                    None if self.handle.snapshot().components.is_empty() => break Ok(()),
                    None => {}
                }
            },
        }
    }

    pub fn shutdown(&mut self) -> Result<(), Fault> {
        self.setup(|cx| cx.shutdown());
        self.wait()
    }

    /// The paths of the test's live components, sorted.
    pub fn paths(&self) -> Vec<String> {
        let mut paths: Vec<_> = self
            .handle
            .snapshot()
            .components
            .into_iter()
            .skip(1)
            .map(|component| component.path)
            .collect();
        paths.sort();
        paths
    }

    /// The counts of dead letters by reason, in the order in which the reasons first arose.
    pub fn dead_letters(&self) -> Vec<(Undelivered, u64)> {
        self.handle.dead_letters().iter().map(|row| (row.reason, row.count)).collect()
    }
}
