//! The way to the other replicas.

use super::MultiPaxos;
use super::process_set::ProcessSet;
use super::wire::{Packet, Wire};
use crate::links::FairLossLinks;
use crate::prelude::*;
use crate::replication::StateMachine;

pub(super) enum Links<C: Message> {
    Port(Uses<FairLossLinks<Wire<C>>>),
    /// The channel that each replica listens on, by rank, when all are in one system.
    Direct(Vec<Channel<Deliver<Wire<C>>>>),
}

impl<S: StateMachine> MultiPaxos<S> {
    pub(super) fn listen(&self, cx: &mut Context<Self>) {
        match &self.links {
            Links::Port(port) => cx.subscribe(port, Self::deliver),
            Links::Direct(inboxes) => cx.subscribe(&inboxes[self.me.rank()], Self::deliver),
        };
    }

    #[inline]
    pub(super) fn send(&self, cx: &mut Context<Self>, to: ProcessId, packet: Packet<S::Command>) {
        let (from, message) = (self.me, Wire(packet));
        match &self.links {
            Links::Port(port) => cx.trigger(port, Transmit { to, message }),
            Links::Direct(inboxes) => cx.trigger(&inboxes[to.rank()], Deliver { from, message }),
        }
    }

    #[inline]
    pub(super) fn send_all(
        &self,
        cx: &mut Context<Self>,
        to: ProcessSet,
        packet: Packet<S::Command>,
    ) {
        to.iter().for_each(|to| self.send(cx, to, packet.clone()));
    }
}
