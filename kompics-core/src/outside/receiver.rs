//! Receiving a channel's events outside the system.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, Waker};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{THIS_THREAD, block_on};
use crate::model::event::Kind;
use crate::runtime::arena::Id;
use crate::runtime::lifecycle::Ending;
use crate::runtime::pressure::Reader;
use crate::{
    Carries, Channel, Child, Component, Context, Error, Event, Handle, Scope, Source, Undelivered,
};

/// A subscription that a thread or an async task reads. It is also a `Stream`.
///
/// A receiver that is not read slows its producers, like any consumer. When its subscription ends,
/// what has arrived can still be read, and then comes [`Error::Stopped`], [`Error::Destroyed`] or
/// [`Error::Revoked`]. Events that are unread when it is dropped are dead letters.
///
/// ```
/// # extern crate kompics_core as kompics;
/// use kompics::prelude::*;
///
/// let system = System::new();
/// let numbers = system.setup(|cx| cx.channel::<u64>());
/// let mut receiver = system.receiver::<u64, _>(&numbers);
/// system.publish(&numbers, 7)?;
/// assert_eq!(receiver.recv()?, 7);
/// # Ok::<(), kompics::Error>(())
/// ```
pub struct Receiver<E> {
    /// Taken from the shared queue in one go, so that most reads take no lock.
    taken: VecDeque<E>,
    shared: Arc<Shared<E>>,
    kind: &'static Kind,
    outlet: Child,
    system: Handle,
}

struct Shared<E>(Mutex<Queue<E>>);

struct Queue<E> {
    events: VecDeque<E>,
    /// The last thread or task to read, and whether it is waiting.
    reader: Option<Waker>,
    reader_waits: bool,
    outlet_waits: bool,
    /// Why no more events will come.
    closed: Option<Error>,
    /// The receiver has been dropped.
    abandoned: bool,
}

impl<E: Send> Reader for Shared<E> {
    fn is_behind(&self) -> bool {
        self.0.lock().outlet_waits
    }

    fn might_be(&self, waker: &Waker) -> bool {
        self.0.lock().reader.as_ref().is_none_or(|reader| reader.will_wake(waker))
    }
}

impl<E> Shared<E> {
    fn update<T>(&self, change: impl FnOnce(&mut Queue<E>) -> T) -> T {
        let mut queue = self.0.lock();
        let result = change(&mut queue);
        let waiting = std::mem::take(&mut queue.reader_waits).then(|| queue.reader.clone());
        drop(queue);
        waiting.flatten().into_iter().for_each(Waker::wake);
        result
    }
}

/// The component that subscribes on a receiver's behalf.
struct Outlet<E> {
    source: Id,
    shared: Arc<Shared<E>>,
}

impl<E: Event> Component for Outlet<E> {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.own.rare().needs_source = true;
        let source = Channel::<E>::new(self.source);
        if let Err(error) = cx.try_subscribe::<_, E, (), _>(&source, Self::pass_on) {
            self.close(error);
            let this = cx.this();
            cx.destroy(&this);
        }
    }

    fn stop(&mut self, cx: &mut Context<Self>) {
        if !cx.world.is_stopping() {
            self.close(cx.world.resolve(self.source).err().unwrap_or(Error::Destroyed));
        }
    }
}

impl<E: Event> Outlet<E> {
    fn pass_on(&mut self, cx: &mut Context<Self>, event: E) {
        let full = self.shared.update(|queue| {
            if queue.abandoned {
                cx.count_dead_letters(Kind::of::<E>(), 1, Undelivered::ComponentGone, cx.own.id);
                return false;
            }
            queue.events.push_back(event);
            queue.outlet_waits = queue.events.len() > cx.world.config.low_water();
            queue.outlet_waits
        });
        if full {
            cx.own.chore().reader = Some(self.shared.clone());
        }
    }
}

impl<E> Outlet<E> {
    fn close(&self, reason: Error) {
        self.shared.update(|queue| _ = queue.closed.get_or_insert(reason));
    }
}

impl<E> Drop for Outlet<E> {
    fn drop(&mut self) {
        self.close(Error::Stopped);
    }
}

impl Scope<'_> {
    /// Receives the events of type `E` that are published on `source` from now on. Made in the
    /// same [`setup`](Handle::setup) as a component, it gets that component's very first events.
    pub fn receiver<E: Event, Which>(
        &mut self,
        source: &impl Source<Events: Carries<E, Which>>,
    ) -> Receiver<E> {
        let (events, reader, reader_waits, outlet_waits, closed, abandoned) = Default::default();
        let queue = Queue { events, reader, reader_waits, outlet_waits, closed, abandoned };
        let shared = Arc::new(Shared(Mutex::new(queue)));
        let outlet = self.create(Outlet { source: source.source().id, shared: shared.clone() });
        Receiver {
            taken: VecDeque::new(),
            shared,
            kind: Kind::of::<E>(),
            outlet,
            system: self.handle(),
        }
    }
}

impl<E> Receiver<E> {
    /// Blocks until there is an event.
    pub fn recv(&mut self) -> Result<E, Error> {
        block_on(None, self.recv_async())
    }

    /// Blocks until there is an event, or gives [`Error::Timeout`].
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<E, Error> {
        block_on(Instant::now().checked_add(timeout), self.recv_async())
    }

    /// The next event, if one has arrived.
    pub fn try_recv(&mut self) -> Option<E> {
        match THIS_THREAD.with(|waker| self.poll(waker)) {
            Poll::Ready(result) => result.ok(),
            Poll::Pending => None,
        }
    }

    /// Awaits the next event, on any executor. Cancelling it loses nothing.
    pub async fn recv_async(&mut self) -> Result<E, Error> {
        poll_fn(|task| self.poll(task.waker())).await
    }

    /// Drops events, and counts them as dead letters, rather than slow their producers. About
    /// `capacity` are kept, beyond those that are ready to be read.
    pub fn drop_when_full(self, capacity: u32) -> Self {
        self.system.setup(|cx| cx.drop_when_full(&self.outlet, capacity));
        self
    }

    fn poll(&mut self, waker: &Waker) -> Poll<Result<E, Error>> {
        if let Some(event) = self.taken.pop_front() {
            return Poll::Ready(Ok(event));
        }
        let mut queue = self.shared.0.lock();
        std::mem::swap(&mut self.taken, &mut queue.events);
        queue.reader.get_or_insert_with(|| waker.clone()).clone_from(waker);
        queue.reader_waits = self.taken.is_empty();
        let (outlet_waits, closed) =
            (std::mem::take(&mut queue.outlet_waits), queue.closed.clone());
        drop(queue);
        if outlet_waits {
            self.system.setup(|scope| scope.signal(self.outlet.id, None));
        }
        self.taken.pop_front().map(Ok).or(closed.map(Err)).map_or(Poll::Pending, Poll::Ready)
    }
}

impl<E> Unpin for Receiver<E> {}

impl<E> futures_core::Stream for Receiver<E> {
    type Item = E;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut task::Context) -> Poll<Option<E>> {
        self.poll(task.waker()).map(Result::ok)
    }
}

impl<E> Drop for Receiver<E> {
    fn drop(&mut self) {
        let mut queue = self.shared.0.lock();
        queue.abandoned = true;
        let unread = (self.taken.len() + queue.events.len()) as u64;
        drop(queue);
        self.system.setup(|scope| {
            if unread > 0 {
                scope.count_dead_letters(
                    self.kind,
                    unread,
                    Undelivered::ComponentGone,
                    scope.own.id,
                );
            }
            scope.end(self.outlet.id, Ending::Destroy);
        });
    }
}
