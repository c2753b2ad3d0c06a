//! The command line.

use std::{path::PathBuf, str::FromStr};

use anyhow::{Context, Error, Result, bail, ensure};
use workloads::Workload;

pub const USAGE: &str = "\
Usage: benches/compare [WORKLOAD…] [OPTION…]

Runs ours and each peer in turn, five times, and prints the medians. A ratio above 1 means that we
are ahead. `cpu` is CPU time over elapsed time: 200% is two busy cores.

  --json         print an array with an object for each row
  --chart FILE   also draw the ratios, as SVG
  --all          list every peer in the table, not only the fastest
  --only NAME    run one contender, such as `ours`, and print the command that repeats a trial
  --threads N    run only the rows with N threads
  --seconds S    how long a trial lasts, unless its size is fixed [default: 0.3]
  --help         print this";

/// Well within the time after which a trial gives up waiting for its components.
const MAX_SECONDS: f64 = 30.0;

#[derive(Debug, Default)]
pub struct Options {
    /// The programs that hold the contenders.
    pub programs: Vec<PathBuf>,
    pub workloads: Vec<Workload>,
    pub only: Option<String>,
    pub threads: Option<usize>,
    pub seconds: f64,
    pub chart: Option<PathBuf>,
    pub json: bool,
    pub all: bool,
    pub help: bool,
}

impl Options {
    /// Parses `PROGRAM… -- ARGUMENT…`, where the script gives the programs and the user the rest.
    pub fn parse(mut words: impl Iterator<Item = String>) -> Result<Self> {
        let programs = words.by_ref().take_while(|word| word != "--").map(PathBuf::from).collect();
        let mut options = Self { programs, seconds: 0.3, ..Self::default() };
        while let Some(word) = words.next() {
            match word.as_str() {
                "--json" => options.json = true,
                "--chart" => options.chart = Some(value(&word, words.next())?),
                "--all" => options.all = true,
                "--help" | "-h" => options.help = true,
                "--only" => options.only = Some(value(&word, words.next())?),
                "--threads" => options.threads = Some(value(&word, words.next())?),
                "--seconds" => options.seconds = value(&word, words.next())?,
                _ if word.starts_with('-') => bail!("there is no option `{word}`; see `--help`"),
                _ => options.workloads.push(word.parse().map_err(Error::msg)?),
            }
        }
        ensure!(
            options.seconds > 0.0 && options.seconds <= MAX_SECONDS,
            "`--seconds` must be above 0 and at most {MAX_SECONDS}"
        );
        if options.workloads.is_empty() {
            options.workloads = Workload::ALL.to_vec();
        }
        Ok(options)
    }
}

fn value<T: FromStr>(option: &str, word: Option<String>) -> Result<T> {
    let word = word.with_context(|| format!("`{option}` needs a value"))?;
    word.parse().ok().with_context(|| format!("`{word}` is not a value for `{option}`"))
}
