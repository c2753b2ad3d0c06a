//! A subscription, and the changes that a component makes to its own.

mod table;

use std::any::Any;

pub(crate) use self::table::Subscriptions;
use super::activation::Running;
use super::agenda::Rule;
use super::arena::Id;
use super::batch::Batch;
use super::lifecycle::Ending;
use super::mailbox::Cell;
use super::routing::Selector;
use super::world::World;
use crate::Scope;
use crate::model::event::Kind;

/// Handles events from the front of a batch, in a monomorphised loop.
pub(crate) type Handler =
    Box<dyn FnMut(&mut dyn Any, Scope, &mut Batch, Stint) -> anyhow::Result<()> + Send>;

/// How far a [`Handler`] may go.
#[derive(Clone, Copy)]
pub(crate) struct Stint<'a> {
    pub(crate) cell: &'a Cell,
    pub(crate) limit: usize,
}

/// Judges the first event of a batch.
pub(crate) type Guard = Box<dyn Fn(&dyn Any, &Batch) -> bool + Send>;

pub(crate) struct Entry {
    pub(crate) channel: Id,
    pub(crate) number: u32,
    pub(crate) kind: &'static Kind,
    pub(crate) handler: Handler,
    pub(crate) filter: Option<Box<Filter>>,
    /// It has no attribute and no guard, and so takes every event that it matches.
    pub(crate) is_plain: bool,
}

#[derive(Default)]
pub(crate) struct Filter {
    pub(crate) key: Option<Box<dyn Selector>>,
    pub(crate) guard: Option<Guard>,
    /// The revocable reference that the subscription was made through.
    pub(crate) grant: Option<Id>,
}

pub(crate) enum Change {
    Subscribe(Entry),
    Unsubscribe { channel: Id, number: u32 },
    Rule(Rule),
}

impl Entry {
    pub(crate) fn key(&self) -> Option<&dyn Selector> {
        self.filter.as_ref()?.key.as_deref()
    }

    pub(crate) fn guard(&self) -> Option<&Guard> {
        self.filter.as_ref()?.guard.as_ref()
    }

    fn grant(&self) -> Option<Id> {
        self.filter.as_ref()?.grant
    }

    #[inline]
    pub(crate) fn matches(&self, batch: &Batch) -> bool {
        self.channel == batch.channel() && batch.kind().is(self.kind)
    }

    pub(crate) fn unregister(&self, world: &World, component: Id) {
        // A channel that is gone has forgotten its subscribers already.
        let _ = world.reroute(self.channel, |routing| {
            routing.remove(component, self.kind, self.key());
        });
        if let Some(grant) = self.grant() {
            world.remove_dependant(grant, component);
        }
    }
}

impl Running<'_> {
    /// Applies the changes from `first` on, which are this component's.
    pub(crate) fn apply_changes(&mut self, first: usize) {
        self.scope.local.changes[first..].reverse();
        while self.scope.local.changes.len() > first {
            match self.scope.local.changes.pop().expect("there is one") {
                Change::Subscribe(entry) => self.instance.subscriptions.add(entry),
                Change::Unsubscribe { channel, number } => self.unsubscribe(channel, number),
                Change::Rule(rule) => self.scope.own.chore().agenda.add_rule(rule),
            }
        }
    }

    fn unsubscribe(&mut self, channel: Id, number: u32) {
        if let Some(entry) = self.instance.subscriptions.remove(channel, number) {
            self.retire(entry);
        }
        if let Some(rare) = &mut self.scope.own.rare {
            let rule = rare.agenda.remove_rule(number);
            self.scope.discard(rule);
        }
    }

    fn retire(&mut self, entry: Entry) {
        entry.unregister(self.scope.world, self.scope.own.id);
        self.scope.discard(entry);
    }

    fn after_losing_subscriptions(&mut self) {
        self.reconsider();
        if self.scope.own.rare.as_ref().is_some_and(|rare| rare.needs_source)
            && self.instance.subscriptions.iter().next().is_none()
        {
            self.scope.end(self.scope.own.id, Ending::Destroy);
        }
    }

    pub(crate) fn forget_channel(&mut self, channel: Id) {
        while let Some(number) = self.instance.subscriptions.newest(channel) {
            let entry = self.instance.subscriptions.remove(channel, number);
            self.retire(entry.expect("it has just been found"));
        }
        self.after_losing_subscriptions();
    }

    pub(crate) fn drop_revoked_subscriptions(&mut self) {
        let world = self.scope.world;
        let is_revoked =
            |entry: &&Entry| entry.grant().is_some_and(|id| world.resolve(id).is_err());
        let revoked = self.instance.subscriptions.iter().filter(is_revoked);
        for (channel, number) in revoked.map(|e| (e.channel, e.number)).collect::<Vec<_>>() {
            self.unsubscribe(channel, number);
        }
        self.after_losing_subscriptions();
    }
}
