//! Subscribing handlers, with attributes and guards, and `upon <condition>` rules.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use crate::model::event::Kind;
use crate::runtime::agenda::Rule;
use crate::runtime::arena::Id;
use crate::runtime::batch::Batch;
use crate::runtime::body::state_of;
use crate::runtime::publish::check_carried;
use crate::runtime::routing::Wanted;
use crate::runtime::subscriptions::{Change, Entry, Filter, Guard, Handler, Stint};
use crate::{
    AnyEvent, Carries, Component, Context, Error, Event, Keyed, Outcome, Scope, Source, Whole,
};

/// A subscription or a rule, which its component can [end](Context::unsubscribe).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subscription {
    owner: Id,
    channel: Id,
    number: u32,
}

impl<C: Component> Context<'_, C> {
    /// Runs `handler` for each event on `source` that is an `E` or a subtype of `E`.
    ///
    /// When several of a component's handlers match, all run, in the order of subscription.
    pub fn subscribe<S: Source, E: Event, Which, R: Outcome>(
        &mut self,
        source: &S,
        handler: impl FnMut(&mut C, &mut Context<C>, E) -> R + Send + 'static,
    ) -> Subscription
    where
        S::Events: Carries<E, Which>,
    {
        self.register_or_fault(source.source().id, Kind::of::<E>(), typed(handler), None)
    }

    /// Like [`subscribe`](Self::subscribe), but returns the error if the reference has been
    /// revoked, the channel destroyed, or `E` is not in a [`Dynamic`](crate::Dynamic) set.
    pub fn try_subscribe<S: Source, E: Event, Which, R: Outcome>(
        &mut self,
        source: &S,
        handler: impl FnMut(&mut C, &mut Context<C>, E) -> R + Send + 'static,
    ) -> Result<Subscription, Error>
    where
        S::Events: Carries<E, Which>,
    {
        self.register(source.source().id, Kind::of::<E>(), typed(handler), None)
    }

    /// Subscribes to the events whose [attribute](Keyed) equals `key`. The channel selects them at
    /// publication, in a time that does not depend on the number of subscribers.
    ///
    /// ```
    /// # extern crate kompics_core as kompics;
    /// use kompics::prelude::*;
    ///
    /// #[derive(Clone, Event)]
    /// struct Vote {
    ///     instance: u64,
    /// }
    ///
    /// impl Keyed for Vote {
    ///     type Key = u64;
    ///
    ///     fn key(&self) -> u64 {
    ///         self.instance
    ///     }
    /// }
    ///
    /// struct Tally {
    ///     votes: Channel<Vote>,
    ///     instance: u64,
    ///     count: usize,
    /// }
    ///
    /// impl Component for Tally {
    ///     fn create(&mut self, cx: &mut Context<Self>) {
    ///         cx.subscribe_by(&self.votes, self.instance, |this, _, _: Vote| this.count += 1);
    ///     }
    /// }
    /// ```
    pub fn subscribe_by<S: Source, E: Event + Keyed, Which, R: Outcome>(
        &mut self,
        source: &S,
        key: E::Key,
        handler: impl FnMut(&mut C, &mut Context<C>, E) -> R + Send + 'static,
    ) -> Subscription
    where
        S::Events: Carries<E, Which>,
    {
        let filter = Filter { key: Some(Box::new(Wanted::<E>(key))), ..Filter::default() };
        self.register_or_fault(source.source().id, Kind::of::<E>(), typed(handler), Some(filter))
    }

    /// The book's `upon event … such that`. An event whose guard is false is kept, and later
    /// events pass it. Kept events are tried again, oldest first, after each handler.
    ///
    /// ```
    /// # extern crate kompics_core as kompics;
    /// use kompics::prelude::*;
    ///
    /// struct InOrder {
    ///     numbers: Channel<u64>,
    ///     next: u64,
    /// }
    ///
    /// impl Component for InOrder {
    ///     fn create(&mut self, cx: &mut Context<Self>) {
    ///         let is_next = |this: &Self, number: &u64| *number == this.next;
    ///         cx.subscribe_when(&self.numbers, is_next, |this, _, _| this.next += 1);
    ///     }
    /// }
    /// ```
    pub fn subscribe_when<S: Source, E: Event, Which, R: Outcome>(
        &mut self,
        source: &S,
        guard: impl Fn(&C, &E) -> bool + Send + 'static,
        handler: impl FnMut(&mut C, &mut Context<C>, E) -> R + Send + 'static,
    ) -> Subscription
    where
        S::Events: Carries<E, Which>,
    {
        let filter = guarded(move |state, batch| {
            let event = batch.part(0, TypeId::of::<E>()).and_then(<dyn Any>::downcast_ref);
            event.is_some_and(|event| guard(state, event))
        });
        self.register_or_fault(source.source().id, Kind::of::<E>(), typed(handler), Some(filter))
    }

    /// Subscribes to `E` and its subtypes as a [`Whole`], to [forward](Scope::forward) them.
    pub fn subscribe_whole<S: Source, E: Event, Which, R: Outcome>(
        &mut self,
        source: &S,
        mut handler: impl FnMut(&mut C, &mut Context<C>, Whole<E>) -> R + Send + 'static,
    ) -> Subscription
    where
        S::Events: Carries<E, Which>,
    {
        let handler = untyped(move |state, cx, event| {
            handler(state, cx, Whole { event, seen_as: PhantomData })
        });
        self.register_or_fault(source.source().id, Kind::of::<E>(), handler, None)
    }

    /// Subscribes to every event of a channel, whatever its type, to [pass it on](Scope::pass_on).
    pub fn subscribe_all<S: Source, R: Outcome>(
        &mut self,
        source: &S,
        mut handler: impl FnMut(&mut C, &mut Context<C>, Whole<S::Events>) -> R + Send + 'static,
    ) -> Subscription {
        let handler = untyped(move |state, cx, event| {
            handler(state, cx, Whole { event, seen_as: PhantomData })
        });
        self.register_or_fault(source.source().id, Kind::ANY, handler, None)
    }

    /// The book's `upon <condition>`. The condition is tested after each handler, and `action` runs
    /// for as long as it holds, so the action has to make it false. Rules go before events.
    /// In a component that is stopping, they run at most 1,024 times in a row.
    ///
    /// ```
    /// # extern crate kompics_core as kompics;
    /// use kompics::prelude::*;
    ///
    /// struct Quorum {
    ///     acks: usize,
    ///     reached: Channel<bool>,
    /// }
    ///
    /// impl Component for Quorum {
    ///     fn create(&mut self, cx: &mut Context<Self>) {
    ///         cx.upon(|this| this.acks > 2, Self::finish);
    ///     }
    /// }
    ///
    /// impl Quorum {
    ///     fn finish(&mut self, cx: &mut Context<Self>) {
    ///         self.acks = 0;
    ///         cx.trigger(&self.reached, true);
    ///     }
    /// }
    /// ```
    pub fn upon<R: Outcome>(
        &mut self,
        condition: impl Fn(&C) -> bool + Send + 'static,
        mut action: impl FnMut(&mut C, &mut Context<C>) -> R + Send + 'static,
    ) -> Subscription {
        let subscription = self.next_subscription(Id::NONE);
        self.change(Change::Rule(Rule {
            number: subscription.number,
            condition: Box::new(move |state| state.downcast_ref().is_some_and(&condition)),
            action: Some(Box::new(move |state, scope| {
                action(state_of(state), &mut Context::new(scope)).into_result()
            })),
        }));
        subscription
    }

    /// Ends one of this component's subscriptions or rules. Its handler does not run again, even
    /// for events already queued, which become dead letters.
    ///
    /// # Panics
    /// If the subscription is another component's.
    pub fn unsubscribe(&mut self, Subscription { owner, channel, number }: Subscription) {
        assert!(owner == self.own.id, "the subscription belongs to another component");
        self.change(Change::Unsubscribe { channel, number });
    }
}

