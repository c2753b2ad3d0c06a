//! One user's part of a process's storage.

use std::any::type_name;
use std::fmt::Arguments;
use std::sync::Arc;

use kompics::prelude::*;
use kompics::{Outcome, Shareable};
use serde::Serialize;

use crate::port::Durable;
use crate::{
    Batch, Change, Contents, Failed, Storable, Storage, StorageError, Stored, Table, Variable,
};

/// The place where one algorithm names its [`Variable`]s and [`Table`]s. `layers.store()` gives
/// each layer its own. It is cheap to clone, and serves components that are created later too.
///
/// ```
/// # extern crate kompics_core as kompics;
/// use kompics::prelude::*;
/// use kompics_sim::Simulation;
/// use kompics_store::Variable;
///
/// /// Announces how often its process has started.
/// struct Starts {
///     count: Variable<u64>,
///     announced: Channel<u64>,
/// }
///
/// impl Component for Starts {
///     fn create(&mut self, cx: &mut Context<Self>) {
///         let count = self.count.retrieve().unwrap_or(0) + 1;
///         self.count.store(cx, &count, move |this, cx| cx.trigger(&this.announced, count));
///     }
/// }
///
/// let mut simulation = Simulation::new(1, |layers| {
///     let (count, announced) = (layers.store().variable("count"), layers.channel());
///     layers.create(Starts { count, announced });
///     announced
/// });
/// let [p1] = simulation.processes();
/// for count in 1..=3 {
///     let mut announced = simulation.receiver::<u64, _>(p1);
///     assert_eq!(simulation.expect(&mut announced), count);
///     simulation.crash(p1);
///     simulation.recover(p1);
/// }
/// ```
#[derive(Clone)]
pub struct Store {
    port: Uses<Storage>,
    contents: Arc<dyn Contents>,
    prefix: Arc<[u8]>,
    is_described: bool,
}

impl Shareable for Store {}

/// The first byte of each piece of a key. Stores on disk hold these, so they are a format.
#[derive(Clone, Copy)]
enum Piece {
    Part = 0,
    Variable = 1,
    Table = 2,
}

impl Store {
    /// The whole of a driver's storage. It creates a child of the caller, which runs continuations,
    /// and faults if the storage fails.
    pub fn new(cx: &mut Scope, port: Uses<Storage>, contents: Arc<dyn Contents>) -> Self {
        cx.create(Receipts(port));
        Self { port, contents, prefix: Arc::default(), is_described: false }
    }

    /// Sets whether batches keep the `Debug` form of their changes, for a trace.
    pub fn described(self, is_described: bool) -> Self {
        Self { is_described, ..self }
    }

    /// The single value with this name.
    pub fn variable<T: Storable>(&self, name: &'static str) -> Variable<T> {
        Variable::new(self.below(Piece::Variable, &name), name)
    }

    /// The map with this name.
    pub fn table<K: Storable + Ord, V: Storable>(&self, name: &'static str) -> Table<K, V> {
        Table::new(self.below(Piece::Table, &name), name)
    }

    /// A store within this one, whose names are its own, such as one for each consensus instance.
    pub fn part(&self, name: &impl Serialize) -> Store {
        self.below(Piece::Part, name)
    }

    /// A batch with no changes yet.
    pub fn batch(&self) -> Batch {
        Batch { port: self.port, changes: Vec::new() }
    }

    /// Runs `then` once all that has been stored so far is durable. An answer that depends on an
    /// earlier handler's store, such as that to a repeated request, waits for this.
    pub fn flush<C: Component, R: Outcome>(
        &self,
        cx: &mut Context<C>,
        then: impl FnOnce(&mut C, &mut Context<C>) -> R + Send + 'static,
    ) {
        self.batch().store(cx, then);
    }

    fn below(&self, piece: Piece, name: &impl Serialize) -> Store {
        // The name goes in with its length, so that no prefix begins with another.
        let prefix = encode(self.prefix.to_vec(), &(piece as u8, encode(Vec::new(), name)));
        Self { prefix: prefix.into(), ..self.clone() }
    }

    pub(crate) fn change(
        &self,
        key: &impl Serialize,
        value: Option<&impl Serialize>,
        description: Arguments,
    ) -> Batch {
        let change = Change {
            key: encode(self.prefix.to_vec(), key),
            value: value.map(|value| encode(Vec::with_capacity(length(value)), value)),
            description: if self.is_described { description.to_string() } else { String::new() },
        };
        Batch { port: self.port, changes: vec![change] }
    }

    /// The entries whose keys begin with `start`.
    pub(crate) fn entries<K: Storable, V: Storable>(
        &self,
        name: &'static str,
        start: &impl Serialize,
    ) -> Result<Vec<(K, V)>, StorageError> {
        let entries = self.contents.scan(&encode(self.prefix.to_vec(), start))?.into_iter();
        entries
            .map(|(key, value)| {
                Ok((decode(name, &key[self.prefix.len()..])?, decode(name, &value)?))
            })
            .collect()
    }
}

fn encode<T: Serialize>(buffer: Vec<u8>, value: &T) -> Vec<u8> {
    postcard::to_extend(value, buffer)
        .unwrap_or_else(|error| panic!("cannot store a `{}`: {error}", type_name::<T>()))
}

/// A long value that grew into its buffer would be copied again and again.
fn length(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
}

fn decode<T: Storable>(name: &'static str, bytes: &[u8]) -> Result<T, StorageError> {
    let cause = match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => return Ok(value),
        Ok((_, rest)) => format!("{} bytes are left over", rest.len()),
        Err(error) => error.to_string(),
    };
    Err(StorageError::WrongType { name, wanted: type_name::<T>(), cause })
}

/// Takes each acknowledgement to the component that waits for it.
struct Receipts(Uses<Storage>);

impl Component for Receipts {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.0, |_, cx, Stored(write)| cx.reply(write.reply, Durable));
        cx.subscribe(&self.0, |_, _, Failed(error)| Err(error));
    }
}
