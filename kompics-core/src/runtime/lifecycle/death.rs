//! The end of an instance, and of a component.

use std::sync::atomic::Ordering::Relaxed;

use super::Ending;
use crate::Scope;
use crate::model::fault::Site;
use crate::runtime::activation::Running;
use crate::runtime::arena::Id;
use crate::runtime::batch::Batch;
use crate::runtime::body::{Body, Phase};
use crate::runtime::dead_letters::{Undelivered, drop_quietly};
use crate::runtime::mailbox::{Mailbox, NO_MEMBRANE};
use crate::runtime::world::World;

impl World {
    /// Tells a component to end, and returns it if it has to be scheduled for that.
    #[inline]
    fn doom(&self, component: Id, ending: Ending) -> Option<Box<Body>> {
        let (cell, mut mailbox) = self.living(component)?;
        mailbox.ending = mailbox.ending.max(Some(ending));
        cell.alert(&mut mailbox, None)
    }
}

impl Scope<'_> {
    pub(crate) fn end(&mut self, component: Id, ending: Ending) {
        if component == self.world.root {
            self.world.stopping.store(true, Relaxed);
            self.world.pressure.wake_outsiders();
        }
        if let Some(body) = self.world.doom(component, ending) {
            self.schedule(body);
        }
    }

    /// Nobody else has the right to destroy these channels, so their slots name them.
    #[inline]
    pub(super) fn close_membrane(&mut self, slots: [u32; 2]) {
        if slots != NO_MEMBRANE {
            for index in slots {
                self.close_channel(self.world.slot(Id::new(index, 0)).id(index));
            }
        }
    }

    /// Disposes of the mailbox of this component, which has gone, and of the events before its queue.
    #[inline(never)]
    fn clear_out(&mut self, mut mailbox: Mailbox, earlier: impl Iterator<Item = Batch>) {
        let Mailbox { parent, membrane, awaited, .. } = mailbox;
        let control = mailbox.extra.as_ref().and_then(|extra| extra.control);
        // A signal that came too late may hold a whole component.
        drop_quietly(mailbox.extra.take());
        for batch in earlier.chain(mailbox.into_queue()) {
            self.dead_letter(batch, Undelivered::ComponentGone, parent);
        }
        self.close_membrane(membrane);
        control.into_iter().for_each(|channel| self.close_channel(channel));
        if awaited {
            self.relieve(self.own.id);
        }
    }

    /// Drops user values, whose destructors may panic.
    pub(crate) fn discard<T>(&mut self, values: T) {
        self.attempt(Site::Parting("its destructor"), |_| {
            drop(values);
            Ok(())
        });
    }
}

impl Running<'_> {
    #[inline(always)]
    pub(super) fn stop_instance(&mut self) {
        if !self.scope.own.started {
            self.publish_deferred();
        } else if let Some(state) = self.instance.state.as_deref_mut() {
            self.scope.attempt(Site::Parting("`stop`"), |scope| {
                state.stop(scope);
                Ok(())
            });
            self.scope.publish_outbox();
        }
    }

    /// Stops the instance, and tells its children to end.
    pub(super) fn leave(&mut self, phase: &mut Phase) {
        self.stop_instance();
        *phase = Phase::Leaving;
        self.end_children();
        self.release_unborn();
    }

    #[inline(always)]
    pub(super) fn end_children(&mut self) {
        let mut mailbox = self.cell.lock();
        (mailbox.sealed, mailbox.suspended) = (true, false);
        let Some(extra) = &mailbox.extra else { return };
        let children = extra.children.iter().collect();
        drop(mailbox);
        self.end_all(children);
    }

    fn end_all(&mut self, children: Vec<Id>) {
        let (world, ending) = (self.scope.world, self.scope.own.ending.unwrap_or(Ending::Destroy));
        let mut woken = Vec::new();
        for some in children.chunks(256) {
            woken.extend(some.iter().filter_map(|child| world.doom(*child, ending)));
            self.scope.schedule_all(&mut woken);
        }
    }

    #[inline(always)]
    pub(super) fn drop_handlers(&mut self) {
        if let Some(rare) = &mut self.scope.own.rare {
            let handlers = (rare.timers.clear(), rare.agenda.take_rules());
            self.scope.discard(handlers);
            self.scope.arm_timers();
        }
    }

    #[inline]
    pub(super) fn discard_state(&mut self) {
        self.drop_handlers();
        let state = self.instance.state.take();
        self.scope.discard(state);
    }

    /// Ends what belongs to one instance: its state, timers, local channels and shared names.
    /// Returns false, and does nothing, while children remain.
    pub(super) fn drop_instance(&mut self) -> bool {
        let mut mailbox = self.cell.lock();
        if mailbox.has_children() {
            return false;
        }
        let owned = mailbox.extra.as_mut().map(|extra| {
            (std::mem::take(&mut extra.channels), std::mem::take(&mut extra.shared_names))
        });
        drop(mailbox);
        self.discard_state();
        if let Some((channels, names)) = owned {
            channels.iter().for_each(|channel| self.scope.close_channel(channel));
            for name in names {
                self.scope.discard(self.scope.world.unshare(&name));
            }
        }
        self.report_parting_faults();
        true
    }

    /// Removes the last traces of a component whose instance has been dropped.
    #[inline(never)]
    pub(crate) fn vanish(&mut self, head: Option<Batch>) {
        let (world, id) = (self.scope.world, self.scope.own.id);
        let subscriptions = &mut self.instance.subscriptions;
        subscriptions.iter().for_each(|entry| entry.unregister(world, id));
        // Taken first, since the faults of the destructors below go to a new one.
        let rare = self.scope.own.rare.take();
        // These hold user values, which must be gone before the parent hears of it.
        self.scope.discard(std::mem::take(subscriptions));
        let kept = rare.map(|mut rare| {
            let kept = Vec::from_iter(rare.agenda.take_events());
            self.scope.discard(rare);
            kept
        });
        self.report_parting_faults();

        let mailbox = self.cell.vacate(id);
        let (parent, position) = (mailbox.parent, mailbox.position);
        if kept.is_none() && head.is_none() && mailbox.is_bare() {
            // It owns nothing, so its destructor is only a cost.
            std::mem::forget(mailbox);
        } else {
            self.scope.clear_out(mailbox, kept.into_iter().flatten().chain(head));
        }
        world.components.vacate(self.scope.local.vacant_cells(), id);

        let Some(mut mailbox) = world.mailbox(parent) else {
            world.outcome.lock().ended = true;
            world.ended.notify_all();
            return;
        };
        mailbox.extra().children.remove(position, id);
        let parent_waits = mailbox.sealed && !mailbox.has_children();
        drop(mailbox);
        if parent_waits {
            self.scope.signal(parent, None);
        }
    }
}
