//! Memory stays bounded in both directions.

use std::io::{ErrorKind, Write};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use kompics::prelude::*;
use kompics_net::sockets::{Limits, Status};
use kompics_net::{Deliver, Envelope, Network, Payload};

use crate::log;
use crate::node::{Node, limits, listener};
use crate::puppet::{Puppet, frame, greeting, pair};
use crate::streams::fill;

#[test]
fn a_peer_that_stops_reading_a_gigabyte_is_reported_and_holds_up_no_other() {
    const MESSAGES: u64 = 1 << 14;
    let (own, stuck, other) = (listener(), Puppet::new(), listener());
    let peers = [own.address().clone(), stuck.address(), other.address().clone()];
    let mut sender = Node::start(0, own, &peers, Limits { queue_bytes: 1 << 20, ..limits() });
    let mut wire = stuck.accept_in(3);
    wire.write(&greeting(1, 0, 3));
    sender.await_connected();
    let mut healthy = Node::start(2, other, &peers, limits());

    let block = "x".repeat(64 << 10);
    // Encoded once, which a debug build would take seconds to do for each.
    let encoded = Payload::from_bytes(&postcard::to_stdvec(&block).unwrap());
    for round in 0..MESSAGES / 256 {
        (0..256).for_each(|_| sender.send_payload(1, encoded.clone()));
        sender.send(2, round);
        assert_eq!(healthy.receive(), (0, round));
    }
    // What is not dropped is in our megabyte or in the kernel's buffers, which hold under 63 more.
    sender.status(|status| match status {
        Status::Overflow { peer, dropped } => {
            assert_eq!(peer.rank(), 1);
            (dropped >= MESSAGES - 1024).then_some(())
        }
        _ => None,
    });
    log::expect(&["WARN", "the queue for p2 is full"]);
    wire.expect(&frame(block.clone()).repeat(16));

    // What was kept is all that there is to read, so the rest is not in memory either.
    let (block, mut kept) = (frame(block).len() as u64, 16);
    thread::scope(|scope| {
        scope.spawn(|| sender.system.shutdown().unwrap());
        kept += std::io::copy(&mut wire.0, &mut std::io::sink()).unwrap() / block;
        drop(wire);
    });
    assert!(kept <= 1024, "{kept} messages were kept");
}

#[test]
fn a_slow_subscriber_slows_the_peer_and_loses_nothing() {
    const TOO_MANY: u32 = 1 << 18;
    let (mut node, puppet) = pair(limits());
    let mut wire = puppet.answer();
    let numbered = |number: u32| (number, "x".repeat(1000));

    // Until its first read, a receiver might be the publisher's own, and so does not hold it back.
    assert!(node.arrivals.try_recv().is_none());

    // A write that times out early only makes the test shorter.
    wire.0.set_write_timeout(Some(Duration::from_millis(100))).unwrap();
    let mut sent = 0;
    let unwritten = loop {
        assert!(sent < TOO_MANY, "the node reads without bound");
        let bytes = frame(numbered(sent));
        sent += 1;
        match wire.0.write(&bytes) {
            Ok(count) if count == bytes.len() => {}
            Ok(count) => break bytes[count..].to_vec(),
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut));
                break bytes;
            }
        }
    };
    node.send(1, 7_u8);
    wire.expect(&frame(7_u8));

    (0..sent - 1).for_each(|number| assert_eq!(node.receive(), (1, numbered(number))));
    wire.0.set_write_timeout(None).unwrap();
    wire.write(&unwritten);
    assert_eq!(node.receive(), (1, numbered(sent - 1)));
}

#[test]
fn a_few_long_messages_slow_the_peer_as_many_short_ones_do() {
    struct Stuck(Uses<Network>, mpsc::Receiver<()>);

    impl Component for Stuck {
        fn create(&mut self, cx: &mut Context<Self>) {
            cx.subscribe(&self.0, |this, _, _: Deliver<Envelope>| _ = this.1.recv());
        }
    }

    let (mut node, puppet) = pair(Limits { unhandled_bytes: 1 << 20, ..limits() });
    let (mut wire, (release, released)) = (puppet.answer(), mpsc::channel());
    node.system.create(Stuck(node.network, released));
    let long = "x".repeat(1 << 20);
    let bytes = frame(long.clone()).repeat(48);
    let sent = fill(&mut wire, &bytes);
    drop(release);
    wire.0.set_write_timeout(None).unwrap();
    wire.write(&bytes[sent..]);
    (0..48).for_each(|_| assert!(node.receive() == (1, long.clone())));
}
