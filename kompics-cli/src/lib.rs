//! The commands of Kompics. Use them through the `kompics` crate.
//!
//! The `kompics` program is [`Cli::new`] and [`Cli::main`]. A program that adds a stack in between
//! has every command for that stack too.

// The `Event` derive names the core as users do.
extern crate kompics_core as kompics;

mod catalogue;
mod commands;
mod error;
mod file;
#[cfg(test)]
mod fuzz;
mod grader;
mod output;
mod real;
mod report;
mod saving;

use std::process::ExitCode;

use kompics_check::{Stack, Verdict};

use crate::catalogue::Catalogue;
pub use crate::grader::{Counterexample, Grade, Grader, PropertyGrade, Trouble};
pub use crate::report::write_report;

/// A command-line program that lists, runs, checks and replays stacks.
///
/// ```no_run
/// use kompics_check::{Model, Stack, Text};
/// use kompics_cli::Cli;
/// use kompics_protocols::broadcast::best_effort::BasicBroadcast;
/// # use kompics_check::Algorithm;
///
/// fn main() -> std::process::ExitCode {
///     let mine = Stack::new("mine", Model::FAIL_SILENT, BasicBroadcast::<Text>::assemble);
///     Cli::new().stack(mine).main()
/// }
/// ```
///
/// `run --real` starts this same executable once for each process, so `main` must come to
/// [`Cli::main`] with the same stacks whatever its arguments are.
#[must_use = "no command is run until `main` is called"]
pub struct Cli {
    catalogue: Catalogue,
}

impl Cli {
    /// A program with the stock stacks.
    pub fn new() -> Self {
        Self { catalogue: Catalogue::stock() }
    }

    /// Adds a stack, in place of any other of that name.
    pub fn stack(mut self, stack: Stack) -> Self {
        self.catalogue.add(stack);
        self
    }

    /// Runs the command in this process's arguments. The status is 0 if everything holds, 1 for a
    /// violation or a component's fault, 2 for bad input, and 3 if it is inconclusive.
    #[must_use = "return it from `main`"]
    pub fn main(self) -> ExitCode {
        ExitCode::from(match commands::execute(&self.catalogue) {
            Ok(Verdict::Holds) => 0,
            Ok(Verdict::Violated) => 1,
            Ok(Verdict::Inconclusive) => 3,
            Err(error) => {
                error.print();
                2
            }
        })
    }
}

impl Default for Cli {
    fn default() -> Self {
        Self::new()
    }
}
