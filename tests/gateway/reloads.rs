//! SIGHUP.

use std::net::{Shutdown, TcpStream};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use crate::peer::{FLOOD, Peer, frame, numbered};
use crate::plugins;
use crate::process::{Gateway, simple};

/// Ends the load when a test ends, also by a panic.
struct Done<'a>(&'a AtomicBool);

impl Drop for Done<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Everything that can be changed, by the bits of the round.
fn variant(round: u32) -> String {
    let is = |bit: u32| round >> bit & 1 == 1;
    let strategy = ["reactive", "pool", "thread-per-consumer"][round as usize % 3];
    let (extra, argument) =
        (if is(0) { ", 'extra'" } else { "" }, ["secret", "other"][is(2) as usize]);
    let mut file = format!(
        "strategy = '{strategy}'
        workers = {}
        routes.0 = {{ to = ['a', 'b'{extra}], suspended = {} }}
        routes.1 = ['a', 'b']
        suppliers.one = {{ listen = '@one{}' }}
        suppliers.two = {{ connect = '@two', suspended = {} }}
        consumers.a = {{ listen = '@a', lossless = true, queue = {}, suspended = {} }}
        consumers.b = {{ connect = '@b', lossless = true }}\n",
        1 + round % 4,
        round % 5 == 3,
        round / 8,
        round % 7 == 4,
        1 << (10 + round % 12),
        round % 11 == 6,
    );
    if is(0) {
        file += "consumers.extra.listen = '@extra'\nsuppliers.extra.connect = '@nobody'\n";
    }
    if is(1) {
        let settings = format!("argument = '{argument}', suspended = {}", is(3));
        file += &format!("filters.redact = {{ library = 'redact.so', {settings} }}\n");
    }
    file
}

