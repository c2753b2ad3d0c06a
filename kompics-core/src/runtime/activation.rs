//! Running one component: the hot loop, and the chores that interrupt it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use tracing::Span;
use tracing::level_filters::LevelFilter;

use super::arena::Id;
use super::batch::Batch;
use super::body::{Body, Instance, Own};
use super::lifecycle::Next;
use super::local::Local;
use super::mailbox::{Cell, Fetched};
use super::pace::Pace;
use super::subscriptions::Stint;
use super::world::World;
use crate::model::fault::Site;
use crate::{Host, Scope};

/// A component while a thread runs it.
pub(crate) struct Running<'a> {
    pub(crate) scope: Scope<'a>,
    pub(crate) cell: &'a Cell,
    pub(crate) instance: &'a mut Instance,
}

/// Runs a component until it rests or `local.budget` is spent. Returns it if it is still ready.
///
/// `divert` may take the last triggers of a lone event, which are then not published.
#[inline]
pub(crate) fn activate(
    world: &World,
    local: &mut Local,
    host: Option<&mut (dyn Host + 'static)>,
    mut body: Box<Body>,
    divert: impl FnOnce(&mut Running, Batch) -> Option<Batch>,
) -> Option<Box<Body>> {
    if is_traced() {
        return in_span(span_of(world, &mut body.own), || run(world, local, host, body, divert));
    }
    run(world, local, host, body, divert)
}

#[inline(always)]
fn run(
    world: &World,
    local: &mut Local,
    mut host: Option<&mut (dyn Host + 'static)>,
    mut body: Box<Body>,
    divert: impl FnOnce(&mut Running, Batch) -> Option<Batch>,
) -> Option<Box<Body>> {
    let cell = world.cell(body.own.id);
    let Body { own, instance, head, pace, .. } = &mut *body;
    // A lone event has nothing to share a batch with, so it needs none of the pacing.
    if cell.depth() == 1 && head.is_some() && !own.chores && !cell.attention.load(Relaxed) {
        // This one stays in registers. Copying a scope from memory that has just been written would
        // stall the processor for a tenth of a hop.
        let scope = Scope { world, local, host: host.as_deref_mut(), own };
        let plain = Running { scope, cell, instance }.call_plain(head, 1);
        let scope = Scope { world, local, host: host.as_deref_mut(), own };
        let mut running = Running { scope, cell, instance };
        let ran = running.finish_dispatch(head, plain);
        if let Some(batch) = running.scope.local.outbox.take()
            && let Some(batch) = divert(&mut running, batch)
        {
            running.scope.publish_in_line(batch);
        }
        running.scope.spend(ran, pace);
        body = take_more(world, local, host.as_deref_mut(), cell, body)?;
        if local.budget == 0 {
            return Some(body);
        }
        Scope { world, local, host: None, own: &mut body.own }.offer_next();
    }
    run_paced(world, local, host, cell, body)
}

#[inline(never)]
fn run_paced(
    world: &World,
    local: &mut Local,
    mut host: Option<&mut (dyn Host + 'static)>,
    cell: &Cell,
    mut body: Box<Body>,
) -> Option<Box<Body>> {
    let stepped = host.is_some();
    // The handlers whose triggers are still in the outbox, and when the first of them began.
    let (mut unpublished, mut began) = (0, None);
    loop {
        let Body { own, instance, head, phase, pace } = &mut *body;
        let scope = Scope { world, local, host: host.as_deref_mut(), own };
        let mut running = Running { scope, cell, instance };

        let mut ran = 0;
        if running.scope.own.chores || cell.attention.load(Relaxed) {
            running.scope.publish_outbox();
            (unpublished, began) = (0, None);
            match running.do_chore(phase, head) {
                Next::Events => {}
                Next::Handled => ran = 1,
                Next::Moved => return Some(body),
                Next::Gone => {
                    running.vanish(head.take());
                    return None;
                }
                Next::Blocked => match cell.block(body) {
                    None => return None,
                    Some(alerted) => {
                        body = alerted;
                        continue;
                    }
                },
            }
        }
        if ran == 0 && head.is_some() {
            if unpublished == 0 && pace.wants_measuring(cell.depth()) && !stepped {
                began = Some(Instant::now());
            }
            let plain = running.call_plain(head, pace.stride() - unpublished);
            ran = running.finish_dispatch(head, plain);
            unpublished += ran;
        }

        let scope = &mut running.scope;
        let ticked = scope.spend(ran, pace);
        if unpublished == 0 || unpublished >= pace.stride() || ticked || cell.depth() == 0 {
            scope.publish_outbox();
            if let Some(began) = began.take() {
                pace.measured(unpublished, began.elapsed());
            }
            unpublished = 0;
        }

        body = take_more(world, local, host.as_deref_mut(), cell, body)?;
        if unpublished == 0 {
            if local.budget == 0 {
                return Some(body);
            }
            Scope { world, local, host: None, own: &mut body.own }.offer_next();
        }
    }
}

/// Returns the component with its next batch or chore, or lets it rest.
#[inline(always)]
fn take_more(
    world: &World,
    local: &mut Local,
    host: Option<&mut (dyn Host + 'static)>,
    cell: &Cell,
    body: Box<Body>,
) -> Option<Box<Body>> {
    // A stopping component must come back to its chores, not rest.
    if body.head.is_some() || (body.own.chores && cell.depth() == 0) {
        return Some(body);
    }
    let id = body.own.id;
    let (work, relieved) = match cell.fetch(body, world.config.low_water()) {
        Fetched::Work(body, relieved) => (Some(body), relieved),
        Fetched::Rested(relieved) => (None, relieved),
    };
    if relieved {
        relieve(world, local, host, id);
    }
    work
}

/// Leaves the outbox alone: a refused trigger in it must be a fault of its own component.
#[cold]
fn relieve(world: &World, local: &mut Local, host: Option<&mut (dyn Host + 'static)>, id: Id) {
    Scope { world, local, host, own: &mut Own::new(id, None) }.relieve(id);
}

#[inline]
pub(crate) fn is_traced() -> bool {
    LevelFilter::current() != LevelFilter::OFF
}

#[cold]
pub(crate) fn span_of(world: &World, own: &mut Own) -> Span {
    let id = own.id;
    // At the highest level, so that the path is there whatever the subscriber's filter.
    let new = || tracing::error_span!(parent: None, "component", path = world.path(id));
    own.rare().span.get_or_insert_with(new).clone()
}

/// Kept out of line, so that a program with no logger pays nothing for spans.
#[cold]
#[inline(never)]
pub(crate) fn in_span<T>(span: Span, work: impl FnOnce() -> T) -> T {
    span.in_scope(work)
}

/// How a piece of user code has ended.
type Caught = std::thread::Result<anyhow::Result<()>>;

impl Running<'_> {
    /// The common case: exactly one subscription matches, with no attribute or guard. Lets it handle
    /// up to `limit` events from the head, and returns how many it has.
    #[inline(always)]
    fn call_plain(
        &mut self,
        head: &mut Option<Batch>,
        mut limit: usize,
    ) -> Option<(usize, Caught)> {
        let batch = head.as_mut()?;
        if let Some(rare) = &self.scope.own.rare {
            if rare.agenda.is_held(batch.channel()) {
                return None;
            }
            if rare.agenda.is_watching() {
                limit = 1;
            }
        }
        let entries = self.instance.subscriptions.near(batch.channel());
        let mut matching = entries.iter_mut().filter(|entry| entry.matches(batch));
        let entry = matching.next().filter(|entry| entry.is_plain)?;
        if matching.next().is_some() {
            return None;
        }
        let state: &mut dyn Any = self.instance.state.as_deref_mut()?;
        let (before, scope, stint) =
            (batch.len(), self.scope.reborrow(), Stint { cell: self.cell, limit });
        let caught = catch_unwind(AssertUnwindSafe(|| (entry.handler)(state, scope, batch, stint)));
        Some((before - batch.len(), caught))
    }

    /// Follows up `call_plain`, or takes the general way if that did not apply. Returns the number of
    /// handlers that ran.
    #[inline(always)]
    fn finish_dispatch(
        &mut self,
        head: &mut Option<Batch>,
        plain: Option<(usize, Caught)>,
    ) -> usize {
        let ran = match (plain, &head) {
            (Some((ran, caught)), Some(batch)) => {
                self.scope.note(Site::Handler(batch.kind()), caught);
                self.cell.count_taken(ran);
                self.after_handlers(ran);
                ran
            }
            _ => self.dispatch_first(head),
        };
        if head.as_ref().is_some_and(|batch| batch.len() == 0)
            && let Some(spent) = head.take()
        {
            self.scope.local.spares.keep(spent);
        }
        ran
    }

    /// Runs a piece of the component's code that counts as one handler.
    pub(crate) fn run_handler(
        &mut self,
        site: Site,
        handler: impl FnOnce(&mut dyn Any, Scope) -> anyhow::Result<()>,
    ) {
        if let Some(state) = self.instance.state.as_deref_mut() {
            self.scope.attempt(site, |scope| handler(state, scope));
            self.after_handlers(1);
        }
    }

    #[inline(always)]
    pub(crate) fn after_handlers(&mut self, count: usize) {
        self.cell.count_handled(count);
        if !self.scope.local.changes.is_empty() {
            self.apply_changes(0);
        }
        self.scope.start_newborn();
        if self.scope.own.rare.is_some() {
            self.scope.arm_timers();
            self.reconsider();
        }
    }
}

impl Scope<'_> {
    /// Runs user code, and turns its error or panic into a fault. Returns whether it succeeded.
    #[inline]
    pub(crate) fn attempt(
        &mut self,
        site: Site,
        code: impl FnOnce(Scope) -> anyhow::Result<()>,
    ) -> bool {
        let caught = catch_unwind(AssertUnwindSafe(|| code(self.reborrow())));
        self.note(site, caught)
    }

    #[inline(always)]
    fn note(&mut self, site: Site, caught: Caught) -> bool {
        match caught {
            Ok(Ok(())) => return true,
            Ok(Err(error)) => self.fail(site, error),
            Err(panic) => self.fail_by_panic(site, panic),
        }
        false
    }

    /// Charges handlers to this turn. A tick of the clock ends the turn, and returns true.
    #[inline]
    fn spend(&mut self, handlers: usize, pace: &mut Pace) -> bool {
        let ticked = self.has_ticked();
        self.local.budget = if ticked { 0 } else { self.local.budget.saturating_sub(handlers) };
        pace.doubted |= ticked;
        ticked
    }

    #[inline]
    pub(crate) fn has_ticked(&self) -> bool {
        self.world.alarms.tick.load(Relaxed) != self.local.tick
    }

    /// Whether a loop of handlers has to return to the runtime before its next event.
    #[inline]
    pub(crate) fn is_interrupted(&self, cell: &Cell) -> bool {
        self.own.chores || cell.attention.load(Relaxed) || self.has_ticked()
    }
}
