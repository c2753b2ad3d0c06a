//! Interests, groups and limits.

use crate::support::*;

#[test]
fn a_tool_gets_what_its_interests_match_in_order_and_once() {
    let host = Host::new();
    let cases: [(&[&str], &[&str]); 8] = [
        (&["file.saved"], &["1", "2"]),
        (&["file.*"], &["1", "2", "3"]),
        (&["*.saved"], &["1", "2", "4"]),
        (&["* name=*.vhd"], &["1", "3"]),
        (&["* name=* by=ann"], &["1"]),
        (&["file.saved", "file.*", "*"], &["1", "2", "3", "4"]),
        (&["file", "file.saved*saved", "File.saved", "* name=alu"], &[]),
        (&["* by="], &["4"]),
    ];
    let mut tools = cases.map(|(interests, _)| {
        let mut tool = host.tool("listener");
        interests.iter().for_each(|it| _ = tool.listen(it.parse().unwrap()).unwrap());
        tool
    });
    let mut editor = host.tool("editor");
    for message in [
        Message::new("file.saved").with("name", "alu.vhd").with("by", "ann").with_body("1"),
        Message::new("file.saved").with("name", "notes.txt").with_body("2"),
        Message::new("file.closed").with("name", "fpu.vhd").with_body("3"),
        Message::new("plot.saved").with("by", "").with_body("4"),
    ] {
        editor.queue(&message).unwrap();
    }
    editor.flush().unwrap();
    for (tool, (interests, bodies)) in tools.iter_mut().zip(cases) {
        assert_eq!(heard(tool), bodies, "{interests:?}");
    }
}

#[test]
fn a_message_arrives_as_it_was_sent_with_its_origin() {
    let host = Host::new();
    let (mut tool, body) = (host.listener("größe"), [0, 255, 10]);
    tool.notify(&Message::new("größe").with("a", "x = *\n").with("a", "").with_body(&body))
        .unwrap();
    let message = next!(tool, Notification);
    assert_eq!(Vec::from_iter(message.fields()), [("a", "x = *\n"), ("a", "")]);
    assert_eq!((message.subject(), message.body()), ("größe", &body[..]));
    assert_eq!((message.tool(), message.host(), message.group()), ("listener", "here", "all"));
    let user = std::process::Command::new("id").arg("-un").output().unwrap().stdout;
    assert_eq!(message.user().as_bytes(), user.trim_ascii());
}

#[test]
fn an_interest_ends_when_it_is_withdrawn_or_its_tool_leaves() {
    let host = Host::new();
    let mut tool = host.listener("kept");
    let registration = tool.listen(Interest::new("*")).unwrap();
    tool.withdraw(registration).unwrap();
    let gone = host.listener("gone");
    drop(gone);
    tool.flush().unwrap();
    let mut successor = host.tool("successor");
    for subject in ["gone", "kept"] {
        tool.notify(&Message::new(subject).with_body(subject)).unwrap();
    }
    assert_eq!(heard(&mut tool), ["kept"]);
    assert_eq!(heard(&mut successor), [""; 0]);
}

const GROUPS: &str = "
    groups.alu = { parent = 'design', members = [$ME] }
    groups.fpu = { parent = 'Design', members = ['*'] }
    groups.design = {}
    groups.board = { members = ['somebody-else'] }";

#[test]
fn a_message_reaches_its_group_and_those_below() {
    let host = Host::with(GROUPS);
    let cases = [
        ("all", "*", &["all"][..]),
        ("design", "*", &["all", "design"]),
        ("alu", "*", &["all", "design", "alu"]),
        ("fpu", "*", &["all", "design", "fpu"]),
        ("fpu", "* @alu", &["all", "design", "alu"]),
    ];
    let join = |group| Tool::join(host.path("socket"), "tool", group).unwrap();
    let mut tools = cases.map(|(group, ..)| join(group));
    for (tool, (_, interest, _)) in tools.iter_mut().zip(cases) {
        tool.listen(interest.parse().unwrap()).unwrap();
    }
    let mut sender = join("alu");
    for group in ["all", "design", "fpu"] {
        sender.notify(&Message::new("news").to_group(group).with_body(group)).unwrap();
    }
    sender.notify(&Message::new("news").with_body("alu")).unwrap();
    sender.flush().unwrap();
    for (tool, (group, interest, bodies)) in tools.iter_mut().zip(cases) {
        assert_eq!(heard(tool), bodies, "{interest} in {group}");
    }
}

#[test]
fn a_user_cannot_join_send_to_or_listen_in_another_s_group() {
    let host = Host::with(GROUPS);
    let (mut tool, to_board) = (host.tool("tool"), Message::new("news").to_group("board"));
    for error in [
        Tool::join(host.path("socket"), "tool", "board").unwrap_err(),
        tool.notify(&to_board).unwrap_err(),
        tool.request(&to_board, PATIENCE).unwrap_err(),
        tool.listen(Interest::new("*").in_group("board")).unwrap_err(),
    ] {
        let Error::Denied(why) = &error else { panic!("{error}") };
        assert!(why.ends_with("not a member of `board`, only of: all, design, alu, fpu"), "{why}");
    }
    tool.flush().unwrap();
}

#[test]
fn a_message_at_every_limit_passes_and_one_past_any_is_refused() {
    let host = Host::new();
    let mut tool = host.listener("*");
    let long = "x".repeat(limits::BODY_BYTES + 1);
    let message = |[subject, value, body]: [usize; 3]| {
        Message::new(&long[..subject]).with("f", &long[..value]).with_body(&long[..body])
    };
    let limits = [limits::NAME_BYTES, limits::FIELD_BYTES - 4, limits::BODY_BYTES];
    for index in 0..3 {
        let mut sizes = limits;
        sizes[index] += 1;
        assert!(matches!(tool.notify(&message(sizes)), Err(Error::Invalid(_))), "{sizes:?}");
    }
    for subject in ["", "two words", "file.*", "a=b", "@all", "line\n"] {
        assert!(matches!(tool.notify(&Message::new(subject)), Err(Error::Invalid(_))), "{subject}");
    }
    tool.notify(&message(limits)).unwrap();
    assert_eq!(next!(tool, Notification).body().len(), limits::BODY_BYTES);
}

#[test]
fn a_tool_has_only_so_many_interests() {
    let host = Host::new();
    let mut tool = host.tool("tool");
    for number in 0..limits::INTERESTS {
        tool.listen(Interest::new(&number.to_string())).unwrap();
    }
    let error = tool.listen(Interest::new("more")).unwrap_err();
    assert_eq!(error.to_string(), "a tool has at most 1024 interests");
    tool.notify(&Message::new("1023").with_body("last")).unwrap();
    assert_eq!(heard(&mut tool), ["last"]);
}
