//! Triggering events, and making and changing channels.

use crate::model::event::Kind;
use crate::rights::{Allows, Reconfigure};
use crate::runtime::arena::Id;
use crate::runtime::lifecycle::Signal;
use crate::runtime::routing::{Hold, Routing};
use crate::{
    Carries, Channel, Dynamic, Error, Event, EventSet, Membrane, Port, Scope, Sink, Whole,
};

impl Scope<'_> {
    /// Publishes an event. Subscribers see this component's events in the order of its triggers.
    ///
    /// Triggers are gathered and published when the handler returns, at the latest after a short
    /// run of short handlers. A long handler can [`flush`](Self::flush).
    #[inline]
    pub fn trigger<S: Sink, E: Event, Which>(&mut self, sink: &S, event: E)
    where
        S::Events: Carries<E, Which>,
    {
        self.emit(sink.sink().id, event);
    }

    /// Like [`trigger`](Self::trigger), but returns the error if the reference has been revoked,
    /// the channel destroyed, or the type is not in a [`Dynamic`] channel's set.
    pub fn try_trigger<S: Sink, E: Event, Which>(&mut self, sink: &S, event: E) -> Result<(), Error>
    where
        S::Events: Carries<E, Which>,
    {
        self.publish_outbox();
        let batch = self.local.spares.single(sink.sink().id, event);
        self.publish(batch)
    }

    /// Publishes an event that was received as an `E`, with its concrete type intact.
    pub fn forward<S: Sink, E: Event, Which>(&mut self, sink: &S, whole: Whole<E>)
    where
        S::Events: Carries<E, Which>,
    {
        self.publish_whole(sink.sink().id, whole);
    }

    /// Publishes an event from [`subscribe_all`](crate::Context::subscribe_all) on a channel with
    /// the same set of types.
    pub fn pass_on<S: Sink>(&mut self, sink: &S, whole: Whole<S::Events>) {
        self.publish_whole(sink.sink().id, whole);
    }

    fn publish_whole<E>(&mut self, channel: Id, whole: Whole<E>) {
        self.publish_outbox();
        let mut batch = whole.event.0;
        batch.redirect(channel);
        self.publish_or_fault(batch);
    }

    /// Publishes what has been triggered so far, and lets idle workers handle it while this
    /// handler goes on. The delays of its timers so far begin too.
    pub fn flush(&mut self) {
        self.publish_outbox();
        self.start_timers();
        self.offer_next();
    }

    /// Creates a channel for the event types `S`. It belongs to this component, and is destroyed
    /// when the component ends or restarts.
    pub fn channel<S: EventSet>(&mut self) -> Channel<S> {
        let id = self.open_channel(self.own.id, Some(Kind::plain::<S>()));
        Channel::new(self.with_types::<S>(id))
    }

    /// Creates the two channels of a port, for wiring by hand. [`provide`](Self::provide) is
    /// shorter where it fits.
    pub fn membrane<P: Port>(&mut self) -> Membrane<P> {
        Membrane::new([self.channel::<P::Requests>().id, self.channel::<P::Indications>().id])
    }

    pub(super) fn membrane_channel<S: EventSet>(&mut self, owner: Id) -> Id {
        let id = self.open_membrane_channel(owner, Some(Kind::plain::<S>()));
        self.with_types::<S>(id)
    }

    fn with_types<S: EventSet>(&mut self, channel: Id) -> Id {
        if S::DYNAMIC {
            self.change_channel("`channel`", channel, |_, routing| {
                routing.table().types = Some(Vec::new());
            });
        }
        channel
    }

    /// Destroys a channel. Events that have reached a subscriber are still handled; later ones are
    /// dead letters.
    pub fn destroy_channel<S, R: Allows<Reconfigure>>(&mut self, channel: &Channel<S, R>) {
        self.publish_outbox();
        if let Some(id) = self.or_fault("`destroy_channel`", self.world.resolve(channel.id)) {
            self.close_channel(id);
        }
    }

    /// Lets a dynamic channel carry `E` and its subtypes.
    pub fn add_type<E: Event>(&mut self, channel: &Channel<Dynamic, impl Allows<Reconfigure>>) {
        self.set_carried(channel.id, Kind::of::<E>(), true);
    }

    /// Makes a dynamic channel refuse `E`, unless it carries an ancestor of `E`.
    pub fn remove_type<E: Event>(&mut self, channel: &Channel<Dynamic, impl Allows<Reconfigure>>) {
        self.set_carried(channel.id, Kind::of::<E>(), false);
    }

    fn set_carried(&mut self, channel: Id, kind: &'static Kind, carried: bool) {
        self.change_channel("a change of event types", channel, |_, routing| {
            let types = routing.table().types.get_or_insert_default();
            types.retain(|known| known.id != kind.id);
            types.extend(carried.then_some(kind));
        });
    }

    /// Stops a channel's deliveries, also of events that subscribers have queued. No handler of it
    /// starts until [`resume_channel`](Self::resume_channel). What is published meanwhile is kept,
    /// for whoever subscribes at that time.
    ///
    /// ```
    /// # extern crate kompics_core as kompics;
    /// # use kompics::prelude::*;
    /// let system = System::new();
    /// let numbers = system.setup(|cx| cx.channel::<u64>());
    /// system.setup(|cx| cx.hold_channel(&numbers));
    /// system.publish(&numbers, 7)?;
    ///
    /// let mut latecomer = system.receiver::<u64, _>(&numbers);
    /// system.setup(|cx| cx.resume_channel(&numbers));
    /// assert_eq!(latecomer.recv()?, 7);
    /// # Ok::<(), kompics::Error>(())
    /// ```
    pub fn hold_channel<S, R: Allows<Reconfigure>>(&mut self, channel: &Channel<S, R>) {
        let id = self.world.resolve(channel.id).unwrap_or(channel.id);
        self.change_channel("`hold_channel`", id, |scope, routing| {
            if routing.table().hold.is_none() {
                let told = routing.subscribers().into_vec();
                told.iter().for_each(|subscriber| _ = scope.signal(*subscriber, Signal::Hold(id)));
                routing.table().hold = Some(Hold { told, ..Hold::default() });
            }
        });
    }

    /// Delivers what a held channel has kept, in order, and goes on as before.
    pub fn resume_channel<S, R: Allows<Reconfigure>>(&mut self, channel: &Channel<S, R>) {
        const CALL: &str = "`resume_channel`";
        let id = self.world.resolve(channel.id).unwrap_or(channel.id);
        self.change_channel(CALL, id, |scope, routing| {
            let table = routing.table();
            let Some(hold) = table.hold.take() else { return };
            for subscriber in hold.told {
                scope.signal(subscriber, Signal::Release(id));
            }
            for batch in hold.backlog {
                let published = scope.publish_in(table, batch);
                scope.or_fault(CALL, published);
            }
        });
    }

    /// Changes a channel after this component's earlier triggers have been published.
    pub(super) fn change_channel(
        &mut self,
        call: &'static str,
        channel: Id,
        change: impl FnOnce(&mut Self, &mut Routing),
    ) {
        self.publish_outbox();
        let world = self.world;
        let changed = world.resolve(channel).and_then(|id| world.reroute(id, |r| change(self, r)));
        self.or_fault(call, changed);
    }
}
