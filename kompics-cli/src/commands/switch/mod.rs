//! `switch`.

mod agent;
mod listen;
mod program;
mod provide;
mod pump;
mod send;

use std::env;
use std::path::PathBuf;

use kompics_check::Verdict;
use kompics_services::switch::{self, ALL, Interest, Role, Tool};

use crate::error::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  $0 switch agent
  $0 switch listen 'file.*' 'name=*.vhd'
  $0 switch notify file.saved name=alu.vhd
  $0 switch provide shout -- tr a-z A-Z
  $0 switch request shout --body hello

Exit status: 0 done; 1 no provider, or it refused; 2 bad input, no agent or no permission;
3 it may or may not have been done.";

/// Let tools talk without knowing each other, on one host or many
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Switch {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Agent(agent::Agent),
    Notify(send::Notify),
    Listen(listen::Listen),
    Provide(provide::Provide),
    Request(send::Request),
}

// What the commands that are tools share.
#[derive(clap::Args)]
struct Seat {
    /// The agent's socket [default: $KOMPICS_SWITCH, or else ~/.kompics-switch.sock]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// The group to join [default: $KOMPICS_SWITCH_GROUP, or else all]
    #[arg(long)]
    group: Option<String>,
    /// This tool's name [default: the command's]
    #[arg(long)]
    name: Option<String>,
}

/// Why a tool's command has stopped.
enum Stop {
    Switch(switch::Error),
    Other(Error),
}

type Outcome<T = ()> = Result<T, Stop>;

impl Switch {
    pub(super) fn execute(self) -> Result<Verdict> {
        let outcome = match self.command {
            Command::Agent(agent) => return agent.execute(),
            Command::Notify(notify) => notify.execute(),
            Command::Listen(listen) => listen.execute(),
            Command::Provide(provide) => provide.execute(),
            Command::Request(request) => request.execute(),
        };
        use switch::Error::*;
        let (error, verdict) = match outcome {
            Ok(()) => return Ok(Verdict::Holds),
            Err(Stop::Other(error)) => return Err(error),
            Err(Stop::Switch(error @ (Invalid(_) | Denied(_)))) => return Err(Error::new(error)),
            Err(Stop::Switch(error @ Unreachable(_))) => {
                return Err(Error::new(error).help("start `switch agent`, or give its --socket"));
            }
            Err(Stop::Switch(error @ (NoProvider | Busy | NotStarted(_) | Refused(_)))) => {
                (error, Verdict::Violated)
            }
            Err(Stop::Switch(error)) => (error, Verdict::Inconclusive),
        };
        Error::new(error).print();
        Ok(verdict)
    }
}

impl Seat {
    fn join(&self, default_name: &str) -> Outcome<Tool> {
        let socket = self.socket.clone().unwrap_or_else(Tool::default_socket);
        let group = self.group.clone().or_else(|| variable(Tool::GROUP_VARIABLE));
        let name = self.name.as_deref().unwrap_or(default_name);
        Ok(Tool::join(socket, name, group.as_deref().unwrap_or(ALL))?)
    }

    /// Only a command that receives takes the name of a static tool, and with it the messages.
    fn register(&self, command: &str, role: Role, words: &[String]) -> Outcome<Tool> {
        // An interest may be one argument, as in the agent's file. A lone field keeps its spaces.
        let parts = words.iter().flat_map(|word| match word.split_once(' ') {
            Some((first, _)) if !first.contains('=') => word.split_whitespace().collect(),
            _ => vec![word.as_str()],
        });
        let interests = Interest::from_words(parts)?;
        let mut tool = self.join(variable(Tool::NAME_VARIABLE).as_deref().unwrap_or(command))?;
        for interest in interests {
            tool.register(role, interest)?;
        }
        crate::real::log(tracing::Level::INFO);
        tracing::info!("registered {}", words.join(" "));
        Ok(tool)
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl From<switch::Error> for Stop {
    fn from(error: switch::Error) -> Self {
        Self::Switch(error)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
