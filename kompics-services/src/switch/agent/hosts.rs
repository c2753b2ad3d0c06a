//! The agent's side towards the other hosts.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use kompics::prelude::*;
use kompics_net::multicast::{Joined, Membership, Multicast, SocketMulticast};
use kompics_net::streams::{Resume, StreamId};
use kompics_net::{Deliver, ProcessId};
use kompics_protocols::broadcast::Broadcast;

use super::Agent;
use super::chunks::{Chunk, Packer, Unpacker};
use super::seal::{Introduction, Seal, identity};
use crate::switch::frames::{Frames, HEADER};
use crate::switch::message::Parts;
use crate::switch::multicast::{
    self, Contact, NackMulticast, Pressure, ReliableMulticast, Settings,
};
use crate::switch::wire::{self, Dispatch, NOTIFICATION};
use crate::switch::{Gap, Key, Role};

pub(super) struct Hosts {
    rm: Uses<ReliableMulticast<Chunk>>,
    sockets: Uses<Multicast>,
    introductions: Channel<Introduction>,
    /// This host's, on the network of the others.
    pub(super) address: Option<Ipv4Addr>,
    others: BTreeMap<ProcessId, Host>,
    packer: Packer,
    /// How many frames have been posted.
    posted: u64,
    /// While the network is congested, the tools that are not read.
    paused: Option<BTreeSet<StreamId>>,
}

#[derive(Default)]
struct Host {
    name: String,
    is_within_reach: bool,
    unpacker: Unpacker,
}

impl Hosts {
    pub(super) fn new(
        cx: &mut Scope,
        host: &str,
        incarnation: u64,
        (membership, key): (Membership, Key),
    ) -> Self {
        let introductions = cx.channel();
        let sockets = cx.provide(|port| SocketMulticast::new(port, membership));
        let sealed = cx.provide(|port| Seal::new(port, sockets, introductions, host, key));
        let (me, settings) = (identity(host), Settings::LOCAL_NETWORK);
        let rm = cx.provide(|port| NackMulticast::new(port, sealed, me, incarnation, settings));
        let (address, others, packer, posted, paused) = Default::default();
        Self { rm, sockets, introductions, address, others, packer, posted, paused }
    }

    pub(super) fn subscribe(&self, cx: &mut Context<Agent>) {
        cx.subscribe(&self.sockets, |this, _, Joined(own)| this.hosts().address = Some(own));
        cx.subscribe(&self.introductions, |this, _, Introduction(from, name)| {
            this.host(from).name = name;
        });
        cx.subscribe(&self.rm, Agent::unpack);
        cx.subscribe(&self.rm, |this, _, multicast::Gap { from, .. }| this.lose(from, Gap::Lost));
        cx.subscribe(&self.rm, Agent::note);
        cx.subscribe(&self.rm, Agent::heed);
    }

    pub(super) fn post(&mut self, frame: &[u8]) {
        self.posted += 1;
        self.packer.push(frame);
    }

    pub(super) fn posted(&self) -> u64 {
        self.posted
    }

    pub(super) fn has_post(&self) -> bool {
        !self.packer.is_empty()
    }

    pub(super) fn flush(&mut self, cx: &mut Scope) {
        self.packer.take().into_iter().for_each(|chunk| cx.trigger(&self.rm, Broadcast(chunk)));
    }

    /// Whether to pause a tool that has just posted. If so, it will be resumed.
    pub(super) fn holds_up(&mut self, stream: StreamId) -> bool {
        self.paused.as_mut().is_some_and(|paused| paused.insert(stream))
    }

    pub(super) fn within_reach(&self) -> BTreeSet<ProcessId> {
        self.others.iter().filter(|(_, host)| host.is_within_reach).map(|(id, _)| *id).collect()
    }
}

impl Agent {
    pub(super) fn post(&mut self, dispatch: &Dispatch) {
        if let Some(hosts) = &mut self.hosts {
            self.scratch.clear();
            wire::put_control(&mut self.scratch, dispatch);
            hosts.post(&self.scratch);
        }
    }

    /// Passes on the frame of a message that an agent has stamped. This host may not have its group.
    pub(super) fn show(&mut self, role: Role, frame: &[u8]) {
        if let Some(message) = Parts::of_stamped(&frame[HEADER..])
            && let Some(group) = self.tools.groups.find(message.group)
        {
            self.tools.show(role, group, &message, frame);
        }
    }

    fn unpack(&mut self, cx: &mut Context<Self>, Deliver { from, message }: Deliver<Chunk>) {
        let mut unpacker = std::mem::take(&mut self.host(from).unpacker);
        unpacker.push(message);
        match self.switch(cx, from, &mut unpacker.frames) {
            Ok(()) => self.host(from).unpacker = unpacker,
            Err(why) => {
                tracing::error!("cannot understand {}: {why}", self.host(from).name);
                self.lose(from, Gap::Lost);
            }
        }
    }

    fn switch(
        &mut self,
        cx: &mut Context<Self>,
        from: ProcessId,
        frames: &mut Frames,
    ) -> Result<(), String> {
        while let Some(frame) = frames.next()? {
            match frame.kind {
                NOTIFICATION => self.show(Role::Listener, frame.whole),
                _ => self.dispatch(cx, from, wire::decode(frame.content)?),
            }
        }
        frames.shrink();
        Ok(())
    }

    fn note(&mut self, _: &mut Context<Self>, contact: Contact) {
        let (Contact::Reached(from) | Contact::Silent(from) | Contact::Restarted(from)) = contact;
        let host = self.host(from);
        host.is_within_reach = contact == Contact::Reached(from);
        match contact {
            Contact::Reached(_) => return tracing::info!("{} is within reach", host.name),
            Contact::Silent(_) => self.announce(from, Gap::Silent),
            Contact::Restarted(_) => self.lose(from, Gap::Restarted),
        }
        self.give_up_on(from, contact == Contact::Restarted(from));
    }

    fn heed(&mut self, cx: &mut Context<Self>, pressure: Pressure) {
        let paused = (pressure == Pressure::Congested).then(BTreeSet::new);
        for stream in std::mem::replace(&mut self.hosts().paused, paused).into_iter().flatten() {
            cx.trigger(&self.streams, Resume(stream));
        }
    }

    fn lose(&mut self, from: ProcessId, gap: fn(String) -> Gap) {
        self.host(from).unpacker = Unpacker::default();
        self.announce(from, gap);
    }

    fn announce(&mut self, from: ProcessId, gap: fn(String) -> Gap) {
        let gap = gap(self.host(from).name.clone());
        tracing::warn!("{gap}");
        self.tools.announce(gap);
    }

    fn host(&mut self, id: ProcessId) -> &mut Host {
        self.hosts().others.entry(id).or_default()
    }

    fn hosts(&mut self) -> &mut Hosts {
        self.hosts.as_mut().expect("only an agent with a network subscribes to it")
    }
}
