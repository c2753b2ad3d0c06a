//! Static tools.

use crate::support::*;

#[test]
fn a_provider_is_started_once_when_it_is_needed_and_no_shell_reads_its_words() {
    let host = Host::with(
        "[tools.parrot]
        command = ['$KOMPICS', 'switch', 'provide', 'talk', '--', 'echo', ' $HOME; `id` > *']
        provides = ['talk']",
    );
    let mut tool = host.tool("asker");
    assert_eq!(tool.request(&Message::new("sing"), PATIENCE), Err(Error::NoProvider));
    for _ in 0..2 {
        let response = tool.request(&Message::new("talk"), PATIENCE).unwrap();
        assert_eq!((response.tool(), text(&response)), ("parrot", " $HOME; `id` > *\n"));
    }
    Tool::join(host.path("socket"), "marker", "none").unwrap_err();
    let log = &host.agent.as_ref().unwrap().log;
    let lines = std::iter::repeat_with(|| log.next()).take_while(|line| !line.contains("refused"));
    assert_eq!(lines.filter(|line| line.contains("started parrot")).count(), 1);
}

#[test]
fn a_listener_gets_all_that_came_while_it_started_in_its_group() {
    let host = Host::with(
        "groups.alu.members = [$ME]
        [tools.scribe]
        command = ['$KOMPICS', 'switch', 'listen', 'news', '--count', '3']
        group = 'alu'
        listens = ['news']",
    );
    let mut tool = Tool::join(host.path("socket"), "sender", "alu").unwrap();
    for body in ["1", "2", "3"] {
        tool.notify(&Message::new("news").with_body(body)).unwrap();
    }
    for body in ["1", "2", "3"] {
        assert_eq!(host.agent.as_ref().unwrap().output.next(), format!("sender@here news: {body}"));
    }
}

#[test]
fn a_provider_that_has_ended_is_started_again() {
    let host = Host::with(
        "[tools.mortal]
        command = ['$KOMPICS', 'switch', 'provide', '*', '--', 'sh', '-c', 'echo $PPID; ! grep -q die || kill $PPID']
        provides = ['work']",
    );
    let mut tool = host.tool("asker");
    let mut ask = |body| tool.request(&Message::new("work").with_body(body), PATIENCE);
    let first = ask("").unwrap();
    assert_eq!(ask("die"), Err(Error::ProviderLeft));
    assert_ne!(ask("").unwrap().body(), first.body());
}

#[test]
fn a_tool_that_cannot_start_fails_its_requests_and_hears_of_what_it_missed() {
    let host = Host::with(
        "tools.absent = { command = ['./absent'], provides = ['absent'], listens = ['news'] }
        tools.quitter = { command = ['false'], provides = ['quitter'] }",
    );
    let mut tool = host.tool("asker");
    tool.queue(&Message::new("news")).unwrap();
    for (subject, why) in [("absent", "cannot run `./absent`"), ("quitter", "exit status: 1")] {
        let error = tool.request(&Message::new(subject), PATIENCE).unwrap_err();
        assert!(matches!(&error, Error::NotStarted(text) if text.contains(why)), "{error}");
    }
    assert_eq!(next!(host.tool("absent"), Gap), Gap::Dropped(1));
}
