//! What a peer gets wrong costs that connection, or that message, and nothing else.

use std::time::Duration;

use kompics::prelude::*;
use kompics_net::sockets::{ConnectionError, Limits};
use kompics_net::{Deliver, Envelope, Network};

use crate::log;
use crate::node::{Node, PATIENCE, limits};
use crate::puppet::{Wire, frame, greeting, pair};

fn assert_works(node: &mut Node, wire: &mut Wire) {
    wire.write(&frame(7_u8));
    assert_eq!(node.receive(), (1, 7_u8));
    node.send(1, 8_u8);
    wire.expect(&frame(8_u8));
}

#[test]
fn a_bad_greeting_costs_its_connection_only() {
    let (mut node, puppet) = pair(limits());
    let mut good = puppet.answer();
    for (bytes, cause) in [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "does not speak the Kompics protocol"),
        (b"KMPX\x09\0\0\0".to_vec(), "wire version 9"),
        (greeting(2, 0, 2), "claims to be p3"),
        (greeting(u32::MAX, 0, 2), "claims to be p4294967296"),
        (greeting(1, 1, 2), "takes us for p2"),
        (greeting(1, 0, 5), "its group has 5 processes"),
    ] {
        let mut bad = Wire::connect(&node);
        bad.write(&bytes);
        bad.expect_end();
        assert_eq!(node.failure().0, None);
        log::expect(&["ERROR", &bad.address(), cause]);
        assert_works(&mut node, &mut good);
    }
}

#[test]
fn an_oversized_length_costs_its_connection_only() {
    let (mut node, puppet) = pair(limits());
    let mut good = puppet.answer();
    node.await_connected();
    let mut bad = Wire::dial(&node);
    bad.write(&[frame(1_u8), vec![0xff; 4]].concat());
    bad.expect_end();
    assert_eq!(node.receive(), (1, 1_u8));
    log::expect(&["ERROR", "p2", &bad.address(), "a frame of 4294967295 bytes"]);
    assert_works(&mut node, &mut good);
}

#[test]
fn a_truncated_frame_is_an_error_that_names_the_peer() {
    let (mut node, _puppet) = pair(limits());
    let mut bad = Wire::dial(&node);
    let address = bad.address();
    bad.write(&frame(1_u8)[..9]);
    drop(bad);
    log::expect(&["ERROR", "p2", &address, "ended 9 bytes into a frame"]);
    let mut good = Wire::dial(&node);
    assert_works(&mut node, &mut good);
}

#[test]
fn a_message_cut_short_or_of_the_wrong_type_is_an_error_that_names_the_peer_and_the_type() {
    struct Reader(Uses<Network>, Channel<bool>);

    impl Component for Reader {
        fn create(&mut self, cx: &mut Context<Self>) {
            cx.subscribe(&self.0, |this, cx, Deliver::<Envelope> { from, message }| {
                let flag = message.payload.receive::<bool>(cx, from)?;
                flag.into_iter().for_each(|flag| cx.trigger(&this.1, flag));
                anyhow::Ok(())
            });
        }
    }

    let (node, _puppet) = pair(limits());
    let flags = node.system.setup(|cx| cx.channel());
    let mut read = node.system.receiver::<bool, _>(&flags);
    node.system.create(Reader(node.network, flags));
    Wire::dial(&node).write(&[frame("no flag".to_string()), frame(()), frame(true)].concat());
    assert_eq!(read.recv_timeout(PATIENCE), Ok(true));
    for cause in ["bool that wasn't 0 or 1", "end of buffer"] {
        log::expect(&["ERROR", "from p2", "`bool`", cause]);
    }
}

#[test]
fn a_stalled_handshake_is_given_up_in_either_direction() {
    let (mut node, _puppet) =
        pair(Limits { handshake_time: Duration::from_millis(20), ..limits() });
    assert!(matches!(node.failure(), (Some(1), ConnectionError::Stalled)));
    let mut silent = Wire::connect(&node);
    silent.expect_end();
    log::expect(&["ERROR", &silent.address(), "the handshake took too long"]);
}

#[test]
fn silent_connections_cannot_lock_a_peer_out() {
    let (mut node, _puppet) = pair(Limits { handshakes: 3, ..limits() });
    let mut silent = [(); 8].map(|()| Wire::connect(&node));
    let mut good = Wire::dial(&node);
    assert_works(&mut node, &mut good);
    for oldest in &mut silent[..6] {
        oldest.expect_end();
        assert!(matches!(node.failure(), (None, ConnectionError::Crowded)));
    }
}
