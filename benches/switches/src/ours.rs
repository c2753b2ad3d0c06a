//! The host agent, in a process of its own as `kompics switch agent` runs it, and the tool library.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};

use kompics::System;
use kompics::services::switch::{Agent, Event, Interest, Message, Setup, Tool};
use tempfile::TempDir;
use workloads::switch;

/// With a socket in this variable, the program is the agent.
pub const AGENT: &str = "SWITCHES_AGENT";

pub fn serve(socket: &Path) -> ExitCode {
    let agent = Agent::bind(socket, Setup::new("bench").unwrap()).unwrap();
    let system = System::with_workers(1);
    system.setup(|cx| cx.compose(agent));
    println!();
    system.wait().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

pub struct Server(Child, TempDir);

pub struct Client(Tool);

impl switch::Switch for Server {
    type Tool = Client;

    fn start() -> Self {
        let (folder, mut command) =
            (tempfile::tempdir().unwrap(), Command::new(std::env::current_exe().unwrap()));
        command.env(AGENT, folder.path().join("socket")).stdout(Stdio::piped());
        let mut server = Self(command.spawn().unwrap(), folder);
        server.0.stdout.take().unwrap().read_exact(&mut [0]).expect("the agent starts");
        server
    }

    fn server(&mut self) -> &mut Child {
        &mut self.0
    }

    fn connect(&self, interests: &[String]) -> Client {
        let mut tool = Tool::connect(self.1.path().join("socket"), "tool").unwrap();
        for subject in interests {
            tool.listen(Interest::new(subject)).unwrap();
        }
        Client(tool)
    }
}

impl switch::Tool for Client {
    fn queue(&mut self, subject: &str, body: &[u8]) {
        self.0.queue(&Message::new(subject).with_body(body)).unwrap();
    }

    fn flush(&mut self) {
        self.0.flush().unwrap();
    }

    fn receive(&mut self, read: impl FnOnce(&[u8])) {
        match self.0.receive().unwrap() {
            Event::Notification(message) => read(message.body()),
            other => panic!("{other:?}"),
        }
    }
}
