//! Emptied batches, kept for the next trigger of their type.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use super::{Batch, Typed};
use crate::model::event::Event;
use crate::runtime::arena::Id;
use crate::runtime::fill;

const BUCKETS: usize = 64;
const SPARES_IN_A_BUCKET: usize = 32;

/// One thread's emptied batches, so that steady traffic allocates nothing.
#[derive(Default)]
pub(crate) struct Spares(Option<Box<[Bucket; BUCKETS]>>);

struct Bucket {
    /// Apart from the rest, since one spare at a time serves a chain of single events.
    first: Option<Batch>,
    rest: Vec<Batch>,
}

impl Spares {
    #[inline]
    pub(super) fn empty<E: Event>(&mut self, channel: Id) -> Batch {
        match self.take(TypeId::of::<E>(), channel) {
            Some(spare) => spare,
            None => Batch::empty::<E>(channel),
        }
    }

    #[inline]
    fn take(&mut self, kind: TypeId, channel: Id) -> Option<Batch> {
        let bucket = &mut self.0.as_mut()?[bucket(kind)];
        let mut batch = match bucket.first.take_if(|first| first.kind().id == kind) {
            Some(first) => first,
            None => bucket.search(kind)?,
        };
        batch.0.channel = channel;
        Some(batch)
    }

    #[inline(always)]
    pub(crate) fn single<E: Event>(&mut self, channel: Id, event: E) -> Batch {
        let mut batch = self.empty::<E>(channel);
        let Typed { len, events } = batch.typed().expect("it was made for E");
        fill(&mut events.first, Some(event));
        *len = 1;
        batch
    }

    #[inline(always)]
    pub(crate) fn keep(&mut self, batch: Batch) {
        let run = &batch.0;
        debug_assert_eq!(run.len, 0);
        if !run.may_have_grown
            && let Some(buckets) = &mut self.0
            && let first @ None = &mut buckets[usize::from(run.bucket) % BUCKETS].first
        {
            *first = Some(batch);
        } else {
            self.keep_slowly(batch);
        }
    }

    #[inline(never)]
    fn keep_slowly(&mut self, mut batch: Batch) {
        let run = &mut batch.0;
        if std::mem::take(&mut run.may_have_grown) && run.events.is_oversized() {
            return;
        }
        let buckets = self.0.get_or_insert_with(|| {
            Box::new([const { Bucket { first: None, rest: Vec::new() } }; BUCKETS])
        });
        let Bucket { first, rest } = &mut buckets[usize::from(run.bucket) % BUCKETS];
        let Some(batch) = first.replace(batch) else { return };
        if rest.len() == SPARES_IN_A_BUCKET {
            // Turning the bucket over keeps a type that has gone out of use from filling it.
            rest.swap_remove(0);
        }
        rest.push(batch);
    }
}

impl Bucket {
    #[inline(never)]
    fn search(&mut self, kind: TypeId) -> Option<Batch> {
        let position = self.rest.iter().rposition(|spare| spare.kind().id == kind)?;
        Some(self.rest.swap_remove(position))
    }
}

/// A constant once compiled, since a `TypeId` is already a hash.
#[inline]
pub(super) fn bucket(kind: TypeId) -> usize {
    struct LastByte(u8);

    impl Hasher for LastByte {
        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.last().copied().unwrap_or(self.0);
        }

        #[inline]
        fn finish(&self) -> u64 {
            self.0.into()
        }
    }

    let mut hasher = LastByte(0);
    kind.hash(&mut hasher);
    hasher.finish() as usize % BUCKETS
}
