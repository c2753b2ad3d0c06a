//! Making snapshots, compacting the log, and going on from a peer's snapshot.

use super::MultiPaxos;
use super::archive::{Archive, Archived, Image, Job};
use super::proposer::Role;
use super::state::State;
use crate::prelude::*;
use crate::replication::{Failure, Notice, StateMachine};

pub(super) struct Snapshots<S: StateMachine> {
    pub(super) archive: Uses<Archive<S>>,
    pub(super) latest: Image,
    /// The weight of the slots that have been applied since the last snapshot was begun.
    pub(super) growth: usize,
    /// While the archive has a job, the number of commands that had been applied when it began.
    job: Option<u64>,
}

impl<S: StateMachine> Snapshots<S> {
    pub(super) fn new(archive: Uses<Archive<S>>) -> Self {
        Self { archive, latest: Image::default(), growth: 0, job: None }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

impl<S: StateMachine> MultiPaxos<S> {
    /// Waiting until the log is as large as the last snapshot keeps the cost of a command constant,
    /// however large the state.
    #[inline]
    pub(super) fn consider_snapshot(&mut self, cx: &mut Context<Self>) {
        if self.snapshots.growth > self.settings.snapshot_bytes {
            self.snapshot_if_worthwhile(cx);
        }
    }

    fn snapshot_if_worthwhile(&mut self, cx: &mut Context<Self>) {
        let Snapshots { growth, latest, .. } = &self.snapshots;
        // While commands only add to the state, a snapshot would write it all again for nothing.
        let size = self.state.machine.size().unwrap_or(latest.bytes.len());
        let is_due = *growth > latest.bytes.len() && (latest.bytes.len() + growth) / 2 >= size;
        // A second one of the same slots would be stored over the chunks that the head names.
        if is_due && !self.snapshots.is_busy() && self.log.decided > latest.label.end {
            let job = Job::Encode(self.log.decided, Box::new(self.state.clone()));
            self.archive(cx, job);
        }
    }

    pub(super) fn archive(&mut self, cx: &mut Context<Self>, job: Job<S>) {
        (self.snapshots.growth, self.snapshots.job) = (0, Some(self.state.applied));
        cx.trigger(&self.snapshots.archive, job);
    }

    pub(super) fn on_archived(&mut self, cx: &mut Context<Self>, archived: Archived<S>) {
        let Archived { image, state } = archived;
        let (end, applied) = (image.label.end, self.snapshots.job.take().unwrap_or_default());
        if let Some(stable) = &mut self.stable {
            stable.adopt(&image, self.settings.chunk_bytes);
        }
        let previous = std::mem::replace(&mut self.snapshots.latest, image);
        match state {
            Some(state) if end > self.log.decided => self.install(cx, end, *state),
            _ => {
                // The slots since the previous one stay in memory, for peers that are just behind.
                self.log.drop_before(previous.label.end);
                self.announce(cx, Notice::Compacted(state.map_or(applied, |state| state.applied)));
            }
        }
        self.catch_up.archived();
        self.acknowledge(cx);
        self.consider_snapshot(cx);
        self.drive(cx);
    }

    /// Slots past the snapshot stay, unless their epoch is over: it may have voted for them.
    fn install(&mut self, cx: &mut Context<Self>, end: u64, state: State<S>) {
        self.state = state;
        self.snapshots.growth = 0;
        self.log.drop_before(end);
        self.announce(cx, Notice::Installed(self.state.applied));
        if self.state.epoch != self.acceptor.promised.epoch {
            self.enter_epoch();
            self.announce_members(cx);
        } else if self.role.is_leader() {
            // The snapshot may hold other decisions than it has proposed.
            (self.role, self.needs_review) = (Role::Follower, true);
        }
        self.acceptor.close_gap(&mut self.log);
        let last = self.state.sessions.last(self.me);
        for waiter in self.requests.abandon_until(last) {
            waiter.fail(cx, self.port, Failure::Unknown);
        }
    }
}
