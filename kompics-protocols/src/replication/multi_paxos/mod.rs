//! Multi-Paxos. The roles share one log, so they are one component, with a file for each.

mod acceptor;
mod archive;
mod catch_up;
mod commands;
mod election;
mod intake;
mod learner;
mod links;
mod log;
mod process_set;
mod proposer;
mod recovery;
mod requests;
mod retry;
mod settings;
mod snapshots;
mod stable;
mod state;
mod wire;

use kompics_store::Store;

use self::acceptor::Acceptor;
use self::archive::Archivist;
use self::catch_up::CatchUp;
use self::election::Election;
use self::intake::Gathered;
use self::links::Links;
use self::log::Log;
use self::process_set::ProcessSet;
use self::proposer::Role;
use self::requests::Requests;
pub use self::settings::Settings;
use self::snapshots::Snapshots;
use self::stable::Stable;
use self::state::State;
pub use self::wire::Wire;
use self::wire::{Ballot, Packet};
use super::{Failure, Notice, ReplicatedLog, StateMachine};
use crate::links::FairLossLinks;
use crate::prelude::*;

/// Multi-Paxos (Lamport 1998) on fair-loss links, for a correct majority of the members.
///
/// A batch of requests at the leader takes one round trip and one write to each disk, and 2(N − 1)
/// messages. From another process it takes two messages more.
pub struct MultiPaxos<S: StateMachine> {
    group: Group,
    me: ProcessId,
    settings: Settings,
    port: Provides<ReplicatedLog<S>>,
    links: Links<S::Command>,
    /// The ticks so far, one for each heartbeat.
    now: u64,

    first_members: ProcessSet,
    state: State<S>,
    log: Log<S::Command>,
    stable: Option<Stable<S::Command>>,
    snapshots: Snapshots<S>,

    acceptor: Acceptor<S::Command>,
    role: Role<S::Command>,
    election: Election,
    needs_review: bool,
    catch_up: CatchUp,

    requests: Requests<S::Command, S::Query>,
    may_propose: bool,
    gathered: Channel<Gathered>,
    is_gathering: bool,
}

impl<S: StateMachine> Algorithm for MultiPaxos<S> {
    type Port = ReplicatedLog<S>;
    const NAME: &str = "multi-paxos";
    const MODEL: Model = Model::FAIL_RECOVERY.with_majority();

    fn assemble(port: Provides<Self::Port>, layers: &mut Layers) -> Self {
        let settings = Settings::from(layers.timing());
        Self::with_settings(port, layers, settings)
    }
}

impl<S: StateMachine> MultiPaxos<S> {
    /// A layer like `layers.uses::<ReplicatedLog<S>>()`, with other settings.
    ///
    /// # Panics
    /// If a setting is out of range, or the group is larger than [`Settings::PROCESSES`].
    pub fn layer(layers: &mut Layers, settings: Settings) -> Uses<ReplicatedLog<S>> {
        layers.layer(Self::NAME, Self::MODEL, |port, layers| {
            layers.composite(|layers| Self::with_settings(port, layers, settings));
        })
    }

    /// A replica that stores nothing, on any links. A process that has lost such a replica has
    /// forgotten its votes, and must never take part again.
    ///
    /// # Panics
    /// As [`layer`](Self::layer) does.
    pub fn in_memory(
        cx: &mut Scope,
        group: Group,
        links: Uses<FairLossLinks<Wire<S::Command>>>,
        settings: Settings,
    ) -> Uses<ReplicatedLog<S>> {
        Self::without_storage(cx, group, Links::Port(links), settings)
    }

    /// A whole group of replicas in the caller's system, by rank. They store nothing, and their
    /// messages go straight from one to another, so it tries a state machine on real threads.
    ///
    /// # Panics
    /// As [`layer`](Self::layer) does.
    pub fn local_group(
        cx: &mut Scope,
        size: usize,
        settings: Settings,
    ) -> Vec<Uses<ReplicatedLog<S>>> {
        let inboxes: Vec<_> = (0..size).map(|_| cx.channel()).collect();
        let replica = |me| {
            let links = Links::Direct(inboxes.clone());
            Self::without_storage(cx, Group::new(me, size), links, settings.clone())
        };
        ProcessId::all(size).map(replica).collect()
    }

    fn without_storage(
        cx: &mut Scope,
        group: Group,
        links: Links<S::Command>,
        settings: Settings,
    ) -> Uses<ReplicatedLog<S>> {
        let membrane = cx.membrane();
        cx.compose(|cx| Self::new(cx, (membrane.provides(), links), (group, 0), None, settings));
        membrane.uses()
    }

    /// The component of a [`layer`](Self::layer), for [`Stack::new`](kompics_check::Stack::new).
    ///
    /// # Panics
    /// As [`layer`](Self::layer) does.
    pub fn with_settings(
        port: Provides<ReplicatedLog<S>>,
        layers: &mut Layers,
        settings: Settings,
    ) -> Self {
        let (links, store) = (Links::Port(layers.uses()), layers.store());
        let life = (layers.group(), layers.incarnation());
        Self::new(layers, (port, links), life, Some(store), settings)
    }

