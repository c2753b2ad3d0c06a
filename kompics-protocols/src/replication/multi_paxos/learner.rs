//! The learner's part: applying decided slots, and answering the requests that wait for them.

use super::MultiPaxos;
use super::proposer::Role;
use super::requests::Waiter;
use super::state::State;
use super::wire::{Ballot, Body, Ticket};
use crate::prelude::*;
use crate::replication::{
    Applied, Failure, Notice, ReadReturn, ReconfigureReturn, ReplicatedLog, StateMachine,
    SubmitReturn,
};

impl<S: StateMachine> MultiPaxos<S> {
    /// Applies the slots before `end`, unless the epoch ends first.
    #[inline]
    pub(super) fn decide_until(&mut self, cx: &mut Context<Self>, end: u64) {
        while self.log.decided < end {
            self.apply_next(cx);
            if self.state.epoch != self.acceptor.promised.epoch {
                self.enter_epoch();
                break;
            }
        }
        self.consider_snapshot(cx);
    }

    /// An epoch ends with the slot that names the next members. Whatever its leaders have put in
    /// later slots is void, even if a majority has accepted it, and its origins send it again.
    pub(super) fn enter_epoch(&mut self) {
        self.log.drop_undecided();
        self.acceptor.promise(Ballot::lowest(self.state.epoch), &self.log);
        self.role = Role::Follower;
        self.election.quiet_until = self.now;
        self.needs_review = true;
    }

    pub(super) fn apply_next(&mut self, cx: &mut Context<Self>) {
        self.log.decided += 1;
        let slot = self.log.get(self.log.decided - 1).expect("a decided slot is in the log");
        let proposal = &slot.proposal;
        self.snapshots.growth += proposal.weight();
        if !self.state.sessions.admit(proposal) {
            return;
        }
        let (port, state) = (self.port, &mut self.state);
        let mut waiters = self.requests.complete(proposal);
        match &proposal.body {
            Body::Commands(commands, tickets) => {
                let tickets = tickets.as_deref().unwrap_or_default();
                let announces = self.settings.announces_commands;
                let mut batch = Batch { port, commands, tickets, announces, position: 0 };
                waiters.for_each(|waiter| batch.answer(cx, state, waiter));
                batch.finish(cx, state);
            }
            Body::Members(members) => {
                (state.epoch, state.members) = (state.epoch + 1, *members);
                let waiter = waiters.next();
                drop(waiters);
                // It returns after one more slot, which shows that the new members have the log.
                if let Some(waiter) = waiter {
                    self.requests.add(waiter, 0);
                }
                self.announce_members(cx);
            }
            Body::Refusal(failure) => waiters.for_each(|waiter| waiter.fail(cx, port, *failure)),
            Body::Change { .. } => unreachable!("a leader resolves a change before it proposes it"),
        }
    }

    pub(super) fn announce_members(&self, cx: &mut Context<Self>) {
        let members = self.state.members.iter().collect();
        self.announce(cx, Notice::Members { epoch: self.state.epoch, members });
    }
}

/// A slot's commands, while they are being applied.
struct Batch<'a, S: StateMachine> {
    port: Provides<ReplicatedLog<S>>,
    commands: &'a [S::Command],
    tickets: &'a [Ticket],
    announces: bool,
    position: usize,
}

impl<S: StateMachine> Batch<'_, S> {
    /// Each read is answered in its place among the commands.
    #[inline]
    fn answer(&mut self, cx: &mut Scope, state: &mut State<S>, waiter: Waiter<S::Query>) {
        match waiter {
            Waiter::Submit(id) => {
                let result = self.apply(cx, state);
                cx.trigger(&self.port, SubmitReturn { id, result });
            }
            Waiter::Read(id, query) => {
                let result = Ok(state.machine.query(&query));
                cx.trigger(&self.port, ReadReturn { id, result });
            }
            Waiter::Reconfigure(id) => {
                cx.trigger(&self.port, ReconfigureReturn { id, result: Ok(()) });
            }
        }
    }

    /// Applies those that nobody here waits for.
    #[inline]
    fn finish(mut self, cx: &mut Scope, state: &mut State<S>) {
        while self.position < self.commands.len() {
            _ = self.apply(cx, state);
        }
    }

    #[inline(always)]
    fn apply(&mut self, cx: &mut Scope, state: &mut State<S>) -> Result<S::Response, Failure> {
        let (command, before) = (&self.commands[self.position], state.applied);
        let result = match self.tickets {
            [ticket, later @ ..] if ticket.position == self.position => {
                self.tickets = later;
                state.apply_once(*ticket, command)
            }
            _ => Ok(state.apply(command)),
        };
        self.position += 1;
        if self.announces && state.applied > before {
            cx.trigger(&self.port, Applied { index: state.applied, command: command.clone() });
        }
        result
    }
}
