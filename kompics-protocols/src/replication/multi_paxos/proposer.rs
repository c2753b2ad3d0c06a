//! The leader's part: one prepare phase for all slots, and then a stream of proposals.

use std::collections::{BTreeMap, VecDeque};

use super::MultiPaxos;
use super::process_set::ProcessSet;
use super::requests::FULL;
use super::retry::Retry;
use super::state::Sessions;
use super::wire::{Ballot, Body, Packet, Proposal, Slot};
use crate::prelude::*;
use crate::replication::{Failure, Settings, StateMachine};

/// The most undecided slots.
pub(super) const WINDOW: u64 = 64;

/// A promise holds them all, and must fit in one frame. So a long proposal, which may have a command
/// of the greatest length, waits until fewer than this are.
const LONG_WINDOW: u64 = 16;
const LONG: u32 = 2 * FULL as u32;

/// The most proposals that wait for a slot. Their origins send the others again.
const QUEUE: usize = 256;

/// The ballot of a candidate or a leader is the one that its own acceptor has promised.
pub(super) enum Role<C> {
    Follower,
    Candidate(Candidate<C>),
    Leader(Box<Leader<C>>),
}

impl<C> Role<C> {
    pub(super) fn is_follower(&self) -> bool {
        matches!(self, Role::Follower)
    }

    #[inline]
    pub(super) fn has_proposals(&self) -> bool {
        matches!(self, Role::Leader(leader) if !leader.queue.is_empty())
    }

    pub(super) fn is_leader(&self) -> bool {
        matches!(self, Role::Leader(_))
    }
}

pub(super) struct Candidate<C> {
    promised_by: ProcessSet,
    /// For each index, the slot with the highest ballot in any promise.
    inherited: BTreeMap<u64, Slot<C>>,
    queue: Vec<Proposal<C>>,
    retry: Retry,
}

pub(super) struct Leader<C> {
    /// The `end` that each process has acknowledged.
    accepted: [u64; Settings::PROCESSES],
    /// For each process, the wait for it to acknowledge more.
    retries: [Retry; Settings::PROCESSES],
    /// What they will be once all in the log and the queue is applied.
    sessions: Sessions,
    queue: VecDeque<Proposal<C>>,
    /// The end of the log at the last tick.
    overdue: u64,
}

impl<S: StateMachine> MultiPaxos<S> {
    pub(super) fn campaign(&mut self, cx: &mut Context<Self>, ballot: Ballot) {
        self.acceptor.promise(ballot, &self.log);
        let (promised_by, inherited, queue, retry) = Default::default();
        self.role = Role::Candidate(Candidate { promised_by, inherited, queue, retry });
        // Its own promise comes first, or after a crash it might use the ballot again.
        self.persist(cx, move |this, cx| {
            this.on_promise(cx, this.me, ballot, 0, Vec::new());
            if this.acceptor.promised == ballot {
                this.prepare(cx);
            }
        });
    }

    pub(super) fn on_promise(
        &mut self,
        cx: &mut Context<Self>,
        from: ProcessId,
        ballot: Ballot,
        decided: u64,
        slots: Vec<Slot<S::Command>>,
    ) {
        let Role::Candidate(candidate) = &mut self.role else { return };
        if ballot != self.acceptor.promised {
            return;
        }
        // A promise says nothing of what its sender has decided, so it counts only once that is
        // known here. It is soon asked for again.
        if decided > self.log.decided {
            candidate.retry = Retry::default();
            return self.catch_up_with(cx, from, decided);
        }
        let own = self.log.range(self.log.decided..u64::MAX).map(|(n, slot)| (n, slot.clone()));
        for (index, slot) in (decided..).zip(slots).chain(own) {
            if candidate.inherited.get(&index).is_none_or(|best| best.ballot < slot.ballot) {
                candidate.inherited.insert(index, slot);
            }
        }
        candidate.promised_by.set(from, true);
        if candidate.promised_by.is_majority_of(self.state.members) {
            let inherited = candidate.inherited.split_off(&self.log.decided);
            let queue = std::mem::take(&mut candidate.queue);
            self.lead(inherited.into_values().map(|slot| slot.proposal).collect());
            queue.into_iter().for_each(|proposal| self.on_forward(cx, 0, proposal));
        }
    }

    /// What may have been decided is proposed again first, each in its old slot.
    fn lead(&mut self, queue: VecDeque<Proposal<S::Command>>) {
        let mut sessions = self.state.sessions.clone();
        queue.iter().for_each(|proposal| _ = sessions.admit(proposal));
        self.acceptor.matched = self.log.decided;
        self.needs_review = true;
        let (accepted, retries) = ([0; _], [Retry::default(); _]);
        self.role = Role::Leader(Leader { accepted, retries, sessions, queue, overdue: 0 }.into());
    }

