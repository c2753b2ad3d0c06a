//! Routing, framing, and the two ways to meet a peer.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use serde_json::json;

use crate::peer::{Peer, frame, numbered};
use crate::process::{Gateway, simple};

#[test]
fn the_smallest_file_routes_each_frame_and_counts_the_rest() {
    let file = include_str!("../../examples/gateway.toml").replace("127.0.0.1:", "@");
    let gateway = Gateway::running(&(file.replace('"', "'") + "3 = []"));
    let (sensors, mut alerts) = (gateway.connect("9000"), gateway.connect("9002"));
    let frames = [(1, "a"), (2, "b"), (9, "c"), (9, "d"), (3, "e"), (u32::MAX, "f"), (1, "")];
    sensors.write(&frames.map(|(route, text)| frame(route, text.as_bytes())).concat());
    [(1, "a"), (2, "b"), (1, "")].iter().for_each(|it| alerts.expect(it.0, it.1.as_bytes()));

    gateway.await_log("cannot reach consumer archive");
    let mut archive = Peer::accept(&gateway.listen("9001"));
    archive.expect(1, b"a");
    archive.expect(1, b"");
    gateway.await_log("route 9 is unknown");
    let consumer = |delivered| {
        json!({"connections": 1, "delivered": delivered, "queued": 0, "queued_bytes": 0,
               "dropped": 0, "overflows": 0})
    };
    let expected = json!({
        "suppliers": {"sensors": {"connections": 1, "received": 7, "malformed": 0}},
        "consumers": {"alerts": consumer(3), "archive": consumer(2)},
        "filters": {}, "unknown": 3, "unknown_routes": {"9": 2, "4294967295": 1},
        "discarded": 1, "held": 0,
    });
    assert_eq!(gateway.counts(), expected);
    let totals = "7 frames received, 5 delivered, 0 dropped, 0 filtered out, 3 for unknown routes";
    assert_eq!(gateway.stop(), totals);
}

#[test]
fn frames_may_be_split_at_every_byte() {
    let gateway = Gateway::running(&simple(""));
    let ([supplier, other], mut out) =
        (["in"; 2].map(|it| gateway.connect(it)), gateway.connect("out"));
    let payloads = [&b"first"[..], b"", b"\0\0\0\0\0\0\0\x01"];
    let frames = payloads.map(|payload| frame(1, payload));
    let bytes = frames.concat();
    let ends = [frames[0].len(), frames[0].len() + frames[1].len(), bytes.len()];
    let in_two = (1..bytes.len()).map(|cut| vec![cut, bytes.len()]);
    for cuts in in_two.chain([Vec::from_iter(1..=bytes.len())]) {
        let mut start = 0;
        for cut in cuts {
            supplier.write(&bytes[start..cut]);
            let completed =
                payloads.iter().zip(ends).filter(|(_, end)| start < *end && *end <= cut);
            completed.for_each(|(payload, _)| out.expect(1, payload));
            // By the time that this has come through, the piece has been read by itself.
            other.send(1, b"between");
            out.expect(1, b"between");
            start = cut;
        }
    }
}

#[test]
fn the_longest_payload_passes_and_a_malformed_frame_costs_only_its_connection() {
    let gateway = Gateway::running(&simple(""));
    let [supplier, mut rude, hasty] = ["in"; 3].map(|name| gateway.connect(name));
    let (mut out, longest) = (gateway.consumer("out"), numbered(7, 16 << 20));
    rude.write(&[&frame(1, b"fine")[..], &[1, 0, 0, 1, 0, 0, 0, 1]].concat());
    out.expect(1, b"fine");
    rude.expect_end();
    gateway.await_log("a payload of 16777217 bytes, and the limit is 16777216");
    hasty.write(&frame(1, b"never")[..10]);
    drop(hasty);
    gateway.await_log("has ended 10 bytes into a frame");

    supplier.send(1, &longest);
    supplier.send(1, b"after");
    out.expect(1, &longest);
    out.expect(1, b"after");
    assert_eq!(gateway.counts()["suppliers"]["in"]["malformed"], 2);
}

