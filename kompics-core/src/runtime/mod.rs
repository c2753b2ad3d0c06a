//! The machinery behind the model, shared by worker pools and hand-stepped systems.
//!
//! Ownership is the right to run. An idle component's [`body::Body`] rests in its mailbox; the
//! publisher that takes it out schedules it, so no lock surrounds a component's state.
//!
//! Locks nest in one order: a channel, then backpressure, then a mailbox, then a vacant one.

pub(crate) mod activation;
pub(crate) mod agenda;
pub(crate) mod alarms;
pub(crate) mod arena;
pub(crate) mod batch;
pub(crate) mod body;
pub(crate) mod channels;
pub(crate) mod dead_letters;
mod deadlines;
pub(crate) mod lifecycle;
pub(crate) mod local;
pub(crate) mod mailbox;
mod pace;
pub(crate) mod pressure;
pub(crate) mod publish;
pub(crate) mod routing;
mod shelves;
pub(crate) mod subscriptions;
pub(crate) mod supervision;
pub(crate) mod timers;
pub(crate) mod world;

/// A map whose order does not depend on hashing, so that simulations repeat.
pub(crate) type Map<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// Writes to a slot that is known to be empty. An assignment would call its destructor first.
#[inline(always)]
fn fill<T>(slot: &mut Option<T>, value: Option<T>) {
    debug_assert!(slot.is_none());
    std::mem::forget(std::mem::replace(slot, value));
}
