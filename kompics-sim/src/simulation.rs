//! A simulation that a test drives step by step.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use kompics::{Carries, Event, Receiver, Scope, Sink, Snapshot, Source};
use kompics_check::{Detail, Injection, Layers, Link, Partition, Scenario, Topology, Trace};
use kompics_net::ProcessId;

use crate::choices::Choices;
use crate::engine::Engine;
use crate::plan::Plan;
use crate::{Datagram, Halt, NetworkCounts};

/// Processes on virtual time, under a test's control. `T` is what assembling one of them returns,
/// usually its top port.
///
/// Nothing runs between calls. The methods that run the simulation panic if a component's fault
/// reaches the root of its process, except for [`try_run_for`](Self::try_run_for).
///
/// ```
/// use kompics_net::{Deliver, Envelope, Payload, Topic, Transmit};
/// use kompics_sim::Simulation;
/// use std::time::Duration;
///
/// let mut simulation = Simulation::new(2, |layers| layers.network());
/// let [p1, p2] = simulation.processes();
/// let mut inbox = simulation.receiver::<Deliver<Envelope>, _>(p2);
///
/// simulation.hold(move |datagram| datagram.to == p2);
/// let message = Envelope { topic: Topic::new("chat"), payload: Payload::new(7_u8) };
/// simulation.trigger(p1, Transmit { to: p2, message });
/// simulation.run_for(Duration::from_secs(3600));
/// assert!(inbox.try_recv().is_none());
///
/// simulation.release(|_| true);
/// assert_eq!(simulation.expect(&mut inbox).from, p1);
/// ```
pub struct Simulation<T> {
    engine: Engine,
    top: PhantomData<T>,
}

/// The settings of a [`Simulation`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SimulationBuilder {
    scenario: Scenario,
    seed: u64,
    shuffle: bool,
    detail: Detail,
}

impl SimulationBuilder {
    /// Sets the seed of every choice. Default: 1.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets every link. Default: 10 ms, with no jitter or loss.
    pub fn links(self, link: Link) -> Self {
        self.topology(Topology::uniform(link))
    }

    /// Sets the links one by one.
    pub fn topology(mut self, topology: Topology) -> Self {
        self.scenario.topology = topology;
        self
    }

    /// Lets any ready component run next, rather than the one that has waited longest.
    pub fn shuffled(self) -> Self {
        Self { shuffle: true, ..self }
    }

    /// Sets how much the trace keeps. Default: everything.
    pub fn detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    /// Makes each process with `assemble`, now and at each recovery.
    pub fn build<T: 'static>(self, assemble: impl Fn(&mut Layers) -> T + 'static) -> Simulation<T> {
        let mut plan = Plan::plain(self.scenario);
        plan.weather.shuffle = self.shuffle;
        let assemble = Arc::new(move |layers: &mut Layers| Box::new(assemble(layers)) as _);
        let engine = Engine::new(&plan, &[], Choices::random(self.seed, 0), self.detail, assemble);
        Simulation { engine, top: PhantomData }
    }
}

impl Simulation<()> {
    /// The settings for a simulation of `processes`.
    pub fn builder(processes: usize) -> SimulationBuilder {
        let scenario = Scenario::new(processes);
        SimulationBuilder { scenario, seed: 1, shuffle: false, detail: Detail::Everything }
    }
}

/// How long [`Simulation::expect`] waits, in virtual time.
const EXPECTATION: Duration = Duration::from_secs(60);

