//! Consumers that are stalled, absent or lossless, while running and at the end.

use std::io::Write;
use std::thread;
use std::time::Duration;

use rustix::process::Signal;

use crate::peer::{BULK, FLOOD, Peer, frame, numbered};
use crate::process::{Gateway, simple};

fn beside_a_fast_one(settings: &str) -> String {
    simple(settings).replace("['out']", "['out', 'fast']\nroutes.2 = ['fast']")
        + "[consumers.fast]\nlisten = '@fast'\n"
}

/// Writes bulk frames until the gateway takes no more, and returns how many it has begun and what is
/// left of the last. A write that times out early only shortens the test.
fn fill(supplier: &Peer) -> (u32, Vec<u8>) {
    let patience = supplier.socket().write_timeout().unwrap();
    supplier.socket().set_write_timeout(Some(Duration::from_millis(200))).unwrap();
    let blocked = (0..FLOOD).find_map(|number| {
        let mut bytes = frame(1, &numbered(number, BULK));
        while !bytes.is_empty() {
            let Ok(count) = supplier.socket().write(&bytes) else {
                return Some((number + 1, bytes));
            };
            bytes.drain(..count);
        }
        None
    });
    supplier.socket().set_write_timeout(patience).unwrap();
    blocked.expect("the supplier is slowed")
}

#[test]
fn a_stop_waits_for_a_consumer_that_writes() {
    let gateway = Gateway::running(&simple(""));
    let (mut consumer, supplier) = (gateway.consumer("out"), gateway.connect("in"));
    consumer.write(b"hello");
    (0..4).for_each(|number| supplier.send(1, &numbered(number, BULK)));
    gateway.await_count("/consumers/out/delivered", 1_u8);
    gateway.signal(Signal::TERM);
    consumer.expect(1, &numbered(0, BULK));
    gateway.await_log("has yet to close");
    for number in 1..4 {
        consumer.write(b"thanks");
        consumer.expect(1, &numbered(number, BULK));
    }
    consumer.expect_end();
    drop(consumer);
    assert!(gateway.await_end().contains("4 delivered"));
}

#[test]
fn a_stalled_consumer_is_disconnected_and_counted_and_delays_no_other() {
    for strategy in ["reactive", "pool", "thread-per-consumer"] {
        let file = format!("strategy = '{strategy}'\n") + &beside_a_fast_one("queue = '1MiB'");
        let gateway = Gateway::running(&file);
        let (supplier, mut fast) = (gateway.connect("in"), gateway.consumer("fast"));
        let mut stalled = gateway.consumer("out");
        #[cfg(target_os = "linux")]
        let before = gateway.status("VmHWM");
        for number in 0..FLOOD {
            supplier.send_bulk(1, [number]);
            fast.expect_bulk(1, [number]);
        }
        #[cfg(target_os = "linux")]
        assert!(gateway.status("VmHWM") - before < 12 << 10);
        gateway.await_log("consumer out is disconnected: its queue has overflowed");
        gateway.await_log("consumer out is absent: its queue has overflowed");

        let (delivered, counts) = (stalled.count_bulk(), gateway.counts());
        let count = |key: &str| counts["consumers"]["out"][key].as_u64().unwrap() as u32;
        assert_eq!(count("delivered"), delivered);
        assert_eq!(delivered + count("dropped") + count("queued"), FLOOD);
        assert!((1..=16).contains(&count("queued")));
        gateway.connect("out").expect_bulk(1, FLOOD - count("queued")..FLOOD);
    }
}

