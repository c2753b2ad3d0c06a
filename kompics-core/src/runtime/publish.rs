//! From a trigger to the subscribers' mailboxes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use smallvec::SmallVec;

use super::arena::Id;
use super::batch::{Batch, LONGEST};
use super::body::Body;
use super::channels::ChannelSlot;
use super::dead_letters::Undelivered;
use super::fill;
use super::mailbox::{Accepted, Cell, Mailbox};
use super::routing::{Routing, Table};
use super::timers::Notice;
use super::world::World;
use crate::model::event::{Event, Kind};
use crate::model::fault::{Site, describe_panic};
use crate::sync::BriefGuard;
use crate::{Error, Scope};

impl Scope<'_> {
    /// Consecutive triggers of one type on one channel are published as one batch.
    #[inline]
    pub(crate) fn emit<E: Event>(&mut self, channel: Id, event: E) {
        let pushed = match &mut self.local.outbox {
            Some(open) if open.channel() == channel && open.len() < LONGEST => open.push(event),
            _ => Err(event),
        };
        if let Err(event) = pushed {
            self.emit_first(channel, event);
        }
    }

    #[inline(never)]
    fn emit_first<E: Event>(&mut self, channel: Id, event: E) {
        self.publish_outbox();
        let batch = self.local.spares.single(channel, event);
        fill(&mut self.local.outbox, Some(batch));
    }

    #[inline]
    pub(crate) fn publish_outbox(&mut self) {
        if let Some(batch) = self.local.outbox.take() {
            self.publish_or_fault(batch);
        }
    }

    #[inline(never)]
    pub(crate) fn publish_or_fault(&mut self, batch: Batch) {
        self.publish_in_line(batch);
    }

    /// For the one caller that nearly every lone event passes.
    #[inline(always)]
    pub(super) fn publish_in_line(&mut self, batch: Batch) {
        if let Err(batch) = self.publish_to_lone(batch) {
            self.publish_under_lock_or_fault(batch);
        }
    }

    #[inline(never)]
    fn publish_under_lock_or_fault(&mut self, batch: Batch) {
        match self.publish_under_lock(batch) {
            // A destroyed channel is the normal end of a race, and only a dead letter.
            Ok(()) | Err(Error::Destroyed) => {}
            Err(error) => self.fail(Site::Other("a trigger"), error.into()),
        }
    }

    pub(crate) fn publish(&mut self, batch: Batch) -> Result<(), Error> {
        self.publish_to_lone(batch).or_else(|batch| self.publish_under_lock(batch))
    }

    /// Gives the batch back unless the channel is plain, with one subscriber.
    #[inline(always)]
    fn publish_to_lone(&mut self, batch: Batch) -> Result<(), Batch> {
        if !self.own.creating
            && let Some((lone, cell, mut mailbox)) = self.world.lock_lone(batch.channel())
        {
            let accepted = cell.accept(&mut mailbox, lone, batch);
            drop(mailbox);
            self.follow_up(lone, cell, accepted);
            return Ok(());
        }
        Err(batch)
    }

    #[inline(never)]
    fn publish_under_lock(&mut self, mut batch: Batch) -> Result<(), Error> {
        let world = self.world;
        let locked = world.resolve(batch.channel()).and_then(|channel| {
            let state = world.lock_channel(channel)?;
            check_carried(&state.routing, batch.kind())?;
            Ok((channel, state))
        });
        let (channel, mut state) = match locked {
            Ok(locked) => locked,
            Err(error) => {
                let gone = error == Error::Destroyed;
                let reason = if gone { Undelivered::ChannelGone } else { Undelivered::Refused };
                self.dead_letter(batch, reason, self.own.id);
                return Err(error);
            }
        };
        if self.own.creating {
            self.own.rare().deferred.push(batch);
            return Ok(());
        }
        batch.redirect(channel);
        match &mut state.routing {
            Routing::Nobody => self.dead_letter(batch, Undelivered::NoSubscriber, self.own.id),
            Routing::Lone(component, ..) => self.deliver(*component, batch),
            Routing::Table(table) => return self.publish_in(table, batch),
        }
        Ok(())
    }

    pub(crate) fn publish_in(&mut self, table: &mut Table, batch: Batch) -> Result<(), Error> {
        if let Some(hold) = &mut table.hold {
            let room = self.world.check_limit(hold.events + batch.len(), "on a held channel");
            if room.is_ok() {
                hold.events += batch.len();
                batch.enqueue(&mut hold.backlog);
            } else {
                self.dead_letter(batch, Undelivered::Refused, self.own.id);
            }
            return room;
        }
        let kind = batch.kind();
        catch_unwind(AssertUnwindSafe(|| self.fan_out(table, batch))).map_err(|panic| {
            Error::Publication { event: kind.name(), cause: describe_panic(&*panic) }
        })
    }

    fn fan_out(&mut self, table: &mut Table, mut batch: Batch) {
        for observer in &mut table.observers {
            observer(&batch, &mut self.observation());
        }
        let observed = !table.observers.is_empty();
        let (receivers, indexes) = table.route(batch.kind());
        if indexes.is_empty() {
            return self.deliver_to_all(receivers, batch, observed);
        }
        // Each event is published on its own, so a subscriber's order is the channel's.
        loop {
            let mut selected = SmallVec::<[Id; 4]>::from_slice(receivers);
            indexes.iter().for_each(|index| selected.extend_from_slice(index.receivers(&batch, 0)));
            selected.sort_unstable();
            selected.dedup();
            if batch.len() == 1 {
                return self.deliver_to_all(&selected, batch, observed);
            }
            let first = batch.split_first(&mut self.local.spares);
            self.deliver_to_all(&selected, first, observed);
        }
    }

    fn deliver_to_all(&mut self, receivers: &[Id], batch: Batch, observed: bool) {
        let Some((last, others)) = receivers.split_last() else {
            if !observed {
                self.dead_letter(batch, Undelivered::NoSubscriber, self.own.id);
            }
            return;
        };
        for receiver in others {
            let copy = batch.copy(batch.len(), &mut self.local.spares);
            self.deliver(*receiver, copy);
        }
        self.deliver(*last, batch);
    }

    fn deliver(&mut self, to: Id, batch: Batch) {
        let Some(cell) = self.world.components.get(to) else {
            return self.dead_letter(batch, Undelivered::ComponentGone, to);
        };
        let accepted = cell.accept(&mut cell.lock(), to, batch);
        self.follow_up(to, cell, accepted);
    }

    /// Queues a message from the runtime in order with the component's events.
    pub(crate) fn notify(&mut self, to: Id, notice: Notice) {
        let batch = self.local.spares.single(Id::NONE, notice);
        self.deliver(to, batch);
    }

    #[inline(always)]
    fn follow_up(&mut self, to: Id, cell: &Cell, accepted: Accepted) {
        match accepted {
            Accepted::Woke(body) => self.schedule(body),
            Accepted::Queued { spare } => {
                if let Some(spare) = spare {
                    self.local.spares.keep(spare);
                }
                if cell.depth() > self.world.config.queue_capacity {
                    self.note_congestion(to);
                }
            }
            Accepted::Refused(batch, reason) => self.dead_letter(batch, reason, to),
        }
    }
}

