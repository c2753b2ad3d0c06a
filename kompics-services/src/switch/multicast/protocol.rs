//! The protocol.

use std::collections::BTreeMap;
use std::time::Duration;

use kompics::prelude::*;
use kompics_check::{Algorithm, Layers, Model};
use kompics_net::{Deliver, Message, ProcessId};
use kompics_protocols::broadcast::Broadcast;

use super::inbox::{Inbox, Step};
use super::outbox::Outbox;
use super::packet::{Content, Packet, Report, View};
use super::{Contact, FairLossMulticast, Gap, Pressure, ReliableMulticast, Settings};

/// A report on so many processes fits in a datagram, even if each has a whole window missing.
const MOST_VIEWS: usize = 255;

/// Multicast with sequence numbers and negative acknowledgements. With no loss, a message costs one
/// multicast, however many processes receive it.
///
/// Each process also multicasts reports: how far it has sent, which reveals a lost tail, and for each
/// process that it hears, how far it has received and what it misses. They come soon after a change,
/// and then less and less often. Nobody needs to know the group.
///
/// A process delivers nothing from a sender until a report has named the process's own incarnation,
/// and told it where to begin. So no packet has any effect twice, even if it is replayed after a
/// restart of either side.
pub struct NackMulticast<M> {
    me: ProcessId,
    incarnation: u64,
    settings: Settings,
    outbox: Outbox<M>,
    is_congested: bool,
    /// What the log has been told last, which each report would otherwise repeat.
    complaint: &'static str,
    /// None is ever forgotten, or its old packets would look new.
    peers: BTreeMap<ProcessId, Peer<M>>,
    reports: u64,
    timer: Option<Timer>,
    /// What the timer was set for.
    pause: Duration,
    rm: Provides<ReliableMulticast<M>>,
    flm: Uses<FairLossMulticast<Packet<M>>>,
}

struct Peer<M> {
    incarnation: u64,
    /// The serial number of its latest report, and when that came.
    serial: u64,
    reported: Duration,
    /// When it last showed that it hears us, until it counts as silent.
    heard_us: Option<Duration>,
    /// The first of our messages that is for it.
    start: u64,
    acknowledged: u64,
    /// When it last made progress with our messages, or had them all.
    progressed: Option<Duration>,
    inbox: Option<Inbox<M>>,
    /// The inbox's `next` in our latest report.
    told: u64,
}

impl<M> Peer<M> {
    fn new(incarnation: u64, start: u64) -> Self {
        let (serial, reported, heard_us, progressed, inbox, told) = Default::default();
        let acknowledged = start;
        Self {
            incarnation,
            serial,
            reported,
            heard_us,
            start,
            acknowledged,
            progressed,
            inbox,
            told,
        }
    }
}

impl<M: Message> Algorithm for NackMulticast<M> {
    type Port = ReliableMulticast<M>;
    const NAME: &str = "nack-multicast";
    const MODEL: Model = Model::FAIL_SILENT.with_recovery();

    fn assemble(rm: Provides<Self::Port>, layers: &mut Layers) -> Self {
        let settings = layers.timing().into();
        Self::with_settings(rm, layers, settings)
    }
}

impl<M: Message> Component for NackMulticast<M> {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.rm, Self::broadcast);
        cx.subscribe(&self.flm, Self::deliver);
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        self.report(cx, false);
        self.hurry(cx);
    }
}

impl<M: Message> NackMulticast<M> {
    /// A process whose `incarnation` is higher each time that it starts.
    pub fn new(
        rm: Provides<ReliableMulticast<M>>,
        flm: Uses<FairLossMulticast<Packet<M>>>,
        me: ProcessId,
        incarnation: u64,
        settings: Settings,
    ) -> Self {
        let (is_congested, complaint, peers, reports, timer) = Default::default();
        let (outbox, pause) = (Outbox::new(), Duration::MAX);
        Self {
            me,
            incarnation,
            settings,
            outbox,
            is_congested,
            complaint,
            peers,
            reports,
            timer,
            pause,
            rm,
            flm,
        }
    }

