//! Direct links.

use std::thread;

use kompics::services::switch::Link;

use crate::support::*;

fn linked(host: &Host) -> [Link; 2] {
    let (mut caller, mut acceptor) = (host.tool("caller"), host.tool("acceptor"));
    acceptor.offer_links(Interest::new("wave")).unwrap();
    let calling =
        thread::spawn(move || caller.link_to("acceptor", &Message::new("wave"), PATIENCE));
    let request = next!(acceptor, Link);
    assert_eq!(request.tool(), "caller");
    [acceptor.accept(request).unwrap(), calling.join().unwrap().unwrap()]
}

#[test]
fn a_link_carries_messages_both_ways_with_no_agent() {
    let mut host = Host::new();
    let [mut near, mut far] = linked(&host);
    host.agent = None;
    let messages = [vec![], b"hello".to_vec(), vec![7; limits::BODY_BYTES]];
    let echo = thread::spawn(move || {
        while let Some(message) = far.receive().unwrap() {
            far.send(message).unwrap();
        }
    });
    for message in messages {
        near.send(&message).unwrap();
        assert!(near.receive() == Ok(Some(message)));
    }
    let (sender, mut receiver) = near.split();
    drop(sender);
    assert_eq!(receiver.receive(), Ok(None));
    echo.join().unwrap();
}

#[test]
fn a_link_that_breaks_does_not_look_finished() {
    let [mut near, far] = linked(&Host::new());
    let _ = thread::spawn(move || {
        let _far = far;
        std::panic::resume_unwind(Box::new(()))
    });
    assert!(matches!(near.receive(), Err(Error::Link(_))));
}

#[test]
fn nobody_sees_the_key_and_only_those_that_offer_links_are_asked() {
    let host = Host::new();
    let mut other = host.provider("other", "*");
    other.observe(Interest::new("*")).unwrap();
    let refusal = host.tool("caller").link(&Message::new("wave"), PATIENCE).unwrap_err();
    assert_eq!(refusal, Error::NoProvider);
    linked(&host);
    assert_eq!(heard(&mut other), [""; 0]);
}
