//! A system with no threads, for simulators to step.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::runtime::activation::{Running, activate};
use crate::runtime::alarms::{NEVER, Nanos, nanos};
use crate::runtime::arena::Id;
use crate::runtime::batch::Batch;
use crate::runtime::body::Body;
use crate::runtime::dead_letters::drop_quietly;
use crate::runtime::local::Local;
use crate::runtime::routing::Routing;
use crate::runtime::world::{Executor, World};
use crate::{Carries, Config, Event, Fault, Handle, Scope, Sink, Source};

/// The simulator around a [`ManualSystem`]. Components reach it through [`Scope::host`].
pub trait Host: Any {
    /// The answer to [`Scope::random`]: a number in `0..bound`.
    fn random(&mut self, bound: u64) -> u64;
}

/// A system that runs one handler when told to, on a clock that moves when told to.
///
/// It uses the same channels and dispatch as a [`System`](crate::System). Dropping it is a crash:
/// no `stop` runs, and nothing that a destructor does has any effect on it.
///
/// ```
/// # extern crate kompics_core as kompics;
/// use kompics::{Host, ManualSystem, prelude::*};
/// use std::time::Duration;
///
/// struct NoLuck;
///
/// impl Host for NoLuck {
///     fn random(&mut self, _bound: u64) -> u64 {
///         0
///     }
/// }
///
/// struct Sleeper;
///
/// impl Component for Sleeper {
///     fn create(&mut self, cx: &mut Context<Self>) {
///         cx.after(Duration::from_secs(3600), |_, cx| cx.shutdown());
///     }
/// }
///
/// let mut system = ManualSystem::default();
/// system.setup(&mut NoLuck, |cx| cx.create(Sleeper));
/// while system.outcome().is_none() {
///     match system.ready() {
///         0 => system.advance_to(system.next_alarm().unwrap(), &mut NoLuck),
///         _ => system.step(0, &mut NoLuck),
///     }
/// }
/// ```
pub struct ManualSystem {
    handle: Handle,
    ready: VecDeque<Box<Body>>,
}

impl Default for ManualSystem {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl ManualSystem {
    /// An empty system at time zero. The number of workers is ignored.
    pub fn new(config: Config) -> Self {
        let executor =
            Executor::Manual { woken: Default::default(), any_woken: AtomicBool::new(false) };
        Self { handle: Handle(World::new(config, executor)), ready: VecDeque::new() }
    }

    /// A handle, for snapshots and receivers. Its blocking methods would wait for ever.
    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// As [`Handle::setup`].
    #[inline]
    pub fn setup<T>(&mut self, host: &mut dyn Host, build: impl FnOnce(&mut Scope) -> T) -> T {
        Local::with(|local| {
            let result = self.handle.0.as_root_under(local, Some(host), build);
            self.collect(local);
            result
        })
    }

    /// Publishes one event, as a `setup` that triggers it would, but faster.
    #[inline]
    pub fn publish<S: Sink, E: Event, Which>(&mut self, host: &mut dyn Host, sink: &S, event: E)
    where
        S::Events: Carries<E, Which>,
    {
        let batch = Local::with(|local| local.spares.single(sink.sink().id, event));
        match self.handle.0.wake_lone(batch) {
            Ok(body) => self.ready.push_back(body),
            Err(batch) => self.publish_slowly(host, batch),
        }
    }

    #[inline(never)]
    fn publish_slowly(&mut self, host: &mut dyn Host, batch: Batch) {
        self.setup(host, |scope| scope.publish_or_fault(batch));
    }

    #[inline]
    fn collect(&mut self, local: &mut Local) {
        if local.ready.len() > 1 {
            self.ready.extend(local.ready.drain(..));
        } else if let Some(body) = local.ready.pop() {
            self.ready.push_back(body);
        }
    }

    /// How many components have something to do.
    #[inline]
    pub fn ready(&mut self) -> usize {
        if let Executor::Manual { woken, any_woken } = &self.handle.0.executor
            && any_woken.load(Relaxed)
        {
            let mut woken = woken.lock();
            any_woken.store(false, Relaxed);
            self.ready.extend(woken.drain(..));
        }
        self.ready.len()
    }

    /// The path of a ready component. They are numbered from the one that has waited longest.
    pub fn path_of(&self, ready: usize) -> String {
        self.handle.0.path(self.ready[ready].own.id)
    }