    pub(super) fn with_settings(
        rm: Provides<ReliableMulticast<M>>,
        layers: &mut Layers,
        settings: Settings,
    ) -> Self {
        Self::new(rm, layers.uses(), layers.group().me(), layers.incarnation(), settings)
    }

    fn broadcast(&mut self, cx: &mut Context<Self>, Broadcast(message): Broadcast<M>) {
        self.outbox.push(message, cx.now());
        self.transmit(cx);
    }

    fn deliver(&mut self, cx: &mut Context<Self>, Deliver { from, message }: Deliver<Packet<M>>) {
        let Packet { incarnation, content } = message;
        let wants_report = match content {
            Content::Data { number, message } => {
                let peer = self.peers.get_mut(&from).filter(|peer| peer.incarnation == incarnation);
                let Some(inbox) = peer.and_then(|peer| peer.inbox.as_mut()) else { return };
                inbox.insert(number, message)
            }
            Content::Report(report) => {
                let is_new = self.meet(cx, from, incarnation);
                self.heed(cx, from, incarnation, report) || is_new
            }
        };
        let Some(Peer { inbox, told, .. }) = self.peers.get_mut(&from) else { return };
        while let Some(step) = inbox.as_mut().and_then(Inbox::pop) {
            match step {
                Step::Message(message) => cx.trigger(&self.rm, Deliver { from, message }),
                Step::Gap(count) => cx.trigger(&self.rm, Gap { from, count }),
            }
        }
        let progress = inbox.as_ref().map_or(0, |inbox| inbox.next - *told);
        let is_behind = inbox.as_ref().is_some_and(Inbox::is_behind);
        if wants_report || progress > self.settings.window / 4 {
            self.report(cx, false);
        }
        if is_behind {
            self.hurry(cx);
        }
    }

    /// Returns whether this incarnation is new to us.
    fn meet(&mut self, cx: &mut Context<Self>, from: ProcessId, incarnation: u64) -> bool {
        let start = match self.peers.get(&from) {
            Some(known) if incarnation <= known.incarnation => return false,
            Some(_) => {
                cx.trigger(&self.rm, Contact::Restarted(from));
                // Its former self may have delivered any that has been sent.
                self.outbox.sent
            }
            None => self.outbox.first_since(cx.now().saturating_sub(self.settings.recall)),
        };
        self.peers.insert(from, Peer::new(incarnation, start));
        true
    }

    /// Returns whether the report calls for one of ours.
    fn heed(
        &mut self,
        cx: &mut Context<Self>,
        from: ProcessId,
        incarnation: u64,
        report: Report,
    ) -> bool {
        let (now, peer) = (cx.now(), self.peers.get_mut(&from).expect("it has been met"));
        if incarnation != peer.incarnation || report.serial <= peer.serial {
            return false;
        }
        (peer.serial, peer.reported) = (report.serial, now);
        let view = report.views.into_iter().find(|view| view.of == self.me);
        if view.as_ref().is_some_and(|view| view.incarnation > self.incarnation) {
            self.complain("this host is ignored: another has its name, or its clock went back");
            return false;
        }
        let Some(view) = view.filter(|view| view.incarnation == self.incarnation) else {
            self.hurry(cx);
            return false;
        };
        let is_reached = peer.heard_us.replace(now).is_none();
        if is_reached {
            cx.trigger(&self.rm, Contact::Reached(from));
        }
        let inbox = peer.inbox.get_or_insert_with(|| Inbox::new(self.settings.window));
        let has_lost_tail = inbox.bound(view.floor, report.sent);
        let Some(next) = view.next else { return true };
        if next > peer.acknowledged || next == self.outbox.sent || is_reached {
            (peer.acknowledged, peer.progressed) = (next.max(peer.acknowledged), Some(now));
        }
        for number in view.missing.into_iter().map(|offset| next.saturating_add(offset)) {
            if let Some(message) = self.outbox.repair(number, now, self.settings.round_trip / 2) {
                self.send(cx, Content::Data { number, message });
            }
        }
        self.transmit(cx);
        is_reached || has_lost_tail || report.is_blocked || next < self.outbox.floor
    }