#[test]
fn a_lossless_consumer_slows_its_own_suppliers_and_loses_nothing() {
    let gateway = Gateway::running(&beside_a_fast_one("queue = '1MiB'\nlossless = true"));
    let [supplier, other] = ["in"; 2].map(|name| gateway.connect(name));
    let [mut out, mut fast] = ["out", "fast"].map(|name| gateway.consumer(name));
    let (begun, rest) = fill(&supplier);
    assert!(gateway.counts()["consumers"]["out"]["queued_bytes"].as_u64().unwrap() < 3 << 19);
    other.send(2, b"unhindered");
    while fast.next().unwrap().0 != 2 {}
    thread::scope(|scope| {
        scope.spawn(|| {
            supplier.write(&rest);
            supplier.send_bulk(1, begun..begun + 100);
        });
        out.expect_bulk(1, 0..begun + 100);
    });
    assert_eq!(gateway.counts()["consumers"]["out"]["overflows"], 0);
}

#[test]
fn short_connections_cannot_swell_a_lossless_queue() {
    const CALLS: u32 = 400;
    let gateway = Gateway::running(
        "suppliers = { in.listen = '@in', other.listen = '@other' }
        consumers.out = { listen = '@out', queue = '1MiB', lossless = true }
        consumers.fast.listen = '@fast'
        routes = { 1 = ['out'], 2 = ['fast'] }",
    );
    let (other, mut fast) = (gateway.connect("other"), gateway.connect("fast"));
    for number in 0..CALLS {
        gateway.connect("in").send_bulk(1, [number]);
        other.send(2, b"in step");
        fast.expect(2, b"in step");
    }
    assert!(gateway.counts()["consumers"]["out"]["queued_bytes"].as_u64().unwrap() < 19 << 20);
    let mut out = gateway.connect("out");
    let mut payloads = Vec::from_iter((0..CALLS).map(|_| out.next().unwrap().1));
    payloads.sort();
    assert!(payloads.into_iter().eq((0..CALLS).map(|number| numbered(number, BULK))));
}

#[test]
fn a_stop_delivers_all_that_was_sent_even_what_is_suspended() {
    let file = simple("lossless = true\nqueue = '1MiB'\nsuspended = true");
    let gateway = Gateway::running(&format!("drain_time = '1m'\n{file}"));
    let (supplier, mut out) = (gateway.connect("in"), gateway.consumer("out"));
    let (begun, rest) = fill(&supplier);
    gateway.signal(Signal::TERM);
    let whole = out.count_bulk();
    // The rest of the last frame never came.
    assert_eq!((whole, rest.is_empty()), (begun - 1, false));
    let totals = format!("{whole} frames received, {whole} delivered, 0 dropped");
    assert!(gateway.await_end().starts_with(&totals));
}

#[test]
fn a_stop_gives_up_on_a_stalled_consumer_and_an_absent_one_and_says_so() {
    let file = format!("drain_time = '50ms'\n{}", beside_a_fast_one("queue = '1GiB'"));
    let gateway = Gateway::running(&file);
    let mut stalled = gateway.consumer("out");
    gateway.connect("in").send_bulk(1, 0..FLOOD);
    gateway.await_count("/suppliers/in/received", FLOOD);
    gateway.signal(Signal::TERM);
    gateway.await_log("consumer out is given up");
    gateway.await_log("consumer fast is given up");
    let delivered = stalled.count_bulk();
    let totals = format!("{delivered} delivered, {} dropped", 2 * FLOOD - delivered);
    assert!(gateway.await_end().contains(&totals));
}

#[test]
fn a_stop_cuts_off_a_supplier_that_never_pauses() {
    let gateway = Gateway::running(&format!("drain_time = '50ms'\n{}", simple("lossless = true")));
    let (supplier, mut out) = (gateway.connect("in"), gateway.consumer("out"));
    thread::scope(|scope| {
        let send = |number| supplier.socket().write_all(&frame(1, &numbered(number, BULK)));
        scope.spawn(move || (0..).try_for_each(send));
        gateway.await_count("/suppliers/in/received", 1_u8);
        gateway.signal(Signal::TERM);
        let delivered = out.count_bulk();
        assert!(gateway.await_end().contains(&format!(" received, {delivered} delivered")));
    });
}
