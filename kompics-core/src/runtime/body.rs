//! The part of a component that only its current runner touches.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use super::agenda::Agenda;
use super::arena::Id;
use super::batch::Batch;
use super::lifecycle::{Ending, Handover, Maker};
use super::local::Bodies;
use super::pace::Pace;
use super::pressure::Reader;
use super::subscriptions::Subscriptions;
use super::supervision::Supervisor;
use super::timers::Timers;
use crate::model::event::Kind;
use crate::{Component, Context, Fault, Pool, Scope};

pub(crate) struct Body {
    pub(crate) own: Own,
    pub(crate) instance: Instance,
    /// The batch that is being handled.
    pub(crate) head: Option<Batch>,
    pub(crate) phase: Phase,
    pub(crate) pace: Pace,
}

// Up to this size, the GNU allocator frees it with no lock and no search for neighbours.
const _: () = assert!(size_of::<Body>() <= 120);

/// What a restart or a replacement renews.
#[derive(Default)]
pub(crate) struct Instance {
    pub(crate) state: Option<Box<dyn AnyComponent>>,
    pub(crate) subscriptions: Subscriptions,
}

/// What a handler's context may change while the instance is borrowed.
pub(crate) struct Own {
    pub(crate) id: Id,
    /// `None` is the system's default pool.
    pub(crate) pool: Option<Pool>,
    pub(crate) rare: Option<Box<Rare>>,
    pub(crate) subscriptions_made: u32,
    /// Something other than the next event needs doing. The hot path reads only this.
    pub(crate) chores: bool,
    /// `Component::create` is running, so triggers wait for the start.
    pub(crate) creating: bool,
    /// `Component::start` has run on the current instance.
    pub(crate) started: bool,
    pub(crate) ending: Option<Ending>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Created,
    Running,
    /// Faulted, and waiting for a decision.
    Suspended,
    /// Stopped, and waiting for its children to go.
    Leaving,
    /// Between two instances.
    BackingOff,
}

/// The state of features that cost nothing until a component uses one.
#[derive(Default)]
pub(crate) struct Rare {
    pub(crate) timers: Timers,
    pub(crate) agenda: Agenda,
    /// Triggers and children of `create`, which wait for the start.
    pub(crate) deferred: Vec<Batch>,
    pub(crate) unborn: Bodies,
    /// Consumers that this component has outrun.
    pub(crate) congested: Vec<Id>,
    /// The outside reader that this component feeds.
    pub(crate) reader: Option<Arc<dyn Reader>>,
    pub(crate) waiting: bool,
    /// The component ends when its channel is destroyed or its reference revoked.
    pub(crate) needs_source: bool,
    pub(crate) faults: VecDeque<Fault>,
    /// The fault for which this component was last suspended, if it went to a subscriber.
    pub(crate) undecided: Option<Fault>,
    /// Children whose faults this component escalated, which resume with it.
    pub(crate) escalated: Vec<Id>,
    pub(crate) supervisor: Option<Box<Supervisor>>,
    pub(crate) successor: Option<Box<Successor>>,
    pub(crate) handovers: VecDeque<Handover>,
    pub(crate) span: Option<tracing::Span>,
}

/// The instance that follows a restart.
pub(crate) struct Successor {
    /// `None` asks the supervisor's factory.
    pub(crate) make: Option<Maker>,
    pub(crate) not_before: super::alarms::Nanos,
}

impl Body {
    pub(crate) fn new(id: Id, pool: Option<Pool>) -> Box<Self> {
        Box::new(Self {
            own: Own { chores: true, ..Own::new(id, pool) },
            instance: Instance::default(),
            head: None,
            phase: Phase::Created,
            pace: Default::default(),
        })
    }
}

impl Own {
    #[inline]
    pub(crate) fn new(id: Id, pool: Option<Pool>) -> Self {
        let (chores, creating, started) = (false, false, false);
        Self {
            id,
            pool,
            rare: None,
            subscriptions_made: 0,
            chores,
            creating,
            started,
            ending: None,
        }
    }

    #[inline]
    pub(crate) fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_with(Rare::boxed)
    }

    /// The rare state, for a change that must be acted on before the next event.
    pub(crate) fn chore(&mut self) -> &mut Rare {
        self.chores = true;
        self.rare()
    }
}

impl Rare {
    #[cold]
    fn boxed() -> Box<Self> {
        Box::default()
    }
}

pub(crate) trait AnyComponent: Any + Send {
    fn kind(&self) -> &'static Kind;
    fn create(&mut self, scope: Scope);
    fn start(&mut self, scope: Scope);
    fn stop(&mut self, scope: Scope);
}

impl<C: Component> AnyComponent for C {
    fn kind(&self) -> &'static Kind {
        Kind::plain::<C>()
    }

    fn create(&mut self, scope: Scope) {
        Component::create(self, &mut Context::new(scope));
    }

    fn start(&mut self, scope: Scope) {
        Component::start(self, &mut Context::new(scope));
    }

    fn stop(&mut self, scope: Scope) {
        Component::stop(self, &mut Context::new(scope));
    }
}

/// The typed state that a stored handler was written for.
#[inline]
pub(crate) fn state_of<C: Component>(state: &mut dyn Any) -> &mut C {
    state.downcast_mut().expect("handlers end with the instance that made them")
}
