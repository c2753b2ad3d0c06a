//! The Supplier Handler: it makes frames of what one supplier's connections bring.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use kompics::prelude::*;
use kompics_net::sockets::Address;
use kompics_net::streams::{
    Abort, Close, Closed, Ended, Opened, Received, Resume, StreamId, Streams,
};

use super::events::{Arrival, Inbox, Load, Notice, Parcel, Read, Retired};
use super::frame::Assembler;
use super::{Counts, SupplierCounts, router};

/// New connections are not read while this much of the supplier's is held up. Each has a bound of its
/// own, but one that has closed makes room for the next.
const LOAD_BYTES: usize = 16 << 20;

/// A connection that has to end has sent everything once it has been quiet for this long.
const QUIET: Duration = Duration::from_millis(200);

pub(super) struct SupplierHandler {
    name: String,
    inbox: Inbox,
    streams: Uses<Streams>,
    router: router::Input,
    retirements: Channel<Retired>,
    payload_bytes: u32,
    drain_time: Duration,
    connections: HashMap<StreamId, Connection>,
    /// Those that are not read yet, oldest first.
    waiting: VecDeque<StreamId>,
    load: Load,
    /// Once it is dismissed, the time by which all connections have to end.
    deadline: Option<Duration>,
    review: Option<Timer>,
    counts: SupplierCounts,
}

struct Connection {
    address: Address,
    assembler: Assembler,
    /// The time by which it has to end.
    deadline: Option<Duration>,
    /// It has sent nothing since the last review, and nothing has kept it from that.
    is_quiet: bool,
}

impl Component for SupplierHandler {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.set_name(&self.name);
        cx.subscribe(&self.inbox, Self::receive);
        cx.subscribe(&self.inbox, Self::open);
        cx.subscribe(&self.inbox, |this, cx, Ended(stream)| {
            this.forget(stream);
            cx.trigger(&this.streams, Close(stream));
        });
        cx.subscribe(&self.inbox, |this, _, Closed { stream, .. }| this.forget(stream));
        cx.subscribe(&self.inbox, Self::heed);
    }
}

impl SupplierHandler {
    pub(super) fn new(
        name: String,
        inbox: Inbox,
        streams: Uses<Streams>,
        router: router::Input,
        retirements: Channel<Retired>,
    ) -> Self {
        let (payload_bytes, drain_time, connections, waiting) = Default::default();
        let (load, deadline, review, counts) = Default::default();
        Self {
            name,
            inbox,
            streams,
            router,
            retirements,
            payload_bytes,
            drain_time,
            connections,
            waiting,
            load,
            deadline,
            review,
            counts,
        }
    }

    fn open(&mut self, cx: &mut Context<Self>, Opened { stream, address, .. }: Opened) {
        let (assembler, deadline) = (Assembler::default(), self.deadline);
        self.connections
            .insert(stream, Connection { address, assembler, deadline, is_quiet: false });
        self.waiting.push_back(stream);
        self.let_in(cx);
    }

    fn let_in(&mut self, cx: &mut Context<Self>) {
        if self.load.bytes() < LOAD_BYTES {
            self.waiting.drain(..).for_each(|stream| cx.trigger(&self.streams, Resume(stream)));
        } else if !self.waiting.is_empty() {
            self.plan_review(cx);
        }
    }

    fn receive(&mut self, cx: &mut Context<Self>, Read(received, underway): Read) {
        let Received { stream, bytes, receipt, .. } = received;
        let Some(connection) = self.connections.get_mut(&stream) else { return };
        let limit = self.payload_bytes;
        connection.is_quiet = false;
        let (bytes, frames) = connection.assembler.push(bytes, limit);
        if frames > 0 {
            let ticket = self.load.ticket(receipt, bytes.len());
            let parcel = Parcel { bytes: bytes.into(), frames, ticket };
            let (supplier, underway) = (self.inbox, Some(underway));
            cx.trigger(&self.router, Arrival { supplier, stream, underway, parcel });
            self.counts.received += frames;
        }
        if let Some(length) = connection.assembler.announced().filter(|length| *length > limit) {
            tracing::warn!(
                "supplier {} at {} is disconnected: it has announced a payload of {length} bytes, \
                 and the limit is {limit}",
                self.name,
                connection.address
            );
            self.counts.malformed += 1;
            self.connections.remove(&stream);
            cx.trigger(&self.streams, Abort(stream));
        }
    }

    fn forget(&mut self, stream: StreamId) {
        if let Some(Connection { address, assembler, .. }) = self.connections.remove(&stream)
            && let bytes @ 1.. = assembler.partial_bytes()
        {
            tracing::warn!(
                "supplier {} at {address} has ended {bytes} bytes into a frame",
                self.name
            );
            self.counts.malformed += 1;
        }
    }

    fn heed(&mut self, cx: &mut Context<Self>, notice: Notice) {
        match notice {
            Notice::Configure(config) => {
                (self.payload_bytes, self.drain_time) = (config.payload_bytes, config.drain_time);
            }
            Notice::Moved => _ = self.wind_up(cx),
            Notice::Dismissed => self.deadline = Some(self.wind_up(cx)),
            Notice::Count(census) => census.add(cx, self.counts()),
        }
    }

    /// Gives the connections a deadline, and returns it.
    fn wind_up(&mut self, cx: &mut Context<Self>) -> Duration {
        let deadline = cx.now().saturating_add(self.drain_time);
        for connection in self.connections.values_mut() {
            connection.deadline.get_or_insert(deadline);
            connection.is_quiet = self.load.bytes() == 0;
        }
        // A whole quiet time has to pass, in which connections that were on their way arrive too.
        self.review.take().into_iter().for_each(|review| cx.cancel(review));
        self.plan_review(cx);
        deadline
    }

    fn plan_review(&mut self, cx: &mut Context<Self>) {
        self.review.get_or_insert_with(|| cx.after(QUIET, Self::review));
    }

    fn review(&mut self, cx: &mut Context<Self>) {
        let (now, is_free) = (cx.now(), self.load.bytes() == 0);
        let mut ending = Vec::new();
        for (stream, connection) in &mut self.connections {
            let was_quiet = std::mem::replace(&mut connection.is_quiet, is_free) && is_free;
            let Some(deadline) = connection.deadline else { continue };
            if !was_quiet && deadline <= now {
                let (name, address) = (&self.name, &connection.address);
                tracing::warn!("supplier {name} at {address} is cut off, and may have sent more");
            }
            ending.extend((was_quiet || deadline <= now).then_some(*stream));
        }
        for stream in ending {
            self.forget(stream);
            // `Close` would let it go on writing, with no error and into the void.
            cx.trigger(&self.streams, Abort(stream));
        }
        self.review = None;
        self.let_in(cx);
        if self.connections.values().any(|connection| connection.deadline.is_some()) {
            self.plan_review(cx);
        } else if self.deadline.take().is_some() {
            cx.trigger(&self.retirements, Retired(self.inbox, self.counts()));
            self.counts = SupplierCounts::default();
        }
    }

    fn counts(&self) -> Counts {
        let own = SupplierCounts { connections: self.connections.len() as u64, ..self.counts };
        Counts { suppliers: [(self.name.clone(), own)].into(), ..Counts::default() }
    }
}
