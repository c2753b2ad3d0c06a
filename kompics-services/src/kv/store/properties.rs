//! KV1 to KV3 go by what clients see, and by nothing of the log.

use std::collections::BTreeMap;

use kompics_check::linearizability::{self, Verdict};
use kompics_check::{
    Checked, History, Property, Record, Specification, Violation, require, violation,
};
use kompics_protocols::replication::{Failure, has_majorities};

use super::script::AUDITS;
use super::{Entry, Outcome};

pub(super) const SPECIFICATION: Specification = Specification::new(
    "kv",
    "key-value store",
    &[
        Property::always("KV1", "linearizability", linearizability),
        Property::eventually("KV2", "termination", termination),
        Property::eventually("KV3", "progress", progress),
        Property::sometimes("KV4", "a restart from a snapshot", |h| h.all("restore").count() > 0),
        Property::sometimes("KV5", "a snapshot travels", |h| h.all("install").count() > 0),
        Property::sometimes("KV6", "the members change", |history| {
            let mut sets = history.all("members").map(|record| &record.members);
            sets.next().is_some_and(|first| sets.any(|later| later != first))
        }),
    ],
);

fn is_an_invocation(record: &Record) -> bool {
    record.is_request && !matches!(record.verb, "member" | "lead")
}

/// What pairs an invocation with its return.
fn call(history: &History, record: &Record) -> (usize, usize, u64) {
    (record.process.rank(), history.incarnation(record.process, record), record.number)
}

fn result(record: &Record) -> Result<Outcome, Failure> {
    record.value.open().expect("a return has its whole value")
}

/// Each operation takes effect at one instant before its return. One that a crash or
/// [`Failure::Unknown`] has cut short does so at any later time, or never.
fn linearizability(history: &History) -> Checked {
    let (mut operations, mut open) = (linearizability::History::new(), BTreeMap::new());
    // For each operation, its invocation and its return.
    let mut records = Vec::new();
    for record in history.records() {
        if is_an_invocation(record) {
            let operation = record.value.open().expect("an invocation has its whole value");
            open.insert(call(history, record), operations.invoke(operation));
            records.push([record; 2]);
        } else if record.verb == "return" {
            let Some(call) = open.remove(&call(history, record)) else {
                violation!([record], "{} returned from no open operation", record.process);
            };
            records[call.index()][1] = record;
            match result(record) {
                Ok(outcome) => operations.complete(call, outcome),
                Err(Failure::Unknown) => {}
                Err(_) => operations.cancel(call),
            }
        }
    }
    match operations.check(Entry::default()) {
        Verdict::Linearizable => Ok(()),
        Verdict::Inconclusive(limit) => Err(Violation::undecided(limit.to_string())),
        Verdict::Violated(linearizability::Violation { operation, request, response, states }) => {
            let [invocation, answer] = records[operation];
            let values = Vec::from_iter(states.into_iter().map(|Entry(value)| value));
            violation!(
                [invocation, answer],
                "{} returned {response:?} for {request:?}, though the key had one of {values:?}",
                answer.process
            )
        }
    }
}

/// Every operation returns, with or without a majority, unless its process crashes.
fn termination(history: &History) -> Checked {
    let mut open = BTreeMap::new();
    for record in history.records() {
        if is_an_invocation(record) && history.stays_up_after(record) {
            open.insert(call(history, record), record);
        } else if record.verb == "return" {
            open.remove(&call(history, record));
        }
    }
    // Without a majority, audits never cease, so one is under way whenever the run ends.
    let is_due = |record: &&Record| record.number < AUDITS || has_majorities(history);
    match open.into_values().find(is_due) {
        Some(open) => {
            violation!([open], "at correct {}, an operation never returned", open.process)
        }
        None => Ok(()),
    }
}

/// While there are majorities, a process that keeps asking gets an outcome in the end.
fn progress(history: &History) -> Checked {
    for process in history.correct().filter(|_| has_majorities(history)) {
        let Some(last) = history.at(process, "return").next_back() else { continue };
        require!(
            result(last).is_ok() || !history.stays_up_after(last),
            [last],
            "correct {process} never got an operation through after this"
        );
    }
    Ok(())
}
