//! What all threads of one system share.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock, Weak};

use dashmap::DashMap;
use parking_lot::{Condvar, Mutex};

use super::alarms::Alarms;
use super::arena::{Arena, Id};
use super::body::{Body, Phase};
use super::channels::ChannelSlot;
use super::dead_letters::Tally;
use super::local::Bodies;
use super::mailbox::{Cell, Mailbox};
use super::pressure::Pressure;
use crate::model::event::Kind;
use crate::pool::Threads;
use crate::sync::BriefGuard;
use crate::{Config, Error, Fault};

pub(crate) type Registry = DashMap<String, (&'static Kind, Arc<dyn Any + Send + Sync>)>;

pub(crate) struct World {
    pub(crate) this: Weak<World>,
    pub(crate) config: Config,
    pub(crate) components: Arena<Cell>,
    pub(crate) channels: Arena<ChannelSlot>,
    /// Differs between systems, so that a reference into one does not resolve in another.
    pub(crate) first_generation: u32,
    pub(crate) root: Id,
    pub(crate) registry: OnceLock<Registry>,
    pub(crate) alarms: Alarms,
    pub(crate) pressure: Pressure,
    pub(crate) dead_letters: Tally,
    pub(crate) executor: Executor,
    pub(crate) stopping: AtomicBool,
    pub(crate) outcome: Mutex<Outcome>,
    pub(crate) ended: Condvar,
}

pub(crate) enum Executor {
    Threads(Box<Threads>),
    /// Stepped by hand. Holds the components that were woken between steps.
    Manual {
        woken: Mutex<Bodies>,
        any_woken: AtomicBool,
    },
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) fault: Option<Fault>,
    pub(crate) ended: bool,
}

/// The type of the component at the top of the tree, which has no state and no handlers.
struct Root;

impl World {
    pub(crate) fn new(config: Config, executor: Executor) -> Arc<World> {
        assert!(config.queue_limit <= 1 << 31, "the queue limit is at most 2³¹");
        static SYSTEMS: AtomicU32 = AtomicU32::new(0);
        let first_generation = SYSTEMS.fetch_add(1, Relaxed).wrapping_mul(0x9E37_79B9) << 1;
        let components = Arena::default();
        let (index, cell) = components.occupy(None, || Cell::new(first_generation));
        let root = Id::new(index, first_generation);
        let mut body = Body::new(root, None);
        (body.phase, body.own.chores, body.own.started) = (Phase::Running, false, true);
        let mut mailbox = cell.lock();
        (mailbox.kind, mailbox.resting) = (Some(Kind::plain::<Root>()), Some(body));
        drop(mailbox);
        Arc::new_cyclic(|this| World {
            this: this.clone(),
            config,
            components,
            channels: Arena::default(),
            first_generation,
            root,
            registry: OnceLock::new(),
            alarms: Alarms::new(matches!(executor, Executor::Threads(_))),
            pressure: Pressure::default(),
            dead_letters: Tally::default(),
            executor,
            stopping: AtomicBool::new(false),
            outcome: Mutex::default(),
            ended: Condvar::new(),
        })
    }

    #[inline]
    pub(crate) fn cell(&self, id: Id) -> &Cell {
        self.components.get(id).expect("this system made the id")
    }

    /// The mailbox of a component that still exists.
    pub(crate) fn mailbox(&self, id: Id) -> Option<BriefGuard<'_, Mailbox>> {
        Some(self.living(id)?.1)
    }

    /// As `mailbox`, with the cell.
    #[inline]
    pub(crate) fn living(&self, id: Id) -> Option<(&Cell, BriefGuard<'_, Mailbox>)> {
        let cell = self.components.get(id)?;
        let mailbox = cell.lock();
        (mailbox.generation == id.generation()).then_some((cell, mailbox))
    }

    /// Schedules a component from a thread that will not run it.
    pub(crate) fn inject(&self, body: Box<Body>) {
        match &self.executor {
            Executor::Threads(threads) => threads.inject(body),
            Executor::Manual { woken, any_woken } => {
                let mut woken = woken.lock();
                woken.push(body);
                any_woken.store(true, Relaxed);
            }
        }
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Relaxed)
    }

    pub(crate) fn check_limit(&self, waiting: usize, place: &'static str) -> Result<(), Error> {
        let limit = self.config.queue_limit;
        if waiting > limit { Err(Error::Overflow { place, limit }) } else { Ok(()) }
    }

    /// The names from the root down to a component, such as `/Node/Links#1`.
    pub(crate) fn path(&self, mut id: Id) -> String {
        let mut names = Vec::new();
        while id != self.root
            && let Some(mailbox) = self.mailbox(id)
        {
            names.push(mailbox.name());
            id = mailbox.parent;
        }
        names.reverse();
        format!("/{}", names.join("/"))
    }

    pub(crate) fn wait_until_ended(&self) -> Result<(), Fault> {
        let mut outcome = self.outcome.lock();
        self.ended.wait_while(&mut outcome, |outcome| !outcome.ended);
        outcome.fault.clone().map_or(Ok(()), Err)
    }
}

impl Mailbox {
    /// The chosen name, or else the type's, numbered from the second child on.
    pub(crate) fn name(&self) -> String {
        if let Some(name) = self.extra.as_ref().and_then(|extra| extra.name.clone()) {
            return name;
        }
        let mut name = self.kind.map(Kind::name).unwrap_or_default();
        name.truncate(name.find('<').unwrap_or(name.len()));
        if self.position == 0 { name } else { format!("{name}#{}", self.position) }
    }
}