    fn new(
        cx: &mut Scope,
        (port, links): (Provides<ReplicatedLog<S>>, Links<S::Command>),
        (group, incarnation): (Group, u64),
        store: Option<Store>,
        settings: Settings,
    ) -> Self {
        settings.validate(group);
        let first_members = match &settings.members {
            Some(members) => members.iter().copied().collect(),
            None => group.iter().collect(),
        };
        let (stable, archive) = (store.as_ref().map(Stable::new), cx.membrane());
        let chunks = stable.as_ref().map(|stable| stable.chunks.clone());
        let archivist =
            Archivist { port: archive.provides(), chunks, chunk_bytes: settings.chunk_bytes };
        let (archivist, thread) = (cx.create(archivist), cx.pool(1));
        cx.move_to(&archivist, &thread);
        Self {
            group,
            me: group.me(),
            settings,
            port,
            links,
            now: 0,
            first_members,
            state: State::new(first_members),
            log: Log::new(0, Default::default()),
            stable,
            snapshots: Snapshots::new(archive.uses()),
            acceptor: Acceptor::new(Ballot::lowest(0)),
            role: Role::Follower,
            election: Election::new(group),
            needs_review: true,
            catch_up: CatchUp::new(group),
            requests: Requests::new(group.me(), incarnation),
            may_propose: false,
            gathered: cx.channel(),
            is_gathering: false,
        }
    }
}

impl<S: StateMachine> Component for MultiPaxos<S> {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.port, Self::submit);
        cx.subscribe(&self.port, Self::submit_once);
        cx.subscribe(&self.port, Self::read);
        cx.subscribe(&self.port, Self::reconfigure);
        cx.subscribe(&self.port, Self::take_over);
        cx.subscribe(&self.gathered, Self::on_gathered);
        self.listen(cx);
        cx.subscribe(&self.snapshots.archive, Self::on_archived);
        cx.every(self.settings.heartbeat, Self::tick);
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        // A replica that cannot read its past must not go on as if it had none.
        self.recover(cx).unwrap_or_else(|error| panic!("{error:#}"));
        self.drive(cx);
    }
}

impl<S: StateMachine> MultiPaxos<S> {
    fn deliver(&mut self, cx: &mut Context<Self>, event: Deliver<Wire<S::Command>>) {
        let Deliver { from, message: Wire(packet) } = event;
        match packet {
            _ if from.rank() >= self.group.size() => return,
            Packet::Status(status) => self.on_status(cx, from, status),
            _ if self.election.misfits.contains(from) => return,
            Packet::Forward { proposal, .. } if proposal.origin.rank() >= Settings::PROCESSES => {}
            Packet::Forward { hops, proposal } => self.on_forward(cx, hops, proposal),
            Packet::Prepare { ballot } => self.on_prepare(cx, from, ballot),
            Packet::Promise { ballot, decided, slots } => {
                self.on_promise(cx, from, ballot, decided, slots);
            }
            Packet::Accept { ballot, index, proposal, decided } => {
                self.on_accept(cx, ballot, (index, proposal), decided);
            }
            Packet::Accepted { ballot, end } => self.on_accepted(cx, from, ballot, end),
            Packet::Commit { ballot, decided } => self.on_commit(cx, from, ballot, decided),
            Packet::Fetch { index, resume } => self.on_fetch(cx, from, index, resume),
            Packet::Decided { index, proposals, decided } => {
                self.on_decided(cx, from, (index, proposals), decided);
            }
            Packet::Chunk { label, offset, bytes } => {
                self.on_chunk(cx, from, (label, offset), bytes)
            }
        }
        self.drive(cx);
    }

    /// Everything that can be lost is sent again from here, or is repeated by the heartbeat.
    fn tick(&mut self, cx: &mut Context<Self>) {
        self.now += 1;
        self.election.suspect_the_silent(self.now);
        self.catch_up.tick(self.now, self.log.decided);
        for waiter in self.requests.tick(self.now, self.settings.timeout_ticks()) {
            waiter.fail(cx, self.port, Failure::Unknown);
        }
        self.review(cx);
        self.send_status(cx);
        self.repeat_phase(cx);
        self.drive(cx);
    }

    /// Ends each handler.
    #[inline(always)]
    fn drive(&mut self, cx: &mut Context<Self>) {
        if self.needs_review || self.requests.has_unsent() || self.role.has_proposals() {
            self.take_steps(cx);
        }
    }

    /// These steps can enable each other, so they loop here and never recurse.
    fn take_steps(&mut self, cx: &mut Context<Self>) {
        loop {
            if std::mem::take(&mut self.needs_review) {
                self.review(cx);
            } else if self.requests.has_unsent()
                && self.may_propose
                && self.election.route.is_some()
                && let Some(proposal) = self.requests.next(self.now)
            {
                self.on_forward(cx, 0, proposal);
            } else if !(self.role.has_proposals() && self.propose_next(cx)) {
                return;
            }
        }
    }

    fn announce(&self, cx: &mut Context<Self>, notice: Notice) {
        tracing::debug!("{notice:?}");
        if self.settings.announces_changes {
            cx.trigger(&self.port, notice);
        }
    }
}
