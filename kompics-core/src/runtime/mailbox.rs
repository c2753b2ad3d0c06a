//! The part of a component that other threads touch. It outlives restarts and replacements.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::arena::{Id, Roster};
use super::batch::Batch;
use super::body::Body;
use super::dead_letters::Undelivered;
use super::fill;
use super::lifecycle::{Ending, Signal};
use crate::Fault;
use crate::model::event::Kind;
use crate::sync::{AtomicBool, AtomicU32, BriefGuard, BriefLock};

pub(crate) struct Cell {
    mailbox: BriefLock<Mailbox>,
    /// Signals wait. Written under the lock; read without it between handlers.
    pub(crate) attention: AtomicBool,
    /// Events ever queued, wrapping. Written under the lock.
    arrived: AtomicU32,
    /// Events ever taken, wrapping. Written only by the holder of the body, as is `handled`.
    taken: AtomicU32,
    pub(crate) handled: AtomicU64,
}

pub(crate) struct Mailbox {
    pub(crate) generation: u32,
    pub(crate) parent: Id,
    /// The place among the parent's children.
    pub(crate) position: u32,
    /// The slots of the channels that end with this component, and not with one instance of it.
    pub(crate) membrane: [u32; 2],
    /// The component's type; `None` in a vacant cell.
    pub(crate) kind: Option<&'static Kind>,
    pub(crate) resting: Option<Box<Body>>,
    /// The resting body wakes for signals only.
    pub(crate) blocked: bool,
    /// Once set, no more events are accepted.
    pub(crate) ending: Option<Ending>,
    /// No more children are accepted.
    pub(crate) sealed: bool,
    /// A producer waits for the queue to shrink.
    pub(crate) awaited: bool,
    /// A supervisor has yet to decide, and may itself be a producer, so none is slowed.
    pub(crate) suspended: bool,
    queue: VecDeque<Batch>,
    pub(crate) extra: Option<Box<Extra>>,
}

pub(crate) const NO_MEMBRANE: [u32; 2] = [u32::MAX; 2];

/// What most components never need.
#[derive(Default)]
pub(crate) struct Extra {
    signals: Vec<Signal>,
    pub(crate) children: Roster,
    pub(crate) channels: Roster,
    pub(crate) shared_names: Vec<String>,
    pub(crate) name: Option<String>,
    /// Where faults go, and the component's own control channel once somebody has asked for it.
    pub(crate) faults: Option<Id>,
    pub(crate) control: Option<Id>,
    /// Replacements that have been asked for and not yet made. `kind` is that of the last.
    pub(crate) replacements: usize,
    /// The depth from which arriving events are dropped.
    pub(crate) drop_from: Option<u32>,
    pub(crate) dead_letters: u64,
}

pub(crate) enum Accepted {
    Woke(Box<Body>),
    Queued { spare: Option<Batch> },
    Refused(Batch, Undelivered),
}

/// What a running component finds when it comes back for more.
pub(crate) enum Fetched {
    /// A batch at its head, or signals to read. The flag asks it to let its producers go on.
    Work(Box<Body>, bool),
    Rested(bool),
}

impl Mailbox {
    pub(crate) fn extra(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    #[inline]
    pub(crate) fn is_open_to(&self, component: Id) -> bool {
        self.generation == component.generation() && self.ending.is_none()
    }

    pub(crate) fn has_children(&self) -> bool {
        self.extra.as_ref().is_some_and(|extra| !extra.children.is_empty())
    }

    /// Whether it owns no memory, and nothing has to be closed or woken when it goes.
    #[inline]
    pub(crate) fn is_bare(&self) -> bool {
        let owns = self.queue.capacity() > 0 || self.extra.is_some() || self.resting.is_some();
        !owns && self.membrane == NO_MEMBRANE && !self.awaited
    }

    fn vacant(generation: u32) -> Self {
        Self {
            generation,
            parent: Id::NONE,
            position: 0,
            membrane: NO_MEMBRANE,
            kind: None,
            resting: None,
            blocked: false,
            ending: None,
            sealed: false,
            awaited: false,
            suspended: false,
            queue: VecDeque::new(),
            extra: None,
        }
    }

    pub(crate) fn into_queue(self) -> VecDeque<Batch> {
        self.queue
    }
}

impl Cell {
    pub(crate) fn new(generation: u32) -> Self {
        Self {
            mailbox: BriefLock::new(Mailbox::vacant(generation)),
            attention: AtomicBool::new(false),
            arrived: AtomicU32::new(0),
            taken: AtomicU32::new(0),
            handled: AtomicU64::new(0),
        }
    }