#[test]
fn reloads_under_load_lose_and_reorder_nothing() {
    let gateway = Gateway::new();
    plugins::install_example(&gateway, "redact.so");
    let listeners = ["two", "b"].map(|name| gateway.listen(name));
    let gateway = gateway.start(&variant(0));
    let suppliers = [gateway.connect("one0"), Peer::accept(&listeners[0])];
    let consumers = [gateway.connect("a"), Peer::accept(&listeners[1])];
    let payload = |supplier: u8, number: u32| {
        [&[supplier][..], &numbered(number, if number.is_multiple_of(97) { 4000 } else { 4 })]
            .concat()
    };
    let is_done = &AtomicBool::new(false);
    thread::scope(|scope| {
        let done = Done(is_done);
        let supply = |(supplier, own): (Peer, u8)| {
            scope.spawn(move || {
                let mut sent = 0;
                while !is_done.load(Relaxed) {
                    let frames = (sent..sent + 50).map(|it| frame(it / 3 % 2, &payload(own, it)));
                    supplier.write(&Vec::from_iter(frames).concat());
                    sent += 50;
                }
                // It waits for the gateway's end, which comes once everything has been read.
                supplier.socket().shutdown(Shutdown::Write).unwrap();
                { supplier }.expect_end();
                sent
            })
        };
        let consume = |mut consumer: Peer| {
            scope.spawn(move || {
                let mut counts = [0; 2];
                while let Some((route, found)) = consumer.next() {
                    let next = &mut counts[found[0] as usize];
                    assert!((route, &found) == (*next / 3 % 2, &payload(found[0], *next)));
                    *next += 1;
                }
                counts
            })
        };
        let suppliers = Vec::from_iter(suppliers.into_iter().zip(0..).map(supply));
        let consumers = consumers.map(consume);
        for round in 1..=30 {
            gateway.reload(&variant(round));
            if round % 10 == 0 {
                gateway.reload_in_vain(&(variant(round) + "routes.2 = ['c']"), "unknown consumer");
            }
            if !variant(round).contains("suspended = true") {
                let delivered = gateway.counts()["consumers"]["a"]["delivered"].as_u64().unwrap();
                gateway.await_count("/consumers/a/delivered", delivered + 1000);
            }
        }
        drop(done);
        let sent = Vec::from_iter(suppliers.into_iter().map(|it| it.join().unwrap()));
        assert!(sent.iter().all(|sent| *sent > 0));
        gateway.stop();
        consumers.into_iter().for_each(|it| assert_eq!(it.join().unwrap()[..], sent));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn each_strategy_has_its_threads_and_gives_them_back() {
    let consumer = |number| format!("consumers.c{number}.listen = '@c{number}'\n");
    let file = String::from_iter((0..20).map(consumer)) + "[routes]";
    let gateway = Gateway::running(&file);
    gateway.counts();
    let others = gateway.status("Threads") - 1;
    for (strategy, threads) in [("thread-per-consumer", 21), ("pool", 5), ("reactive", 1)] {
        gateway.reload(&format!("strategy = '{strategy}'\nworkers = 5\n{file}"));
        let began = std::time::Instant::now();
        while gateway.status("Threads") != others + threads {
            assert!(began.elapsed() < crate::peer::PATIENCE, "{strategy}");
            gateway.counts();
        }
    }
}

#[test]
fn what_is_suspended_waits_until_it_is_resumed() {
    let file = |supplier: bool, route: bool, consumer: bool| {
        format!(
            "suppliers.in = {{ listen = '@in', suspended = {supplier} }}
            consumers.out = {{ listen = '@out', suspended = {consumer} }}
            routes = {{ 1 = ['out'], 2 = {{ to = ['out'], suspended = {route} }} }}"
        )
    };
    let gateway = Gateway::running(&file(true, true, true));
    let (supplier, mut out) = (gateway.connect("in"), gateway.consumer("out"));
    let expect = |held: u8, queued: u8| {
        let counts = gateway.await_count("/held", held);
        let out = &counts["consumers"]["out"];
        assert_eq!([&counts["held"], &out["queued"], &out["delivered"]], [held, queued, 0]);
    };
    supplier.write(&[frame(1, b"a"), frame(2, b"b"), frame(1, b"c")].concat());
    expect(3, 0);
    gateway.reload(&file(false, true, true));
    supplier.send(1, b"d");
    expect(3, 1);
    gateway.reload(&file(false, false, true));
    expect(0, 4);
    gateway.reload(&file(false, false, false));
    [(1, b"a"), (2, b"b"), (1, b"c"), (1, b"d")].iter().for_each(|it| out.expect(it.0, it.1));
}

#[test]
fn a_consumer_that_moves_takes_its_queue_along() {
    let gateway = Gateway::running(&simple("queue = '1GiB'"));
    let mut old = gateway.consumer("out");
    gateway.connect("in").send_bulk(1, 0..FLOOD);
    let listener = gateway.listen("new");
    gateway.reload(&simple("queue = '1GiB'").replace("listen = '@out'", "connect = '@new'"));
    let mut new = Peer::accept(&listener);
    new.expect_bulk(1, old.count_bulk()..FLOOD);
    assert!(TcpStream::connect(gateway.address("out")).is_err());
}

#[test]
fn removed_peers_are_served_to_the_end_and_their_addresses_can_go_to_others() {
    let file = format!("drain_time = '1m'\n{}", simple("queue = '1GiB'"));
    let gateway = Gateway::running(&file);
    let (mut supplier, mut old) = (gateway.connect("in"), gateway.consumer("out"));
    supplier.send_bulk(1, 0..FLOOD);
    gateway.reload(&file.replace("suppliers.in", "suppliers.renamed"));
    supplier.expect_end();

    gateway.reload(&file.replace("'out'", "'heir'").replace(".out", ".heir"));
    let mut heir = gateway.connect("out");
    gateway.connect("in").send(1, b"for the heir");
    heir.expect(1, b"for the heir");
    assert_eq!(old.count_bulk(), FLOOD);
}

#[test]
fn a_bad_file_leaves_the_running_configuration() {
    let gateway = Gateway::running(&simple(""));
    let (supplier, mut out) = (gateway.connect("in"), gateway.connect("out"));
    let _taken = gateway.listen("taken");
    let changed = simple("[consumers.added]\nlisten = '@added'").replace("['out']", "['added']");
    for (file, cause) in [
        (String::new(), "`routes` is missing"),
        (changed.clone() + "[[", "this is not TOML"),
        (changed.clone() + "[consumers.last]\nlisten = '@taken'", "cannot listen on"),
        (changed.clone() + "[filters.f]\nlibrary = 'missing.so'", "cannot load missing.so"),
        (changed.clone() + "[tls]\ndirectory = 'certs'", "a reload cannot add or remove [tls]"),
    ] {
        gateway.reload_in_vain(&file, cause);
        supplier.send(1, cause.as_bytes());
        out.expect(1, cause.as_bytes());
        assert!(TcpStream::connect(gateway.address("added")).is_err());
    }
    gateway.reload(&changed);
    supplier.send(1, b"moved");
    gateway.connect("added").expect(1, b"moved");
}