    #[inline]
    pub(super) fn on_forward(
        &mut self,
        cx: &mut Context<Self>,
        hops: u8,
        proposal: Proposal<S::Command>,
    ) {
        match &mut self.role {
            Role::Leader(leader) => {
                let has_room = leader.queue.len() < QUEUE;
                let is_admitted = has_room && leader.sessions.admit(&proposal);
                if is_admitted {
                    leader.queue.push_back(proposal);
                }
            }
            Role::Candidate(candidate) if candidate.queue.len() < QUEUE => {
                candidate.queue.push(proposal);
            }
            Role::Follower if usize::from(hops) < self.group.size() => {
                if let Some(route) = self.election.route.filter(|route| route.via != self.me) {
                    self.send(cx, route.via, Packet::Forward { hops: hops + 1, proposal });
                }
            }
            _ => {}
        }
    }

    /// Gives the next proposal a slot. Returns whether there was one, and room for it.
    #[inline]
    pub(super) fn propose_next(&mut self, cx: &mut Context<Self>) -> bool {
        if self.is_disk_behind() {
            return false;
        }
        let Role::Leader(leader) = &mut self.role else { return false };
        let (ballot, index, decided) =
            (self.acceptor.promised, self.acceptor.matched, self.log.decided);
        let has_room = |next: &mut Proposal<_>| {
            index < decided + if next.bytes > LONG { LONG_WINDOW } else { WINDOW }
        };
        let Some(mut proposal) = leader.queue.pop_front_if(has_room) else { return false };
        if let Body::Change { remove, add } = proposal.body {
            proposal.body = match self.state.members.without(remove).union(add) {
                members if members.is_empty() => Body::Refusal(Failure::NoMembers),
                members if self.reaches(members) => Body::Members(members),
                _ => Body::Refusal(Failure::Unreachable),
            };
        }
        // Learners get it too, and so are ready when they are made members.
        for to in self.election.hears.iter() {
            self.send(
                cx,
                to,
                Packet::Accept { ballot, index, proposal: proposal.clone(), decided },
            );
        }
        self.acceptor.accept(&mut self.log, proposal);
        self.acknowledge(cx);
        true
    }

    #[inline]
    pub(super) fn on_accepted(
        &mut self,
        cx: &mut Context<Self>,
        from: ProcessId,
        ballot: Ballot,
        end: u64,
    ) {
        let Role::Leader(leader) = &mut self.role else { return };
        if ballot != self.acceptor.promised || end <= leader.accepted[from.rank()] {
            return;
        }
        (leader.accepted[from.rank()], leader.retries[from.rank()]) = (end, Retry::default());
        // This process's word can decide only the slots that it speaks of.
        let (members, mut decided) = (self.state.members, self.log.decided);
        let end = end.min(self.acceptor.matched);
        // Others hear of a decision with the next proposal or heartbeat, unless they wait for it.
        let mut waiting = ProcessSet::default();
        while decided < end && members.mostly(|member| leader.accepted[member.rank()] > decided) {
            let Slot { proposal, .. } = self.log.get(decided).expect("it has been proposed");
            decided += 1;
            waiting = waiting.union(match proposal.body {
                Body::Members(_) => ProcessSet::ALL,
                _ => ProcessSet::of(proposal.origin),
            });
        }
        for to in waiting.intersection(self.election.hears).iter() {
            self.send(cx, to, Packet::Commit { ballot, decided });
        }
        self.decide_until(cx, decided);
    }

    /// Asks those that have yet to promise, once its own promise is durable.
    fn prepare(&self, cx: &mut Context<Self>) {
        if let Role::Candidate(Candidate { promised_by, .. }) = self.role
            && promised_by.contains(self.me)
        {
            let silent = self.voters().without(promised_by);
            self.send_all(cx, silent, Packet::Prepare { ballot: self.acceptor.promised });
        }
    }

    fn voters(&self) -> ProcessSet {
        self.election.linked.intersection(self.state.members)
    }

    /// Counts a tick, and sends again what the present phase has waited for long enough.
    pub(super) fn repeat_phase(&mut self, cx: &mut Context<Self>) {
        let (ballot, decided, voters) = (self.acceptor.promised, self.log.decided, self.voters());
        match &mut self.role {
            Role::Follower => {}
            Role::Candidate(candidate) => {
                if candidate.retry.is_due() {
                    self.prepare(cx);
                }
            }
            Role::Leader(leader) => {
                let overdue = std::mem::replace(&mut leader.overdue, self.acceptor.matched);
                let is_due = |voter: &ProcessId| {
                    let owes = leader.accepted[voter.rank()].max(decided) < self.acceptor.matched;
                    owes && leader.retries[voter.rank()].is_due()
                };
                let (late, accepted) =
                    (voters.iter().filter(is_due).collect::<ProcessSet>(), leader.accepted);
                for to in late.iter() {
                    let start = accepted[to.rank()];
                    for (index, slot) in self.log.range(start.max(decided)..overdue) {
                        let proposal = slot.proposal.clone();
                        self.send(cx, to, Packet::Accept { ballot, index, proposal, decided });
                    }
                }
            }
        }
    }
}
