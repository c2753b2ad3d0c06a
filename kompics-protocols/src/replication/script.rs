//! The state machine that scripts drive, and the user who stands behind them.

use std::fmt;

use kompics_check::Stack;
use kompics_net::fingerprint;

use super::{
    Change, Failure, Lead, Notice, Read, ReadReturn, Reconfigure, ReconfigureReturn, ReplicatedLog,
    Settings, StateMachine, Submit, SubmitOnce, SubmitReturn, properties,
};
use crate::prelude::*;

/// The state machine of the stack `multi-paxos`. Commands and queries return its [`Tip`], from
/// which a checker can tell exactly which commands it has applied.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Journal(Tip);

/// The number of commands in a [`Journal`], with a hash of them in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tip {
    /// The number of commands.
    pub length: u64,
    digest: u64,
}

impl Tip {
    /// The tip after one more command, which has this fingerprint.
    pub(super) fn after(self, command: u64) -> Self {
        Self { length: self.length + 1, digest: fingerprint(&(self.digest, command)) }
    }
}

impl fmt::Debug for Tip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "length {} #{:04x}", self.length, self.digest >> 48)
    }
}

impl StateMachine for Journal {
    type Command = Text;
    type Response = Tip;
    type Query = ();
    type Answer = Tip;

    fn apply(&mut self, command: &Text) -> Tip {
        self.0 = self.0.after(fingerprint(command));
        self.0
    }

    fn query(&self, _: &()) -> Tip {
        self.0
    }
}

impl Journal {
    /// Settings under which a few commands lead to a snapshot, which travels in several pieces.
    pub fn settings(timing: Timing) -> Settings {
        Settings {
            timeout: timing.round_trip() * 25,
            snapshot_bytes: 2048,
            chunk_bytes: 16,
            announces_changes: true,
            announces_commands: true,
            ..Settings::from(timing)
        }
    }

    /// Like [`settings`](Self::settings), but each replica draws its own sizes. So one may still have
    /// the slots that another has compacted, and a snapshot may arrive all at once. In a group
    /// of four, the last is at first no member.
    pub fn varied_settings(layers: &mut Layers) -> Settings {
        let snapshot_bytes = [2048, 2048, 0, 16 << 10][layers.random(4) as usize];
        let chunk_bytes = [16, 1024][layers.random(2) as usize];
        let members = (layers.group().size() == 4).then(|| ProcessId::all(3).collect());
        Settings { members, snapshot_bytes, chunk_bytes, ..Self::settings(layers.timing()) }
    }

    /// Adds the properties that only a journal's returns can show, and a workload long enough for
    /// them, to a stack that announces its commands and changes.
    pub fn judge(stack: Stack) -> Stack {
        let stack = properties::OF_A_JOURNAL.iter().copied().fold(stack, Stack::with_property);
        stack.with_patience(100).with_processes(1..=5).with_requests(30).with_leaders()
    }
}

/// The ids of a [`Prober`]'s requests are above this, and those of scripts below.
pub(super) const PROBES: u64 = 1 << 32;

impl Scripted for ReplicatedLog<Journal> {
    const VERBS: &'static [Verb] = &[
        Verb::new("submit").text(),
        Verb::new("once").number("CLIENT"),
        Verb::new("read").answered_by("read-return"),
        Verb::new("member").peer().one_of(&["joins", "leaves", "alone"]),
        Verb::new("lead"),
    ];

    fn request(cx: &mut Scope, port: Uses<Self>, request: Request) {
        let Request { verb, peer, number: client, text } = request;
        let id = text.identity() % PROBES;
        match (&*verb, text.as_str()) {
            ("submit", _) => cx.trigger(&port, Submit { id, command: text }),
            ("once", _) => {
                let command = Text::new(client, &format!("from client {client}"));
                cx.trigger(&port, SubmitOnce { id, client, sequence: 1, command });
            }
            ("read", _) => cx.trigger(&port, Read { id, query: () }),
            ("lead", _) => cx.trigger(&port, Lead),
            (_, "joins") => cx.trigger(&port, Reconfigure { id, change: Change::Add(peer) }),
            (_, "leaves") => cx.trigger(&port, Reconfigure { id, change: Change::Remove(peer) }),
            _ => cx.trigger(&port, Reconfigure { id, change: Change::Replace(vec![peer]) }),
        }
    }

    fn attend(layers: &mut Layers, log: Uses<Self>) {
        let life = fingerprint(&(layers.group().me(), layers.incarnation()));
        layers.create(Prober { log, life, last: PROBES, is_waiting: false });
    }
}

/// After a request whose outcome is unknown, submits commands until one succeeds. Any one request
/// may fail, so it is these that show whether the log makes progress. It also submits one at each
/// change of leader or members, so that rival leaders have something to disagree on.
struct Prober {
    log: Uses<ReplicatedLog<Journal>>,
    life: u64,
    last: u64,
    is_waiting: bool,
}

impl Component for Prober {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.log, |this, cx, SubmitReturn::<Tip> { id, result }| {
            this.is_waiting &= id != this.last;
            this.probe(cx, result.err());
        });
        cx.subscribe(&self.log, |this, cx, read: ReadReturn<Tip>| {
            this.probe(cx, read.result.err())
        });
        cx.subscribe(&self.log, |this, cx, ReconfigureReturn { result, .. }| {
            this.probe(cx, result.err());
        });
        cx.subscribe(&self.log, |this, cx, notice: Notice| {
            if matches!(notice, Notice::Leader(_) | Notice::Members { .. }) {
                this.submit(cx);
            }
        });
    }
}

impl Prober {
    fn probe(&mut self, cx: &mut Context<Self>, failure: Option<Failure>) {
        if failure == Some(Failure::Unknown) {
            self.submit(cx);
        }
    }

    fn submit(&mut self, cx: &mut Context<Self>) {
        if !self.is_waiting {
            (self.last, self.is_waiting) = (self.last + 1, true);
            let command = Text::new(fingerprint(&(self.life, self.last)), "probe");
            cx.trigger(&self.log, Submit { id: self.last, command });
        }
    }
}
