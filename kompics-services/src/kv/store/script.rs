//! The stack `kv`: the steps of its scripts, and the client who checks on their writes.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use kompics::prelude::*;
use kompics_check::{Algorithm, Layers, Request, Scripted, Stack, Verb};
use kompics_net::ProcessId;
use kompics_protocols::replication::{Change, Journal, Lead, Notice, Reconfigure};

use super::{Command, Condition, Invoke, KeyValueStore, Operation, Replica, Return};

/// The store, with settings under which a few writes lead to a snapshot.
pub(crate) fn stack() -> Stack {
    let assemble = |store, layers: &mut Layers| {
        let settings = Journal::varied_settings(layers);
        Replica::with_settings(store, layers, settings)
    };
    Stack::new(Replica::NAME, Replica::MODEL, assemble)
        .titled("A key-value store on Multi-Paxos")
        .with_patience(100)
        .with_processes(1..=5)
        .with_requests(30)
        .with_leaders()
}

/// The ids of an [`Auditor`]'s operations are above this, and those of scripts below.
pub(super) const AUDITS: u64 = 1 << 32;

/// What `incr` counts on, since a search gives a numbered step to each process only once.
const COUNTER: &str = "0";

/// The keys that a search uses most.
const AUDITED: [&str; 2] = [COUNTER, "1"];

impl Scripted for KeyValueStore {
    const VERBS: &'static [Verb] = &[
        Verb::new("set").number("KEY").text(),
        Verb::new("get").number("KEY"),
        Verb::new("nx").number("KEY").text(),
        Verb::new("ifeq").number("KEY").text(),
        Verb::new("del").number("KEY"),
        Verb::new("incr"),
        Verb::new("member").peer().one_of(&["leaves", "joins", "alone"]),
        Verb::new("lead"),
    ];

    fn request(cx: &mut Scope, store: Uses<Self>, request: Request) {
        let Request { verb, peer, number, text } = request;
        let (id, key) = (text.identity() % AUDITS, Bytes::from(number.to_string()));
        let bytes = |words: &str| Bytes::from(words.to_string());
        let set = |value, condition| {
            Operation::Write(Command::Set { key: key.clone(), value: bytes(value), condition })
        };
        let operation = match (&*verb, text.as_str()) {
            ("set", value) => set(value, Condition::Always),
            ("nx", value) => set(value, Condition::Absent),
            ("ifeq", words) => {
                // A search makes up one word, `m1`, `m2` and so on, and the first is the likeliest.
                let (old, new) = words.split_once(' ').unwrap_or(("m1", words));
                set(new.trim(), Condition::Equal(bytes(old)))
            }
            ("get", _) => Operation::Get(key),
            ("del", _) => Operation::Write(Command::Delete(vec![key])),
            ("incr", _) => Operation::Write(Command::Increment(COUNTER.into())),
            ("lead", _) => return cx.trigger(&store, Lead),
            (_, word) => {
                let change = match word {
                    "joins" => Change::Add(peer),
                    "leaves" => Change::Remove(peer),
                    _ => Change::Replace(vec![peer]),
                };
                return cx.trigger(&store, Reconfigure { id, change });
            }
        };
        cx.trigger(&store, Invoke { id, operation });
    }

    fn attend(layers: &mut Layers, store: Uses<Self>) {
        let (me, round_trip) = (layers.group().me(), layers.timing().round_trip());
        layers.create(Auditor { store, me, round_trip, open: BTreeMap::new(), last: AUDITS });
    }
}

/// A lost write shows only if somebody reads it later. So this reads keys again whenever a fault
/// may have struck, and repeats each read until it has an outcome. When its process is elected,
/// it adds to the counter, and reads again a little later, by when another may have done the same.
struct Auditor {
    store: Uses<KeyValueStore>,
    me: ProcessId,
    round_trip: Duration,
    /// Its reads that have yet to return, by id.
    open: BTreeMap<u64, &'static str>,
    last: u64,
}

impl Component for Auditor {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.store, |this, cx, Return { id, result }| {
            this.open.remove(&id);
            if result.is_err() {
                this.audit(cx);
            }
        });
        cx.subscribe(&self.store, |this, cx, notice| match notice {
            Notice::Compacted(_) => {}
            Notice::Leader(leader) if leader == this.me => {
                this.invoke(cx, Operation::Write(Command::Increment(COUNTER.into())));
                this.audit(cx);
                cx.after(this.round_trip * 3, |this, cx| {
                    this.invoke(cx, Operation::Get(COUNTER.into()));
                });
            }
            _ => this.audit(cx),
        });
    }
}

impl Auditor {
    fn audit(&mut self, cx: &mut Context<Self>) {
        for key in AUDITED {
            if !self.open.values().any(|open| *open == key) {
                self.invoke(cx, Operation::Get(key.into()));
                self.open.insert(self.last, key);
            }
        }
    }

    fn invoke(&mut self, cx: &mut Context<Self>, operation: Operation) {
        self.last += 1;
        cx.trigger(&self.store, Invoke { id: self.last, operation });
    }
}