    #[inline]
    pub(crate) fn lock(&self) -> BriefGuard<'_, Mailbox> {
        self.mailbox.lock()
    }

    /// The events that wait, those at the body's head included. Exact under the lock and for the
    /// body's holder.
    #[inline]
    pub(crate) fn depth(&self) -> usize {
        self.arrived.load(Relaxed).wrapping_sub(self.taken.load(Relaxed)) as usize
    }

    /// All events that have arrived. The count wraps.
    pub(crate) fn arrivals(&self) -> u32 {
        self.arrived.load(Relaxed)
    }

    #[inline]
    pub(crate) fn count_taken(&self, events: usize) {
        self.taken.store(self.taken.load(Relaxed).wrapping_add(events as u32), Relaxed);
    }

    #[inline]
    pub(crate) fn count_handled(&self, events: usize) {
        self.handled.store(self.handled.load(Relaxed) + events as u64, Relaxed);
    }

    #[inline]
    fn count_arrived(&self, events: usize) {
        self.arrived.store(self.arrived.load(Relaxed).wrapping_add(events as u32), Relaxed);
    }

    #[inline(always)]
    pub(crate) fn accept(&self, mailbox: &mut Mailbox, to: Id, batch: Batch) -> Accepted {
        if !mailbox.is_open_to(to) {
            return Accepted::Refused(batch, Undelivered::ComponentGone);
        }
        match self.wake(mailbox, batch) {
            Ok(body) => Accepted::Woke(body),
            Err(batch) => self.enqueue(mailbox, batch),
        }
    }

    /// Puts the batch at the head of an idle body.
    #[inline(always)]
    pub(crate) fn wake(&self, mailbox: &mut Mailbox, batch: Batch) -> Result<Box<Body>, Batch> {
        if !mailbox.blocked
            && let Some(mut body) = mailbox.resting.take()
        {
            self.count_arrived(batch.len());
            fill(&mut body.head, Some(batch));
            return Ok(body);
        }
        Err(batch)
    }

    #[inline(never)]
    fn enqueue(&self, mailbox: &mut Mailbox, batch: Batch) -> Accepted {
        let drop_from = mailbox.extra.as_ref().and_then(|extra| extra.drop_from);
        // Timeouts and replies travel on no channel, and are never dropped.
        if drop_from.is_some_and(|full| self.depth() >= full as usize)
            && batch.channel() != Id::NONE
        {
            return Accepted::Refused(batch, Undelivered::Dropped);
        }
        self.count_arrived(batch.len());
        Accepted::Queued { spare: batch.enqueue(&mut mailbox.queue) }
    }

    /// Gives the body its next batch, or lets it rest. Both happen under the lock that `accept`
    /// takes, so no event is left behind a resting body.
    #[inline(always)]
    pub(crate) fn fetch(&self, mut body: Box<Body>, low_water: usize) -> Fetched {
        let mut mailbox = self.lock();
        let relieved = mailbox.awaited && self.depth() <= low_water;
        mailbox.awaited &= !relieved;
        fill(&mut body.head, mailbox.queue.pop_front());
        if body.head.is_some() || self.attention.load(Relaxed) {
            return Fetched::Work(body, relieved);
        }
        fill(&mut mailbox.resting, Some(body));
        Fetched::Rested(relieved)
    }

    /// Lets the body rest until a signal comes, or gives it back if one already has.
    pub(crate) fn block(&self, body: Box<Body>) -> Option<Box<Body>> {
        let mut mailbox = self.lock();
        if self.attention.load(Relaxed) {
            return Some(body);
        }
        mailbox.blocked = true;
        mailbox.resting = Some(body);
        None
    }

