//! The reactor's side of the streams.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use foldhash::HashMap;
use kompics::Carries;
use kompics::prelude::*;
use parking_lot::Mutex;

use super::flow::UNHANDLED_BYTES;
use super::requests::Options;
use super::{
    Closed, Congested, Dial, DialFailed, Drained, Ended, Listen, Opened, Receipt, Received,
    StreamId, Streams, Writer,
};
use crate::sockets::logic::after;
use crate::sockets::outlet::{Outlet, Pressure};
use crate::sockets::reactor::{Ending, Id, Reactor, Service, Signals};
use crate::sockets::{ConnectionError, Limits, ListenerId};

/// Arrivals are published at the end of a turn, or when there are this many.
const BATCH: usize = 64;

/// The streams that can be written to.
pub(super) type Table = Arc<Mutex<HashMap<StreamId, Arc<Shared>>>>;

/// What the component, the reactor and the user's events know of a stream.
pub(super) struct Shared {
    pub(super) outlet: Outlet,
    pub(super) is_paused: AtomicBool,
    /// Whether it is in the component's list of streams to flush.
    pub(super) is_touched: AtomicBool,
    /// Whether its writer waits to hear of room.
    pub(super) is_awaited: AtomicBool,
    pub(super) unhandled: AtomicUsize,
}

pub(super) enum Order {
    Listen(Listen),
    StopListening(ListenerId),
    Dial(Dial, Arc<Shared>),
    Close(StreamId),
    Abort(StreamId, Option<ConnectionError>),
}

pub(super) struct Switchboard {
    port: Provides<Streams>,
    table: Table,
    orders: mpsc::Receiver<Order>,
    /// The id that is nudged when there are orders.
    desk: Id,
    /// With the name that callers must have.
    listeners: HashMap<ListenerId, (Options, Option<String>)>,
    streams: HashMap<Id, Stream>,
    arrivals: Vec<Received>,
}

struct Stream {
    shared: Arc<Shared>,
    is_open: bool,
    is_closing: bool,
}

impl Shared {
    pub(super) fn new(
        StreamId(id): StreamId,
        options: Options,
        limits: &Limits,
        signals: &Arc<Signals>,
    ) -> Arc<Self> {
        let outlet =
            Outlet::new(options.queue_bytes.unwrap_or(limits.queue_bytes), signals.nudge(id));
        let (is_touched, is_awaited, unhandled) = Default::default();
        Arc::new(Self {
            outlet,
            is_paused: options.is_paused.into(),
            is_touched,
            is_awaited,
            unhandled,
        })
    }
}

impl Switchboard {
    pub(super) fn new(
        port: Provides<Streams>,
        table: Table,
        orders: mpsc::Receiver<Order>,
        desk: Id,
    ) -> Self {
        let (listeners, streams, arrivals) = Default::default();
        Self { port, table, orders, desk, listeners, streams, arrivals }
    }

    fn obey(&mut self, reactor: &mut Reactor) {
        while let Ok(order) = self.orders.try_recv() {
            match order {
                Order::Listen(Listen { listener, options, caller }) => {
                    self.listeners.insert(listener.id(), (options, caller));
                    let address = listener.address().clone();
                    if let Err(error) = reactor.listen(listener) {
                        tracing::error!("cannot listen on {address}: {error}");
                    }
                }
                Order::StopListening(listener) => {
                    reactor.accept_waiting(self, listener);
                    self.listeners.remove(&listener);
                    reactor.stop_listening(listener);
                }
                Order::Dial(Dial { stream: StreamId(id), destination, .. }, shared) => {
                    self.streams.insert(id, Stream { shared, is_open: false, is_closing: false });
                    reactor.dial(id, destination);
                }
                Order::Close(StreamId(id)) => self.close(reactor, id),
                Order::Abort(StreamId(id), error) => self.forget(reactor, id, error),
            }
        }
    }

    fn close(&mut self, reactor: &mut Reactor, id: Id) {
        let Some(stream) = self.streams.get_mut(&id).filter(|it| !it.is_closing) else { return };
        stream.is_closing = true;
        if stream.is_open {
            reactor.alarms.set(id, Some(after(Instant::now(), reactor.limits.silence_time)));
            reactor.resume(id);
            self.attend(reactor, id);
        } else if !stream.shared.outlet.has_backlog() {
            self.forget(reactor, id, None);
        } else {
            // What has been written gets the attempt that is under way, or else one more.
            reactor.hurry(id);
        }
    }

    fn forget(&mut self, reactor: &mut Reactor, id: Id, error: Option<ConnectionError>) {
        let Some(Stream { shared, .. }) = self.streams.remove(&id) else { return };
        reactor.stop_dialling(id);
        reactor.close(id, None);
        self.table.lock().remove(&StreamId(id));
        shared.outlet.switch(None);
        let unsent = shared.outlet.unsent_bytes();
        self.tell(reactor, Closed { stream: StreamId(id), error, unsent });
    }

    fn tell<E: Event, Which>(&mut self, reactor: &Reactor, event: E)
    where
        <Streams as Port>::Indications: Carries<E, Which>,
    {
        self.publish(reactor);
        reactor.uplink.publish(&self.port, [event]);
    }
}

