//! The slots of channels and of revocable references, from creation to destruction.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use parking_lot::{Mutex, MutexGuard};

use super::arena::Id;
use super::dead_letters::{Undelivered, drop_quietly};
use super::lifecycle::Signal;
use super::routing::Routing;
use super::timers::Notice;
use super::world::World;
use crate::model::event::Kind;
use crate::{Error, Scope};

pub(crate) struct ChannelSlot {
    generation: AtomicU32,
    /// The place among the owner's channels, unless it belongs to the owner's membrane.
    position: AtomicU32,
    /// For a channel, the component that publishers may go to without the lock.
    /// For a revocable reference, what it refers to.
    target: AtomicU64,
    pub(crate) state: Mutex<ChannelState>,
}

pub(crate) struct ChannelState {
    pub(crate) owner: Id,
    /// The event set; `None` for a revocable reference or a vacant slot.
    pub(crate) carries: Option<&'static Kind>,
    pub(crate) routing: Routing,
}

const IN_MEMBRANE: u32 = u32::MAX;

impl ChannelSlot {
    /// Reads the target first: a slot changes generation before its next tenant sets one.
    #[inline]
    pub(crate) fn target(&self, id: Id) -> Id {
        let target = Id(self.target.load(Acquire));
        if self.generation.load(Acquire) == id.generation() { target } else { Id::NONE }
    }

    #[inline]
    fn lock(&self, id: Id) -> Option<MutexGuard<'_, ChannelState>> {
        Some(self.state.lock()).filter(|_| self.id(id.index()) == id)
    }

    #[inline]
    pub(crate) fn id(&self, index: u32) -> Id {
        Id::new(index, self.generation.load(Acquire))
    }
}

impl World {
    pub(crate) fn slot(&self, id: Id) -> &ChannelSlot {
        self.channels.get(id).expect("this system made the id")
    }

    /// Follows revocable references to what they stand for.
    #[inline]
    pub(crate) fn resolve(&self, mut id: Id) -> Result<Id, Error> {
        while id.is_grant() {
            id = self.channels.get(id).map_or(Id::NONE, |slot| slot.target(id));
            if id == Id::NONE {
                return Err(Error::Revoked);
            }
        }
        Ok(id)
    }

    pub(crate) fn lock_channel(&self, id: Id) -> Result<MutexGuard<'_, ChannelState>, Error> {
        let Some((_, state)) = self.lock_slot(id) else { return Err(Error::Destroyed) };
        Ok(state)
    }

    #[inline]
    fn lock_slot(&self, id: Id) -> Option<(&ChannelSlot, MutexGuard<'_, ChannelState>)> {
        let slot = self.channels.get(id)?;
        Some((slot, slot.lock(id)?))
    }

    /// Notes a subscriber or a derived reference that ends when `grant` is revoked. Its routing has
    /// no other use. Does nothing for a reference that cannot be revoked.
    pub(crate) fn add_dependant(&self, grant: Id, dependant: Id) {
        self.change_dependants(grant, |routing| routing.add(dependant, Kind::ANY, None));
    }

    pub(crate) fn remove_dependant(&self, grant: Id, dependant: Id) {
        self.change_dependants(grant, |routing| routing.remove(dependant, Kind::ANY, None));
    }

    fn change_dependants(&self, grant: Id, change: impl FnOnce(&mut Routing)) {
        if grant.is_grant()
            && let Ok(mut state) = self.lock_channel(grant)
        {
            change(&mut state.routing);
        }
    }

    /// Changes a channel's routing, and keeps the lock-free short cut in step with it.
    pub(crate) fn reroute<T>(
        &self,
        channel: Id,
        change: impl FnOnce(&mut Routing) -> T,
    ) -> Result<T, Error> {
        let Some((slot, mut state)) = self.lock_slot(channel) else { return Err(Error::Destroyed) };
        // Publishers take the lock meanwhile, so none overtakes what `change` delivers.
        slot.target.store(Id::NONE.0, Release);
        let result = change(&mut state.routing);
        slot.target.store(state.routing.lone().unwrap_or(Id::NONE).0, Release);
        Ok(result)
    }
}

