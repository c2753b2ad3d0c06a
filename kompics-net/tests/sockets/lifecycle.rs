//! Starting, faulting and stopping.

use std::time::Duration;

use kompics_net::Message;
use kompics_net::sockets::{Limits, Listener};
use serde::{Deserialize, Serialize};

use crate::node::{Node, group, limits, listener};
use crate::puppet::{Wire, frame, pair};

#[test]
fn a_taken_port_is_an_error_that_names_the_address() {
    for first in [listener(), Listener::bind("udp://127.0.0.1:0").unwrap()] {
        let address = first.address().to_string();
        for bind in [Listener::bind, Listener::bind_unencrypted] {
            let error = bind(&address).unwrap_err().to_string();
            assert!(error.starts_with(&format!("cannot listen on {address}: ")), "{error}");
        }
    }
}

pub fn assert_faults(node: Node, cause: &str) {
    let fault = node.system.wait().unwrap_err();
    assert!(format!("{:#}", fault.cause()).contains(cause), "{fault}");
}

#[test]
fn a_malformed_peer_address_is_a_fault() {
    let node = Node::start(0, listener(), &["", "127.0.0.1"], limits());
    assert_faults(node, "the address of p2: `127.0.0.1` is not an address: it needs a port");
}

#[test]
fn a_message_that_could_never_arrive_is_a_fault() {
    /// postcard cannot encode a map whose length is not known in advance.
    #[derive(Clone, Debug, Serialize, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        fields: std::collections::BTreeMap<String, u8>,
    }

    fn check(to: usize, message: impl Message, cause: &str) {
        let (node, _puppet) = pair(Limits { frame_bytes: 100, ..limits() });
        node.send(to, message);
        assert_faults(node, cause);
    }

    check(1, "x".repeat(100), "to p2: its frame of 109 bytes is over the limit of 100");
    check(1, Flattened { fields: [].into() }, "Flattened");
    check(2, 0_u8, "p3, which is not in the group of 2");
}

#[test]
fn shutdown_sends_what_is_left_even_before_the_first_connection() {
    let [sender, mut receiver] = group();
    let block = "x".repeat(1 << 20);
    (0..16_u8).for_each(|number| sender.send(1, (number, block.clone())));
    sender.system.shutdown().unwrap();
    (0..16_u8).for_each(|number| assert!(receiver.receive() == (0, (number, block.clone()))));
}

#[test]
fn shutdown_gives_up_on_a_stuck_peer_and_frees_the_port() {
    let (node, _puppet) = pair(Limits { linger: Duration::from_millis(20), ..limits() });
    let mut wire = Wire::dial(&node);
    node.send(1, 7_u8);
    wire.expect(&frame(7_u8));
    node.send(1, "x".repeat(32 << 20));
    node.system.shutdown().unwrap();
    Listener::bind(&node.address.to_string()).unwrap();
    std::io::copy(&mut wire.0, &mut std::io::sink()).unwrap();
}