impl Scope<'_> {
    fn next_subscription(&mut self, channel: Id) -> Subscription {
        self.own.subscriptions_made = self.own.subscriptions_made.wrapping_add(1);
        Subscription { owner: self.own.id, channel, number: self.own.subscriptions_made }
    }

    fn change(&mut self, change: Change) {
        self.local.changes.push(change);
        self.own.chores = true;
    }

    pub(crate) fn register_or_fault(
        &mut self,
        source: Id,
        kind: &'static Kind,
        handler: Handler,
        filter: Option<Filter>,
    ) -> Subscription {
        let registered = self.register(source, kind, handler, filter);
        self.or_fault("`subscribe`", registered).unwrap_or_else(|| self.next_subscription(source))
    }

    fn register(
        &mut self,
        source: Id,
        kind: &'static Kind,
        handler: Handler,
        filter: Option<Filter>,
    ) -> Result<Subscription, Error> {
        self.publish_outbox();
        let (world, component) = (self.world, self.own.id);
        let channel = world.resolve(source)?;
        let subscription = self.next_subscription(channel);
        let (number, filter) = (subscription.number, filter.map(Box::new));
        let mut entry =
            Entry { channel, number, kind, handler, is_plain: filter.is_none(), filter };
        world.reroute(channel, |routing| {
            check_carried(routing, kind).map(|()| routing.add(component, kind, entry.key()))
        })??;
        if source != channel {
            entry.filter.get_or_insert_default().grant = Some(source);
            world.add_dependant(source, component);
            // A revocation tells only the subscribers that it finds.
            world.resolve(source).inspect_err(|_| entry.unregister(world, component))?;
        }
        self.change(Change::Subscribe(entry));
        Ok(subscription)
    }
}

