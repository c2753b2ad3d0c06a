//! Request and reply.

use std::marker::PhantomData;
use std::time::Duration;

use crate::model::handle_traits;
use crate::runtime::arena::Id;
use crate::runtime::body::state_of;
use crate::runtime::timers::Notice;
use crate::{AnyEvent, Carries, Component, Context, Error, Event, Outcome, Scope, Sink, Timer};

/// The way back to whoever asked. A request carries one, and the answer reaches the asker only.
///
/// The first answer counts. Later ones, and those after the timeout, are dead letters.
///
/// ```
/// # extern crate kompics_core as kompics;
/// use kompics::prelude::*;
/// use std::time::Duration;
///
/// #[derive(Clone, Event)]
/// struct Double(u64, Reply<u64>);
///
/// struct Doubler(Channel<Double>);
///
/// impl Component for Doubler {
///     fn create(&mut self, cx: &mut Context<Self>) {
///         cx.subscribe(&self.0, |_, cx, Double(number, reply)| cx.reply(reply, 2 * number));
///     }
/// }
///
/// let system = System::new();
/// let requests = system.setup(|cx| cx.channel());
/// system.create(Doubler(requests));
/// let answer = system.ask(&requests, |reply| Double(21, reply), Duration::from_secs(60));
/// assert_eq!(answer, Ok(42));
/// ```
pub struct Reply<A> {
    awaited: Timer,
    answer: PhantomData<fn(A)>,
}

handle_traits!(Reply<A>, awaited);

impl<C: Component> Context<'_, C> {
    /// Triggers the event that `request` makes around a [`Reply`]. `handler` then runs once, with
    /// the answer or with [`Error::Timeout`].
    pub fn ask<S: Sink, E: Event, Which, A: Event, R: Outcome>(
        &mut self,
        sink: &S,
        request: impl FnOnce(Reply<A>) -> E,
        timeout: Duration,
        handler: impl FnOnce(&mut C, &mut Context<C>, Result<A, Error>) -> R + Send + 'static,
    ) -> Timer
    where
        S::Events: Carries<E, Which>,
    {
        let reply = self.expect_reply(timeout, handler);
        self.trigger(sink, request(reply));
        reply.awaited
    }

    pub(crate) fn expect_reply<A: Event, R: Outcome>(
        &mut self,
        timeout: Duration,
        handler: impl FnOnce(&mut C, &mut Context<C>, Result<A, Error>) -> R + Send + 'static,
    ) -> Reply<A> {
        let action = self.own.rare().timers.once(|state, scope, answer| {
            let answer = answer.and_then(|answer| answer.take().ok()).ok_or(Error::Timeout);
            handler(state_of(state), &mut Context::new(scope), answer).into_result()
        });
        Reply { awaited: self.wait(Some(timeout), action), answer: PhantomData }
    }
}

impl Scope<'_> {
    /// Answers a request.
    pub fn reply<A: Event>(&mut self, reply: Reply<A>, answer: A) {
        self.publish_outbox();
        let answer = AnyEvent(self.local.spares.single(Id::NONE, answer));
        self.notify(reply.awaited.owner, Notice::Reply(reply.awaited.ticket, answer));
    }
}
