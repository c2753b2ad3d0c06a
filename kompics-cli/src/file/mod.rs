//! Scenario files.

mod faults;
mod field;
mod gateway;
mod hosts;
mod links;
mod names;
mod script;
mod source;
mod store;
mod switch;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kompics_check::{Injection, Process, Scenario, Specification, Stack, Step};
use kompics_net::ProcessId;
use toml::Spanned;
use toml::de::DeTable;

use self::faults::Planned;
pub(crate) use self::field::duration;
use self::field::{Field, Table};
pub(crate) use self::gateway::{Filter, GatewayFile, Peer};
pub(crate) use self::hosts::{AUTHORITY, Certificates, Hosts, Member, bind};
use self::names::Names;
pub(crate) use self::source::Source;
pub(crate) use self::store::StoreFile;
pub(crate) use self::switch::SwitchFile;
use crate::catalogue::{self, Catalogue};
use crate::error::{Error, Result};

const MOST_BYTES: usize = 16 << 20;
const MOST_PROCESSES: usize = 10_000;
const MOST_STEPS: usize = 100_000;
const MOST_LINKS: usize = 100_000;
const MOST_FAULTS: usize = 10_000;
const LONGEST_NAME: usize = 64;
/// Of any one time, and of all the waits in one script.
const LONGEST_TIME: Duration = Duration::from_secs(24 * 60 * 60);

/// A file that has been read, and found to make sense.
pub(crate) struct ScenarioFile {
    pub(crate) stack: Stack,
    /// The abstraction to judge the stack by, if not its own. It is known to fit.
    pub(crate) against: Option<&'static Specification>,
    pub(crate) scenario: Scenario,
    pub(crate) hosts: Hosts,
}

impl ScenarioFile {
    pub(crate) fn read(path: &Path, catalogue: &Catalogue) -> Result<Self> {
        let source = Arc::new(Source::read(path, MOST_BYTES)?);
        Self::parse(&source, catalogue).map_err(|error| error.within(&source))
    }

    fn parse(source: &Arc<Source>, catalogue: &Catalogue) -> Result<Self> {
        let document = document(source)?;
        let keys = [
            "stack",
            "against",
            "duration",
            "layers",
            "links",
            "link",
            "processes",
            "faults",
            "tls",
        ];
        let file = Table::new(document.get_ref(), 0..0).with_keys(&keys)?;
        let stack = stack(&file, catalogue)?;
        let against = file.optional("against", |field| {
            let abstraction = catalogue.abstraction(field.text()?);
            let fits = |wanted| catalogue.against(stack.clone(), wanted).map(|_| wanted);
            abstraction.and_then(fits).map_err(|error| field.blame(error))
        })?;

        let (processes, hosts) = (hosts::processes(&file)?, Hosts::parse(source, &file)?);
        let names = &hosts.names;

        let entries = file.list("faults", MOST_FAULTS)?;
        let mut planned: Vec<_> =
            entries.iter().map(|entry| faults::fault(entry, names)).collect::<Result<_>>()?;
        let mut scenario = Scenario {
            processes: Vec::new(),
            topology: links::topology(&file, names)?,
            faults: planned.iter().map(|fault| (fault.time, fault.injection.clone())).collect(),
            duration: file.optional("duration", Field::duration)?,
        };
        for (rank, field) in processes.fields.iter().enumerate() {
            let table = field.table()?.with_keys(&["script", "address", "listen"])?;
            let steps = table.list("script", MOST_STEPS)?;
            let script = script(&steps, ProcessId::new(rank), &stack, names, &mut planned)?;
            scenario.processes.push(Process { name: field.key.into(), script });
        }
        faults::require_beginnings(planned, names)?;
        Ok(Self { stack, against, scenario, hosts })
    }
}

fn document(source: &Source) -> Result<Spanned<DeTable<'_>>> {
    DeTable::parse(&source.text).map_err(|error| not_toml(&error, &source.text))
}

/// Text that was pasted from a page or a slide has characters that only look right.
fn not_toml(error: &toml::de::Error, text: &str) -> Error {
    let span = error.span().unwrap_or_default();
    let before = &text[..text.floor_char_boundary(span.start)];
    let line = text[before.rfind('\n').map_or(0, |end| end + 1)..].lines().next();
    let help = line.unwrap_or_default().chars().find_map(|letter| match letter {
        '“' | '”' | '‘' | '’' => Some("this line has curly quotes; type straight ones"),
        '\r' => Some("a line ends in a bare CR; save the file with LF or CRLF"),
        _ if letter.is_whitespace() && !letter.is_ascii() => {
            Some("this line has a no-break or other special space; type a plain one")
        }
        _ => None,
    });
    let error = Error::new(format!("this is not TOML: {}", error.message())).at(span);
    help.into_iter().fold(error, Error::help)
}

fn stack(file: &Table, catalogue: &Catalogue) -> Result<Stack> {
    let named = |field: &Field| catalogue.stack(field.text()?).map_err(|error| field.blame(error));
    let mut stack = named(file.require("stack", "stack = \"lazy-rb\", or another from `list`")?)?;
    let layers = file.optional("layers", Field::table)?.map(|table| table.fields);
    for layer in layers.iter().flatten() {
        let abstraction = catalogue.abstraction(layer.key);
        let abstraction = abstraction.map_err(|error| error.at(layer.key_span.clone()))?;
        let swapped = catalogue::swap(stack, abstraction.name, named(layer)?);
        stack = swapped.map_err(|error| layer.blame(error))?;
    }
    // Only now, since one substitute may be the only user of another.
    for layer in layers.iter().flatten() {
        let used = catalogue::require_use(&stack, &named(layer)?);
        used.map_err(|error| error.at(layer.key_span.clone()))?;
    }
    Ok(stack)
}

/// Reads a script, and adds its crashes and recoveries to `planned`.
fn script(
    fields: &[Field],
    process: ProcessId,
    stack: &Stack,
    names: &Names,
    planned: &mut Vec<Planned>,
) -> Result<Vec<Step>> {
    let (mut time, mut may_be_later) = (Duration::ZERO, false);
    let step = |field: &Field| {
        let step = script::step(field.text()?, process, stack, names);
        let step = step.map_err(|error| field.blame(error))?;
        let span = field.span.clone();
        let plan = |injection| Planned { time, may_be_later, injection, span };
        match &step {
            Step::Crash => planned.push(plan(Injection::Crash(process))),
            Step::Recover => planned.push(plan(Injection::Recover(process))),
            Step::Wait(wait) => time += *wait,
            Step::Request(request) => {
                let mut verbs = stack.verbs().iter().filter(|verb| verb.name == &*request.verb);
                may_be_later |= verbs.any(|verb| verb.answer.is_some());
            }
        }
        if time > LONGEST_TIME {
            let limit = humantime::format_duration(LONGEST_TIME);
            return Err(field.error(format!("this script waits longer than the limit of {limit}")));
        }
        Ok(step)
    };
    fields.iter().map(step).collect()
}

/// The first word of a text with no space around it, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}
