//! Byte streams: their events, their bounds and their ends.

use std::io::{ErrorKind, Read, Write as _};
use std::net::Shutdown;
use std::time::Duration;

use kompics_net::sockets::{ConnectionError, Limits, Listener};
use kompics_net::streams::*;

use crate::log;
use crate::node::{limits, listener};
use crate::puppet::{Puppet, Wire};
use crate::switchboard::{News, Switchboard, news, pattern};

/// More than the kernel's buffers hold.
const FLOOD: usize = 48 << 20;

/// Writes until the other side takes no more. A write that times out early only shortens the test.
pub fn fill(wire: &mut Wire, bytes: &[u8]) -> usize {
    wire.0.set_write_timeout(Some(Duration::from_millis(100))).unwrap();
    let mut sent = 0;
    loop {
        assert!(sent < bytes.len(), "the stream is read without bound");
        match wire.0.write(&bytes[sent..]) {
            Ok(count) => sent += count,
            Err(error) => {
                assert!(matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut));
                return sent;
            }
        }
    }
}

#[test]
fn a_client_that_has_ended_still_gets_its_answer() {
    let mut server = Switchboard::new(limits());
    let mut client = Wire::to(&server.listen(|listen| listen));
    client.write(b"question");
    client.0.shutdown(Shutdown::Write).unwrap();
    let Opened { stream, listener, address, .. } = news!(server, Opened);
    assert!(listener.is_some() && address.to_string() == client.address());
    server.read(stream, b"question");
    assert_eq!(news!(server, Ended).0, stream);
    server.write(stream, b"answer");
    server.ask(Close(stream));
    server.write(stream, b"too late");
    client.expect(b"answer");
    client.expect_end();
    assert!(matches!(server.closed(), (None, 0)));
}

#[test]
fn hundreds_of_clients_are_told_apart() {
    let mut server = Switchboard::new(Limits { handshakes: 1, ..limits() });
    let address = server.listen(|listen| listen);
    let mut clients: Vec<_> = (0..200).map(|_| Wire::to(&address)).collect();
    (0..200).zip(&mut clients).for_each(|(number, client)| client.write(&[number]));
    for _ in 0..400 {
        if let News::Received(received) = server.next() {
            server.write(received.stream, &received.bytes);
        }
    }
    (0..200).zip(&mut clients).for_each(|(number, client)| client.expect(&[number]));
}

#[test]
fn a_dial_is_repeated_until_somebody_listens_and_its_writes_wait() {
    let mut client = Switchboard::new(limits());
    let stream = client.dial(Dial::to("inproc://late".parse().unwrap()));
    client.write(stream, b"early");
    (0..3).for_each(|_| assert_eq!(news!(client, DialFailed).stream, stream));
    let mut server = Switchboard::new(limits());
    server.ask(Listen::on(Listener::bind("inproc://late").unwrap()));
    let accepted = news!(server, Opened).stream;
    server.read(accepted, b"early");
    client.ask(Abort(stream));
    news!(server, Ended);
    assert!(matches!(server.closed(), (None, 0)));
}

#[test]
fn closing_a_dial_sends_what_it_can_and_counts_the_rest() {
    let (mut client, puppet) = (Switchboard::new(limits()), Puppet::new());
    let stream = client.dial(Dial::to(puppet.address()));
    client.write(stream, b"postcard");
    client.ask(Close(stream));
    let mut wire = puppet.pick_up();
    wire.expect(b"postcard");
    wire.expect_end();
    drop(wire);
    news!(client, Opened);
    assert!(matches!(client.closed(), (None, 0)));

    let stream = client.dial(Dial::to("inproc://nobody".parse().unwrap()));
    client.write(stream, b"postcard");
    client.ask(Close(stream));
    let closed = std::iter::repeat_with(|| client.next()).find(|it| matches!(it, News::Closed(_)));
    assert!(matches!(closed, Some(News::Closed(Closed { error: Some(_), unsent: 8, .. }))));
}

#[test]
fn a_paused_stream_stops_its_sender_and_no_other() {
    let mut server = Switchboard::new(limits());
    let address = server.listen(Listen::paused);
    let ((mut flooder, flooded), (mut other, stream)) =
        (server.accept(&address), server.accept(&address));
    let bytes = pattern(FLOOD);
    let sent = fill(&mut flooder, &bytes);
    server.ask(Resume(stream));
    other.write(b"other");
    server.read(stream, b"other");
    server.ask(Resume(flooded));
    server.read(flooded, &bytes[..sent]);

    server.ask(Pause(flooded));
    server.system.settle();
    flooder.write(b"first");
    other.write(b"second");
    server.read(stream, b"second");
    server.ask(Resume(flooded));
    server.read(flooded, b"first");
}

#[test]
fn unhandled_bytes_stop_the_sender() {
    let mut server = Switchboard::new(limits());
    let (mut client, stream) = server.accept(&server.listen(|listen| listen));
    let bytes = pattern(FLOOD);
    let sent = fill(&mut client, &bytes);
    server.read(stream, &bytes[..sent]);
}