impl World {
    /// The one subscriber of a plain channel.
    #[inline(always)]
    pub(crate) fn lone(&self, channel: Id) -> Option<(&ChannelSlot, Id)> {
        let slot = self.channels.get(channel).filter(|_| channel.0 & 1 == 0)?;
        let lone = slot.target(channel);
        (lone != Id::NONE).then_some((slot, lone))
    }

    #[inline(always)]
    fn lock_lone(&self, channel: Id) -> Option<(Id, &Cell, BriefGuard<'_, Mailbox>)> {
        let (slot, lone) = self.lone(channel)?;
        let cell = self.components.get(lone)?;
        let mailbox = cell.lock();
        // Whoever changes the routing takes this lock afterwards, so the check is exact.
        (slot.target(channel) == lone).then_some((lone, cell, mailbox))
    }

    /// Gives the batch to its channel's one subscriber if that is idle, and returns it to be run.
    #[inline]
    pub(crate) fn wake_lone(&self, batch: Batch) -> Result<Box<Body>, Batch> {
        match self.lock_lone(batch.channel()) {
            Some((lone, cell, mut mailbox)) if mailbox.is_open_to(lone) => {
                cell.wake(&mut mailbox, batch)
            }
            _ => Err(batch),
        }
    }
}

pub(crate) fn check_carried(routing: &Routing, kind: &Kind) -> Result<(), Error> {
    if let Routing::Table(table) = routing
        && let Some(types) = &table.types
        && kind.id != Kind::ANY.id
        && !types.iter().any(|carried| kind.is(carried))
    {
        return Err(Error::NotCarried { event: kind.name() });
    }
    Ok(())
}
