//! From an empty cell to a started component.

use super::{Ending, Made, Next};
use crate::model::event::Kind;
use crate::model::fault::Site;
use crate::runtime::activation::{Running, in_span, is_traced, span_of};
use crate::runtime::arena::Id;
use crate::runtime::body::{Body, Phase};
use crate::runtime::mailbox::Cell;
use crate::{Pool, Scope};

impl Scope<'_> {
    /// A new child of `parent` with no instance yet. One that comes too late is born ending.
    pub(crate) fn conceive(&mut self, parent: Id, kind: &'static Kind) -> Box<Body> {
        let world = self.world;
        let (index, cell) = world
            .components
            .occupy(self.local.vacant_cells(), || Cell::new(world.first_generation));
        let adopter = world.mailbox(parent).filter(|mailbox| !mailbox.sealed);
        let mut mailbox = cell.lock();
        let id = Id::new(index, mailbox.generation);
        mailbox.kind = Some(kind);
        let position = adopter.map(|mut adopter| adopter.extra().children.insert(id));
        if let Some(position) = position {
            (mailbox.parent, mailbox.position) = (parent, position);
        }
        drop(mailbox);
        let mut body = Body::new(id, self.own.pool.clone().filter(Pool::is_inherited));
        if position.is_none() {
            body.own.ending = Some(Ending::Destroy);
        }
        body
    }

    /// Runs the child's `create` now, and starts it when the current handler returns.
    pub(crate) fn bear(&mut self, body: Box<Body>, make: impl FnOnce(&mut Scope) -> Made) -> Id {
        // Erased, so that the rest is not compiled again for each type of component.
        let mut make = Some(make);
        self.bear_erased(body, &mut |scope| make.take().expect("it is made once")(scope))
    }

    fn bear_erased(&mut self, mut body: Box<Body>, make: &mut dyn FnMut(&mut Scope) -> Made) -> Id {
        self.publish_outbox();
        let Body { own, instance, .. } = &mut *body;
        let (id, cell) = (own.id, self.world.cell(own.id));
        let mut running = Running { scope: Scope { own, ..self.reborrow() }, cell, instance };
        if running.scope.own.ending.is_some() {
            // Nobody would wait for it or run it, so it is never made.
            self.close_membrane(cell.vacate(id).membrane);
            self.world.components.vacate(self.local.vacant_cells(), id);
            return id;
        }
        if is_traced() {
            in_span(span_of(running.scope.world, running.scope.own), || running.construct(make));
        } else {
            running.construct(make);
        }
        self.local.newborn.push(body);
        id
    }
}

impl Running<'_> {
    /// Returns whether the constructor succeeded.
    pub(super) fn construct(&mut self, make: impl FnOnce(&mut Scope) -> Made) -> bool {
        let local = &self.scope.local;
        let (first_change, first_child) = (local.changes.len(), local.newborn.len());
        let state = &mut self.instance.state;
        (self.scope.own.creating, self.scope.own.started) = (true, false);
        let made = self.scope.attempt(Site::Other("its constructor"), |mut scope| {
            state.insert(make(&mut scope)?).create(scope);
            Ok(())
        });
        self.scope.publish_outbox();
        self.scope.start_timers();
        self.scope.own.creating = false;
        self.apply_changes(first_change);
        if self.scope.local.newborn.len() > first_child {
            let children = self.scope.local.newborn.drain(first_child..);
            self.scope.own.rare().unborn.extend(children);
        }
        if !made {
            // Half of its subscriptions or children may be missing, so it must never run.
            self.discard_state();
        }
        made
    }

    #[inline]
    pub(super) fn start(&mut self, phase: &mut Phase) -> Next {
        *phase = Phase::Running;
        self.publish_deferred();
        // A fault in `create` is decided first; a component that is resumed then comes back here.
        self.scope.own.started = !self.has_faults();
        if self.scope.own.started
            && let Some(state) = self.instance.state.as_deref_mut()
        {
            self.scope.attempt(Site::Other("`start`"), |scope| {
                state.start(scope);
                Ok(())
            });
        }
        self.release_unborn();
        self.handled()
    }

    #[inline(always)]
    pub(super) fn publish_deferred(&mut self) {
        if let Some(rare) = &mut self.scope.own.rare {
            for batch in std::mem::take(&mut rare.deferred) {
                self.scope.publish_or_fault(batch);
            }
        }
    }

    #[inline]
    pub(super) fn release_unborn(&mut self) {
        if let Some(rare) = &mut self.scope.own.rare {
            self.scope.local.newborn.splice(..0, std::mem::take(&mut rare.unborn));
        }
        self.after_handlers(0);
    }
}
