//! The interests of a host's tools in one role, by subject.

use foldhash::HashMap;

use super::groups::{GroupId, Groups};
use super::tools::ToolId;
use crate::switch::Interest;
use crate::switch::message::Parts;

#[derive(Default)]
pub(super) struct Index {
    exact: HashMap<Box<[u8]>, Vec<Entry>>,
    /// Those whose subject has a `*`, which are tried one by one.
    patterns: Vec<Entry>,
}

pub(super) struct Entry {
    pub(super) tool: ToolId,
    /// The tool's number for it, unless it is static.
    pub(super) id: Option<u64>,
    pub(super) group: GroupId,
    pub(super) interest: Interest,
}

impl Index {
    pub(super) fn insert(&mut self, entry: Entry) {
        match entry.interest.exact_subject() {
            Some(subject) => self.exact.entry(subject.as_bytes().into()).or_default().push(entry),
            None => self.patterns.push(entry),
        }
    }

    /// Removes some of the entries that have this exact subject, or have none.
    pub(super) fn remove(&mut self, subject: Option<&str>, goes: impl Fn(&Entry) -> bool) {
        let Some(subject) = subject else { return self.patterns.retain(|entry| !goes(entry)) };
        if let Some(entries) = self.exact.get_mut(subject.as_bytes()) {
            entries.retain(|entry| !goes(entry));
            if entries.is_empty() {
                self.exact.remove(subject.as_bytes());
            }
        }
    }

    /// Visits the tool of each interest that a message to `group` matches.
    #[inline]
    pub(super) fn visit(
        &self,
        groups: &Groups,
        group: GroupId,
        message: &Parts,
        mut visit: impl FnMut(ToolId),
    ) {
        let exact = self.exact.get(message.subject).into_iter().flatten();
        let patterns = self.patterns.iter().filter(|entry| entry.interest.matches_subject(message));
        exact.chain(patterns).for_each(|entry| {
            if groups.includes(group, entry.group) && entry.interest.matches_fields(message) {
                visit(entry.tool);
            }
        });
    }
}