impl<T: 'static> Simulation<T> {
    /// A simulation with the default settings. `assemble` makes each process, now and at each
    /// recovery.
    pub fn new(processes: usize, assemble: impl Fn(&mut Layers) -> T + 'static) -> Self {
        Simulation::builder(processes).build(assemble)
    }

    /// The first `N` processes.
    pub fn processes<const N: usize>(&self) -> [ProcessId; N] {
        assert!(N <= self.trace().processes, "there are fewer than {N} processes");
        std::array::from_fn(ProcessId::new)
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.engine.now()
    }

    /// What has been recorded.
    pub fn trace(&self) -> &Trace {
        &self.engine.environment.trace
    }

    /// What the network has done.
    pub fn network(&self) -> NetworkCounts {
        self.engine.environment.network.counts
    }

    /// The components of a process, unless it is down.
    pub fn snapshot(&self, process: ProcessId) -> Option<Snapshot> {
        self.engine.life(process).map(|life| life.system.handle().snapshot())
    }

    /// Acts as the root of a process, with what its assembly returned.
    ///
    /// # Panics
    /// If the process is down.
    #[track_caller]
    pub fn setup<R>(&mut self, process: ProcessId, act: impl FnOnce(&mut Scope, &T) -> R) -> R {
        let top = |top: &'_ dyn std::any::Any, cx: &mut Scope| {
            act(cx, top.downcast_ref().expect("its assembly returned a T"))
        };
        match self.engine.enter(process, |cx, any| top(any, cx)) {
            Some(result) => result,
            None => panic!("{process} is down"),
        }
    }

    /// Triggers an event on a process's top port.
    #[track_caller]
    pub fn trigger<E: Event, Which>(&mut self, process: ProcessId, event: E)
    where
        T: Sink<Events: Carries<E, Which>>,
    {
        self.setup(process, |cx, port| cx.trigger(port, event));
    }

    /// Receives the indications of a process's top port, from now until it crashes. Read it with
    /// [`expect`](Self::expect) or `try_recv`; a blocking `recv` would wait for ever.
    #[track_caller]
    pub fn receiver<E: Event, Which>(&mut self, process: ProcessId) -> Receiver<E>
    where
        T: Source<Events: Carries<E, Which>>,
    {
        self.setup(process, |cx, port| cx.receiver(port))
    }

    /// Runs until `is_done`, or for at most `limit`. Returns whether it is done.
    #[track_caller]
    pub fn run_until(&mut self, limit: Duration, is_done: impl FnMut() -> bool) -> bool {
        match self.run(limit, is_done) {
            Ok(done) => done,
            Err(halt) => panic!("{halt}"),
        }
    }

    fn run(&mut self, limit: Duration, mut is_done: impl FnMut() -> bool) -> Result<bool, Halt> {
        let deadline = self.now().saturating_add(limit);
        while !is_done() {
            if !self.engine.advance(deadline)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs for a virtual time.
    #[track_caller]
    pub fn run_for(&mut self, time: Duration) {
        self.run_until(time, || false);
    }

    /// Like [`run_for`](Self::run_for), but returns what stopped the run.
    pub fn try_run_for(&mut self, time: Duration) -> Result<(), Halt> {
        self.run(time, || false).map(drop)
    }

    /// Runs what is ready, without moving the clock.
    #[track_caller]
    pub fn settle(&mut self) {
        self.run_for(Duration::ZERO);
    }

    /// Runs until a receiver has an event, and returns it.
    ///
    /// # Panics
    /// If none comes within a virtual minute.
    #[track_caller]
    pub fn expect<E>(&mut self, receiver: &mut Receiver<E>) -> E {
        let mut event = None;
        self.run_until(EXPECTATION, || {
            event = receiver.try_recv();
            event.is_some()
        });
        match event {
            Some(event) => event,
            None => panic!("no `{}` came within {EXPECTATION:?}", std::any::type_name::<E>()),
        }
    }

    /// Crashes a process at once. It loses its memory, its timers and what it has in flight, and
    /// may lose the stores that have not been acknowledged.
    pub fn crash(&mut self, process: ProcessId) {
        self.engine.inject(Injection::Crash(process));
    }

    /// Assembles a crashed process again.
    pub fn recover(&mut self, process: ProcessId) {
        self.engine.inject(Injection::Recover(process));
    }

    /// How many batches a process has handed to its storage, in all of its lives.
    pub fn storage_calls(&self, process: ProcessId) -> u64 {
        self.engine.environment.disks.get(&process).map_or(0, |disk| disk.calls)
    }

    /// Crashes a process when it makes this [storage call](Self::storage_calls), counted from 1.
    /// The seed decides how many of its unacknowledged batches survive.
    pub fn crash_at_storage_call(&mut self, process: ProcessId, call: u64) {
        self.engine.environment.disk(process).crashes_at = Some(call);
    }

    /// Makes a [storage call](Self::storage_calls) fail when it would have been acknowledged. That
    /// stops the process as a crash does.
    pub fn fail_storage_call(&mut self, process: ProcessId, call: u64) {
        self.engine.environment.disk(process).fails_at = Some(call);
    }

    /// Stops a process from taking steps. Messages and timeouts queue up for it.
    pub fn pause(&mut self, process: ProcessId) {
        self.engine.inject(Injection::Pause(process));
    }

    /// Lets a paused process go on.
    pub fn resume(&mut self, process: ProcessId) {
        self.engine.inject(Injection::Resume(process));
    }

    /// Cuts the links between two groups, in place of any earlier partition.
    pub fn partition(&mut self, one: &[ProcessId], other: &[ProcessId]) {
        let groups = vec![one.to_vec(), other.to_vec()];
        self.engine.inject(Injection::Partition(Partition { groups, one_way: false }));
    }

    /// Cuts the links from one group to another, in place of any earlier partition.
    pub fn partition_one_way(&mut self, from: &[ProcessId], to: &[ProcessId]) {
        let groups = vec![from.to_vec(), to.to_vec()];
        self.engine.inject(Injection::Partition(Partition { groups, one_way: true }));
    }

    /// Ends the partition.
    pub fn heal(&mut self) {
        self.engine.inject(Injection::Heal);
    }

    /// From now on, holds the datagrams that `chosen` picks, in place of any earlier choice.
    pub fn hold(&mut self, chosen: impl FnMut(&Datagram) -> bool + 'static) {
        self.engine.environment.network.hold = Some(Box::new(chosen));
    }

    /// The datagrams that are held, oldest first.
    pub fn held(&self) -> &[Datagram] {
        &self.engine.environment.network.held
    }

    /// Delivers the held datagrams that `chosen` picks, now and in order. Returns their number.
    pub fn release(&mut self, mut chosen: impl FnMut(&Datagram) -> bool) -> usize {
        let held = &mut self.engine.environment.network.held;
        let released: Vec<_> = held.extract_if(.., |datagram| chosen(datagram)).collect();
        let count = released.len();
        released.into_iter().for_each(|datagram| self.engine.arrive(datagram));
        count
    }

    /// Stops holding, and delivers everything that is held.
    pub fn release_all(&mut self) {
        self.engine.environment.network.hold = None;
        self.release(|_| true);
    }
}
