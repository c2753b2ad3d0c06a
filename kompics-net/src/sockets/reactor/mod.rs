//! The thread that serves the sockets. It accepts, dials, does TLS and reads; what the bytes mean
//! is up to a [`Service`].

mod accepting;
mod connection;
mod dialling;
mod reading;
mod thread;
mod uplink;

use std::collections::{BTreeSet, VecDeque};
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use kompics::Lookout;
use mio::{Events, Poll, Token};

use self::connection::Connection;
pub(crate) use self::connection::Ending;
pub(crate) use self::dialling::Destination;
use self::dialling::Dial;
use self::reading::Buffers;
pub(crate) use self::thread::{Running, Signals};
use self::uplink::Uplink;
use super::logic::after;
use super::logic::agenda::Agenda;
use super::{ConnectionError, Connectors, Limits, Listener};

const WAKER: Token = Token(0);

/// A listener, a connection, a dial with its connections one after another, or an alarm. Ids are
/// not reused, so a stale one finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub(crate) usize);

impl Id {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(WAKER.0 + 1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// What a reactor works for. An error closes that connection.
pub(crate) trait Service: Send + 'static {
    /// Bytes can flow. The connection has to be [settled](Reactor::settle) in time.
    fn opened(&mut self, reactor: &mut Reactor, id: Id) -> Result<(), ConnectionError>;

    fn received(
        &mut self,
        reactor: &mut Reactor,
        id: Id,
        bytes: &[u8],
    ) -> Result<(), ConnectionError>;

    /// A UDP listener has received this. Returns the answer.
    fn datagram(&mut self, _: &mut Reactor, _from: SocketAddr, _: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// The other side will send no more.
    fn ended(&mut self, reactor: &mut Reactor, id: Id);

    /// A connection is gone, or an attempt at one has failed.
    fn closed(&mut self, reactor: &mut Reactor, ending: Ending);

    /// It has become writable or has been nudged, or its alarm is due.
    fn attend(&mut self, reactor: &mut Reactor, id: Id);

    /// Whether settled connections may be read at all.
    fn has_room(&mut self, reactor: &Reactor) -> bool;

    /// Whether this one may. If not, it is asked again after a nudge.
    fn may_read(&self, _: Id) -> bool {
        true
    }

    /// Publishes what the reads of this turn have brought.
    fn publish(&mut self, reactor: &Reactor);

    /// Called each turn once the reactor is stopping. Returns whether anything is left to wait for.
    fn wind_down(&mut self, reactor: &mut Reactor) -> bool;
}

pub(crate) struct Reactor {
    pub(crate) limits: Limits,
    pub(crate) uplink: Uplink,
    pub(crate) signals: Arc<Signals>,
    pub(crate) alarms: Agenda<Id>,
    pub(crate) is_stopping: bool,
    poll: Poll,
    connectors: Connectors,
    listeners: HashMap<Id, Listener>,
    dials: HashMap<Id, Dial>,
    connections: HashMap<Id, Connection>,
    /// How many of them were accepted, and those among these that are not settled.
    accepted: usize,
    strangers: BTreeSet<Id>,
    /// The connections that may have something to read, in the order of their turns.
    ready: VecDeque<Id>,
    /// Likewise, those that wait for the subscribers to have room.
    held: VecDeque<Id>,
    /// What the service has yet to hear of. It is never called from within its own calls.
    endings: VecDeque<Ending>,
    lookout: Lookout,
}

impl Reactor {
    fn new(
        poll: Poll,
        signals: Arc<Signals>,
        uplink: Uplink,
        limits: Limits,
        connectors: Connectors,
    ) -> Self {
        Self {
            limits,
            uplink,
            signals,
            alarms: Agenda::new(),
            is_stopping: false,
            poll,
            connectors,
            listeners: HashMap::default(),
            dials: HashMap::default(),
            connections: HashMap::default(),
            accepted: 0,
            strangers: BTreeSet::new(),
            ready: VecDeque::new(),
            held: VecDeque::new(),
            endings: VecDeque::new(),
            lookout: Lookout::default(),
        }
    }

    fn run(mut self, mut service: impl Service) -> anyhow::Result<()> {
        let (mut events, mut buffers) = (Events::with_capacity(1024), Buffers::new());
        while !self.signals.stop.load(SeqCst) {
            self.turn(&mut service, &mut events, &mut buffers, None)?;
        }
        self.is_stopping = true;
        self.listeners.clear();
        let deadline = after(Instant::now(), self.limits.linger);
        while service.wind_down(&mut self) && Instant::now() < deadline {
            self.turn(&mut service, &mut events, &mut buffers, Some(deadline))?;
        }
        Ok(())
    }

    /// Waits for events, at the latest `until` the given time, then reads and does what is due.
    fn turn(
        &mut self,
        service: &mut impl Service,
        events: &mut Events,
        buffers: &mut Buffers,
        until: Option<Instant>,
    ) -> anyhow::Result<()> {
        let has_work = self.can_read(service) || !self.endings.is_empty();
        let now = Instant::now();
        let is_searching = !has_work && self.lookout.wait(now);
        let next = self.alarms.next().into_iter().chain(until).min();
        let timeout = next.map(|next| next.saturating_duration_since(now));
        let timeout = if has_work || is_searching { Some(Duration::ZERO) } else { timeout };
        match self.poll.poll(events, timeout) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            polled => polled?,
        }
        let now = Instant::now();
        for event in &*events {
            match event.token() {
                WAKER => self.woken(service, now),
                Token(id) if self.listeners.contains_key(&Id(id)) => {
                    self.alarms.set(Id(id), Some(now));
                }
                Token(id) => self.note(service, Id(id), event),
            }
        }
        if self.read_ready(service, buffers) {
            self.lookout.begin(now);
        }
        while let Some(id) = self.alarms.take_due(now) {
            self.ring(service, id, buffers);
            self.report_endings(service);
        }
        self.report_endings(service);
        service.publish(self);
        Ok(self.uplink.check()?)
    }

    fn woken(&mut self, service: &mut impl Service, now: Instant) {
        let found = std::mem::take(&mut *self.signals.found.lock());
        found.into_iter().for_each(|(id, found)| self.found(id, found));
        let nudged = std::mem::take(&mut *self.signals.nudged.lock());
        for id in nudged {
            if self.listeners.contains_key(&id) {
                self.alarms.set(id, Some(now));
            } else {
                self.resume(id);
                service.attend(self, id);
            }
        }
    }

    fn ring(&mut self, service: &mut impl Service, id: Id, buffers: &mut Buffers) {
        if let Some(connection) = self.connections.get(&id) {
            let is_settled = connection.is_settled();
            let error = if is_settled { ConnectionError::Silent } else { ConnectionError::Stalled };
            self.close(id, Some(error));
        } else if self.listeners.contains_key(&id) {
            self.accept(service, id, buffers);
        } else if self.dials.contains_key(&id) {
            self.advance(id);
        } else {
            service.attend(self, id);
        }
    }

    fn report_endings(&mut self, service: &mut impl Service) {
        while let Some(ending) = self.endings.pop_front() {
            service.closed(self, ending);
        }
    }
}
