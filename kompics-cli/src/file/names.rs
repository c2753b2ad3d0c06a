//! The names that a file gives its processes, or to other things of one kind.

use std::collections::HashMap;

use kompics_net::ProcessId;

use super::field::Field;
use super::{LONGEST_NAME, split_word};
use crate::error::{Error, Result};

pub(super) struct Names {
    kind: &'static str,
    all: Vec<String>,
    exact: HashMap<String, ProcessId>,
    /// By lower case and single spaces. `None` where that would mean two processes.
    loose: HashMap<String, Option<ProcessId>>,
    most_words: usize,
}

fn loosen(name: &str) -> String {
    Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase()
}

impl Names {
    /// The keys of these fields, in order of rank.
    pub(super) fn new(processes: &[Field]) -> Result<Self> {
        Self::of_kind("process", processes)
    }

    pub(super) fn of_kind(kind: &'static str, fields: &[Field]) -> Result<Self> {
        let (all, exact, loose) = Default::default();
        let mut names = Self { kind, all, exact, loose, most_words: 1 };
        for (Field { key, key_span, .. }, id) in fields.iter().zip(ProcessId::all(fields.len())) {
            if key.trim().is_empty() || key.len() > LONGEST_NAME || key.contains(char::is_control) {
                let message =
                    format!("a {kind}'s name is 1 to {LONGEST_NAME} bytes of printable text");
                return Err(Error::new(message).at(key_span.clone()));
            }
            names.all.push(key.to_string());
            names.exact.insert(key.to_string(), id);
            names.loose.entry(loosen(key)).and_modify(|both| *both = None).or_insert(Some(id));
            names.most_words = names.most_words.max(key.split_whitespace().count());
        }
        Ok(names)
    }

    pub(super) fn of(&self, process: ProcessId) -> &str {
        &self.all[process.rank()]
    }

    fn get(&self, name: &str) -> Option<ProcessId> {
        self.exact.get(name).copied().or_else(|| *self.loose.get(&loosen(name))?)
    }

    pub(super) fn find(&self, name: &str) -> Result<ProcessId> {
        let unknown = || Error::unknown(self.kind, name, self.all.iter().map(String::as_str));
        self.get(name).ok_or_else(unknown)
    }

    pub(super) fn read(&self, field: &Field) -> Result<ProcessId> {
        self.find(field.text()?).map_err(|error| field.blame(error))
    }

    /// The process with the longest name that `text` begins with, and the rest of the text.
    pub(super) fn split<'t>(&self, text: &'t str) -> Result<(ProcessId, &'t str)> {
        let (word, rest) = split_word(text);
        let rests = std::iter::successors(Some(rest), |rest| Some(split_word(rest).1));
        let named = |rest: &'t str| Some((self.get(text[..text.len() - rest.len()].trim())?, rest));
        match rests.take(self.most_words).filter_map(named).last() {
            Some(found) => Ok(found),
            None => Ok((self.find(word)?, rest)),
        }
    }
}
