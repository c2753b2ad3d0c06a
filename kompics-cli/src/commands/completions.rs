//! `completions`: a script with which a shell completes commands and options.

use clap_complete::Shell;
use kompics_check::Verdict;

use crate::error::Result;
use crate::output;

/// Print a script with which a shell completes these commands
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <($0 completions bash)
  $0 completions fish > ~/.config/fish/completions/$0.fish")]
pub(super) struct Completions {
    /// The shell that will read it
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(self, parser: &clap::Command) -> Result<Verdict> {
        // The generator would offer hidden commands too.
        let shown = parser.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let (name, mut script) = (parser.get_name().to_string(), Vec::new());
        let mut parser =
            clap::Command::new(&name).version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        clap_complete::generate(self.shell, &mut parser, name, &mut script);
        output::print(std::io::stdout(), &String::from_utf8_lossy(&script))?;
        Ok(Verdict::Holds)
    }
}
