//! Colours, pipes, and users' text on a terminal.

use crate::support::*;

#[test]
fn colours_are_only_where_they_are_wanted() {
    let is_coloured = |arguments, variables: &[&str]| {
        let folder = Folder::new();
        let mut command = folder.command(arguments);
        let output = command.envs(variables.iter().map(|name| (name, "1"))).output().unwrap();
        [output.stdout, output.stderr].concat().contains(&0x1b)
    };
    for arguments in ["run beb", "run nothing"] {
        assert!(!is_coloured(arguments, &[]));
        assert!(is_coloured(arguments, &["CLICOLOR_FORCE"]));
        assert!(!is_coloured(arguments, &["CLICOLOR_FORCE", "NO_COLOR"]));
    }
    assert!(!is_coloured("run beb --json", &["CLICOLOR_FORCE"]));
}

#[test]
fn bash_completes_commands_and_options() {
    let folder = Folder::new();
    let script = folder.call("completions bash").stdout;
    let complete = |words: &str| {
        let asked = format!(
            "{script}\nCOMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _kompics kompics \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo ${{COMPREPLY[*]}}"
        );
        folder.write("asked.bash", asked);
        let mut bash = std::process::Command::new("bash");
        Outcome::from(bash.arg(folder.path("asked.bash")).output().unwrap()).stdout
    };
    assert_eq!(complete("kompics ch"), "check\n");
    assert_eq!(complete("kompics check beb --ex"), "--exhaustive\n");
}

#[test]
fn a_closed_pipe_leaves_the_status_as_it_is() {
    let folder = Folder::with(&shipped("causal-is-not-total"));
    for (arguments, status) in [("list", 0), ("list --json", 0), ("run scenario.toml", 1)] {
        let (_, writer) = std::io::pipe().unwrap();
        let outcome = Outcome::from(folder.command(arguments).stdout(writer).output().unwrap());
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(status), ""), "{arguments}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_is_an_error() {
    let (folder, full) = (Folder::new(), std::fs::File::create("/dev/full").unwrap());
    let outcome = Outcome::from(folder.command("list").stdout(full).output().unwrap());
    assert_eq!(outcome.status, Some(2));
    assert!(outcome.stderr.contains("cannot write"), "{outcome:?}");
}

#[test]
fn a_message_cannot_steer_the_terminal() {
    let folder = Folder::with("stack = 'beb'\nprocesses.p1.script = [\"broadcast \\u001b[2J é\"]");
    let output = folder.command("run scenario.toml").env("CLICOLOR_FORCE", "1").output().unwrap();
    let printed = Outcome::from(output).stdout;
    assert!(printed.contains("[2J") && !printed.contains("\u{1b}[2J"), "{printed}");
    assert_eq!(values(&folder.json("run scenario.toml"), "p1", "deliver"), ["\u{1b}[2J é"]);
}
