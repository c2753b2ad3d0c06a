//! Runs of events of one type on one channel: the unit that is published, queued and handled.

mod spares;

use std::any::{Any, TypeId};
use std::collections::VecDeque;

pub(crate) use self::spares::Spares;
use self::spares::bucket;
use super::arena::Id;
use super::fill;
use crate::model::event::{Event, Kind, into_part, part};

/// The most events in one batch.
pub(crate) const LONGEST: usize = 1024;

pub(crate) struct Batch(Box<Run<dyn Events>>);

/// The header repeats what the hot path needs, to save it virtual calls.
struct Run<T: ?Sized> {
    channel: Id,
    kind: &'static Kind,
    len: usize,
    bucket: u8,
    /// It has held several events since the size of its buffer was last checked.
    may_have_grown: bool,
    events: T,
}

/// A batch whose type is known.
pub(crate) struct Typed<'a, E> {
    len: &'a mut usize,
    events: &'a mut Queue<E>,
}

impl<E> Typed<'_, E> {
    #[inline]
    fn push(&mut self, event: E) {
        if *self.len == 0 {
            fill(&mut self.events.first, Some(event));
        } else {
            self.events.rest.push_back(event);
        }
        *self.len += 1;
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<E> {
        *self.len = self.len.checked_sub(1)?;
        self.events.pop()
    }
}

/// The oldest event has a place of its own while there is one, since most batches hold no other.
struct Queue<E> {
    first: Option<E>,
    rest: VecDeque<E>,
}

impl<E> Queue<E> {
    #[inline]
    fn pop(&mut self) -> Option<E> {
        self.first.take().or_else(|| self.rest.pop_front())
    }

    fn get(&self, index: usize) -> Option<&E> {
        match index.checked_sub(self.first.is_some().into()) {
            Some(index) => self.rest.get(index),
            None => self.first.as_ref(),
        }
    }
}

trait Events: Any + Send {
    fn append(&mut self, other: &mut dyn Events);
    fn copy(&self, count: usize, channel: Id, spares: &mut Spares) -> Batch;
    fn split_first(&mut self, channel: Id, spares: &mut Spares) -> Batch;
    fn part(&self, index: usize, wanted: TypeId) -> Option<&dyn Any>;
    fn pop_part(&mut self, slot: &mut dyn Any);
    /// Whether its buffer is too large to keep for reuse.
    fn is_oversized(&self) -> bool;
}

impl<E: Event> Events for Queue<E> {
    fn append(&mut self, other: &mut dyn Events) {
        let other: &mut Self = (other as &mut dyn Any).downcast_mut().expect("both hold one kind");
        if let Some(first) = other.first.take() {
            self.rest.push_back(first);
        }
        if !other.rest.is_empty() {
            self.rest.append(&mut other.rest);
        }
    }

    fn copy(&self, count: usize, channel: Id, spares: &mut Spares) -> Batch {
        let mut copy = spares.empty::<E>(channel);
        let Typed { len, events } = copy.typed::<E>().expect("it was made for E");
        events.first.clone_from(&self.first);
        let rest = self.rest.range(..count - usize::from(self.first.is_some()));
        // `extend` takes far longer to compile, and pays only where it can copy in bulk.
        if const { size_of::<E>() <= 16 && !std::mem::needs_drop::<E>() } {
            events.rest.extend(rest.cloned());
        } else {
            for event in rest {
                events.rest.push_back(event.clone());
            }
        }
        *len = count;
        copy
    }

    fn split_first(&mut self, channel: Id, spares: &mut Spares) -> Batch {
        spares.single(channel, self.pop().expect("the batch is not empty"))
    }

    fn part(&self, index: usize, wanted: TypeId) -> Option<&dyn Any> {
        part(self.get(index)?, wanted)
    }

    fn pop_part(&mut self, slot: &mut dyn Any) {
        into_part(self.pop().expect("the batch is not empty"), slot);
    }

    fn is_oversized(&self) -> bool {
        self.rest.capacity() * size_of::<E>() > 64 << 10
    }
}

impl Batch {
    #[inline(never)]
    fn empty<E: Event>(channel: Id) -> Self {
        Self(Box::new(Run {
            channel,
            kind: Kind::of::<E>(),
            len: 0,
            bucket: bucket(TypeId::of::<E>()) as u8,
            may_have_grown: false,
            events: Queue::<E> { first: None, rest: VecDeque::new() },
        }))
    }

    pub(crate) fn single<E: Event>(channel: Id, event: E) -> Self {
        Spares::default().single(channel, event)
    }

    pub(crate) fn extend<E: Event>(&mut self, events: impl Iterator<Item = E>) {
        self.0.may_have_grown = true;
        let mut typed = self.typed().expect("it was made for E");
        events.for_each(|event| typed.push(event));
    }

    /// Adds an event, or gives it back if the batch holds another type.
    #[inline]
    pub(crate) fn push<E: Event>(&mut self, event: E) -> Result<(), E> {
        self.0.may_have_grown = true;
        let Some(mut events) = self.typed() else { return Err(event) };
        events.push(event);
        Ok(())
    }

    #[inline]
    pub(crate) fn channel(&self) -> Id {
        self.0.channel
    }

    pub(crate) fn redirect(&mut self, channel: Id) {
        self.0.channel = channel;
    }

    #[inline]
    pub(crate) fn kind(&self) -> &'static Kind {
        self.0.kind
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len
    }

    /// The events, if their concrete type is `E`.
    #[inline]
    pub(crate) fn typed<E: Event>(&mut self) -> Option<Typed<'_, E>> {
        let Run { len, events, .. } = &mut *self.0;
        Some(Typed { len, events: (events as &mut dyn Any).downcast_mut()? })
    }

    /// Removes the first event and returns its `A` part.
    pub(crate) fn pop<A: Event>(&mut self) -> Option<A> {
        self.0.len = self.0.len.checked_sub(1)?;
        let mut slot = None;
        self.0.events.pop_part(&mut slot);
        slot
    }

    pub(crate) fn part(&self, index: usize, wanted: TypeId) -> Option<&dyn Any> {
        self.0.events.part(index, wanted)
    }

    /// A copy of the first `count` events, which is at least one.
    pub(crate) fn copy(&self, count: usize, spares: &mut Spares) -> Batch {
        let mut copy = self.0.events.copy(count, self.0.channel, spares);
        copy.0.may_have_grown = copy.len() > 1;
        copy
    }

    pub(crate) fn split_first(&mut self, spares: &mut Spares) -> Batch {
        self.0.len -= 1;
        self.0.events.split_first(self.0.channel, spares)
    }

    /// Adds `batch` to the end of `queue`. A short one joins the last run, and its box comes back.
    pub(crate) fn enqueue(mut self, queue: &mut VecDeque<Batch>) -> Option<Batch> {
        const WORTH_COPYING: usize = 64;
        if let Some(last) = queue.back_mut()
            && last.channel() == self.channel()
            && last.kind().id == self.kind().id
            && self.len() <= WORTH_COPYING
            && last.len() + self.len() <= LONGEST
        {
            last.0.events.append(&mut self.0.events);
            last.0.may_have_grown = true;
            last.0.len += std::mem::take(&mut self.0.len);
            return Some(self);
        }
        queue.push_back(self);
        None
    }
}
