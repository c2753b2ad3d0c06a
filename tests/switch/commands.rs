//! The commands that are tools.

use std::time::{Duration, Instant};

use kompics::services::switch::Message;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn listen_prints_a_line_for_each_message_whatever_is_in_it() {
    let host = Host::new();
    let mut listen = host.spawn("listen file.* name=*.vhd other --count 4", "registered");
    assert_eq!(host.run("notify file.saved name=notes.txt", b"").0, 0);
    host.run("notify file.saved name=alu.vhd --name editor --stdin", b"two\nlines\x1b[2J\n");
    host.run("notify other --lines", b"one\r\n\nthree");
    let lines = ["notify@here other: one", "notify@here other", "notify@here other: three"];
    assert_eq!(listen.output.next(), r"editor@here file.saved name=alu.vhd: two\nlines\u{1b}[2J");
    assert_eq!([(); 3].map(|()| listen.output.next()), lines);
    assert_eq!(listen.wait(), Some(0));
}

#[test]
fn json_has_every_part_and_every_gap() {
    let mut host = Host::new();
    let listen = host.spawn("listen * --json", "registered");
    let next = || serde_json::from_str::<Value>(&listen.output.next()).unwrap();
    host.agent = None;
    host.start();
    assert_eq!(next(), json!({"event": "gap", "cause": "reconnected to the agent"}));
    host.run("notify news a=1 --stdin", &[255]);
    let message = next();
    let expected = json!({
        "event": "notification", "subject": "news", "fields": {"a": "1"}, "body_base64": "/w==",
        "group": "all", "user": message["user"].as_str().unwrap(), "tool": "notify", "host": "here",
    });
    assert_eq!(message, expected);
}

#[test]
fn provide_runs_a_program_for_each_request_or_link() {
    let host = Host::new();
    let _providers = [
        "provide shout -- tr a-z A-Z",
        "provide field -- printenv KOMPICS_FIELD_name",
        "provide count --link -- wc -c",
        "provide glance --link -- head -c 3",
    ]
    .map(|words| host.spawn(words, "registered"));
    let observer = host.spawn("listen shout --responses", "registered");
    assert_eq!(host.run("request shout --body hey", b""), (0, "HEY".into(), String::new()));
    assert_eq!(observer.output.next(), "provide@here shout: HEY");
    assert_eq!(host.run("request field name=$(id) --to provide", b"").1, "$(id)\n");
    assert_eq!(host.run("request count --link", &[0; 300_000]).1.trim(), "300000");
    let glance = host.run("request glance --link", &vec![b'x'; 4 << 20]);
    assert_eq!(glance, (0, "xxx".into(), String::new()));
}

#[test]
fn of_two_fields_with_one_name_the_first_is_matched() {
    let host = Host::new();
    let listen = host.spawn("listen job a=1", "registered");
    host.run("notify job a=2 a=1", b"");
    host.run("notify job a=1 a=2", b"");
    assert_eq!(listen.output.next(), "notify@here job a=1 a=2");
}

#[test]
fn a_program_and_its_children_end_with_their_request_or_their_provider() {
    for (timeout, is_stopped) in [(Duration::from_secs(2), false), (10 * PATIENCE, true)] {
        let host = Host::new();
        // The child holds a pipe open, whose end shows that it has gone.
        let script = "exec >/dev/null; sleep 200 >alive & wait";
        std::fs::write(host.path("script"), script).unwrap();
        let mut mkfifo = std::process::Command::new("mkfifo");
        assert!(mkfifo.arg(host.path("alive")).status().unwrap().success());
        let provider = host.spawn("provide job -- sh script", "registered");
        let mut tool = host.tool("asker");
        std::thread::spawn(move || tool.request(&Message::new("job"), timeout).is_ok());
        let alive = std::fs::File::open(host.path("alive")).unwrap();
        if is_stopped {
            provider.signal(Signal::TERM);
        }
        let began = Instant::now();
        assert_eq!(std::io::read_to_string(alive).unwrap(), "");
        assert!(began.elapsed() < PATIENCE, "it has ended by itself");
    }
}

#[test]
fn each_failure_has_its_status_and_its_cause() {
    let host = Host::new();
    let (_silent, _failing) =
        (host.provider("it", "slow"), host.spawn("provide no -- false", "registered"));
    for (words, status, cause) in [
        ("request work", 1, "no provider"),
        ("request no", 1, "the provider has refused: `false` ended with exit status: 1"),
        ("request slow --timeout 20ms", 3, "no answer in time"),
        ("notify news --socket nowhere", 2, "no agent answers on nowhere"),
        ("notify news hello", 2, "`hello` is neither NAME=VALUE nor @GROUP"),
        ("notify news @board", 2, "not a member of `board`, only of: all"),
        ("listen name=x", 2, "a subject must come before `name=x`"),
        ("listen *a*", 2, "`*a*` has more than one `*`"),
        ("agent", 2, "in use"),
    ] {
        let (found, output, log) = host.run(words, b"");
        assert!(
            found == status && output.is_empty() && log.contains(cause),
            "{words}: {found} {log}"
        );
    }
    let (status, _, log) = host.run("notify news --stdin", &vec![0; limits::BODY_BYTES + 1]);
    assert!(status == 2 && log.contains("a body has at most 8 MiB"), "{log}");
}
