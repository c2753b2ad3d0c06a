//! The Acceptor and the Connector: they make the peers' connections, and pass each event of a
//! connection to its peer's handler, which need not know who has called whom.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use kompics::prelude::*;
use kompics_net::sockets::{ConnectionError, ListenerId};
use kompics_net::streams::{
    Abort, Close, Closed, DialFailed, Drained, Ended, Opened, Received, StopListening, StreamId,
    Streams,
};

use super::Endpoint;
use super::events::{Done, Inbox, Notice, Plan, Read, Retired, Underway};

/// The pause before dialling a peer that has hung up doubles between these, and starts over after a
/// connection that has lasted the longest. The streams back off by themselves while nobody answers.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Connector {
    streams: Uses<Streams>,
    plans: Channel<Plan>,
    /// They come from the handlers, and go on to the configurator once nothing more will be sent.
    retirements: [Channel<Retired>; 2],
    underway: Underway,
    peers: HashMap<Inbox, Peer>,
    owners: HashMap<StreamId, Inbox>,
    /// Also those that have been stopped, whose last callers may still be on their way.
    listeners: HashMap<ListenerId, Inbox>,
    listening: HashSet<ListenerId>,
    callers: Callers,
}

/// The connections that have been accepted from suppliers.
#[derive(Default)]
struct Callers {
    streams: HashSet<StreamId>,
    limit: usize,
    /// The log has said that the limit is reached.
    is_full: bool,
}

#[derive(Default)]
struct Peer {
    /// Such as `consumer alerts`.
    title: String,
    is_supplier: bool,
    /// `None` once it is dismissed.
    endpoint: Option<Endpoint>,
    streams: HashSet<StreamId>,
    listeners: HashSet<ListenerId>,
    call: Option<Call>,
    pause: Duration,
    /// The log has said that it does not answer.
    is_missed: bool,
}

/// How far a peer is that the gateway dials.
#[derive(Clone, Copy)]
enum Call {
    Dialling(StreamId),
    Open { stream: StreamId, since: Duration },
    Resting(Timer),
}

impl Component for Connector {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.streams, |this, cx, received: Received| {
            if let Some(owner) = this.owners.get(&received.stream) {
                cx.trigger(owner, Read(received, this.underway.clone()));
            }
        });
        cx.subscribe(&self.streams, |this, cx, Drained(stream)| {
            this.owners.get(&stream).into_iter().for_each(|it| cx.trigger(it, Drained(stream)));
        });
        cx.subscribe(&self.streams, |this, cx, Ended(stream)| {
            this.owners.get(&stream).into_iter().for_each(|it| cx.trigger(it, Ended(stream)));
        });
        cx.subscribe(&self.streams, Self::opened);
        cx.subscribe(&self.streams, Self::failed);
        cx.subscribe(&self.streams, Self::closed);
        cx.subscribe(&self.plans, Self::configure);
        cx.subscribe(&self.retirements[0], Self::forget);
    }
}

impl Connector {
    pub(super) fn new(
        streams: Uses<Streams>,
        plans: Channel<Plan>,
        retirements: [Channel<Retired>; 2],
        underway: Underway,
    ) -> Self {
        let (peers, owners, listeners, listening, callers) = Default::default();
        Self { streams, plans, retirements, underway, peers, owners, listeners, listening, callers }
    }

    fn configure(&mut self, cx: &mut Context<Self>, plan: Plan) {
        let Plan { config, suppliers, consumers, reply } = plan;
        self.callers.limit = config.connections;
        let was_listening = std::mem::take(&mut self.listening);
        for (name, supplier) in &config.suppliers {
            let new =
                || Peer { title: format!("supplier {name}"), is_supplier: true, ..Peer::default() };
            self.peers.entry(suppliers[name]).or_insert_with(new);
            self.place(cx, suppliers[name], &supplier.endpoint);
        }
        for (name, consumer) in &config.consumers {
            let new = || Peer { title: format!("consumer {name}"), ..Peer::default() };
            self.peers.entry(consumers[name]).or_insert_with(new);
            self.place(cx, consumers[name], &consumer.endpoint);
        }
        for listener in was_listening.difference(&self.listening) {
            cx.trigger(&self.streams, StopListening(*listener));
        }
        let planned: HashSet<_> = suppliers.values().chain(consumers.values()).collect();
        for (inbox, peer) in self.peers.iter_mut().filter(|(inbox, _)| !planned.contains(inbox)) {
            if peer.endpoint.take().is_some() {
                peer.stop_calling(cx, self.streams);
                cx.trigger(inbox, Notice::Dismissed);
            }
        }
        reply.into_iter().for_each(|reply| cx.reply(reply, Done));
    }

    fn place(&mut self, cx: &mut Context<Self>, inbox: Inbox, endpoint: &Endpoint) {
        let peer = self.peers.get_mut(&inbox).expect("it has just been entered");
        let has_moved = match (peer.endpoint.replace(endpoint.clone()), endpoint) {
            // Those who have called at its old address are still this peer.
            (None, _) | (Some(Endpoint::Listen(_)), Endpoint::Listen(_)) => false,
            (Some(Endpoint::Connect(old)), Endpoint::Connect(new)) => {
                old.address() != new.address()
            }
            _ => true,
        };
        if has_moved {
            peer.stop_calling(cx, self.streams);
            cx.trigger(&inbox, Notice::Moved);
        }
        if let Endpoint::Listen(listen) = endpoint {
            let listener = listen.listener().id();
            peer.listeners.insert(listener);
            self.listeners.insert(listener, inbox);
            self.listening.insert(listener);
            cx.trigger(&self.streams, listen.clone().paused());
        } else if peer.call.is_none() {
            self.dial(cx, inbox);
        }
    }

