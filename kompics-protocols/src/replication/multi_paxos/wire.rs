//! What replicas send each other. Ballots, slots and proposals are stored too, so they are a format.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::commands::Commands;
use super::process_set::ProcessSet;
use crate::prelude::*;
use crate::replication::Failure;

/// The version of what is sent and stored.
pub(super) const FORMAT: u32 = 1;

/// A message between the replicas of a log with commands `C`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wire<C>(pub(super) Packet<C>);

impl<C: fmt::Debug> fmt::Debug for Wire<C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Slots are counted from zero, so `decided` and `end` are both a count and the next index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Packet<C> {
    Status(Status),
    Forward {
        hops: u8,
        proposal: Proposal<C>,
    },
    Prepare {
        ballot: Ballot,
    },
    /// `slots` are all that the sender has accepted from `decided` on.
    Promise {
        ballot: Ballot,
        decided: u64,
        slots: Vec<Slot<C>>,
    },
    Accept {
        ballot: Ballot,
        index: u64,
        proposal: Proposal<C>,
        decided: u64,
    },
    /// Each slot before `end` is on the sender's disk, from this ballot or decided.
    Accepted {
        ballot: Ballot,
        end: u64,
    },
    Commit {
        ballot: Ballot,
        decided: u64,
    },
    /// Asks for what is decided from `index` on, or for the rest of a snapshot.
    Fetch {
        index: u64,
        resume: Option<(Label, u64)>,
    },
    Decided {
        index: u64,
        proposals: Vec<Proposal<C>>,
        decided: u64,
    },
    Chunk {
        label: Label,
        offset: u64,
        bytes: Bytes,
    },
}

/// Each set of members runs a Paxos of its own, which `epoch` names. Round zero has no leader.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Ballot {
    pub(super) epoch: u64,
    pub(super) round: u64,
    pub(super) leader: ProcessId,
}

impl Ballot {
    pub(super) fn lowest(epoch: u64) -> Self {
        Self { epoch, round: 0, leader: ProcessId::new(0) }
    }
}

impl fmt::Debug for Ballot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.epoch, self.round, self.leader)
    }
}

/// The heartbeat. It repeats all that a lost `Accepted` or `Commit` would have said.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Status {
    /// The sender's incarnation and a counter, by which an overtaken one is known.
    pub(super) serial: (u64, u64),
    pub(super) format: u32,
    pub(super) members: ProcessSet,
    pub(super) hears: ProcessSet,
    pub(super) promised: Ballot,
    /// The links between the sender and a leader or candidate, if it knows a way to one.
    pub(super) distance: Option<u8>,
    pub(super) is_leader: bool,
    pub(super) accepted: u64,
    pub(super) decided: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Slot<C> {
    pub(super) ballot: Ballot,
    pub(super) proposal: Proposal<C>,
}

/// One process's batch of requests, which fills one slot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Proposal<C> {
    pub(super) origin: ProcessId,
    pub(super) incarnation: u64,
    pub(super) sequence: u64,
    /// Its origin waits for no earlier one, so it may pass those that are missing.
    pub(super) is_oldest: bool,
    /// About what its commands take, in memory or encoded.
    pub(super) bytes: u32,
    pub(super) body: Body<C>,
}

impl<C> Proposal<C> {
    /// What it counts for in a log. A slot has a cost of its own, above all on a disk.
    pub(super) fn weight(&self) -> usize {
        self.bytes as usize + 1024
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Body<C> {
    /// Reads stay with their origin, so a batch of reads alone has no commands.
    Commands(Commands<C>, Option<Arc<[Ticket]>>),
    /// On its way to the leader, which makes it one of the next two.
    Change {
        remove: ProcessSet,
        add: ProcessSet,
    },
    Members(ProcessSet),
    Refusal(Failure),
}

/// Marks the command at `position` in its batch as a client's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub(super) position: usize,
    pub(super) client: u64,
    pub(super) sequence: u64,
}

/// Names the bytes of a snapshot. Two of one state may differ, as a hash map's order does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Label {
    /// The number of slots that it stands for.
    pub(super) end: u64,
    pub(super) length: u64,
    pub(super) checksum: u64,
}

#[inline]
pub(super) fn encoded_length(value: &impl Serialize) -> postcard::Result<usize> {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default())
}
