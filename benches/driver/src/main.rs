//! Runs the contenders in turn, each measurement in a process of its own, and prints the table.

mod chart;
mod entrant;
mod options;
mod report;
mod row;

use std::io::{self, Write};
use std::{env, fs, process::ExitCode};

use anyhow::{Context, Result, ensure};

use crate::{entrant::Catalogue, options::Options, row::Heat};

fn main() -> ExitCode {
    match compare() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn compare() -> Result<()> {
    let options = Options::parse(env::args().skip(1))?;
    let mut out = io::stdout();
    if options.help {
        return Ok(writeln!(out, "{}", options::USAGE)?);
    }
    let heats = Heat::plan(&Catalogue::gather(&options.programs)?, &options);
    ensure!(!heats.is_empty(), "no contender runs the selected rows; see `--help`");

    if !options.json {
        writeln!(out, "{}", report::heading())?;
    }
    let mut rows = Vec::new();
    for heat in heats {
        let row = heat.run(&options)?;
        // The table takes minutes, so each row is printed as soon as it is known.
        if !options.json {
            writeln!(out, "{}", report::lines(&row, options.all))?;
        }
        rows.push(row);
    }
    if options.json {
        writeln!(out, "{:#}", report::json(&rows))?;
    }
    if let Some(path) = &options.chart {
        fs::write(path, chart::svg(&rows))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