    /// Runs at most one handler of a ready component.
    ///
    /// # Panics
    /// If fewer components are [`ready`](Self::ready).
    #[inline]
    pub fn step(&mut self, ready: usize, host: &mut dyn Host) {
        self.step_and_divert(ready, host, |_, batch| Some(batch));
    }

    /// As [`step`](Self::step), but if all that the system then has left to do is one `E` on
    /// `channel`, `serve` may do the subscriber's work on it, which saves a step. What it gives back
    /// is published.
    #[inline]
    pub fn step_and_serve<H: Host, S: Source, E: Event, Which>(
        &mut self,
        ready: usize,
        host: &mut H,
        channel: &S,
        serve: impl FnOnce(&mut H, E) -> Option<E>,
    ) where
        S::Events: Carries<E, Which>,
    {
        let (channel, is_alone) = (channel.source().id, self.ready.len() == 1);
        self.step_and_divert(ready, host, |running, mut batch| {
            let is_one = batch.channel() == channel && batch.len() == 1;
            if !(is_alone && is_one && running.leaves_only(channel)) {
                return Some(batch);
            }
            let Some(event) = batch.typed().and_then(|mut one| one.pop()) else {
                return Some(batch);
            };
            running.scope.local.spares.keep(batch);
            let refused = serve(running.scope.host().expect("it was given"), event)?;
            Some(running.scope.local.spares.single(channel, refused))
        });
    }

    #[inline]
    fn step_and_divert(
        &mut self,
        ready: usize,
        host: &mut dyn Host,
        divert: impl FnOnce(&mut Running, Batch) -> Option<Batch>,
    ) {
        let body = if ready == 0 { self.ready.pop_front() } else { self.ready.remove(ready) };
        let body = body.expect("no such component is ready");
        Local::with(|local| {
            (local.budget, local.tick) = (1, 0);
            let still_ready = activate(&self.handle.0, local, Some(host), body, divert);
            self.collect(local);
            if let Some(body) = still_ready {
                self.ready.push_back(body);
            }
        });
    }

    /// When the next timer is due.
    #[inline]
    pub fn next_alarm(&self) -> Option<Duration> {
        let earliest = self.handle.0.alarms.earliest();
        (earliest != NEVER).then(|| Duration::from_nanos(earliest))
    }

    /// Moves the clock forward, and queues the timeouts that are due.
    #[inline(always)]
    pub fn advance_to(&mut self, time: Duration, host: &mut dyn Host) {
        let alarms = &self.handle.0.alarms;
        let now = alarms.now().max(nanos(time));
        alarms.virtual_now.store(now, Relaxed);
        if alarms.earliest() <= now {
            self.ring_alarms(now, host);
        }
    }

    #[inline(never)]
    fn ring_alarms(&mut self, now: Nanos, host: &mut dyn Host) {
        self.setup(host, |scope| scope.ring_alarms(now));
    }

    /// `Some` once the system has ended, with the fault that ended it, if any.
    #[inline]
    pub fn outcome(&self) -> Option<Result<(), Fault>> {
        let world = &self.handle.0;
        let ended = world.is_stopping() && world.outcome.lock().ended;
        ended.then(|| world.wait_until_ended())
    }
}

impl Running<'_> {
    /// Whether the channel is plain, with one subscriber, and this step has left no other work.
    #[inline]
    fn leaves_only(&self, channel: Id) -> bool {
        let Scope { world, local, .. } = &self.scope;
        local.ready.is_empty()
            && self.cell.depth() == 0
            && !self.scope.own.chores
            && !self.cell.attention.load(Relaxed)
            && world.lone(channel).is_some()
    }
}

impl Drop for ManualSystem {
    fn drop(&mut self) {
        let world = self.handle.0.clone();
        world.stopping.store(true, Relaxed);
        self.ready();
        // Whatever holds user values may hold a handle, which would keep the system alive.
        let mut remains = Vec::new();
        for (index, cell) in world.components.iter() {
            let tenant = Id::new(index, cell.lock().generation);
            remains.push(cell.vacate(tenant));
        }
        self.ready.drain(..).for_each(drop_quietly);
        remains.into_iter().for_each(drop_quietly);
        for (_, slot) in world.channels.iter() {
            let routing = std::mem::replace(&mut slot.state.lock().routing, Routing::Nobody);
            drop_quietly(routing);
        }
        world.registry.get().into_iter().for_each(|registry| registry.clear());
    }
}