#[test]
fn congestion_is_reported_and_ends_with_nothing_lost() {
    let mut server = Switchboard::new(limits());
    let (mut client, stream) = server.accept(&server.listen(|listen| listen));
    let bytes = pattern(FLOOD);
    server.write(stream, &bytes);
    assert_eq!(news!(server, Congested).0, stream);
    client.expect(&bytes);
    assert_eq!(news!(server, Drained).0, stream);
}

#[test]
fn overflow_closes_the_stream_with_no_gap() {
    let mut server = Switchboard::new(limits());
    let (mut client, stream) = server.accept(&server.listen(|it| it.with_queue_bytes(1 << 20)));
    let bytes = pattern(FLOOD);
    bytes.chunks(1 << 16).for_each(|chunk| server.write(stream, chunk));
    let (error, unsent) = server.closed();
    assert!(matches!(error, Some(ConnectionError::Overflow(_))) && unsent <= 17 << 16);
    let mut arrived = Vec::new();
    client.0.read_to_end(&mut arrived).unwrap();
    assert!(bytes.starts_with(&arrived));
}

#[test]
fn closing_gives_up_on_a_client_that_does_not_read() {
    let mut server =
        Switchboard::new(Limits { silence_time: Duration::from_millis(20), ..limits() });
    let (_client, stream) = server.accept(&server.listen(|listen| listen));
    server.write(stream, &pattern(FLOOD));
    server.ask(Close(stream));
    assert!(matches!(server.closed(), (Some(ConnectionError::Silent), 1..)));
}

#[test]
fn a_connection_past_the_limit_is_refused_until_another_has_closed() {
    let mut server = Switchboard::new(Limits { connections: 1, ..limits() });
    let address = server.listen(|listen| listen);
    let (_first, stream) = server.accept(&address);
    let mut second = Wire::to(&address);
    second.expect_end();
    log::expect(&["ERROR", &second.address(), "there are 1 connections already"]);
    server.ask(Abort(stream));
    server.closed();
    server.accept(&address);
}

#[test]
fn a_listener_that_is_stopped_frees_its_port_and_keeps_its_streams() {
    let (mut server, own) = (Switchboard::new(limits()), listener());
    let (id, address) = (own.id(), own.address().clone());
    server.ask(Listen::on(own));
    let ((mut client, stream), (_other, other)) =
        (server.accept(&address), server.accept(&address));
    server.ask(StopListening(id));
    server.ask(Abort(other));
    server.closed();
    Listener::bind(&address.to_string()).unwrap();
    client.write(b"still here");
    server.read(stream, b"still here");
}

#[test]
fn shutdown_sends_what_is_left() {
    let mut server = Switchboard::new(limits());
    let (mut client, stream) = server.accept(&server.listen(|listen| listen));
    server.write(stream, &pattern(FLOOD));
    let stopping = std::thread::spawn(move || server.system.shutdown());
    client.expect(&pattern(FLOOD));
    client.expect_end();
    drop(client);
    stopping.join().unwrap().unwrap();
}

#[test]
fn an_address_that_could_never_be_reached_is_a_fault() {
    for (address, cause) in [
        ("udp://127.0.0.1:0", "cannot carry a stream"),
        ("pigeon://loft", "no connector for `pigeon://loft`"),
        ("127.0.0.1:0", "has port 0"),
    ] {
        let client = Switchboard::new(limits());
        client.dial(Dial::to(address.parse().unwrap()));
        let fault = client.system.wait().unwrap_err();
        assert!(fault.cause().to_string().contains(cause), "{fault}");
    }
}

#[test]
fn a_receipt_that_is_kept_stops_the_sender() {
    let mut server = Switchboard::new(limits());
    let address = server.listen(|listen| listen);
    let ((mut client, stream), (mut other, other_stream)) =
        (server.accept(&address), server.accept(&address));
    client.write(b"first");
    let receipt = news!(server, Received).receipt.resized(1 << 20);
    client.write(b"second");
    other.write(b"other");
    server.read(other_stream, b"other");
    drop(receipt);
    server.read(stream, b"second");
}

#[test]
fn a_writer_takes_what_fits_and_is_told_of_room() {
    let mut server = Switchboard::new(limits());
    let mut client = Wire::to(&server.listen(|listen| listen));
    let (writer, bytes) = (news!(server, Opened).writer, pattern(FLOOD));
    let write = |rest: &[u8]| {
        let (front, back) = rest.split_at(rest.len() / 2);
        writer.write(&mut [&[], front, back].map(std::io::IoSlice::new))
    };
    let mut sent = write(&bytes);
    assert!(sent < FLOOD);
    std::thread::scope(|scope| {
        scope.spawn(|| client.expect(&bytes));
        while sent < FLOOD {
            news!(server, Drained);
            sent += write(&bytes[sent..]);
        }
    });
}
