//! What the gateway's components tell each other.
//!
//! Frames go from the streams through the connector, a supplier's handler and the router, to the
//! handlers of the consumers. A [`Plan`] goes from the configurator through the router to the
//! connector, which then dismisses the peers that are not in it. So a consumer has its last frame
//! before it is dismissed, and a supplier has its routes before it is connected.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use kompics::prelude::*;
use kompics_net::streams::{Closed, Drained, Ended, Opened, Receipt, Received, StreamId};
use smallvec::SmallVec;

use super::counts::Census;
use super::{Config, Counts};

/// The way to a peer's handler, by which the others also know that peer.
pub(super) type Inbox = Channel<(Opened, Read, Drained, Ended, Closed, Delivery, Notice)>;

#[derive(Clone, Event)]
pub(super) enum Notice {
    Configure(Arc<Config>),
    /// The peer is somewhere else now, so its connections have to end.
    Moved,
    /// No more connections or frames will be sent its way. It answers with [`Retired`].
    Dismissed,
    Count(Census),
}

/// A peer's handler has nothing left to do.
#[derive(Clone, Event)]
pub(super) struct Retired(pub(super) Inbox, pub(super) Counts);

/// A configuration, with the handlers of its peers.
#[derive(Clone, Default, Event)]
pub(super) struct Plan {
    pub(super) config: Arc<Config>,
    pub(super) suppliers: BTreeMap<String, Inbox>,
    pub(super) consumers: BTreeMap<String, Inbox>,
    pub(super) reply: Option<Reply<Done>>,
}

/// A plan is in force.
#[derive(Clone, Event)]
pub(super) struct Done;

/// Bytes on their way to a peer's handler.
#[derive(Clone, Event)]
pub(super) struct Read(pub(super) Received, pub(super) Underway);

/// A clone goes with each read as far as the router, which so knows whether more is about to come.
#[derive(Clone, Default)]
pub(super) struct Underway(Arc<()>);

/// Whole frames from one connection.
#[derive(Clone)]
pub(super) struct Parcel {
    pub(super) bytes: Bytes,
    pub(super) frames: u64,
    pub(super) ticket: Arc<Ticket>,
}

/// A parcel on its way to the router.
#[derive(Clone, Event)]
pub(super) struct Arrival {
    pub(super) supplier: Inbox,
    pub(super) stream: StreamId,
    pub(super) underway: Option<Underway>,
    pub(super) parcel: Parcel,
}

/// Whole frames for one consumer, with the tickets of the parcels that they are from.
#[derive(Clone, Event)]
pub(super) struct Delivery {
    pub(super) bytes: Bytes,
    pub(super) frames: u64,
    pub(super) tickets: SmallVec<[Arc<Ticket>; 2]>,
}

/// While it exists, the bytes of a parcel count against their connection and their supplier. That
/// is all the flow control there is: whoever cannot take a parcel yet keeps its ticket.
pub(super) struct Ticket {
    _receipt: Receipt,
    load: Load,
    bytes: usize,
}

/// The bytes of one supplier that have tickets.
#[derive(Clone, Default)]
pub(super) struct Load(Arc<AtomicUsize>);

impl Underway {
    /// Whether there is any clone but the connector's and the router's own.
    pub(super) fn has_more(&self) -> bool {
        Arc::strong_count(&self.0) > 2
    }
}

impl Load {
    /// About the memory that a parcel takes beside its frames.
    const OVERHEAD: usize = 256;

    pub(super) fn bytes(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub(super) fn ticket(&self, receipt: Receipt, bytes: usize) -> Arc<Ticket> {
        let bytes = bytes + Self::OVERHEAD;
        self.0.fetch_add(bytes, Relaxed);
        Arc::new(Ticket { _receipt: receipt.resized(bytes), load: self.clone(), bytes })
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.load.0.fetch_sub(self.bytes, Relaxed);
    }
}
