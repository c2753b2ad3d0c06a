//! The handlers of the user's requests.

use super::MultiPaxos;
use super::process_set::ProcessSet;
use super::requests::Waiter;
use super::wire::{Body, encoded_length};
use crate::prelude::*;
use crate::replication::{
    Change, Failure, Read, Reconfigure, Settings, StateMachine, Submit, SubmitOnce,
};

/// Sent to itself, so that a batch takes all the requests that are queued before it leaves.
#[derive(Clone, Event)]
pub(super) struct Gathered;

impl<S: StateMachine> MultiPaxos<S> {
    #[inline]
    pub(super) fn submit(&mut self, cx: &mut Context<Self>, request: Submit<S::Command>) {
        match self.measure(&request.command) {
            Ok(bytes) => self.requests.add_command(request.id, request.command, bytes),
            Err(failure) => return self.refuse(cx, Waiter::Submit(request.id), failure),
        }
        self.gather(cx);
    }

    pub(super) fn submit_once(&mut self, cx: &mut Context<Self>, request: SubmitOnce<S::Command>) {
        let SubmitOnce { id, client, sequence, command } = request;
        if self.measure(&command).is_ok() {
            self.requests.add_ticket(client, sequence);
        }
        self.submit(cx, Submit { id, command });
    }

    /// A read takes its turn in the log, which no deposed leader can grant, whatever its clock says.
    pub(super) fn read(&mut self, cx: &mut Context<Self>, Read { id, query }: Read<S::Query>) {
        let bytes = encoded_length(&query).unwrap_or(0);
        match self.check_room() {
            Ok(()) => self.requests.add(Waiter::Read(id, query), bytes),
            Err(failure) => return self.refuse(cx, Waiter::Read(id, query), failure),
        }
        self.gather(cx);
    }

    pub(super) fn reconfigure(&mut self, cx: &mut Context<Self>, request: Reconfigure) {
        let none = ProcessSet::default();
        let (remove, added, named) = match request.change {
            Change::Add(process) => (none, vec![process], None),
            Change::Remove(process) => (ProcessSet::of(process), Vec::new(), Some(process)),
            Change::Replace(members) => (ProcessSet::ALL, members, None),
        };
        let has_stranger = added.iter().chain(&named).any(|p| p.rank() >= self.group.size());
        if let Some(failure) = has_stranger.then_some(Failure::Stranger).or(self.check_room().err())
        {
            return self.refuse(cx, Waiter::Reconfigure(request.id), failure);
        }
        let change = Body::Change { remove, add: added.into_iter().collect() };
        self.requests.add_change(request.id, change, self.now);
        self.drive(cx);
    }

    #[inline]
    fn check_room(&self) -> Result<(), Failure> {
        match self.requests.bytes() > self.settings.backlog_bytes {
            true => Err(Failure::Overloaded),
            false => Ok(()),
        }
    }

    #[inline]
    fn measure(&self, command: &S::Command) -> Result<usize, Failure> {
        match encoded_length(command) {
            Ok(bytes) if bytes > Settings::COMMAND_BYTES => Err(Failure::TooLarge),
            Ok(bytes) => self.check_room().map(|()| bytes),
            Err(_) => Err(Failure::Unencodable),
        }
    }

    #[cold]
    fn refuse(&self, cx: &mut Context<Self>, waiter: Waiter<S::Query>, failure: Failure) {
        waiter.fail(cx, self.port, failure);
    }

    /// A lone request leaves at once. Under load, batches grow while earlier ones are on their way.
    #[inline]
    fn gather(&mut self, cx: &mut Context<Self>) {
        if self.requests.is_idle() || self.requests.is_full() {
            self.requests.seal(self.now);
            self.drive(cx);
        } else if !self.is_gathering && self.requests.is_eager() {
            self.is_gathering = true;
            cx.trigger(&self.gathered, Gathered);
        }
    }

    pub(super) fn on_gathered(&mut self, cx: &mut Context<Self>, _: Gathered) {
        self.is_gathering = false;
        self.drive(cx);
    }
}
