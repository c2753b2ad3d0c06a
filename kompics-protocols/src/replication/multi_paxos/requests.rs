//! This process's own requests: gathered into batches, and sent to the leader until they are
//! applied here or their time is up.

use std::collections::VecDeque;
use std::collections::vec_deque::Drain;

use super::commands::Commands;
use super::retry::Retry;
use super::wire::{Body, Proposal, Ticket};
use crate::prelude::*;
use crate::replication::{
    Failure, ReadReturn, ReconfigureReturn, ReplicatedLog, StateMachine, SubmitReturn,
};

/// A batch of this size takes no more. It stays in the cache from one copy to the next, and the
/// disks can work on it while the next is gathered.
pub(super) const FULL: usize = 128 << 10;

/// While fewer batches than this are unanswered, a new one leaves without waiting to be full.
const EAGER: usize = 3;

/// The most batches that are on their way at once.
const PIPELINE: usize = 32;

/// A request that has yet to return, by its id.
pub(super) enum Waiter<Q> {
    Submit(u64),
    Read(u64, Q),
    Reconfigure(u64),
}

impl<Q> Waiter<Q> {
    pub(super) fn fail<S>(self, cx: &mut Scope, port: Provides<ReplicatedLog<S>>, failure: Failure)
    where
        S: StateMachine,
    {
        match self {
            Waiter::Submit(id) => {
                cx.trigger(&port, SubmitReturn::<S::Response> { id, result: Err(failure) });
            }
            Waiter::Read(id, _) => {
                cx.trigger(&port, ReadReturn::<S::Answer> { id, result: Err(failure) });
            }
            Waiter::Reconfigure(id) => {
                cx.trigger(&port, ReconfigureReturn { id, result: Err(failure) });
            }
        }
    }
}

pub(super) struct Requests<C, Q> {
    me: ProcessId,
    pub(super) incarnation: u64,
    sequence: u64,
    /// Those of the sealed batches, and then those of the open one.
    waiters: VecDeque<Waiter<Q>>,
    sealed: VecDeque<Sealed<C>>,
    sealed_bytes: usize,
    /// How many of the sealed have been sent.
    sent: usize,
    retry: Retry,
    open: Open<C>,
}

struct Open<C> {
    commands: Vec<C>,
    tickets: Vec<Ticket>,
    waiters: usize,
    bytes: usize,
}

struct Sealed<C> {
    proposal: Proposal<C>,
    waiters: usize,
    tick: u64,
}

impl<C: Clone, Q> Requests<C, Q> {
    pub(super) fn new(me: ProcessId, incarnation: u64) -> Self {
        let (waiters, sealed, retry) = Default::default();
        let open = Open { commands: Vec::new(), tickets: Vec::new(), waiters: 0, bytes: 0 };
        Self {
            me,
            incarnation,
            sequence: 0,
            waiters,
            sealed,
            sealed_bytes: 0,
            sent: 0,
            retry,
            open,
        }
    }