pub(crate) fn guarded<C: Component>(guard: impl Fn(&C, &Batch) -> bool + Send + 'static) -> Filter {
    let guard: Guard =
        Box::new(move |state, batch| state.downcast_ref().is_some_and(|state| guard(state, batch)));
    Filter { guard: Some(guard), ..Filter::default() }
}

fn typed<C: Component, E: Event, R: Outcome>(
    mut handler: impl FnMut(&mut C, &mut Context<C>, E) -> R + Send + 'static,
) -> Handler {
    Box::new(move |state, scope, batch, stint| {
        // One loop for `E` and its subtypes, since each handler would be compiled into both.
        let mut events = match batch.typed::<E>() {
            Some(exact) => Ok(exact),
            None => Err(batch),
        };
        handle_each(state, scope, stint, &mut handler, |_| match &mut events {
            Ok(exact) => exact.pop(),
            Err(subtypes) => subtypes.pop(),
        })
    })
}

pub(crate) fn untyped<C: Component, R: Outcome>(
    mut handler: impl FnMut(&mut C, &mut Context<C>, AnyEvent) -> R + Send + 'static,
) -> Handler {
    Box::new(move |state, scope, batch, stint| {
        handle_each(state, scope, stint, &mut handler, |scope| {
            (batch.len() > 0).then(|| AnyEvent(batch.split_first(&mut scope.local.spares)))
        })
    })
}

#[inline]
fn handle_each<C: Component, E, R: Outcome>(
    state: &mut dyn Any,
    scope: Scope,
    Stint { cell, mut limit }: Stint,
    handler: &mut impl FnMut(&mut C, &mut Context<C>, E) -> R,
    mut next: impl FnMut(&mut Scope) -> Option<E>,
) -> anyhow::Result<()> {
    let (state, mut cx) = (state_of(state), Context::new(scope));
    while let Some(event) = next(&mut cx) {
        handler(state, &mut cx, event).into_result()?;
        limit -= 1;
        if limit == 0 || cx.is_interrupted(cell) {
            break;
        }
    }
    Ok(())
}
