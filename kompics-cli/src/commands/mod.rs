//! The commands. Each file has one's arguments, whose doc comments are its help, and its work.

mod certs;
mod check;
mod completions;
mod gateway;
mod kv;
mod lin;
mod list;
mod new;
mod node;
mod replay;
mod run;
mod switch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches};
use kompics_check::{Scenario, Stack, Timing, Verdict};

use crate::catalogue::Catalogue;
use crate::error::Result;
use crate::file::{self, ScenarioFile};
use crate::real;

const EXAMPLES: &str = "\
Examples:
  $0 list
  $0 run lazy-rb
  $0 run scenario.toml --real
  $0 check beb --against rb

Exit status: 0 holds; 1 violated, or a component faulted; 2 bad input; 3 inconclusive.";

/// Runs distributed protocols, simulated or over TCP, and searches them for bugs
#[derive(clap::Parser)]
#[command(version, after_help = EXAMPLES)]
enum Command {
    List(list::List),
    Run(run::Run),
    Node(node::Node),
    Certs(certs::Certs),
    Check(check::Check),
    Replay(replay::Replay),
    Lin(lin::Lin),
    New(new::New),
    Kv(kv::Kv),
    Gateway(gateway::Gateway),
    Switch(switch::Switch),
    Completions(completions::Completions),
    #[command(name = real::child::COMMAND, hide = true)]
    Child {
        data: Option<PathBuf>,
    },
}

// What the commands that start real processes share.
#[derive(clap::Args)]
struct Margin {
    /// How much later than the scenario says a real message may be [default: about 250ms]
    #[arg(long, value_name = "TIME", value_parser = file::duration)]
    margin: Option<Duration>,
}

impl Margin {
    fn timing(&self, scenario: &Scenario) -> Timing {
        real::timing(scenario, self.margin)
    }
}

/// Parses this process's arguments, and does what they say. Help and usage errors end the process.
pub(crate) fn execute(catalogue: &Catalogue) -> Result<Verdict> {
    let program = program();
    let name = Path::new(&program).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name_examples = |command: clap::Command| match command.get_after_help() {
        Some(examples) => {
            let examples = examples.to_string().replace("$0", &name);
            command.after_help(examples)
        }
        None => command,
    };
    let parser = name_examples(Command::command()).name(&name).mut_subcommands(name_examples);
    match Command::from_arg_matches(&parser.clone().get_matches())
        .unwrap_or_else(|error| error.exit())
    {
        Command::List(list) => list.execute(catalogue),
        Command::Run(run) => run.execute(catalogue),
        Command::Node(node) => node.execute(catalogue),
        Command::Certs(certs) => certs.execute(),
        Command::Check(check) => check.execute(catalogue),
        Command::Replay(replay) => replay.execute(catalogue),
        Command::Lin(lin) => lin.execute(),
        Command::New(new) => new.execute(),
        Command::Kv(kv) => kv.execute(),
        Command::Gateway(gateway) => gateway.execute(),
        Command::Switch(switch) => switch.execute(),
        Command::Completions(completions) => completions.execute(&parser),
        Command::Child { data } => real::child::serve(catalogue, data.as_deref()),
    }
}

/// This program as it was called, so that a command that we print works where it is pasted.
fn program() -> String {
    let called = std::env::args_os().next().filter(|name| !name.is_empty());
    called.map_or("kompics".into(), |name| name.to_string_lossy().into_owned())
}

/// What `run` and `check` work on.
struct Subject {
    stack: Stack,
    /// The abstraction that the stack is judged by, if not its own.
    against: Option<&'static str>,
    file: Option<ScenarioFile>,
}

/// Reads a `STACK|FILE` argument. `against` takes the place of the file's own.
fn open(target: &Path, against: Option<&str>, catalogue: &Catalogue) -> Result<Subject> {
    let name = target.to_string_lossy();
    let is_file = name.to_lowercase().ends_with(".toml");
    let file = is_file.then(|| ScenarioFile::read(target, catalogue)).transpose()?;
    let mut stack = match &file {
        Some(file) => file.stack.clone(),
        None => catalogue.stack(&name).map_err(|error| match target.exists() {
            true => error.help("a scenario file's name ends in .toml"),
            false => error,
        })?,
    };
    let against = against.map(|name| catalogue.abstraction(name)).transpose()?;
    let against = against.or(file.as_ref().and_then(|file| file.against));
    if let Some(abstraction) = against {
        stack = catalogue.against(stack, abstraction)?;
    }
    Ok(Subject { stack, against: against.map(|abstraction| abstraction.name), file })
}
