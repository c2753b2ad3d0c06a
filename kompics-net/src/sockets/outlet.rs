//! The way out to one peer or stream, which the component and the reactor share.
//!
//! The component writes for as long as the socket takes everything, which saves a thread hop. When
//! there is no socket, or it is full, the outlet has a backlog and only the reactor writes.

use std::io::{self, ErrorKind, IoSlice};
use std::net::Shutdown;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;

use parking_lot::Mutex;

use super::logic::queue::Queue;
use super::wire::Wire;

const CONGESTION: usize = 1 << 20;

pub(crate) struct Outlet {
    state: Mutex<State>,
    /// Changed under the lock. The reactor reads it without, so that it need not wait for the
    /// component's write each time that a socket is reported writable.
    backlog: AtomicBool,
    congested_from: usize,
    /// Has the reactor attend to this outlet.
    pub(crate) reactor: Waker,
}

struct State {
    queue: Queue,
    wire: Option<Arc<Wire>>,
    is_congested: bool,
    /// Whether the reactor has told the user so.
    is_reported: bool,
}

pub(crate) enum Pushed {
    Gathered,
    /// Enough has been gathered for a write.
    Ripe,
    Dropped,
}

/// What the user has to be told. Only the reactor tells, so that the two are in order.
pub(crate) enum Pressure {
    Congested,
    Drained,
}

impl Outlet {
    pub(crate) fn new(limit: usize, reactor: Waker) -> Self {
        let queue = Queue::new(limit);
        let state =
            Mutex::new(State { queue, wire: None, is_congested: false, is_reported: false });
        let congested_from = (limit / 4).clamp(1, CONGESTION);
        Self { state, backlog: AtomicBool::new(false), congested_from, reactor }
    }

    pub(crate) fn push(&self, bytes: &[u8]) -> Pushed {
        let queue = &mut self.state.lock().queue;
        match queue.push(bytes) {
            true if queue.is_ripe() => Pushed::Ripe,
            true => Pushed::Gathered,
            false => Pushed::Dropped,
        }
    }

    /// The component's write.
    pub(crate) fn flush(&self) {
        let mut state = self.state.lock();
        // The reactor may have passed over the socket's event just before.
        let is_new_backlog = !self.has_backlog() && self.write(&mut state);
        let is_new_congestion = state.queue.len() >= self.congested_from
            && !std::mem::replace(&mut state.is_congested, true);
        drop(state);
        if is_new_backlog || is_new_congestion {
            self.reactor.wake_by_ref();
        }
    }

    /// A write past the queue, after whatever is in it. Returns how much the socket has taken.
    pub(crate) fn offer(&self, mut slices: &mut [IoSlice]) -> usize {
        let (mut state, mut taken) = (self.state.lock(), 0);
        if self.has_backlog() {
            return 0;
        }
        // This passes over empty slices.
        IoSlice::advance_slices(&mut slices, 0);
        let is_clear = !self.write(&mut state);
        while let Some(wire) = state.wire.as_deref().filter(|_| is_clear && !slices.is_empty()) {
            match wire.write_slices(slices) {
                Ok(count @ 1..) => {
                    IoSlice::advance_slices(&mut slices, count);
                    taken += count;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Ok(0) | Err(_) => cut(&mut state.wire),
            }
        }
        // TLS may hold some of it.
        let is_new_backlog = !is_clear || self.write(&mut state);
        drop(state);
        if is_new_backlog {
            self.reactor.wake_by_ref();
        }
        taken
    }

    /// The reactor's write.
    pub(crate) fn drain(&self) -> Option<Pressure> {
        if !self.has_backlog() {
            return None;
        }
        let mut state = self.state.lock();
        let is_congested = self.write(&mut state) && state.is_congested;
        state.is_congested = is_congested;
        let is_news = std::mem::replace(&mut state.is_reported, is_congested) != is_congested;
        is_news.then_some(if is_congested { Pressure::Congested } else { Pressure::Drained })
    }

    pub(crate) fn has_backlog(&self) -> bool {
        self.backlog.load(SeqCst)
    }

    pub(crate) fn unsent_bytes(&self) -> usize {
        self.state.lock().queue.len()
    }

    /// Goes on with another connection, or with none. The reactor has to drain it next.
    pub(crate) fn switch(&self, wire: Option<Arc<Wire>>) {
        self.switch_locked(&mut self.state.lock(), wire);
    }

    /// Like [`switch`](Self::switch), and sends a frame that was cut short from its beginning.
    pub(super) fn switch_between_frames(&self, wire: Option<Arc<Wire>>) {
        let mut state = self.state.lock();
        state.queue.rewind();
        self.switch_locked(&mut state, wire);
    }

    fn switch_locked(&self, state: &mut State, wire: Option<Arc<Wire>>) {
        state.wire = wire;
        self.backlog.store(true, SeqCst);
    }

    /// Returns whether anything is left.
    fn write(&self, State { queue, wire, .. }: &mut State) -> bool {
        let is_blocked = match wire.as_deref().map(|wire| write_all(queue, wire)) {
            None | Some(Ok(())) => false,
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => true,
            Some(Err(_)) => {
                cut(wire);
                false
            }
        };
        let is_left = is_blocked || queue.len() > 0;
        self.backlog.store(is_left, SeqCst);
        is_left
    }
}

/// The reactor reads what has arrived, meets the end, and closes the connection.
fn cut(wire: &mut Option<Arc<Wire>>) {
    wire.take().into_iter().for_each(|wire| _ = wire.socket.shutdown(Shutdown::Both));
}

fn write_all(queue: &mut Queue, wire: &Wire) -> io::Result<()> {
    while queue.len() > 0 {
        match wire.write(queue.front()) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(count) => queue.advance(count),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    wire.flush()
}