    #[inline]
    pub(super) fn bytes(&self) -> usize {
        self.sealed_bytes + self.open.bytes
    }

    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.sealed.is_empty()
    }

    #[inline]
    pub(super) fn has_unsent(&self) -> bool {
        self.open.waiters > 0 || self.sent < self.sealed.len()
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.open.bytes >= FULL
    }

    #[inline]
    pub(super) fn is_eager(&self) -> bool {
        self.sealed.len() < EAGER
    }

    #[inline]
    pub(super) fn add(&mut self, waiter: Waiter<Q>, bytes: usize) {
        self.waiters.push_back(waiter);
        self.open.waiters += 1;
        self.open.bytes += bytes + size_of::<Waiter<Q>>();
    }

    #[inline]
    pub(super) fn add_command(&mut self, id: u64, command: C, bytes: usize) {
        self.open.commands.push(command);
        self.add(Waiter::Submit(id), bytes + size_of::<C>());
    }

    /// Marks the next command as a client's.
    pub(super) fn add_ticket(&mut self, client: u64, sequence: u64) {
        self.open.tickets.push(Ticket { position: self.open.commands.len(), client, sequence });
        self.open.bytes += size_of::<Ticket>();
    }

    /// A change has a batch to itself.
    pub(super) fn add_change(&mut self, id: u64, change: Body<C>, now: u64) {
        self.seal(now);
        self.add(Waiter::Reconfigure(id), 0);
        self.seal_as(change, now);
    }

    /// Closes the open batch, unless it is empty.
    #[inline]
    pub(super) fn seal(&mut self, now: u64) {
        if self.open.waiters > 0 {
            let Open { commands, tickets, .. } = &mut self.open;
            let tickets = (!tickets.is_empty()).then(|| tickets.drain(..).collect());
            let body = Body::Commands(Commands::take(commands), tickets);
            self.seal_as(body, now);
        }
    }

    #[inline]
    fn seal_as(&mut self, body: Body<C>, tick: u64) {
        let waiters = std::mem::take(&mut self.open.waiters);
        let bytes = u32::try_from(std::mem::take(&mut self.open.bytes)).unwrap_or(u32::MAX);
        self.sequence += 1;
        self.sealed_bytes += bytes as usize;
        let Self { me: origin, incarnation, sequence, .. } = *self;
        let proposal = Proposal { origin, incarnation, sequence, is_oldest: false, bytes, body };
        self.sealed.push_back(Sealed { proposal, waiters, tick });
    }

    /// The next proposal to send, if there is room for one.
    #[inline]
    pub(super) fn next(&mut self, now: u64) -> Option<Proposal<C>> {
        if self.open.waiters > 0 && self.is_eager() {
            self.seal(now);
        }
        let Sealed { proposal, .. } =
            self.sealed.get(self.sent).filter(|_| self.sent < PIPELINE)?;
        self.sent += 1;
        Some(Proposal { is_oldest: self.sent == 1, ..proposal.clone() })
    }

    /// Makes it send them all again.
    pub(super) fn rewind(&mut self) {
        self.sent = 0;
    }

    /// The requests that wait here for a proposal that takes effect now. All must be taken.
    #[inline]
    pub(super) fn complete(
        &mut self,
        proposal: &Proposal<C>,
    ) -> impl Iterator<Item = Waiter<Q>> + use<'_, C, Q> {
        let is_own = (proposal.origin, proposal.incarnation) == (self.me, self.incarnation);
        let count = match is_own {
            true => self.remove_first(|first| first.proposal.sequence == proposal.sequence),
            false => None,
        };
        (0..count.unwrap_or(0)).map_while(|_| self.waiters.pop_front())
    }

    /// The requests of the proposals up to the one with this incarnation and sequence number.
    pub(super) fn abandon_until(&mut self, last: (u64, u64)) -> Drain<'_, Waiter<Q>> {
        self.remove_while(|Sealed { proposal, .. }| {
            (proposal.incarnation, proposal.sequence) <= last
        })
    }

    /// Returns the requests that have waited for more than `timeout` ticks.
    pub(super) fn tick(&mut self, now: u64, timeout: u64) -> Drain<'_, Waiter<Q>> {
        self.seal(now);
        if !self.is_idle() && self.retry.is_due() {
            self.rewind();
        }
        self.remove_while(|sealed| now - sealed.tick > timeout)
    }

    fn remove_while(&mut self, is_over: impl Fn(&Sealed<C>) -> bool) -> Drain<'_, Waiter<Q>> {
        let waiters: usize = std::iter::from_fn(|| self.remove_first(&is_over)).sum();
        self.waiters.drain(..waiters)
    }

    /// Returns the number of its waiters, which are left to the caller.
    #[inline]
    fn remove_first(&mut self, is_over: impl Fn(&Sealed<C>) -> bool) -> Option<usize> {
        let sealed = self.sealed.pop_front_if(|sealed| is_over(sealed))?;
        self.sealed_bytes -= sealed.proposal.bytes as usize;
        (self.sent, self.retry) = (self.sent.saturating_sub(1), Retry::default());
        Some(sealed.waiters)
    }
}
