//! The agent's file. Each network here is refused before any socket is made for it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn a_mistake_is_named_with_its_line() {
    let tool = |rest: &str| format!("[tools.lint]\ncommand = ['lint']\n{rest}");
    let network =
        |key: &str| format!("[network]\naddress = '239.255.74.1:7400'\nkey_file = '{key}'");
    let cases = [
        ("\n[group.alu]".into(), 2, "did you mean `groups`?"),
        ("[groups.design]\n[groups.alu]\nparent = 'desing'".into(), 3, "did you mean `design`?"),
        ("groups.a.parent = 'b'\ngroups.b.parent = 'a'".into(), 1, "go round in a circle"),
        ("[groups.all]\nparent = 'all'".into(), 2, "unknown key `parent`"),
        ("[groups.'a b']".into(), 1, "`a b` cannot be a group"),
        ("[groups.a]\nmembers = ['ann, bob']".into(), 2, "a member is one user's name"),
        ("[tools.lint]\ncommand = 'lint -q'".into(), 2, "no shell reads it"),
        (tool(""), 1, "nothing would start this tool"),
        (tool("provides = ['a b']"), 3, "exactly one subject"),
        (tool("provides = ['a @al']"), 3, "did you mean `all`?"),
        (tool("provides = ['a']\ngroup = 'b'\n[groups.b]"), 1, "not a member of `b`"),
        (tool("provides = ['a']\nuser = 'no-such-user'"), 1, "who is no user here"),
        ("[network]\naddress = '127.0.0.1:7400'".into(), 2, "not an IPv4 multicast address"),
        ("[network]\naddress = '239.255.74.1:7400'".into(), 1, "`key_file` is missing"),
        (network("absent"), 3, "make one with"),
        (network("short"), 3, "at least 32 bytes, not 5"),
        (network("public"), 3, "every user has access to it"),
    ];
    for (file, line, cause) in cases {
        let host = Host::stopped(&file);
        for (name, mode) in [("short", 0o600), ("public", 0o644)] {
            fs::write(host.path(name), "\u{feff}short\r\n").unwrap();
            fs::set_permissions(host.path(name), Permissions::from_mode(mode)).unwrap();
        }
        let (status, _, log) = host.run("agent switch.toml", b"");
        let place = format!("switch.toml:{line}:");
        assert!(status == 2 && log.contains(&place) && log.contains(cause), "{file}\n{log}");
    }
}

#[test]
fn the_socket_is_beside_the_file_however_that_was_saved_and_goes_at_the_end() {
    let host = Host::stopped("");
    fs::create_dir(host.path("etc")).unwrap();
    fs::write(host.path("etc/a.toml"), "\u{feff}\r\nsocket = ' my socket '\r\n\r\n").unwrap();
    let mut agent = host.spawn("agent etc/a.toml", "serves tools");
    Tool::connect(host.path("etc/my socket"), "tool").unwrap();
    agent.signal(rustix::process::Signal::TERM);
    assert_eq!(agent.wait(), Some(0));
    assert!(!host.path("etc/my socket").exists());
}