impl Service for Switchboard {
    fn opened(&mut self, reactor: &mut Reactor, id: Id) -> Result<(), ConnectionError> {
        let connection = reactor.connection(id).expect("it has just opened");
        let (stream, listener) = (StreamId(id), connection.listener);
        let listen = listener.and_then(|it| self.listeners.get(&it));
        if let Some((_, Some(name))) = listen {
            connection.wire.authenticate(name)?;
        }
        let state = self.streams.entry(id).or_insert_with(|| {
            let options = listen.map(|(options, _)| *options).unwrap_or_default();
            let shared = Shared::new(stream, options, &reactor.limits, &reactor.signals);
            self.table.lock().insert(stream, shared.clone());
            Stream { shared, is_open: false, is_closing: false }
        });
        state.is_open = true;
        state.shared.outlet.switch(Some(connection.wire.clone()));
        let was_closing = std::mem::take(&mut state.is_closing);
        let (address, writer) = (connection.address.clone(), Writer(state.shared.clone()));
        let user = connection.user();
        self.tell(reactor, Opened { stream, listener, address, writer, user });
        reactor.settle(id);
        reactor.stop_dialling(id);
        if was_closing {
            self.close(reactor, id)
        } else {
            self.attend(reactor, id)
        }
        Ok(())
    }

    fn received(
        &mut self,
        reactor: &mut Reactor,
        id: Id,
        bytes: &[u8],
    ) -> Result<(), ConnectionError> {
        if let Some(stream) = self.streams.get(&id).filter(|stream| !stream.is_closing) {
            let receipt = Receipt::new(&stream.shared, bytes.len());
            self.arrivals.push(Received { stream: StreamId(id), bytes: bytes.into(), receipt });
        }
        if self.arrivals.len() >= BATCH {
            self.publish(reactor);
        }
        Ok(())
    }

    fn ended(&mut self, reactor: &mut Reactor, id: Id) {
        match self.streams.get(&id) {
            Some(stream) if !stream.is_closing => self.tell(reactor, Ended(StreamId(id))),
            _ => self.attend(reactor, id),
        }
    }

    fn closed(&mut self, reactor: &mut Reactor, Ending { id, address, error }: Ending) {
        match (self.streams.get(&id), error) {
            (Some(Stream { is_open: false, is_closing, .. }), Some(error))
                if !is_closing || reactor.is_dialling(id) =>
            {
                self.tell(reactor, DialFailed { stream: StreamId(id), error });
            }
            (Some(_), error) => self.forget(reactor, id, error),
            (None, None | Some(ConnectionError::Io(_))) => {}
            (None, Some(error)) => tracing::error!("closed the connection with {address}: {error}"),
        }
    }

    fn attend(&mut self, reactor: &mut Reactor, id: Id) {
        if id == self.desk {
            return self.obey(reactor);
        }
        let Some(stream) = self.streams.get(&id) else { return };
        let pressure = stream.shared.outlet.drain();
        let is_clear = stream.is_open && !stream.shared.outlet.has_backlog();
        let is_finished = stream.is_closing && is_clear;
        let is_awaited = is_clear && stream.shared.is_awaited.swap(false, SeqCst);
        match pressure.or(is_awaited.then_some(Pressure::Drained)) {
            Some(Pressure::Congested) => self.tell(reactor, Congested(StreamId(id))),
            Some(Pressure::Drained) => self.tell(reactor, Drained(StreamId(id))),
            None => {}
        }
        // Closing before the other side's end has been read would reset the connection, and throw
        // away what the kernel has yet to send.
        if is_finished && reactor.connection(id).is_some_and(|it| it.wire.finish() && it.has_ended)
        {
            self.forget(reactor, id, None);
        }
    }

    fn has_room(&mut self, reactor: &Reactor) -> bool {
        reactor.uplink.has_room(&self.port)
    }

    fn may_read(&self, id: Id) -> bool {
        self.streams.get(&id).is_none_or(|Stream { shared, is_closing, .. }| {
            let is_behind = shared.unhandled.load(SeqCst) >= UNHANDLED_BYTES;
            *is_closing || !(is_behind || shared.is_paused.load(SeqCst))
        })
    }

    fn publish(&mut self, reactor: &Reactor) {
        if !self.arrivals.is_empty() {
            reactor.uplink.publish(&self.port, self.arrivals.drain(..));
        }
    }

    fn wind_down(&mut self, reactor: &mut Reactor) -> bool {
        self.obey(reactor);
        let open = self.streams.iter().filter(|(_, stream)| !stream.is_closing);
        let open: Vec<Id> = open.map(|(id, _)| *id).collect();
        open.into_iter().for_each(|id| self.close(reactor, id));
        !self.streams.is_empty()
    }
}

impl Drop for Switchboard {
    /// The user may keep events for longer, and with them the outlets and their sockets.
    fn drop(&mut self) {
        self.streams.values().for_each(|stream| stream.shared.outlet.switch(None));
    }
}
