//! An agent and its tools, in a temporary folder.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

pub use kompics::services::switch::{Delivery, Error, Event, Gap, Interest, Message, Tool, limits};
use rustix::process::{Pid, Signal, getuid, kill_process};
use tempfile::TempDir;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_kompics");

pub struct Host {
    /// Before the folder, so that it has ended when that is removed.
    pub agent: Option<Process>,
    pub folder: TempDir,
}

pub struct Process {
    child: Child,
    pub output: Lines,
    pub log: Lines,
}

pub struct Lines(mpsc::Receiver<String>);

impl Host {
    pub fn new() -> Self {
        Self::with("")
    }

    pub fn with(file: &str) -> Self {
        let mut host = Self::stopped(file);
        host.start();
        host
    }

    /// In the file, `$ME` is this user's number, and `$KOMPICS` the program.
    pub fn stopped(file: &str) -> Self {
        let host = Self { agent: None, folder: tempfile::tempdir().unwrap() };
        let file = file.replace("$ME", &getuid().as_raw().to_string()).replace("$KOMPICS", PROGRAM);
        fs::write(host.path("switch.toml"), file).unwrap();
        host
    }

    pub fn start(&mut self) {
        self.agent = Some(self.spawn("agent switch.toml --host here", "serves tools"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn tool(&self, name: &str) -> Tool {
        Tool::connect(self.path("socket"), name).unwrap()
    }

    pub fn listener(&self, interest: &str) -> Tool {
        let mut tool = self.tool("listener");
        tool.listen(interest.parse().unwrap()).unwrap();
        tool
    }

    pub fn provider(&self, name: &str, interest: &str) -> Tool {
        let mut tool = self.tool(name);
        tool.provide(interest.parse().unwrap()).unwrap();
        tool
    }

    /// Returns once its log has `ready`.
    pub fn spawn(&self, words: &str, ready: &str) -> Process {
        let mut child = self.command(words).spawn().unwrap();
        let (output, log) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let process = Process { child, output: Lines::of(output), log: Lines::of(log) };
        process.log.find(ready);
        process
    }

    /// The status, the output and the log.
    pub fn run(&self, words: &str, input: &[u8]) -> (i32, String, String) {
        let mut child = self.command(words).spawn().unwrap();
        let (mut pipe, input) = (child.stdin.take().unwrap(), input.to_vec());
        std::thread::spawn(move || pipe.write_all(&input));
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (status.code().unwrap(), text(stdout), text(stderr))
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.current_dir(&self.folder).arg("switch").args(words.split_whitespace());
        command.env("KOMPICS_SWITCH", self.path("socket")).env("NO_COLOR", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

impl Drop for Host {
    /// SIGTERM, so that it ends the tools that it has started.
    fn drop(&mut self) {
        if let Some(mut agent) = self.agent.take() {
            agent.signal(Signal::CONT);
            agent.signal(Signal::TERM);
            assert!(agent.wait() == Some(0) || std::thread::panicking());
        }
    }
}

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn wait(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Lines {
    fn of(pipe: impl Read + Send + 'static) -> Self {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in BufReader::new(pipe).lines().map_while(Result::ok) {
                eprintln!("{line}");
                let _ = sender.send(line);
            }
        });
        Self(lines)
    }

    pub fn next(&self) -> String {
        self.0.recv_timeout(PATIENCE).expect("a line comes")
    }

    pub fn find(&self, text: &str) {
        while !self.next().contains(text) {}
    }
}

/// The tool's next event, which must be of this kind.
macro_rules! next {
    ($tool:expr, $kind:ident) => {
        match $tool.receive_timeout(PATIENCE).unwrap() {
            Some(Event::$kind(content)) => content,
            other => panic!("expected a {}, not {other:?}", stringify!($kind)),
        }
    };
}

pub(crate) use next;

pub fn text(message: &Delivery) -> &str {
    str::from_utf8(message.body()).unwrap()
}

/// The bodies of the notifications that the agent has sent the tool by now.
pub fn heard(tool: &mut Tool) -> Vec<String> {
    // The agent's answer comes after them.
    tool.flush().unwrap();
    let events = std::iter::from_fn(|| tool.receive_timeout(Duration::ZERO).unwrap());
    let body = |event| match event {
        Event::Notification(message) => text(&message).to_string(),
        other => panic!("{other:?}"),
    };
    events.map(body).collect()
}
