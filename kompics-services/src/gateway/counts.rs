//! What has become of the frames.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use kompics::prelude::*;
use parking_lot::Mutex;
use serde::Serialize;

/// Frames since the start, unless a field says otherwise. Peers and stages that have been removed
/// stay in it. Each component counts in its own time, so the sums agree only when nothing moves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Event)]
#[non_exhaustive]
pub struct Counts {
    /// By name.
    pub suppliers: BTreeMap<String, SupplierCounts>,
    /// By name.
    pub consumers: BTreeMap<String, ConsumerCounts>,
    /// By name.
    pub filters: BTreeMap<String, StageCounts>,
    /// Those whose route was not in the table.
    pub unknown: u64,
    /// The same by route, for the first [`UNKNOWN_ROUTES`](Self::UNKNOWN_ROUTES) such routes.
    pub unknown_routes: BTreeMap<u32, u64>,
    /// Those whose route had no consumer.
    pub discarded: u64,
    /// Those that wait now, for a suspended supplier or route.
    pub held: u64,
}

/// What one supplier has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SupplierCounts {
    /// Its connections now.
    pub connections: u64,
    /// Whole frames.
    pub received: u64,
    /// Frames that were too long, or whose connection ended in the middle.
    pub malformed: u64,
}

/// What has become of the frames for one consumer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ConsumerCounts {
    /// Its connections now.
    pub connections: u64,
    /// Those that its socket has taken whole.
    pub delivered: u64,
    /// Those that wait now.
    pub queued: u64,
    /// Their size, with their headers.
    pub queued_bytes: u64,
    /// Those that it will never get.
    pub dropped: u64,
    /// The times that its queue has overflowed.
    pub overflows: u64,
}

/// The frames that one stage has not passed on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StageCounts {
    /// On purpose.
    pub dropped: u64,
    /// Because it failed or panicked, or made them too long.
    pub failed: u64,
}

/// Goes to every component that counts. The last to add to it answers.
#[derive(Clone, Event)]
pub(super) struct Census(Arc<Mutex<Counts>>, Reply<Counts>);

impl Counts {
    /// How many unknown routes are told apart.
    pub const UNKNOWN_ROUTES: usize = 1024;

    pub(super) fn add(&mut self, other: Self) {
        for (name, more) in other.suppliers {
            let sum = self.suppliers.entry(name).or_default();
            sum.connections += more.connections;
            sum.received += more.received;
            sum.malformed += more.malformed;
        }
        for (name, more) in other.consumers {
            let sum = self.consumers.entry(name).or_default();
            sum.connections += more.connections;
            sum.delivered += more.delivered;
            sum.queued += more.queued;
            sum.queued_bytes += more.queued_bytes;
            sum.dropped += more.dropped;
            sum.overflows += more.overflows;
        }
        // Only the router counts the rest.
        self.filters.extend(other.filters);
        self.unknown_routes.extend(other.unknown_routes);
        self.unknown += other.unknown;
        self.discarded += other.discarded;
        self.held += other.held;
    }
}

/// The totals, on one line.
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let received: u64 = self.suppliers.values().map(|it| it.received).sum();
        let delivered: u64 = self.consumers.values().map(|it| it.delivered).sum();
        let dropped: u64 = self.consumers.values().map(|it| it.dropped).sum();
        let filtered: u64 = self.filters.values().map(|it| it.dropped + it.failed).sum();
        write!(f, "{received} frames received, {delivered} delivered, {dropped} dropped, ")?;
        write!(f, "{filtered} filtered out, {} for unknown routes", self.unknown)
    }
}

impl Census {
    pub(super) fn new(reply: Reply<Counts>) -> Self {
        Self(Arc::default(), reply)
    }

    pub(super) fn add(self, cx: &mut Scope, counts: Counts) {
        self.0.lock().add(counts);
        if let Some(sum) = Arc::into_inner(self.0) {
            cx.reply(self.1, sum.into_inner());
        }
    }
}
