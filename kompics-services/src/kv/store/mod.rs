//! The store as an abstraction: its port, its one algorithm, and what it is judged by.

mod entry;
mod map;
mod properties;
mod replica;
mod script;

use bytes::Bytes;
use kompics::prelude::*;
use kompics_check::{Abstraction, Layer, Layers, Mark, Specification, Traced};
use kompics_protocols::replication::{Failure, Lead, Notice, Reconfigure, ReconfigureReturn};
use serde::{Deserialize, Serialize};

pub use self::entry::Entry;
pub use self::replica::Replica;
pub(crate) use self::script::stack;

/// A linearizable map from bytes to bytes, which outlives the crash of any minority of its members,
/// and the restart of all.
///
/// Any process takes operations, and they take effect in the order in which it made them.
pub struct KeyValueStore;

impl Port for KeyValueStore {
    type Requests = (Invoke, Reconfigure, Lead);
    type Indications = (Return, ReconfigureReturn, Notice);
}

impl Abstraction for KeyValueStore {
    const SPECIFICATION: &'static Specification = &properties::SPECIFICATION;
}

impl Layer for KeyValueStore {
    fn standard(layers: &mut Layers) -> Uses<Self> {
        layers.build::<Replica>()
    }
}

/// Asks for an operation.
#[derive(Clone, Debug, PartialEq, Eq, Event)]
pub struct Invoke {
    /// Comes back in the [`Return`].
    pub id: u64,
    /// What to do.
    pub operation: Operation,
}

/// An operation is over. Each has one return, with or without a majority.
#[derive(Clone, Debug, PartialEq, Eq, Event)]
pub struct Return {
    /// That of the [`Invoke`].
    pub id: u64,
    /// After [`Failure::Unknown`], a write may have taken effect, or may yet.
    pub result: Result<Outcome, Failure>,
}

/// What a client can ask for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// Returns the [`Outcome::Value`] of this key.
    Get(Bytes),
    /// Returns once a majority has the command on disk.
    Write(Command),
}

/// A change to the map. The log stores these, so they are part of [`Replica::FORMAT`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Command {
    /// Returns [`Outcome::Stored`] or [`Outcome::Unmet`].
    Set {
        /// The key.
        key: Bytes,
        /// Its new value.
        value: Bytes,
        /// When to set it.
        condition: Condition,
    },
    /// Removes these keys at once, and returns the [`Outcome::Number`] of those that there were.
    Delete(Vec<Bytes>),
    /// Adds one to a key's decimal number, or to zero if the key is absent. Returns the new
    /// [`Outcome::Number`], [`Outcome::NotANumber`] or [`Outcome::Overflow`].
    Increment(Bytes),
}

/// When a [`Command::Set`] takes effect.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Condition {
    /// Whatever the key has.
    Always,
    /// If the key is absent.
    Absent,
    /// If the key has this value.
    Equal(Bytes),
}

/// What an operation has found or done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// The key's value, if it has one.
    Value(Option<Bytes>),
    /// The key has been set.
    Stored,
    /// The condition did not hold, so nothing has changed.
    Unmet,
    /// A count of keys, or a key's new number.
    Number(i64),
    /// The value is not an `i64` as `Display` writes it, so nothing has changed.
    NotANumber,
    /// The value is `i64::MAX`, so nothing has changed.
    Overflow,
}

impl Traced for Invoke {
    fn mark(&self) -> Mark<'_> {
        let verb = match &self.operation {
            Operation::Get(_) => "get",
            Operation::Write(Command::Set { condition: Condition::Always, .. }) => "set",
            Operation::Write(Command::Set { condition: Condition::Absent, .. }) => "nx",
            Operation::Write(Command::Set { condition: Condition::Equal(_), .. }) => "ifeq",
            Operation::Write(Command::Delete(_)) => "del",
            Operation::Write(Command::Increment(_)) => "incr",
        };
        Mark::new(verb).number("id", self.id).whole_value(&self.operation)
    }
}

impl Traced for Return {
    fn mark(&self) -> Mark<'_> {
        Mark::new("return").number("id", self.id).whole_value(&self.result)
    }
}
