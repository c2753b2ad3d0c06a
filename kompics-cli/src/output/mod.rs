//! Everything that a command prints.

pub(crate) mod json;
pub(crate) mod text;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kompics::Snapshot;
use kompics_check::{Diagram, Finding, Judgement, Kind, Scenario, Stack, Trace, Verdict};
use kompics_net::ProcessId;
use kompics_sim::Run;
use serde::Serialize;

use crate::error::{Error, Result};

/// The form of a command's results. A command offers both, and this prints one.
#[derive(clap::Args, Default)]
pub(crate) struct Output {
    /// Print one JSON value, and nothing else
    #[arg(long)]
    json: bool,
}

impl Output {
    /// Every finished run goes through here, however it came about.
    pub(crate) fn show(&self, run: &FinishedRun) -> Result<()> {
        self.text(|| ProcessId::with_names(&run.scenario.names(), || text::transcript(run)))
    }

    /// Prints text, with its colours only where they are wanted.
    pub(crate) fn text(&self, text: impl FnOnce() -> String) -> Result<()> {
        if self.json { Ok(()) } else { print(anstream::stdout(), &text()) }
    }

    pub(crate) fn json<T: Serialize>(&self, value: impl FnOnce() -> T) -> Result<()> {
        if !self.json {
            return Ok(());
        }
        let text = serde_json::to_string(&value()).expect("it has only text keys");
        print(io::stdout(), &(text + "\n"))
    }
}

/// A reader that has seen enough is no error, and does not change the exit status.
pub(crate) fn print(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// A name that is safe for a file, whatever users have called their stacks and processes.
pub(crate) fn file_name(text: &str) -> String {
    text.replace(|letter: char| !letter.is_alphanumeric(), "-")
}

/// A line on standard error, if that is a terminal. It goes when it is dropped.
pub(crate) fn progress(template: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are our own");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// How a run came about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Simulated,
    Real,
    Shrunk,
    Replayed,
    /// Found by an exhaustive search, and perhaps replayed. It has no seed.
    Enumerated,
}

/// A run that is over and has been judged.
pub(crate) struct FinishedRun {
    pub(crate) origin: Origin,
    pub(crate) stack: Stack,
    /// The abstraction that it was judged against, if not its own.
    pub(crate) against: Option<&'static str>,
    pub(crate) seed: u64,
    pub(crate) scenario: Arc<Scenario>,
    pub(crate) trace: Trace,
    pub(crate) judgement: Judgement,
    pub(crate) verdict: Verdict,
    /// Why it ended early, if it did.
    pub(crate) halt: Option<String>,
    pub(crate) assumptions_broken: Vec<String>,
    pub(crate) duration: Duration,
    /// The components of one process.
    pub(crate) architecture: Option<Snapshot>,
}

impl FinishedRun {
    pub(crate) fn simulated(origin: Origin, stack: &Stack, seed: u64, run: Run) -> Self {
        let halt = || run.halt.as_ref().map(ToString::to_string);
        Self {
            origin,
            stack: stack.clone(),
            against: None,
            seed,
            verdict: run.verdict(),
            halt: ProcessId::with_names(&run.scenario.names(), halt),
            scenario: run.scenario,
            trace: run.trace,
            judgement: run.judgement,
            assumptions_broken: run.assumptions_broken,
            duration: run.duration,
            architecture: run.architecture,
        }
    }

    /// A real run has none, since no two are alike.
    pub(crate) fn digest(&self) -> Option<String> {
        (self.origin != Origin::Real).then(|| format!("{:016x}", self.trace.digest()))
    }

    pub(crate) fn diagram(&self) -> Diagram<'_> {
        Diagram::new(&self.trace, &self.scenario.topology, self.duration)
    }

    /// The findings on the top layer, and the violations below it.
    pub(crate) fn rulings(&self) -> impl Iterator<Item = Ruling> {
        let matters = |found: &&Finding| found.layer == 0 || found.verdict == Verdict::Violated;
        self.judgement.findings.iter().filter(matters).map(|finding| self.ruling(finding))
    }

    pub(crate) fn ruling(
        &self,
        Finding { layer, property, verdict, violation }: &Finding,
    ) -> Ruling {
        let against = violation.as_ref().map(|violation| violation.explanation.clone());
        let (verdict, explanation) = match property.kind {
            Kind::Always | Kind::Eventually => (*verdict, against),
            Kind::Usually(_) | Kind::Sometimes => {
                let here = against.as_deref().unwrap_or("it was met");
                let note =
                    format!("only `check` can judge it, over many runs; in this one, {here}");
                (Verdict::Inconclusive, Some(note))
            }
        };
        let layer = (*layer > 0).then(|| self.trace.path(*layer));
        Ruling { id: property.id, name: property.name, verdict, layer, explanation }
    }
}

/// The verdict on one property, as it is shown.
#[derive(Clone, Serialize)]
pub(crate) struct Ruling {
    pub(crate) id: &'static str,
    pub(crate) name: &'static str,
    pub(crate) verdict: Verdict,
    /// The path of its layer, below the top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) layer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) explanation: Option<String>,
}