    /// Sends what the slowest receiver has room for.
    fn transmit(&mut self, cx: &mut Context<Self>) {
        let (now, Settings { silence, window, history, .. }) = (cx.now(), self.settings);
        let is_awaited = |peer: &&Peer<M>| peer.progressed.is_some_and(|at| now < at + silence);
        let slowest = self.peers.values().filter(is_awaited).map(|peer| peer.acknowledged).min();
        let limit = slowest.map_or(u64::MAX, |slowest| slowest.saturating_add(window));
        while let Some((number, message)) = self.outbox.take(limit, history) {
            self.send(cx, Content::Data { number, message });
            self.hurry(cx);
        }
        let threshold = if self.is_congested { 0 } else { 4 * window };
        if self.is_congested != (self.outbox.waiting() > threshold) {
            self.is_congested = !self.is_congested;
            let news = if self.is_congested { Pressure::Congested } else { Pressure::Drained };
            cx.trigger(&self.rm, news);
        }
    }

    fn tick(&mut self, cx: &mut Context<Self>) {
        let (now, Settings { round_trip, heartbeat, silence, .. }) = (cx.now(), self.settings);
        let mut is_behind = false;
        for (process, peer) in &mut self.peers {
            if peer.heard_us.take_if(|at| now >= *at + silence).is_some() {
                cx.trigger(&self.rm, Contact::Silent(*process));
            }
            is_behind |= peer.heard_us.and(peer.inbox.as_ref()).is_some_and(Inbox::is_behind);
        }
        self.transmit(cx);
        let is_blocked = self.outbox.waiting() > 0;
        self.report(cx, is_blocked);
        let calm = (self.pause * 4).min(heartbeat);
        self.set_timer(cx, if is_behind || is_blocked { round_trip } else { calm });
    }

    /// Makes sure of a report within a round trip.
    fn hurry(&mut self, cx: &mut Context<Self>) {
        if self.pause > self.settings.round_trip {
            self.set_timer(cx, self.settings.round_trip);
        }
    }

    fn set_timer(&mut self, cx: &mut Context<Self>, pause: Duration) {
        self.timer.take().into_iter().for_each(|timer| cx.cancel(timer));
        (self.timer, self.pause) = (Some(cx.after(pause, Self::tick)), pause);
    }

    fn report(&mut self, cx: &mut Context<Self>, is_blocked: bool) {
        let (now, mut views) = (cx.now(), Vec::new());
        for (&of, peer) in &mut self.peers {
            let next = peer.inbox.as_ref().map(|inbox| inbox.next);
            peer.told = next.unwrap_or(0);
            if now < peer.reported + self.settings.silence {
                let missing = peer.inbox.as_ref().map(Inbox::missing).unwrap_or_default();
                let floor = peer.start.max(self.outbox.floor);
                views.push(View { of, incarnation: peer.incarnation, floor, next, missing });
            }
        }
        if views.len() > MOST_VIEWS {
            self.complain("there are more than 256 hosts, and some are left out");
            views.truncate(MOST_VIEWS);
        }
        self.reports += 1;
        let report = Report { serial: self.reports, sent: self.outbox.sent, is_blocked, views };
        self.send(cx, Content::Report(report));
    }

    fn complain(&mut self, complaint: &'static str) {
        if std::mem::replace(&mut self.complaint, complaint) != complaint {
            tracing::error!("{complaint}");
        }
    }

    fn send(&self, cx: &mut Context<Self>, content: Content<M>) {
        cx.trigger(&self.flm, Broadcast(Packet { incarnation: self.incarnation, content }));
    }
}
