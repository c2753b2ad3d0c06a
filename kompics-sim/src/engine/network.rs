//! The simulated network.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use kompics::prelude::*;
use kompics_check::{Dice, Partition};
use kompics_net::{CodecError, Deliver, Envelope, Network, Payload, ProcessId, Topic, Transmit};

use super::agenda::{Due, Nanos, nanos};
use super::environment::Environment;
use crate::plan::Moment;

/// A message on its way between two processes.
#[derive(Clone, Debug)]
pub struct Datagram {
    /// The sender.
    pub from: ProcessId,
    /// The receiver.
    pub to: ProcessId,
    /// The message. Its `Debug` form shows what every layer has put in it.
    pub envelope: Envelope,
    /// How often the sender had crashed when it sent this.
    pub(super) incarnation: u64,
}

/// What the network has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetworkCounts {
    /// Datagrams sent between different processes.
    pub sent: u64,
    /// Those lost on a link, at a partition, or through a crash.
    pub lost: u64,
    /// Those that were doubled.
    pub duplicated: u64,
    /// Those delayed far beyond their link's bound.
    pub delayed: u64,
}

impl AddAssign for NetworkCounts {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.lost += other.lost;
        self.duplicated += other.duplicated;
        self.delayed += other.delayed;
    }
}

pub(crate) type Hold = Box<dyn FnMut(&Datagram) -> bool>;

pub(crate) struct Wires {
    pub(super) partition: Option<Partition>,
    pub(crate) counts: NetworkCounts,
    /// Chooses the datagrams that wait in `held` rather than travel.
    pub(crate) hold: Option<Hold>,
    pub(crate) held: Vec<Datagram>,
    crashes: Vec<u64>,
    starved: Vec<Topic>,
    /// For each link, the time of its last loss and the losses in that burst.
    bursts: BTreeMap<(ProcessId, ProcessId), (Nanos, u32)>,
}

impl Wires {
    pub(super) fn new(processes: usize) -> Self {
        let (partition, counts, hold, held, starved, bursts) = Default::default();
        Self { partition, counts, hold, held, starved, bursts, crashes: vec![0; processes] }
    }

    pub(super) fn incarnation(&self, process: ProcessId) -> u64 {
        self.crashes[process.rank()]
    }

    pub(super) fn note_crash(&mut self, process: ProcessId) {
        self.crashes[process.rank()] += 1;
    }
}

const STARVED_LOSS: f64 = 0.95;

impl Environment {
    /// Whether a send needs no step of its own: no fault waits to fall before it, and it cannot fail.
    #[inline]
    pub(super) fn may_send_at_once(&self, from: ProcessId, to: ProcessId) -> bool {
        let is_plain = to != from && to.rank() < self.trace.processes && !self.weather.encode;
        is_plain && !self.is_ambushed() && self.excess().is_none()
    }

    #[inline(always)]
    pub(super) fn transmit(
        &mut self,
        from: ProcessId,
        Transmit { to, message }: Transmit<Envelope>,
    ) {
        let incarnation = self.network.incarnation(from);
        let datagram = Datagram { from, to, envelope: message, incarnation };
        self.network.counts.sent += 1;
        if self.disks.get(&datagram.from).is_some_and(|disk| disk.pending() > 0) {
            self.aim(datagram.from, |moment, _| moment == Moment::Unsynced);
        }
        if self.network.hold.as_mut().is_some_and(|hold| hold(&datagram)) {
            self.network.held.push(datagram);
        } else if self.loses(&datagram) {
            self.network.counts.lost += 1;
        } else {
            if self.is_hostile() && self.choices.chance(self.weather.duplication) {
                self.duplicate(&datagram);
            }
            self.launch(datagram);
        }
    }

    #[cold]
    fn duplicate(&mut self, datagram: &Datagram) {
        self.network.counts.duplicated += 1;
        self.launch(datagram.clone());
    }

    #[inline]
    fn loses(&mut self, datagram: &Datagram) -> bool {
        let (from, to, topic) = (datagram.from, datagram.to, datagram.envelope.topic);
        if self.network.partition.as_ref().is_some_and(|partition| partition.cuts(from, to)) {
            return true;
        }
        let hostile = self.is_hostile();
        let loss = if hostile { self.loss_on(topic) } else { 0.0 };
        let link = self.scenario.topology.link(from, to);
        if !(link.loses(&mut self.choices) || self.choices.chance(loss)) {
            return false;
        }
        let bounded = self.weather.bounded_loss || (self.weather.calms_down && !hostile);
        if !bounded || link.loss >= 1.0 {
            return true;
        }
        let (last, losses) = self.network.bursts.entry((from, to)).or_default();
        if self.now - *last > nanos(self.timing.burst()) {
            *losses = 0;
        }
        let within_bound = *losses < self.timing.losses;
        if within_bound {
            (*last, *losses) = (self.now, *losses + 1);
        }
        within_bound
    }

    /// What the weather adds to a link's loss.
    #[inline]
    fn loss_on(&mut self, topic: Topic) -> f64 {
        let starved = &mut self.network.starved;
        if self.now < nanos(self.weather.starve_before) && !starved.contains(&topic) {
            starved.push(topic);
        }
        if starved.contains(&topic) { STARVED_LOSS } else { self.weather.loss }
    }

    #[inline(always)]
    fn launch(&mut self, datagram: Datagram) {
        let link = self.scenario.topology.link(datagram.from, datagram.to);
        let jitter = match self.weather.extreme_delays {
            true => nanos(link.jitter) * self.choices.below(2),
            false => link.jitter_in_micros(&mut self.choices).saturating_mul(1000),
        };
        let delay = nanos(link.latency).saturating_add(jitter);
        let mut delay = delay.saturating_mul(1 + u64::from(self.weather.slowdown));
        if self.is_hostile() && self.choices.chance(self.weather.spikes) {
            self.network.counts.delayed += 1;
            delay +=
                nanos(self.timing.delay) * (1 + self.choices.below(self.weather.longest_spike));
        }
        self.agenda.push(self.now.saturating_add(delay), Due::Arrival(datagram));
    }

    /// Delay is applied at the sender, so a crash takes what is still in flight with it. A search
    /// decides that for each datagram.
    #[inline]
    pub(super) fn survives(&mut self, datagram: &Datagram) -> bool {
        datagram.incarnation == self.network.incarnation(datagram.from)
            || self.choices.chance(self.weather.last_words)
    }
}

/// A process's end of the network. As a component, it takes each send in a step of its own, so a
/// crash can fall between any two.
pub(super) struct SimulatedNetwork {
    port: Provides<Network>,
    me: ProcessId,
}

impl Component for SimulatedNetwork {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.port, Self::transmit);
    }
}

impl SimulatedNetwork {
    pub(super) fn new(port: Provides<Network>, me: ProcessId) -> Self {
        Self { port, me }
    }

    fn transmit(
        &mut self,
        cx: &mut Context<Self>,
        event: Transmit<Envelope>,
    ) -> Result<(), CodecError> {
        let (from, Transmit { to, mut message }) = (self.me, event);
        if to == from {
            cx.trigger(&self.port, Deliver { from, message });
            return Ok(());
        }
        let environment = cx.host::<Environment>().expect("only the simulator creates it");
        assert!(to.rank() < environment.trace.processes, "{to} is not in the group");
        if environment.weather.encode {
            message.payload = Payload::from_bytes(&message.payload.encode(Vec::new())?);
        }
        environment.transmit(from, Transmit { to, message });
        Ok(())
    }
}
