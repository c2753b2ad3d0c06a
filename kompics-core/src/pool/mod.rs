//! Worker pools, and the threads of a running system.

mod clock;
pub(crate) mod lookout;
mod sleep;
pub(crate) mod worker;

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, JoinHandle};

use parking_lot::{Condvar, Mutex};

use self::worker::Queues;
use crate::runtime::body::Body;
use crate::runtime::world::{Executor, World};

/// A set of worker threads, made by [`Scope::pool`](crate::Scope::pool).
///
/// Each component belongs to one pool at a time, and its children start in the same one. A pool's
/// threads end when no component and no `Pool` value refers to it. In a simulation pools have no
/// threads and no effect.
///
/// ```
/// # extern crate kompics_core as kompics;
/// # use kompics::prelude::*;
/// # struct Compressor;
/// # impl Component for Compressor { fn create(&mut self, _: &mut Context<Self>) {} }
/// System::new().setup(|cx| {
///     let background = cx.pool(1);
///     let compressor = cx.create(Compressor);
///     cx.move_to(&compressor, &background);
/// });
/// ```
#[derive(Clone)]
pub struct Pool(Arc<Lease>);

struct Lease {
    queues: Option<Arc<Queues>>,
    /// The system's first generation, which tells it from other systems.
    system: u32,
    inherited: bool,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.queues.iter().for_each(|queues| queues.close());
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

impl Pool {
    pub(crate) fn start(world: &Arc<World>, workers: usize, inherited: bool) -> Self {
        let queues = world.threads().map(|_| worker::start(world, workers, false));
        Self(Arc::new(Lease { queues, system: world.first_generation, inherited }))
    }

    /// Whether the children of its members join it.
    pub(crate) fn is_inherited(&self) -> bool {
        self.0.inherited
    }

    pub(crate) fn belongs_to(&self, world: &World) -> bool {
        self.0.system == world.first_generation
    }

    #[inline]
    fn queues(&self) -> Option<&Arc<Queues>> {
        self.0.queues.as_ref()
    }
}

#[derive(Default)]
pub(crate) struct Threads {
    default_pool: OnceLock<Arc<Queues>>,
    started: Mutex<Started>,
    activity: Arc<Activity>,
    clock: clock::Clock,
}

#[derive(Default)]
struct Started {
    pools: Vec<Weak<Queues>>,
    threads: Vec<JoinHandle<()>>,
}

/// How many workers are awake, in all pools. A waker counts its sleeper in before it goes on.
#[derive(Default)]
struct Activity {
    awake: AtomicUsize,
    lock: Mutex<()>,
    all_asleep: Condvar,
}

impl Activity {
    fn wake(&self) {
        self.awake.fetch_add(1, SeqCst);
    }

    fn sleep(&self) {
        if self.awake.fetch_sub(1, SeqCst) == 1 {
            let _lock = self.lock.lock();
            self.all_asleep.notify_all();
        }
    }

    fn is_idle(&self) -> bool {
        self.awake.load(SeqCst) == 0
    }
}

impl World {
    pub(crate) fn threads(&self) -> Option<&Threads> {
        match &self.executor {
            Executor::Threads(threads) => Some(threads),
            Executor::Manual { .. } => None,
        }
    }
}

impl Threads {
    pub(crate) fn start(&self, world: &Arc<World>) {
        self.default_pool.get_or_init(|| worker::start(world, world.config.workers, true));
        let world = world.clone();
        self.spawn("kompics-clock", move || clock::run(&world));
    }

    fn spawn(&self, name: &str, work: impl FnOnce() + Send + 'static) {
        let thread = thread::Builder::new().name(name.into()).spawn(work);
        let threads = &mut self.started.lock().threads;
        // Looking for ended threads only when the list is full keeps the cost of each constant.
        if threads.len() == threads.capacity() {
            threads.retain(|thread| !thread.is_finished());
        }
        threads.push(thread.expect("the operating system could not start a thread"));
    }

    pub(crate) fn inject(&self, body: Box<Body>) {
        match body.own.pool.as_ref().and_then(Pool::queues) {
            Some(queues) => queues.clone().inject(body),
            None => self.default_pool.wait().inject(body),
        }
    }

    pub(crate) fn wait_until_idle(&self) {
        let mut lock = self.activity.lock.lock();
        self.activity.all_asleep.wait_while(&mut lock, |()| !self.activity.is_idle());
    }

    pub(crate) fn includes_current_thread(&self) -> bool {
        let current = thread::current().id();
        self.started.lock().threads.iter().any(|thread| thread.thread().id() == current)
    }

    /// Ends every thread. The components must be gone.
    pub(crate) fn join(&self, world: &World) {
        let started = std::mem::take(&mut *self.started.lock());
        started.pools.iter().filter_map(Weak::upgrade).for_each(|queues| queues.close());
        self.clock.stop(world);
        for thread in started.threads {
            thread.join().expect("workers catch the panics of components");
        }
    }
}