#[test]
fn peers_are_dialled_again_and_a_consumer_gets_what_it_has_missed() {
    let file = "suppliers.in.connect = '@in'\nconsumers.out.connect = '@out'\nroutes.1 = ['out']";
    let gateway = Gateway::running(file);
    let suppliers = gateway.listen("in");
    for number in 0..3 {
        Peer::accept(&suppliers).send(1, &[number]);
        gateway.await_count("/consumers/out/queued", 1_u8);
        let consumers = gateway.listen("out");
        let mut out = Peer::accept(&consumers);
        drop(consumers);
        out.expect(1, &[number]);
        drop(out);
        gateway.await_log("consumer out has left");
    }
}

#[test]
fn a_consumers_new_connection_takes_the_place_of_the_old() {
    let gateway = Gateway::running(&simple(""));
    let (mut old, mut new) = (gateway.consumer("out"), gateway.consumer("out"));
    new.write(b"ignored");
    gateway.connect("in").send(1, b"news");
    new.expect(1, b"news");
    old.expect_end();
}

#[test]
fn peers_may_use_unix_sockets() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in", "out"].map(|name| folder.path().join(name));
    let url = |path: &std::path::Path| format!("unix://{}", path.display());
    let gateway =
        Gateway::running(&simple("").replace("@in", &url(&input)).replace("@out", &url(&output)));
    let (mut out, mut bytes) = (UnixStream::connect(&output).unwrap(), Vec::new());
    UnixStream::connect(&input).unwrap().write_all(&frame(1, b"local")).unwrap();
    gateway.stop();
    out.read_to_end(&mut bytes).unwrap();
    assert_eq!(bytes, frame(1, b"local"));
    assert!(!input.exists() && !output.exists());
}

#[test]
fn five_hundred_peers_keep_their_connections_and_order_under_each_strategy() {
    const EACH: u32 = 250;
    let gateway = Gateway::new();
    let way = |number: u32| if number.is_multiple_of(2) { "listen" } else { "connect" };
    let mut file = String::new();
    for number in 0..EACH {
        let (way, next) = (way(number), (number + 1) % EACH);
        file += &format!("suppliers.s{number}.{way} = '@s{number}'\n");
        file += &format!("consumers.c{number}.{way} = '@c{number}'\n");
        file += &format!("routes.{number} = ['c{number}', 'c{next}']\n");
    }
    let gateway = gateway.start(&file);
    let [suppliers, mut consumers] = ["s", "c"].map(|role| {
        let name = |number| format!("{role}{number}");
        let listen = |number| (way(number) == "connect").then(|| gateway.listen(&name(number)));
        let listeners = Vec::from_iter((0..EACH).map(listen));
        let meet = |(listener, number): (Option<_>, _)| {
            listener.map_or_else(|| gateway.connect(&name(number)), |it| Peer::accept(&it))
        };
        Vec::from_iter(listeners.into_iter().zip(0..).map(meet))
    });
    for strategy in ["thread-per-consumer", "pool", "reactive"] {
        gateway.reload(&format!("strategy = '{strategy}'\n{file}"));
        for number in 0..10 {
            suppliers.iter().zip(0..).for_each(|(it, route)| it.send(route, &[number]));
        }
        for (consumer, own) in consumers.iter_mut().zip(0..) {
            let mut frames = Vec::from_iter((0..20).map(|_| consumer.next().unwrap()));
            frames.sort_by_key(|(route, _)| *route == own);
            let sent = |route| (0..10).map(move |number| (route, vec![number]));
            assert_eq!(frames, Vec::from_iter(sent((own + EACH - 1) % EACH).chain(sent(own))));
        }
    }
    assert!(gateway.stop().starts_with("7500 frames received, 15000 delivered, 0 dropped"));
}

#[test]
fn a_connection_past_the_limit_is_closed_unless_it_is_a_consumers() {
    let gateway = Gateway::running(&format!("connections = 2\n{}", simple("")));
    let [mut first, second, mut third] = ["in"; 3].map(|name| gateway.connect(name));
    third.expect_end();
    gateway.await_log("suppliers have the limit of 2 connections");
    let mut out = gateway.connect("out");
    first.socket().shutdown(std::net::Shutdown::Write).unwrap();
    first.expect_end();
    second.send(1, b"second");
    out.expect(1, b"second");
    gateway.connect("in").send(1, b"fourth");
    out.expect(1, b"fourth");
}
