//! The Kompics component model, and the runtime that executes it. Use it through the `kompics`
//! crate.
//!
//! A [`Component`] handles [`Event`]s one at a time. Events travel on [`Channel`]s, usually the two
//! that make up the [`Membrane`] of a [`Port`]. A handler acts through its [`Context`]. A
//! [`System`] runs a tree of components on all cores; a [`ManualSystem`] runs the same code one
//! step at a time, for a simulator.

// The `Event` derive names this crate as users do.
extern crate self as kompics;

mod context;
mod model;
mod outside;
mod pool;
mod runtime;
mod sync;
mod threaded;

pub use context::ask::Reply;
pub use context::grants::{Reference, Revoker};
pub use context::observe::Observation;
pub use context::sharing::{Factory, Shareable};
pub use context::subscribe::Subscription;
pub use context::timers::Timer;
pub use context::{Context, Scope};
pub use kompics_macros::Event;
pub use model::channel::{Channel, Sink, Source};
pub use model::component::{Child, Component, Outcome};
pub use model::error::Error;
pub use model::event::{Event, Is, Keyed};
pub use model::event_set::{Carries, Dynamic, EventSet};
pub use model::fault::{Fault, Policy, Restart};
pub use model::port::{Membrane, Port, Provides, Uses};
pub use model::rights;
pub use model::whole::{AnyEvent, Whole};
pub use outside::fence::Fence;
pub use outside::handle::Handle;
pub use outside::manual::{Host, ManualSystem};
pub use outside::receiver::Receiver;
pub use outside::snapshot::{ChannelSnapshot, ComponentSnapshot, Snapshot};
pub use outside::system::{Config, System};
pub use pool::Pool;
pub use pool::lookout::Lookout;
pub use runtime::dead_letters::{DeadLetters, Undelivered};
pub use threaded::context::{Select, ThreadContext};
pub use threaded::{Inbox, Thread, Threaded};

/// What nearly every component needs.
pub mod prelude {
    pub use crate::{
        Channel, Child, Component, Context, Event, Fault, Keyed, Policy, Port, Provides, Reply,
        Scope, System, Timer, Uses,
    };
}

/// What the `Event` derive expands to.
#[doc(hidden)]
pub mod derived {
    pub use crate::model::event::{Kind, into_part, part};
}