    fn dial(&mut self, cx: &mut Scope, inbox: Inbox) {
        let peer = self.peers.get_mut(&inbox).expect("a dismissal cancels the call");
        let Some(Endpoint::Connect(dial)) = &peer.endpoint else { return };
        let dial = dial.again().paused();
        peer.call = Some(Call::Dialling(dial.stream()));
        peer.streams.insert(dial.stream());
        self.owners.insert(dial.stream(), inbox);
        cx.trigger(&self.streams, dial);
    }

    fn opened(&mut self, cx: &mut Context<Self>, opened: Opened) {
        let stream = opened.stream;
        let owner = opened.listener.map_or(self.owners.get(&stream), |it| self.listeners.get(&it));
        let Some(&inbox) = owner else { return cx.trigger(&self.streams, Abort(stream)) };
        let peer = self.peers.get_mut(&inbox).expect("owners are forgotten with their peers");
        if opened.listener.is_none() {
            if !matches!(peer.call, Some(Call::Dialling(current)) if current == stream) {
                // It has been aborted.
                return;
            }
            (peer.call, peer.is_missed) = (Some(Call::Open { stream, since: cx.now() }), false);
        } else if peer.is_supplier && !self.callers.admit(stream) {
            return cx.trigger(&self.streams, Abort(stream));
        }
        peer.streams.insert(stream);
        self.owners.insert(stream, inbox);
        cx.trigger(&inbox, opened);
    }

    fn failed(&mut self, cx: &mut Context<Self>, DialFailed { stream, error, .. }: DialFailed) {
        let Some(peer) = self.owners.get(&stream).and_then(|it| self.peers.get_mut(it)) else {
            return;
        };
        if let Some(endpoint) = &peer.endpoint
            && !std::mem::replace(&mut peer.is_missed, true)
        {
            let (title, address) = (&peer.title, endpoint.address());
            tracing::warn!("cannot reach {title} at {address}, and will go on trying: {error}");
        }
        // A dial keeps its certificates, and the next one has those of the latest plan.
        if let ConnectionError::Tls(_) | ConnectionError::HungUp = error {
            cx.trigger(&self.streams, Abort(stream));
        }
    }

    fn closed(&mut self, cx: &mut Context<Self>, closed: Closed) {
        let Some(inbox) = self.owners.remove(&closed.stream) else { return };
        let peer = self.peers.get_mut(&inbox).expect("owners are forgotten with their peers");
        peer.streams.remove(&closed.stream);
        self.callers.streams.remove(&closed.stream);
        let lasted = match peer.call {
            Some(Call::Dialling(stream)) if stream == closed.stream => Some(Duration::ZERO),
            Some(Call::Open { stream, since }) if stream == closed.stream => Some(cx.now() - since),
            _ => None,
        };
        if let Some(lasted) = lasted {
            let doubled = if lasted < LONGEST_PAUSE { 2 * peer.pause } else { Duration::ZERO };
            peer.pause = doubled.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let jitter = Duration::from_micros(cx.random(peer.pause.as_micros() as u64 / 2));
            let timer = cx.after(peer.pause - jitter, move |this, cx| this.dial(cx, inbox));
            peer.call = Some(Call::Resting(timer));
        }
        cx.trigger(&inbox, closed);
    }

    fn forget(&mut self, cx: &mut Context<Self>, retired: Retired) {
        let peer = self.peers.remove(&retired.0).expect("a peer retires once");
        for stream in peer.streams {
            self.owners.remove(&stream);
            self.callers.streams.remove(&stream);
            // One may have opened since, which its handler will not serve.
            cx.trigger(&self.streams, Close(stream));
        }
        for listener in peer.listeners {
            // Another peer may have taken it over.
            if self.listeners.get(&listener) == Some(&retired.0) {
                self.listeners.remove(&listener);
            }
        }
        cx.trigger(&self.retirements[1], retired);
    }
}

impl Callers {
    fn admit(&mut self, stream: StreamId) -> bool {
        let is_full = self.streams.len() >= self.limit;
        if !std::mem::replace(&mut self.is_full, is_full) && is_full {
            tracing::warn!(
                "suppliers have the limit of {} connections; more are closed",
                self.limit
            );
        }
        !is_full && self.streams.insert(stream)
    }
}

impl Peer {
    /// An open connection is left to the handler.
    fn stop_calling(&mut self, cx: &mut Context<Connector>, streams: Uses<Streams>) {
        match self.call.take() {
            Some(Call::Dialling(stream)) => cx.trigger(&streams, Abort(stream)),
            Some(Call::Resting(timer)) => cx.cancel(timer),
            Some(Call::Open { .. }) | None => {}
        }
        (self.pause, self.is_missed) = Default::default();
    }
}
