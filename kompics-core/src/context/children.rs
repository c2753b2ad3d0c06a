//! Creating, supervising and reconfiguring components.

use std::any::Any;

use crate::model::event::Kind;
use crate::rights::{Allows, Create, Reconfigure};
use crate::runtime::arena::Id;
use crate::runtime::body::AnyComponent;
use crate::runtime::lifecycle::{Ending, Made, Signal};
use crate::runtime::supervision::Supervisor;
use crate::{
    Carries, Channel, Child, Component, Error, Fault, Policy, Pool, Port, Provides, Scope, Sink,
    Uses,
};

fn made<C: Component>(component: C) -> Made {
    Ok(Box::new(component) as Box<dyn AnyComponent>)
}

impl Scope<'_> {
    /// Creates a child. Its [`create`](Component::create) runs now, and it starts when the current
    /// handler returns, so there is time to wire it up.
    pub fn create<C: Component>(&mut self, component: C) -> Child {
        self.create_under(&self.this(), component)
    }

    /// Creates a composite. `new` acts as the child itself, so the components and channels that it
    /// makes are the child's own, and can go straight into its fields.
    ///
    /// ```
    /// # extern crate kompics_core as kompics;
    /// # use kompics::prelude::*;
    /// # struct Lexer(Channel<String>);
    /// # impl Component for Lexer { fn create(&mut self, _: &mut Context<Self>) {} }
    /// # struct Parser { tokens: Channel<String> }
    /// # impl Component for Parser { fn create(&mut self, _: &mut Context<Self>) {} }
    /// let system = System::new();
    /// system.setup(|cx| {
    ///     cx.compose(|cx| {
    ///         let tokens = cx.channel();
    ///         cx.create(Lexer(tokens));
    ///         Parser { tokens }
    ///     })
    /// });
    /// assert!(system.snapshot().component("/Parser/Lexer").is_some());
    /// ```
    pub fn compose<C: Component>(&mut self, new: impl FnOnce(&mut Scope) -> C) -> Child {
        let body = self.conceive(self.own.id, Kind::plain::<C>());
        Child::new(self.bear(body, |scope| made(new(scope))))
    }

    /// Creates a child of another component.
    pub fn create_under<C: Component>(
        &mut self,
        parent: &Child<impl Allows<Create>>,
        component: C,
    ) -> Child {
        let parent = self.or_fault("`create_under`", self.world.resolve(parent.id));
        let body = self.conceive(parent.unwrap_or(Id::NONE), Kind::plain::<C>());
        Child::new(self.bear(body, |_| made(component)))
    }

    /// Creates a child that implements the port `P`, and returns the users' side of its membrane.
    /// A stack is one such line for each layer.
    pub fn provide<P: Port, C: Component>(
        &mut self,
        new: impl FnOnce(Provides<P>) -> C,
    ) -> Uses<P> {
        self.instantiate(new).1
    }

    /// Like [`provide`](Self::provide), and also returns the child. The membrane lasts as long as
    /// the child does, through its restarts and replacements.
    pub fn instantiate<P: Port, C: Component>(
        &mut self,
        new: impl FnOnce(Provides<P>) -> C,
    ) -> (Child, Uses<P>) {
        let body = self.conceive(self.own.id, Kind::plain::<C>());
        let channels = [
            self.membrane_channel::<P::Requests>(body.own.id),
            self.membrane_channel::<P::Indications>(body.own.id),
        ];
        self.world.cell(body.own.id).lock().membrane = channels.map(Id::index);
        let child = self.bear(body, |_| made(new(Provides::new(channels))));
        (Child::new(child), Uses::new(channels))
    }

    /// Creates a child whose faults `policy` decides. `new` makes it, now and for each restart.
    ///
    /// ```
    /// # extern crate kompics_core as kompics;
    /// # use kompics::prelude::*;
    /// # struct Parser(Channel<String>);
    /// # impl Component for Parser { fn create(&mut self, _: &mut Context<Self>) {} }
    /// System::new().setup(|cx| {
    ///     let lines = cx.channel();
    ///     cx.supervise(Policy::restart(), move || Parser(lines));
    /// });
    /// ```
    pub fn supervise<C: Component>(
        &mut self,
        policy: Policy,
        mut new: impl FnMut() -> C + Send + 'static,
    ) -> Child {
        let body = self.conceive(self.own.id, Kind::plain::<C>());
        let mut supervisor = Supervisor::new(policy, Box::new(move || made(new())));
        let id = self.bear(body, |_| (supervisor.make)());
        if let Some(body) = self.local.newborn.last_mut().filter(|body| body.own.id == id) {
            body.own.rare().supervisor = Some(supervisor);
        }
        Child::new(id)
    }

    /// The child's control channel, on which its faults are published.
    ///
    /// While it has a subscriber, a fault suspends the child until somebody calls
    /// [`resume`](Self::resume), [`restart`](Self::restart), [`destroy`](Self::destroy) or
    /// [`escalate`](Self::escalate). Under a [`Policy`], faults are published only as news.
    pub fn faults(&mut self, child: &Child<impl Allows<Reconfigure>>) -> Channel<Fault> {
        let Some(id) = self.or_fault("`faults`", self.world.resolve(child.id)) else {
            return Channel::new(Id::NONE);
        };
        let fresh = self.membrane_channel::<Fault>(id);
        let control = self.world.mailbox(id).map(|mut mailbox| {
            let extra = mailbox.extra();
            *extra.faults.insert(*extra.control.get_or_insert(fresh))
        });
        if control != Some(fresh) {
            self.close_channel(fresh);
        }
        Channel::new(control.unwrap_or(Id::NONE))
    }

    /// Hands the child's faults to another channel, whose subscriber then decides on them.
    pub fn redirect_faults<S: Sink, Which>(
        &mut self,
        child: &Child<impl Allows<Reconfigure>>,
        to: &S,
    ) where
        S::Events: Carries<Fault, Which>,
    {
        if let Some(id) = self.or_fault("`redirect_faults`", self.world.resolve(child.id))
            && let Some(mut mailbox) = self.world.mailbox(id)
        {
            mailbox.extra().faults = Some(to.sink().id);
        }
    }

    /// Lets a faulted component go on with its next event, keeping its state. One whose
    /// constructor panicked has no state, and is destroyed.
    pub fn resume(&mut self, child: &Child<impl Allows<Reconfigure>>) {
        self.instruct("`resume`", child.id, Signal::Resume);
    }

    /// Restarts a component as `fresh`. It keeps its identity, wiring and queued events. The old
    /// instance is gone, with its children, timers and local channels, before the new is created.
    pub fn restart<C: Component>(&mut self, child: &Child<impl Allows<Reconfigure>>, fresh: C) {
        self.instruct("`restart`", child.id, Signal::Restart(Box::new(|| made(fresh))));
    }

    /// Makes a child's fault this component's own. If this one is resumed, so is the child.
    pub fn escalate(&mut self, fault: Fault) {
        self.own.chore().faults.push_back(fault);
    }

    /// Replaces a live component, between two of its handlers, by one made from its state. No
    /// event is lost, doubled or reordered.
    ///
    /// The old instance's `stop` runs, then `hand_over`, then the new one's `create` and `start`.
    /// Subscriptions, rules and timers are made anew. Children, local channels and shared names
    /// pass to the new instance, which destroys those it has no use for. A faulted component goes
    /// on as its replacement. A [`Policy`] still restarts it with the constructor that it was given.
    ///
    /// ```
    /// # extern crate kompics_core as kompics;
    /// # use kompics::prelude::*;
    /// # struct Counter { count: u32 }
    /// # impl Component for Counter { fn create(&mut self, _: &mut Context<Self>) {} }
    /// # struct WideCounter { count: u64 }
    /// # impl Component for WideCounter { fn create(&mut self, _: &mut Context<Self>) {} }
    /// let system = System::new();
    /// let counter = system.create(Counter { count: 0 });
    /// system.setup(|cx| {
    ///     cx.replace(&counter, |old: Counter| WideCounter { count: old.count.into() })
    /// })?;
    /// # Ok::<(), kompics::Error>(())
    /// ```
    pub fn replace<Old: Component, New: Component>(
        &mut self,
        child: &Child<impl Allows<Reconfigure>>,
        hand_over: impl FnOnce(Old) -> New + Send + 'static,
    ) -> Result<(), Error> {
        let (id, expected) = (self.world.resolve(child.id)?, Kind::plain::<Old>());
        let mut mailbox = self.world.mailbox(id).ok_or(Error::Destroyed)?;
        let kind = mailbox.kind.as_mut().ok_or(Error::Destroyed)?;
        if kind.id != expected.id {
            return Err(Error::WrongType { expected: expected.name(), found: kind.name() });
        }
        *kind = Kind::plain::<New>();
        mailbox.extra().replacements += 1;
        drop(mailbox);
        let typed = move |old: Box<dyn Any>| match old.downcast() {
            Ok(old) => made(hand_over(*old)),
            Err(_) => anyhow::bail!("a restart has replaced the `{}` already", expected.name()),
        };
        self.instruct("`replace`", id, Signal::Replace(Box::new(typed)));
        Ok(())
    }

    /// Ends a component once it has handled the events already queued; then its children likewise.
    pub fn stop(&mut self, child: &Child<impl Allows<Reconfigure>>) {
        self.end_child("`stop`", child.id, Ending::Stop);
    }

    /// Ends a component and its children before their next handlers. Queued events become dead
    /// letters.
    pub fn destroy(&mut self, child: &Child<impl Allows<Reconfigure>>) {
        self.end_child("`destroy`", child.id, Ending::Destroy);
    }

    fn end_child(&mut self, call: &'static str, child: Id, ending: Ending) {
        self.publish_outbox();
        if let Some(id) = self.or_fault(call, self.world.resolve(child)) {
            self.end(id, ending);
        }
    }

    /// Starts a pool of worker threads.
    ///
    /// # Panics
    /// If `workers` is zero.
    pub fn pool(&mut self, workers: usize) -> Pool {
        Pool::start(&self.shared_world(), workers, true)
    }

    /// Moves a component to a pool, between two of its handlers and with its order intact.
    ///
    /// # Panics
    /// If the pool belongs to another system.
    pub fn move_to(&mut self, child: &Child<impl Allows<Reconfigure>>, pool: &Pool) {
        assert!(pool.belongs_to(self.world), "the pool belongs to another system");
        self.instruct("`move_to`", child.id, Signal::Move(Some(pool.clone())));
    }

    /// Moves a component back to the pool that the system started with.
    pub fn move_to_default_pool(&mut self, child: &Child<impl Allows<Reconfigure>>) {
        self.instruct("`move_to_default_pool`", child.id, Signal::Move(None));
    }

    /// Makes a component drop the events that arrive while `capacity` or more are queued, instead
    /// of slowing their producers. They are counted as dead letters.
    pub fn drop_when_full(&mut self, child: &Child<impl Allows<Reconfigure>>, capacity: u32) {
        let Some(id) = self.or_fault("`drop_when_full`", self.world.resolve(child.id)) else {
            return;
        };
        if let Some(mut mailbox) = self.world.mailbox(id) {
            mailbox.extra().drop_from = Some(capacity);
        }
        self.relieve(id);
    }

    fn instruct(&mut self, call: &'static str, child: Id, signal: Signal) {
        self.publish_outbox();
        if let Some(id) = self.or_fault(call, self.world.resolve(child)) {
            self.signal(id, signal);
        }
    }
}