impl<'a> Scope<'a> {
    /// A channel that survives the restarts of `owner`, which closes it at its own end.
    pub(crate) fn open_membrane_channel(
        &mut self,
        owner: Id,
        carries: Option<&'static Kind>,
    ) -> Id {
        self.open_slot(owner, carries).0
    }

    #[inline]
    fn open_slot(&mut self, owner: Id, carries: Option<&'static Kind>) -> (Id, &'a ChannelSlot) {
        let world = self.world;
        let (index, slot) = world.channels.occupy(self.local.vacant_channels(), || ChannelSlot {
            generation: AtomicU32::new(world.first_generation),
            position: AtomicU32::new(IN_MEMBRANE),
            target: AtomicU64::new(Id::NONE.0),
            state: Mutex::new(ChannelState {
                owner: Id::NONE,
                carries: None,
                routing: Routing::Nobody,
            }),
        });
        let mut state = slot.state.lock();
        (state.owner, state.carries) = (owner, carries);
        slot.position.store(IN_MEMBRANE, Relaxed);
        if carries.is_none() {
            slot.generation.store(slot.generation.load(Relaxed) | 1, Release);
        }
        (slot.id(index), slot)
    }

    /// A channel that ends with the current instance of `owner`.
    pub(crate) fn open_channel(&mut self, owner: Id, carries: Option<&'static Kind>) -> Id {
        let (id, slot) = self.open_slot(owner, carries);
        if let Some(mut mailbox) = self.world.mailbox(owner) {
            let position = mailbox.extra().channels.insert(id);
            slot.position.store(position, Relaxed);
        }
        id
    }

    /// A revocable reference to a channel, a component or another such reference.
    pub(crate) fn open_grant(&mut self, owner: Id, target: Id) -> Id {
        let id = self.open_channel(owner, None);
        self.world.slot(id).target.store(target.0, Release);
        self.world.add_dependant(target, id);
        id
    }

    /// Ends a channel or a revocable reference. Events already queued are still handled.
    pub(crate) fn close_channel(&mut self, id: Id) {
        let world = self.world;
        let Some((slot, mut state)) = world.lock_slot(id) else { return };
        let target = slot.target(id);
        slot.target.store(Id::NONE.0, Release);
        slot.generation.store(id.next_generation(), Release);
        let routing = std::mem::replace(&mut state.routing, Routing::Nobody);
        let (owner, position) = (state.owner, slot.position.load(Relaxed));
        state.carries = None;
        drop(state);

        if position != IN_MEMBRANE
            && let Some(mut mailbox) = world.mailbox(owner)
        {
            mailbox.extra().channels.remove(position, id);
        }
        world.channels.vacate(self.local.vacant_channels(), id);

        if matches!(routing, Routing::Nobody) && !id.is_grant() {
            return;
        }
        let subscribers = routing.subscribers();
        if id.is_grant() {
            world.remove_dependant(target, id);
            return self.announce_revocation(subscribers.into_vec());
        }
        if let Routing::Table(mut table) = routing {
            let hold = table.hold.take().unwrap_or_default();
            for subscriber in hold.told {
                self.signal(subscriber, Signal::Release(id));
            }
            for batch in hold.backlog {
                self.dead_letter(batch, Undelivered::ChannelGone, owner);
            }
            drop_quietly(table);
        }
        for subscriber in subscribers {
            self.notify(subscriber, Notice::ChannelClosed(id));
        }
    }

    /// Tells the components that subscribe through a revoked reference, or one derived from it.
    fn announce_revocation(&mut self, mut dependants: Vec<Id>) {
        while let Some(dependant) = dependants.pop() {
            if !dependant.is_grant() {
                self.signal(dependant, Signal::CheckGrants);
            }
            // Taken out, so that no later revocation walks this part of the chain again.
            self.world.change_dependants(dependant, |routing| {
                dependants.extend(std::mem::replace(routing, Routing::Nobody).subscribers());
            });
        }
    }
}
