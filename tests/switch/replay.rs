//! The protocol between hosts, under somebody who has recorded every packet and plays them again.

use std::time::Duration;

use kompics::Receiver;
use kompics::prelude::*;
use kompics::protocols::broadcast::Broadcast;
use kompics::services::switch::multicast::{
    FairLossMulticast, Gap, NackMulticast, Packet, ReliableMulticast, Settings,
};

type Recording = Vec<Deliver<Packet<u8>>>;

/// One life of a process, whose packets the test carries.
struct Life {
    me: ProcessId,
    system: System,
    above: Uses<ReliableMulticast<u8>>,
    below: Provides<FairLossMulticast<Packet<u8>>>,
    packets: Receiver<Broadcast<Packet<u8>>>,
    deliveries: Receiver<Deliver<u8>>,
    gaps: Receiver<Gap>,
}

impl Life {
    fn new(rank: usize, incarnation: u64, recall: Duration) -> Self {
        let (me, system) = (ProcessId::new(rank), System::with_workers(1));
        let settings =
            Settings { recall, silence: Duration::from_secs(600), ..Settings::LOCAL_NETWORK };
        let (above, below, packets, deliveries, gaps) = system.setup(|cx| {
            let membrane = cx.membrane();
            let (below, flm) = (membrane.provides(), membrane.uses());
            let above = cx.provide(|port| NackMulticast::new(port, flm, me, incarnation, settings));
            (above, below, cx.receiver(&below), cx.receiver(&above), cx.receiver(&above))
        });
        Self { me, system, above, below, packets, deliveries, gaps }
    }

    fn broadcast(&self, message: u8) {
        self.system.publish(&self.above, Broadcast(message)).unwrap();
    }

    fn hear(&self, packets: &Recording) {
        let others = packets.iter().filter(|packet| packet.from != self.me).cloned();
        self.system.publish_all(&self.below, others).unwrap();
        self.system.settle();
    }

    fn said(&mut self) -> Recording {
        self.system.settle();
        let packets = std::iter::from_fn(|| self.packets.try_recv());
        packets.map(|Broadcast(message)| Deliver { from: self.me, message }).collect()
    }

    fn delivered(&mut self) -> Vec<u8> {
        std::iter::from_fn(|| Some(self.deliveries.try_recv()?.message)).collect()
    }
}

/// Enough rounds to meet, to ask for what is missing, and to get it.
fn talk(one: &mut Life, other: &mut Life, recording: &mut Recording) {
    for _ in 0..8 {
        let packets = [one.said(), other.said()].concat();
        one.hear(&packets);
        other.hear(&packets);
        recording.extend(packets);
    }
}

#[test]
fn nothing_is_delivered_again_in_any_life_of_either_side() {
    let life = |rank, incarnation| Life::new(rank, incarnation, Duration::MAX);
    let (mut sender, mut receiver, mut recording) = (life(0, 1), life(1, 1), Vec::new());
    for (message, restarts) in (1..).zip([[false; 2], [false, true], [true, false], [true; 2]]) {
        if restarts[0] {
            sender = life(0, message.into());
        }
        if restarts[1] {
            receiver = life(1, message.into());
        }
        // The recording comes before the real peer, and again after it.
        [&sender, &receiver].into_iter().for_each(|life| life.hear(&recording));
        talk(&mut sender, &mut receiver, &mut recording);
        sender.broadcast(message);
        talk(&mut sender, &mut receiver, &mut recording);
        [&sender, &receiver].into_iter().for_each(|life| life.hear(&recording));
        talk(&mut sender, &mut receiver, &mut recording);
        assert_eq!(receiver.delivered(), [message]);
    }
}

#[test]
fn a_newcomer_gets_only_what_is_recent_and_is_told_of_the_rest() {
    for (recall, delivered, missed) in
        [(Duration::MAX, &[1, 2][..], None), (Duration::ZERO, &[2], Some(1))]
    {
        let mut sender = Life::new(0, 1, recall);
        sender.broadcast(1);
        sender.said();
        let mut newcomer = Life::new(1, 1, recall);
        talk(&mut sender, &mut newcomer, &mut Vec::new());
        sender.broadcast(2);
        talk(&mut sender, &mut newcomer, &mut Vec::new());
        assert_eq!(newcomer.delivered(), delivered);
        assert_eq!(newcomer.gaps.try_recv().map(|gap| gap.count), missed);
    }
}
