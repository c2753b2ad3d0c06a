//! Slow tools, killed agents, and clients that do not use the library.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::thread;

use rustix::process::Signal;

use crate::support::*;

#[test]
fn a_tool_that_does_not_read_delays_nobody_and_is_told_what_it_missed() {
    let host = Host::new();
    let [mut stalled, mut quick] = ["bulk"; 2].map(|interest| host.listener(interest));
    let (body, mut sender) = (vec![0; 1 << 20], host.tool("sender"));
    let count = limits::QUEUE_BYTES / body.len() + 10;
    for number in (0..count).map(|number| number.to_string()) {
        sender.notify(&Message::new("bulk").with("number", &number).with_body(&body)).unwrap();
        assert_eq!(next!(quick, Notification).field("number"), Some(&*number));
    }

    let mut received = 0;
    let dropped = loop {
        match stalled.receive().unwrap() {
            Event::Notification(it) => assert_eq!(it.field("number"), Some(&*received.to_string())),
            Event::Gap(Gap::Dropped(dropped)) => break dropped as usize,
            other => panic!("{other:?}"),
        }
        received += 1;
    };
    assert!(received + dropped == count && received >= count - 10, "{received} and {dropped}");
    sender.notify(&Message::new("bulk").with_body("again")).unwrap();
    assert_eq!(text(&next!(stalled, Notification)), "again");
}

#[test]
fn after_a_restart_tools_register_again_and_are_told_of_the_gap() {
    let mut host = Host::new();
    let (mut listener, mut provider) = (host.listener("news"), host.provider("provider", "work"));
    let mut sender = host.tool("sender");
    let waiting = thread::spawn(move || (next!(listener, Gap), listener));
    host.agent = None;
    host.start();

    let (gap, mut listener) = waiting.join().unwrap();
    assert_eq!([gap, next!(provider, Gap)], [Gap::Reconnected, Gap::Reconnected]);
    sender.notify(&Message::new("news").with_body("back")).unwrap();
    sender.flush().unwrap();
    assert_eq!(heard(&mut listener), ["back"]);

    let asking = thread::spawn(move || sender.request(&Message::new("work"), PATIENCE));
    let request = next!(provider, Request);
    provider.respond(request, "done").unwrap();
    assert_eq!(text(&asking.join().unwrap().unwrap()), "done");
}

#[test]
fn senders_are_told_of_what_may_have_died_with_the_agent() {
    let mut host = Host::new();
    let (mut provider, mut asker) = (host.provider("provider", "work"), host.tool("asker"));
    let mut sender = host.tool("sender");
    let asking = thread::spawn(move || asker.request(&Message::new("work"), PATIENCE));
    let orphan = next!(provider, Request);
    host.agent.as_ref().unwrap().signal(Signal::STOP);
    sender.notify(&Message::new("news")).unwrap();
    host.agent = None;
    assert_eq!(asking.join().unwrap(), Err(Error::Interrupted));

    host.start();
    assert_eq!([sender.flush(), sender.flush()], [Err(Error::Interrupted), Ok(())]);
    provider.respond(orphan, "for nobody").unwrap();
    provider.flush().unwrap();
}

const GREETING: &[u8] = b"KSWT\x01\0\0\0";

fn frame(kind: u8, content: &[u8]) -> Vec<u8> {
    [&(content.len() as u32).to_le_bytes()[..], &[kind], content].concat()
}

fn hello() -> Vec<u8> {
    [GREETING, &frame(2, b"\0\x03raw\x03all")].concat()
}

#[test]
fn the_documented_bytes_work_however_they_are_cut() {
    let host = Host::new();
    let mut listener = host.listener("news a=b");
    let mut raw = UnixStream::connect(host.path("socket")).unwrap();
    for byte in [hello(), frame(0, b"\x03all\x04news\x05\0\x01a\x01\0bhello")].concat() {
        raw.write_all(&[byte]).unwrap();
        listener.flush().unwrap();
    }
    let message = next!(listener, Notification);
    assert_eq!((message.tool(), text(&message)), ("raw", "hello"));
}

#[test]
fn the_agent_itself_enforces_every_rule_at_the_cost_of_one_connection() {
    let host = Host::with("groups.board.members = ['somebody-else']");
    let mut listener = host.listener("*");
    let after_hello = |kind, content| [hello(), frame(kind, content)].concat();
    for (bytes, reason) in [
        (b"GET / HTTP/1.1\r\n".to_vec(), "does not speak the switcher's protocol"),
        (b"KSWT\x02\0\0\0".to_vec(), "speaks version 2 of the protocol, not 1"),
        ([GREETING, &[255; 5]].concat(), "over the limit"),
        ([GREETING, &frame(0, b"\x03all\x01x\0\0")].concat(), "out of place"),
        (after_hello(0, b"\x05board\x01x\0\0"), "not a member of `board`"),
        (after_hello(2, b"\x01\x01\0\x01x\0\0\x01\x05board"), "not a member of `board`"),
        (after_hello(2, b"\x04\x01\x02\0\x01\0\x0a\x05board\x01x\0\0"), "not a member of `board`"),
        (after_hello(0, b"\x03all\x01\xff\0\0"), "malformed"),
        (after_hello(0, b"\x03all\x01x\x02\0\x01a"), "malformed"),
        (after_hello(2, b"\x63"), "malformed"),
    ] {
        let (mut raw, mut answer) = (UnixStream::connect(host.path("socket")).unwrap(), Vec::new());
        raw.write_all(&bytes).unwrap();
        raw.read_to_end(&mut answer).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        assert!(answer.starts_with("KSWT") && answer.contains(reason), "{reason}: {answer:?}");
    }
    assert_eq!(heard(&mut listener), [""; 0]);
}

#[test]
fn a_tool_names_an_agent_s_other_version() {
    let host = Host::stopped("");
    let listener = UnixListener::bind(host.path("socket")).unwrap();
    let agent = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(b"KSWT\x02\0\0\0").map(|()| stream)
    });
    let error = Tool::connect(host.path("socket"), "tool").unwrap_err().to_string();
    assert!(error.ends_with("it speaks version 2 of the protocol, not 1"), "{error}");
    agent.join().unwrap().unwrap();
}
