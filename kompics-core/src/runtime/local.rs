//! What one thread needs to run components and publish events, with no lock.

use std::cell::Cell;
use std::sync::Arc;

use super::arena::{Id, Stock};
use super::batch::{Batch, Spares};
use super::body::{Body, Own};
use super::lifecycle::Signal;
use super::subscriptions::Change;
use super::world::World;
use crate::pool::worker::Seat;
use crate::{Host, Scope};

#[derive(Default)]
pub(crate) struct Local {
    /// Triggers that have not been published yet.
    pub(crate) outbox: Option<Batch>,
    pub(crate) spares: Spares,
    /// Changes that the running handler has asked for, applied when it returns.
    pub(crate) changes: Vec<Change>,
    /// Children of the running handler, which start when it returns.
    pub(crate) newborn: Bodies,
    /// Present on a pool's worker.
    pub(crate) seat: Option<Seat>,
    /// The component that this worker runs next, without waking another thread.
    pub(crate) next: Option<Box<Body>>,
    /// Components woken under a [`Host`].
    pub(crate) ready: Bodies,
    /// The clock tick at which the current turn began.
    pub(crate) tick: u32,
    /// Handlers left in the current turn.
    pub(crate) budget: usize,
}

// Bodies move between queues as one pointer each.
#[allow(clippy::vec_box)]
pub(crate) type Bodies = Vec<Box<Body>>;

thread_local! {
    static IDLE: Cell<Option<Box<Local>>> = const { Cell::new(None) };
}

impl Local {
    pub(crate) fn vacant_cells(&mut self) -> Option<&mut Stock> {
        self.seat.as_mut().map(|seat| &mut seat.vacant_cells)
    }

    pub(crate) fn vacant_channels(&mut self) -> Option<&mut Stock> {
        self.seat.as_mut().map(|seat| &mut seat.vacant_channels)
    }

    /// Lends this thread's state, or a new one if that is in use.
    #[inline]
    pub(crate) fn with<T>(work: impl FnOnce(&mut Local) -> T) -> T {
        let mut local = IDLE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = work(&mut local);
        // This fails only while the thread exits, when the spares are of no use.
        let _ = IDLE.try_with(|idle| idle.set(Some(local)));
        result
    }
}

impl World {
    /// Acts as the root component, from a thread that is running none.
    pub(crate) fn as_root<T>(&self, work: impl FnOnce(&mut Scope) -> T) -> T {
        Local::with(|local| self.as_root_under(local, None, work))
    }

    #[inline]
    pub(crate) fn as_root_under<T>(
        &self,
        local: &mut Local,
        host: Option<&mut dyn Host>,
        work: impl FnOnce(&mut Scope) -> T,
    ) -> T {
        /// Runs after a panic too: a child that never started would hold up shutdown for ever.
        struct Finish<'a>(Scope<'a>);

        impl Drop for Finish<'_> {
            #[inline]
            fn drop(&mut self) {
                let scope = &mut self.0;
                scope.publish_outbox();
                scope.start_newborn();
                if scope.own.chores {
                    for fault in std::mem::take(&mut scope.own.rare().faults) {
                        scope.signal(scope.own.id, Signal::Fail(fault));
                    }
                }
            }
        }

        let mut own = Own::new(self.root, None);
        work(&mut Finish(Scope { world: self, local, host, own: &mut own }).0)
    }
}

impl Scope<'_> {
    #[inline(always)]
    pub(crate) fn schedule(&mut self, body: Box<Body>) {
        match &self.local.seat {
            Some(seat) if seat.serves(&body) => {
                if let Some(earlier) = self.local.next.replace(body) {
                    seat.offer(earlier);
                }
            }
            _ if self.host.is_some() => self.local.ready.push(body),
            _ => self.world.inject(body),
        }
    }

    /// Empties `bodies`. The last runs next, as if each had been scheduled in turn.
    pub(crate) fn schedule_all(&mut self, bodies: &mut Bodies) {
        if let Some(seat) = &self.local.seat
            && bodies.len() > 1
            && bodies.iter().all(|body| seat.serves(body))
        {
            seat.offer_all(
                self.local.next.take().into_iter().chain(bodies.drain(..bodies.len() - 1)),
            );
        }
        bodies.drain(..).for_each(|body| self.schedule(body));
    }

    /// Lets other workers take the woken component, because this one has more to do.
    #[inline]
    pub(crate) fn offer_next(&mut self) {
        if let Some(next) = self.local.next.take()
            && let Some(seat) = &self.local.seat
        {
            seat.offer(next);
        }
    }

    #[inline]
    pub(crate) fn start_newborn(&mut self) {
        if !self.local.newborn.is_empty() {
            self.schedule_newborn();
        }
    }

    fn schedule_newborn(&mut self) {
        // What the parent triggered comes before anything that its new children do.
        self.publish_outbox();
        let mut newborn = std::mem::take(&mut self.local.newborn);
        self.schedule_all(&mut newborn);
        newborn.shrink_to(64);
        self.local.newborn = newborn;
    }

    /// Sends a signal, which the component reads before its next handler. False if it is gone.
    pub(crate) fn signal(&mut self, to: Id, signal: impl Into<Option<Signal>>) -> bool {
        let Some((cell, mut mailbox)) = self.world.living(to) else { return false };
        let woken = cell.alert(&mut mailbox, signal.into());
        drop(mailbox);
        if let Some(body) = woken {
            self.schedule(body);
        }
        true
    }

    pub(crate) fn shared_world(&self) -> Arc<World> {
        self.world.this.upgrade().expect("a scope borrows a live system")
    }
}
