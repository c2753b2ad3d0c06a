//! Each bug puts a wrong expression in the place of a right one.

pub struct Bug {
    pub name: &'static str,
    pub file: &'static str,
    pub right: &'static str,
    pub wrong: &'static str,
    /// Whether it is searched for in every test run.
    pub is_quick: bool,
}

const fn bug(name: &'static str, file: &'static str, [right, wrong]: [&'static str; 2]) -> Bug {
    Bug { name, file, right, wrong, is_quick: false }
}

const fn quick(name: &'static str, file: &'static str, change: [&'static str; 2]) -> Bug {
    Bug { is_quick: true, ..bug(name, file, change) }
}

#[rustfmt::skip]
pub const ALL: &[Bug] = &[
    bug("recovery: undecided slots are forgotten", "recovery.rs", [
        "Log::new(image.label.end, slots)",
        "let kept = (head.decided - image.label.end) as usize;
         Log::new(image.label.end, slots.into_iter().take(kept).collect())",
    ]),
    bug("recovery: promises are forgotten", "recovery.rs", [
        "head.promised.max(Ballot::lowest(self.state.epoch))",
        "Ballot::lowest(self.state.epoch)",
    ]),
    quick("recovery: answers do not wait for the disk", "recovery.rs", [
        "stable.backlog += weight",
        "batch.store(cx, |_, _| {}); return then(self, cx)",
    ]),
    bug("recovery: the incarnation stays the same", "recovery.rs", [
        "self.requests.incarnation.max(head.incarnation + 1)",
        "head.incarnation",
    ]),

    bug("partition: a new leader ignores what others have accepted", "proposer.rs", [
        "(decided..).zip(slots)",
        "(decided..).zip(Vec::new())",
    ]),
    bug("partition: a new leader inherits the value of the lowest ballot", "proposer.rs", [
        "best.ballot < slot.ballot",
        "best.ballot > slot.ballot",
    ]),
    bug("partition: a promise counts though its sender knows more", "proposer.rs", [
        "decided > self.log.decided",
        "false",
    ]),
    bug("partition: an old leader's slot is committed", "acceptor.rs", [
        "decided.min(self.acceptor.matched)",
        "decided.min(self.log.end())",
    ]),
    quick("partition: half is a majority", "process_set.rs", [
        "lead > 0",
        "lead >= 0",
    ]),
    bug("partition: a leader reads its own state", "intake.rs", [
        "encoded_length(&query).unwrap_or(0)",
        "if self.role.is_leader() {
             let result = Ok(self.state.machine.query(&query));
             return cx.trigger(&self.port, crate::replication::ReadReturn { id, result });
         }
         0",
    ]),
    bug("partition: a deposed leader's proposals are accepted", "acceptor.rs", [
        "!self.follow(ballot) || self.is_disk_behind()",
        "!self.follow(ballot) && ballot.epoch != self.state.epoch",
    ]),
    bug("partition: a lost proposal is not sent again", "proposer.rs", [
        "start.max(decided)..overdue",
        "0..0",
    ]),

    bug("snapshot: it lacks the clients", "snapshots.rs", [
        "self.state.clone()",
        "State { clients: Default::default(), ..self.state.clone() }",
    ]),
    bug("snapshot: it lacks the sessions", "archive.rs", [
        "Ok(state)",
        "Ok(State { sessions: Default::default(), ..state })",
    ]),
    quick("snapshot: it claims a slot that is not decided", "snapshots.rs", [
        "self.archive(cx, job)",
        "self.archive(cx, Job::Encode(self.log.end(), Box::new(self.state.clone())))",
    ]),
    bug("snapshot: one that has been overtaken is installed", "snapshots.rs", [
        "end > self.log.decided",
        "true",
    ]),
    bug("snapshot: its last chunk is not stored", "archive.rs", [
        "!chunk.is_empty()",
        "offset + (chunk.len() as u64) < archived.image.label.length",
    ]),

    bug("membership: learners vote", "proposer.rs", [
        "members.mostly(|member| leader.accepted[member.rank()] > decided)",
        "2 * leader.accepted.iter().filter(|end| **end > decided).count() > members.iter().count()",
    ]),
    bug("membership: the first members elect for ever", "proposer.rs", [
        "candidate.promised_by.is_majority_of(self.state.members)",
        "candidate.promised_by.is_majority_of(self.first_members)",
    ]),
    bug("membership: the old leader goes on without a new election", "learner.rs", [
        "self.state.epoch != self.acceptor.promised.epoch",
        "false",
    ]),
    quick("membership: a snapshot leaves the members as they were", "snapshots.rs", [
        "self.state = state",
        "self.state = State { members: self.state.members, ..state }",
    ]),
];

#[rustfmt::skip]
pub const MULTICAST: &[Bug] = &[
    quick("a lost tail goes unnoticed", "inbox.rs", ["self.end.max(end)", "self.end"]),
    quick("a missing message is not asked for", "inbox.rs", [
        "!self.held.contains_key(&(self.next + offset))",
        "false",
    ]),
    quick("a gap is not reported", "protocol.rs", ["cx.trigger(&self.rm, Gap { from, count })", "()"]),
    quick("a gap is counted short", "inbox.rs", ["Step::Gap(count)", "Step::Gap(1)"]),
    quick("the history is one too short", "outbox.rs", [
        "self.sent - self.floor > history",
        "self.sent - self.floor >= history",
    ]),
    quick("a receiver waits for what has been forgotten", "protocol.rs", [
        "peer.start.max(self.outbox.floor)",
        "peer.start",
    ]),
    quick("a crashed receiver is waited for", "protocol.rs", ["now < at + silence", "true"]),
    quick("a restart is not reported", "protocol.rs", [
        "cx.trigger(&self.rm, Contact::Restarted(from))",
        "()",
    ]),
    quick("replay: a restarted receiver is offered its old messages", "protocol.rs", [
        "Peer::new(incarnation, start)",
        "Peer::new(incarnation, 0)",
    ]),
    quick("replay: a report for a former life is believed", "protocol.rs", [
        "view.incarnation == self.incarnation",
        "true",
    ]),
    quick("replay: data from a former life is delivered", "protocol.rs", [
        "peer.incarnation == incarnation",
        "true",
    ]),
    quick("replay: a former life is met again", "protocol.rs", [
        "incarnation <= known.incarnation",
        "incarnation == known.incarnation",
    ]),
];
