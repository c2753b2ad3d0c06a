//! The gateway within a program, alone and as the TLS peer of a process.

use std::fs;

use kompics::System;
use kompics::net::sockets::{Address, Listener, Tls};
use kompics::net::streams::Dial;
use kompics::services::gateway::{
    Config, Consumer, Decision, Endpoint, Error, Frame, Gateway, Stage, Strategy, Supplier,
};

use crate::peer::Peer;
use crate::process;

/// A listener, and a peer that is connected to it.
fn pair() -> (Listener, Peer) {
    let listener = Listener::bind("127.0.0.1:0").unwrap();
    let peer = Peer::connect(listener.address().to_string());
    (listener, peer)
}

fn relay(from: impl Into<Endpoint>, to: impl Into<Endpoint>) -> Config {
    let consumer = Consumer { is_lossless: true, ..Consumer::at(to) };
    let config = Config::default().with_supplier("in", Supplier::at(from));
    config.with_consumer("out", consumer).with_route(1, ["out"])
}

#[test]
fn a_stage_in_rust_changes_frames_and_its_failures_cost_only_those() {
    let ((input, supplier), (output, mut out)) = (pair(), pair());
    let mut calls = 0;
    let stage = Stage::new("own", move |frame: &mut Frame| {
        calls += 1;
        match &*frame.payload {
            b"drop" => return Decision::Drop,
            b"panic" => panic!("as the test asks"),
            b"swell" => frame.payload = vec![0; 11].into(),
            _ => frame.payload.to_mut().push(calls),
        }
        frame.route = 1;
        Decision::Pass
    });
    let config = Config { payload_bytes: 10, ..relay(input, output).with_stage(stage) };
    let system = System::with_workers(1);
    let gateway = Gateway::start(&system, config.clone()).unwrap();
    ["drop", "panic", "swell", "a"].iter().for_each(|text| supplier.send(9, text.as_bytes()));
    out.expect(1, b"a\x04");
    gateway.reconfigure(Config { strategy: Strategy::Pool(3), ..config.clone() }).unwrap();
    supplier.send(9, b"b");
    out.expect(1, b"b\x05");

    let counts = gateway.clone().stop().unwrap();
    assert_eq!((counts.filters["own"].dropped, counts.filters["own"].failed), (1, 2));
    assert_eq!(gateway.reconfigure(config), Err(Error::Stopped));
    out.expect_end();
    system.shutdown().unwrap();
}

#[test]
fn a_configuration_that_makes_no_sense_is_refused() {
    let (system, (listener, _)) = (System::with_workers(1), pair());
    let to = |address: &str| relay(listener.clone(), address.parse::<Address>().unwrap());
    for (config, cause) in [
        (to("inproc://a").with_route(2, ["other"]), "route 2 leads to `other`"),
        (relay(listener.clone(), listener.clone()), "`out` has the same listener as `in`"),
        (to("pigeon://loft"), "cannot be dialled"),
        (Config { strategy: Strategy::Pool(0), ..to("inproc://a") }, "not 0"),
    ] {
        let error = Gateway::start(&system, config).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn under_tls_each_peer_needs_its_own_certificate_and_a_reload_renews_them() {
    let (file, outer) =
        (process::simple("lossless = true\n[tls]\ndirectory = 'certs'"), process::Gateway::new());
    let certs = outer.folder.path().join("certs");
    let make_certs = |outer: &process::Gateway| {
        assert!(outer.command("certs").output().unwrap().status.success())
    };
    outer.write(&file);
    make_certs(&outer);
    let (outer, system) = (outer.start(&file), System::with_workers(1));
    let dial = |port: &str, name: &str| {
        let own = |extension| certs.join(name).with_extension(extension);
        let tls = Tls::from_files(certs.join("ca.crt"), own("crt"), own("key")).unwrap();
        let address = outer.address(port).to_string().parse().unwrap();
        Endpoint::Connect(Dial::to(address).with_tls(tls, "gateway"))
    };
    let supply = || {
        let (input, supplier) = pair();
        Gateway::start(&system, relay(input, dial("in", "in"))).map(|_| supplier).unwrap()
    };
    let (supplier, (output, mut out)) = (supply(), pair());
    Gateway::start(&system, relay(dial("out", "out"), output)).unwrap();
    let impostor = Gateway::start(&system, relay(dial("out", "in"), pair().0)).unwrap();
    outer.await_log("it claims to be `out`, but its certificate is for another name");
    impostor.stop().unwrap();
    supplier.send_bulk(1, 0..200);
    out.expect_bulk(1, 0..200);

    fs::remove_dir_all(&certs).unwrap();
    make_certs(&outer);
    outer.reload(&file);
    supply().send(1, b"renewed");
    out.expect(1, b"renewed");
}
