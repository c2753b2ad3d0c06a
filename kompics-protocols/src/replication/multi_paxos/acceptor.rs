//! The acceptor's part. It tells nobody of a promise or a slot until that is on its disk.

use std::collections::BTreeMap;

use super::MultiPaxos;
use super::log::Log;
use super::proposer::{Role, WINDOW};
use super::wire::{Ballot, Packet, Proposal, Slot};
use crate::prelude::*;
use crate::replication::StateMachine;

pub(super) struct Acceptor<C> {
    pub(super) promised: Ballot,
    /// Each slot before this is decided, or is from the promised ballot. Later ones are from
    /// earlier ballots, and stay until they are replaced, since they may have been decided.
    pub(super) matched: u64,
    /// The latest proposals of the promised ballot that have come ahead of their turn.
    early: BTreeMap<u64, Proposal<C>>,
    /// The last `promised` and `matched` to have reached the disk.
    durable: (Ballot, u64),
}

impl<C> Acceptor<C> {
    pub(super) fn new(promised: Ballot) -> Self {
        Self { promised, matched: 0, early: BTreeMap::new(), durable: (promised, 0) }
    }

    pub(super) fn promise(&mut self, ballot: Ballot, log: &Log<C>) {
        self.promised = ballot;
        self.early.clear();
        let undecided = log.range(log.decided..u64::MAX);
        let of_this_ballot = undecided.take_while(|(_, slot)| slot.ballot == ballot);
        self.matched = log.decided + of_this_ballot.count() as u64;
    }

    #[inline]
    pub(super) fn accept(&mut self, log: &mut Log<C>, proposal: Proposal<C>) {
        log.put(self.matched, Slot { ballot: self.promised, proposal });
        self.matched += 1;
    }

    /// Accepts the early proposals whose turn has come.
    #[inline]
    pub(super) fn close_gap(&mut self, log: &mut Log<C>) {
        self.matched = self.matched.max(log.decided);
        while let Some(first) = self.early.first_entry().filter(|e| *e.key() <= self.matched) {
            let (index, proposal) = first.remove_entry();
            if index == self.matched {
                self.accept(log, proposal);
            }
        }
    }

    /// The `end` that has been acknowledged in the promised ballot.
    pub(super) fn acknowledged(&self) -> u64 {
        if self.durable.0 == self.promised { self.durable.1 } else { 0 }
    }
}

impl<S: StateMachine> MultiPaxos<S> {
    /// Whether it may take part in another's ballot, which it promises if it is new. It takes no
    /// part in an epoch until it has the whole log that leads to it.
    #[inline]
    pub(super) fn follow(&mut self, ballot: Ballot) -> bool {
        ballot == self.acceptor.promised || self.follow_another(ballot)
    }

    #[cold]
    fn follow_another(&mut self, ballot: Ballot) -> bool {
        if ballot > self.acceptor.promised && ballot.epoch == self.state.epoch {
            self.acceptor.promise(ballot, &self.log);
            self.role = Role::Follower;
            self.election.quiet_until = self.now + 2;
            self.needs_review = true;
        }
        ballot == self.acceptor.promised
    }

    pub(super) fn on_prepare(&mut self, cx: &mut Context<Self>, from: ProcessId, ballot: Ballot) {
        if self.follow(ballot) {
            let decided = self.log.decided;
            let slots = self.log.range(decided..u64::MAX).map(|(_, slot)| slot.clone()).collect();
            let promise = Packet::Promise { ballot, decided, slots };
            self.persist(cx, move |this, cx| this.send(cx, from, promise));
        }
    }

    #[inline]
    pub(super) fn on_accept(
        &mut self,
        cx: &mut Context<Self>,
        ballot: Ballot,
        (index, proposal): (u64, Proposal<S::Command>),
        decided: u64,
    ) {
        if !self.follow(ballot) || self.is_disk_behind() {
            return;
        }
        let before = self.acceptor.matched;
        if index == before {
            self.acceptor.accept(&mut self.log, proposal);
            self.acceptor.close_gap(&mut self.log);
        } else if index > before {
            self.acceptor.early.insert(index, proposal);
            if self.acceptor.early.len() as u64 > WINDOW {
                self.acceptor.early.pop_first();
            }
        }
        // A slot that it had before a restart has not been acknowledged in this life.
        if self.acceptor.matched > before || self.acceptor.acknowledged() <= index.min(before) {
            self.acknowledge(cx);
        }
        // Afterwards, so that the disk works while this does.
        if self.stable.is_some() {
            cx.flush();
        }
        self.on_commit(cx, ballot.leader, ballot, decided);
    }

    /// Only a slot from the leader's own ballot is sure to hold what that leader has decided.
    #[inline]
    pub(super) fn on_commit(
        &mut self,
        cx: &mut Context<Self>,
        from: ProcessId,
        ballot: Ballot,
        decided: u64,
    ) {
        if ballot == self.acceptor.promised {
            self.decide_until(cx, decided.min(self.acceptor.matched));
        }
        self.catch_up_with(cx, from, decided);
    }

    /// Stores what has changed, and then tells the leader how far it has got.
    #[inline]
    pub(super) fn acknowledge(&mut self, cx: &mut Context<Self>) {
        let (ballot, end) = (self.acceptor.promised, self.acceptor.matched);
        self.persist(cx, move |this, cx| {
            this.acceptor.durable = (ballot, end);
            if ballot.leader == this.me {
                this.on_accepted(cx, this.me, ballot, end);
            } else if ballot.round > 0 {
                this.send(cx, ballot.leader, Packet::Accepted { ballot, end });
            }
        });
    }
}
