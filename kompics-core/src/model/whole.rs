//! Events that keep their concrete type while they are seen as an ancestor.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::event::Event;
use crate::runtime::arena::Id;
use crate::runtime::batch::{Batch, Spares};

/// One event of any type.
pub struct AnyEvent(pub(crate) Batch);

impl AnyEvent {
    /// Wraps an event.
    pub fn new<E: Event>(event: E) -> Self {
        Self(Batch::single(Id::NONE, event))
    }

    /// The event as an `E`, if it is one or a subtype of one.
    pub fn get<E: Event>(&self) -> Option<&E> {
        self.0.part(0, TypeId::of::<E>())?.downcast_ref()
    }

    /// Takes the event out as an `E`, or gives it back if it is not one.
    pub fn take<E: Event>(mut self) -> Result<E, Self> {
        if self.get::<E>().is_none() {
            return Err(self);
        }
        Ok(self.0.pop().expect("the event is an E"))
    }

    /// The name of the event's concrete type.
    pub fn type_name(&self) -> String {
        self.0.kind().name()
    }
}

impl Clone for AnyEvent {
    fn clone(&self) -> Self {
        Self(self.0.copy(1, &mut Spares::default()))
    }
}

impl fmt::Debug for AnyEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "AnyEvent({})", self.type_name())
    }
}

/// An `E` or a subtype of it, which can be forwarded with its concrete type intact.
///
/// ```
/// # extern crate kompics_core as kompics;
/// use kompics::{Whole, prelude::*};
///
/// #[derive(Clone, Event)]
/// struct Alert(u8);
///
/// struct Triage {
///     input: Channel<Alert>,
///     urgent: Channel<Alert>,
/// }
///
/// impl Component for Triage {
///     fn create(&mut self, cx: &mut Context<Self>) {
///         cx.subscribe_whole(&self.input, |this, cx, alert: Whole<Alert>| {
///             if alert.0 > 5 {
///                 cx.forward(&this.urgent, alert);
///             }
///         });
///     }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Whole<E> {
    pub(crate) event: AnyEvent,
    pub(crate) seen_as: PhantomData<fn() -> E>,
}

impl<E> Whole<E> {
    /// The event with its concrete type, to look for a subtype in.
    pub fn concrete(&self) -> &AnyEvent {
        &self.event
    }
}

impl<E: Event> Deref for Whole<E> {
    type Target = E;

    fn deref(&self) -> &E {
        self.event.get().expect("only an E or its subtype reaches a subscription to E")
    }
}
