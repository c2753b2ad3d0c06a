//! Requests and responses.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::support::*;

fn ask(host: &Host, provider: Option<&'static str>) -> JoinHandle<Result<Delivery, Error>> {
    let (mut tool, message) = (host.tool("asker"), Message::new("work").with("kind", "odd"));
    thread::spawn(move || match provider {
        Some(provider) => tool.request_from(provider, &message, PATIENCE),
        None => tool.request(&message, PATIENCE),
    })
}

#[test]
fn one_adequate_provider_answers_and_interested_tools_see_it() {
    let host = Host::new();
    let mut others = [host.provider("even", "work kind=even"), host.listener("*")];
    let (mut provider, mut observer) = (host.provider("odd", "work kind=odd"), host.tool("eye"));
    observer.observe(Interest::new("work").with("kind", "odd")).unwrap();

    let asking = ask(&host, None);
    let request = next!(provider, Request);
    assert_eq!((request.tool(), request.field("kind")), ("asker", Some("odd")));
    provider.respond(request, "done").unwrap();
    let response = asking.join().unwrap().unwrap();
    assert_eq!((response.subject(), response.tool(), text(&response)), ("work", "odd", "done"));
    assert_eq!(next!(observer, Response), response);
    others.iter_mut().for_each(|tool| assert_eq!(heard(tool), [""; 0]));
}

#[test]
fn a_request_goes_to_the_provider_with_the_least_to_do_or_to_the_one_named() {
    let host = Host::new();
    let [mut first, mut second] = ["first", "second"].map(|name| host.provider(name, "work"));
    let held = ask(&host, Some("first"));
    let unanswered = next!(first, Request);
    for provider in [None, None, Some("second@here"), Some("@here")] {
        let asking = ask(&host, provider);
        let request = next!(second, Request);
        second.respond(request, "").unwrap();
        assert_eq!(asking.join().unwrap().unwrap().tool(), "second");
    }
    first.refuse(unanswered, "not today").unwrap();
    assert_eq!(held.join().unwrap(), Err(Error::Refused("not today".into())));
}

#[test]
fn with_no_adequate_provider_the_answer_says_so() {
    let host = Host::new();
    let _others = [host.provider("idle", "rest"), host.listener("work")];
    assert_eq!(ask(&host, None).join().unwrap(), Err(Error::NoProvider));
    let mut provider = host.provider("busy", "work");
    for named in ["idle", "nobody", "busy@elsewhere"] {
        assert_eq!(ask(&host, Some(named)).join().unwrap(), Err(Error::NoProvider), "{named}");
    }
    assert_eq!(provider.request(&Message::new("work"), PATIENCE), Err(Error::NoProvider));
}

#[test]
fn a_provider_that_leaves_fails_its_requests() {
    let host = Host::new();
    let mut provider = host.provider("provider", "work");
    let asking = ask(&host, None);
    let _request = next!(provider, Request);
    drop(provider);
    assert_eq!(asking.join().unwrap(), Err(Error::ProviderLeft));
}

#[test]
fn a_late_response_is_not_taken_for_the_next_and_events_are_kept_meanwhile() {
    let host = Host::new();
    let (mut provider, mut asker) = (host.provider("provider", "work"), host.listener("news"));
    let (message, briefly) = (Message::new("work"), Duration::from_millis(20));
    assert_eq!(asker.request(&message, briefly), Err(Error::TimedOut));
    let late = next!(provider, Request);
    thread::scope(|scope| {
        let asking = scope.spawn(|| asker.request(&message, PATIENCE));
        let timely = next!(provider, Request);
        provider.notify(&Message::new("news").with_body("meanwhile")).unwrap();
        provider.respond(late, "late").unwrap();
        provider.respond(timely, "timely").unwrap();
        assert_eq!(text(&asking.join().unwrap().unwrap()), "timely");
    });
    assert_eq!(heard(&mut asker), ["meanwhile"]);
}
