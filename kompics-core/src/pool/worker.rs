//! A worker's loop: run a turn, find the next component, or sleep.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crossbeam_deque::{Injector, Stealer, Worker};
use crossbeam_utils::CachePadded;

use super::lookout::Lookout;
use super::sleep::Sleep;
use super::{Activity, Pool, Threads};
use crate::runtime::activation::activate;
use crate::runtime::arena::Stock;
use crate::runtime::body::Body;
use crate::runtime::local::Local;
use crate::runtime::world::World;

/// The handlers that a component and those it wakes may run before others get a turn. A tick of
/// the clock ends a turn too.
const TURN: usize = 2048;

pub(super) struct Queues {
    injector: Injector<Box<Body>>,
    stealers: Box<[Stealer<Box<Body>>]>,
    sleep: CachePadded<Sleep>,
    activity: Arc<Activity>,
}

/// One worker's place in its pool.
pub(crate) struct Seat {
    deque: Worker<Box<Body>>,
    queues: Arc<Queues>,
    in_default_pool: bool,
    last_victim: usize,
    lookout: Lookout,
    pub(crate) vacant_cells: Stock,
    pub(crate) vacant_channels: Stock,
}

pub(super) fn start(world: &Arc<World>, workers: usize, in_default_pool: bool) -> Arc<Queues> {
    assert!(workers > 0, "a pool needs at least one worker");
    let threads = world.threads().expect("only a running system has pools");
    let deques: Vec<_> = (0..workers).map(|_| Worker::new_fifo()).collect();
    let queues = Arc::new(Queues {
        injector: Injector::new(),
        stealers: deques.iter().map(Worker::stealer).collect(),
        sleep: CachePadded::new(Sleep::new()),
        activity: threads.activity.clone(),
    });
    let mut started = threads.started.lock();
    if started.pools.len() == started.pools.capacity() {
        started.pools.retain(|pool| pool.strong_count() > 0);
    }
    started.pools.push(Arc::downgrade(&queues));
    drop(started);
    for (last_victim, deque) in deques.into_iter().enumerate() {
        let (world, queues) = (world.clone(), queues.clone());
        queues.activity.wake();
        let (lookout, vacant_cells, vacant_channels) = Default::default();
        let seat = Seat {
            deque,
            queues,
            in_default_pool,
            last_victim,
            lookout,
            vacant_cells,
            vacant_channels,
        };
        threads.spawn("kompics-worker", move || run(&world, seat));
    }
    queues
}

fn run(world: &World, seat: Seat) {
    let threads = world.threads().expect("only a running system has workers");
    threads.clock.keep_ticking(world);
    let mut local = Local { seat: Some(seat), ..Local::default() };
    let mut unfinished = None;
    loop {
        let tick = world.alarms.tick.load(Relaxed);
        let seat = local.seat.as_mut().expect("a worker keeps its seat");
        let queued = seat.next_turn(unfinished.take(), tick != local.tick);
        let Some(mut body) = queued.or_else(|| seat.search(world, threads)) else {
            world.components.give_back(std::mem::take(&mut seat.vacant_cells));
            return world.channels.give_back(std::mem::take(&mut seat.vacant_channels));
        };
        (local.tick, local.budget) = (world.alarms.tick.load(Relaxed), TURN);
        unfinished = loop {
            let still_ready = activate(world, &mut local, None, body, |_, batch| Some(batch));
            let Some(still_ready) = still_ready else {
                match local.next.take() {
                    Some(next) if local.budget > 0 => body = next,
                    next => break next,
                }
                continue;
            };
            let seat = local.seat.as_ref().expect("a worker keeps its seat");
            if !seat.serves(&still_ready) {
                threads.inject(still_ready);
                break local.next.take();
            }
            local.next.take().into_iter().for_each(|next| seat.offer(next));
            break Some(still_ready);
        };
    }
}

impl Queues {
    pub(super) fn inject(&self, body: Box<Body>) {
        self.injector.push(body);
        self.notify();
    }

    pub(super) fn close(&self) {
        self.sleep.close();
    }

    fn notify(&self) {
        self.sleep.notify(|| self.activity.wake());
    }

    fn has_work(&self) -> bool {
        !self.injector.is_empty() || self.stealers.iter().any(|stealer| !stealer.is_empty())
    }
}

impl Seat {
    #[inline]
    pub(crate) fn serves(&self, body: &Body) -> bool {
        match body.own.pool.as_ref().and_then(Pool::queues) {
            None => self.in_default_pool,
            Some(queues) => Arc::ptr_eq(queues, &self.queues),
        }
    }

    /// Queues a component where an idle worker can take it.
    pub(crate) fn offer(&self, body: Box<Body>) {
        self.deque.push(body);
        self.call_for_help();
    }

    /// As `offer`, for many components and one wake-up, which the woken worker passes on.
    pub(crate) fn offer_all(&self, bodies: impl Iterator<Item = Box<Body>>) {
        bodies.for_each(|body| self.deque.push(body));
        self.call_for_help();
    }

    fn call_for_help(&self) {
        if self.queues.stealers.len() > 1 {
            self.queues.notify();
        }
    }

    /// Picks the oldest waiting component. `unfinished` goes behind all that wait.
    fn next_turn(&mut self, unfinished: Option<Box<Body>>, ticked: bool) -> Option<Box<Body>> {
        let mut added = !self.queues.injector.is_empty()
            && self.queues.injector.steal_batch(&self.deque).is_success();
        // A worker that is never idle must still relieve one that is stuck in a long handler.
        if ticked && let Some(stolen) = self.next_victim().steal().success() {
            self.deque.push(stolen);
            added = true;
        }
        let Some(oldest) = self.deque.pop() else { return unfinished };
        match unfinished {
            Some(unfinished) => self.offer(unfinished),
            None if added && !self.deque.is_empty() => self.call_for_help(),
            None => {}
        }
        Some(oldest)
    }

    fn next_victim(&mut self) -> &Stealer<Box<Body>> {
        self.last_victim = (self.last_victim + 1) % self.queues.stealers.len();
        &self.queues.stealers[self.last_victim]
    }

    fn steal(&self) -> Option<Box<Body>> {
        let Queues { injector, stealers, .. } = &*self.queues;
        let (before, after) = stealers.split_at(self.last_victim);
        let mut busy = after.iter().chain(before).filter(|stealer| !stealer.is_empty());
        let injected = injector.steal_batch_and_pop(&self.deque).success();
        injected.or_else(|| busy.find_map(|s| s.steal_batch_and_pop(&self.deque).success()))
    }

    /// Spins briefly, then sleeps. Returns `None` once the pool is closed.
    fn search(&mut self, world: &World, threads: &Threads) -> Option<Box<Body>> {
        let queues = &*self.queues;
        queues.sleep.start_searching();
        loop {
            self.lookout.begin(Instant::now());
            loop {
                if let Some(body) = self.steal() {
                    queues.sleep.stop_searching();
                    if queues.has_work() {
                        queues.notify();
                    }
                    return Some(body);
                }
                if !self.lookout.wait(Instant::now()) {
                    break;
                }
            }
            if !queues.sleep.park(|| queues.has_work(), || queues.activity.sleep()) {
                return None;
            }
            threads.clock.keep_ticking(world);
        }
    }
}