    /// Makes the component look up before its next handler. Returns its body if it was resting.
    pub(crate) fn alert(&self, mailbox: &mut Mailbox, signal: Option<Signal>) -> Option<Box<Body>> {
        if let Some(signal) = signal {
            mailbox.extra().signals.push(signal);
        }
        self.attention.store(true, Relaxed);
        mailbox.blocked = false;
        mailbox.resting.take()
    }

    pub(crate) fn take_signals(&self) -> (Vec<Signal>, Option<Ending>) {
        let mut mailbox = self.lock();
        self.attention.store(false, Relaxed);
        let signals = mailbox.extra.as_mut().map(|extra| std::mem::take(&mut extra.signals));
        (signals.unwrap_or_default(), mailbox.ending)
    }

    pub(crate) fn take_faults(&self) -> Vec<Fault> {
        let mut mailbox = self.lock();
        let Some(extra) = &mut mailbox.extra else { return Vec::new() };
        let faults = extra.signals.extract_if(.., |signal| matches!(signal, Signal::Fail(_)));
        faults
            .filter_map(|s| if let Signal::Fail(fault) = s { Some(fault) } else { None })
            .collect()
    }

    /// Returns batches to the front of the queue; `taken` of their events had been counted out.
    pub(crate) fn put_back(&self, batches: impl DoubleEndedIterator<Item = Batch>, taken: usize) {
        let mut mailbox = self.lock();
        self.count_taken(taken.wrapping_neg());
        batches.rev().for_each(|batch| mailbox.queue.push_front(batch));
    }

    /// Empties the cell for its next tenant, and returns what it held.
    pub(crate) fn vacate(&self, tenant: Id) -> Mailbox {
        let mut mailbox = self.lock();
        self.attention.store(false, Relaxed);
        self.arrived.store(0, Relaxed);
        self.taken.store(0, Relaxed);
        self.handled.store(0, Relaxed);
        std::mem::replace(&mut mailbox, Mailbox::vacant(tenant.next_generation()))
    }
}

#[cfg(all(test, kompics_loom))]
mod loom_tests {
    use loom::sync::Arc;
    use loom::thread;

    use super::*;

    /// Runs a body as a worker would, and returns the events and alerts that it saw.
    fn run(cell: &Cell, mut body: Box<Body>) -> (Vec<u64>, usize) {
        let (mut events, mut alerts) = (Vec::new(), 0);
        loop {
            if cell.attention.load(Relaxed) {
                alerts += cell.take_signals().0.len();
            }
            if let Some(mut batch) = body.head.take() {
                cell.count_taken(batch.len());
                events.extend(std::iter::from_fn(|| batch.pop::<u64>()));
            }
            match cell.fetch(body, 0) {
                Fetched::Work(again, _) => body = again,
                Fetched::Rested(_) => return (events, alerts),
            }
        }
    }

    #[test]
    fn publishing_against_going_idle_strands_nothing() {
        loom::model(|| {
            let (cell, id) = (Arc::new(Cell::new(0)), Id::new(0, 0));
            let publishers = [1_u64, 2].map(|event| {
                let cell = cell.clone();
                thread::spawn(move || {
                    let accepted = cell.accept(&mut cell.lock(), id, Batch::single(id, event));
                    match accepted {
                        Accepted::Woke(body) => run(&cell, body).0,
                        _ => Vec::new(),
                    }
                })
            });
            let mut seen = run(&cell, Body::new(id, None)).0;
            seen.extend(publishers.into_iter().flat_map(|thread| thread.join().unwrap()));
            seen.sort();
            assert_eq!(seen, [1, 2]);
            assert_eq!(cell.depth(), 0);
            assert!(cell.lock().resting.is_some());
        });
    }

    #[test]
    fn signalling_against_blocking_strands_nothing() {
        loom::model(|| {
            let cell = Arc::new(Cell::new(0));
            let other = cell.clone();
            let signaller = thread::spawn(move || {
                let woken = other.alert(&mut other.lock(), Some(Signal::Resume));
                woken.map_or(0, |body| run(&other, body).1)
            });
            let refused = cell.block(Body::new(Id::new(0, 0), None));
            let alerts = refused.map_or(0, |body| run(&cell, body).1);
            assert_eq!(alerts + signaller.join().unwrap(), 1);
        });
    }
}
