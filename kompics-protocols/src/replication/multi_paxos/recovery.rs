//! Starting from the disk, and keeping the disk up to date.

use super::MultiPaxos;
use super::log::Log;
use super::stable::{Head, Past};
use super::wire::Ballot;
use crate::prelude::*;
use crate::replication::{Notice, StateMachine};

/// While this much is on its way to the disk, a replica takes no more, and catches up later.
const DISK_BACKLOG: usize = 64 << 20;

impl<S: StateMachine> MultiPaxos<S> {
    pub(super) fn recover(&mut self, cx: &mut Context<Self>) -> anyhow::Result<()> {
        let mut past = None;
        if let Some(stable) = &mut self.stable {
            past = stable.retrieve()?;
            stable.stamp().store(cx, |_, _| {});
        }
        match past {
            Some(past) => self.resume(cx, past)?,
            None => self.announce_members(cx),
        }
        // Proposals carry the incarnation, so none leaves until no later life can have the same.
        self.persist(cx, |this, _| this.may_propose = true);
        Ok(())
    }

    fn resume(&mut self, cx: &mut Context<Self>, past: Past<S::Command>) -> anyhow::Result<()> {
        let Past { head, image, slots } = past;
        self.requests.incarnation = self.requests.incarnation.max(head.incarnation + 1);
        (self.first_members, self.state.members) = (head.first_members, head.first_members);
        if image.label.end > 0 {
            self.state = image.decode()?;
            self.announce(cx, Notice::Restored(self.state.applied));
        }
        self.announce_members(cx);
        self.log = Log::new(image.label.end, slots);
        self.snapshots.latest = image;
        while self.log.decided < head.decided {
            self.apply_next(cx);
        }
        self.acceptor.promise(head.promised.max(Ballot::lowest(self.state.epoch)), &self.log);
        Ok(())
    }

    /// Runs `then` once the replica as it is now is durable.
    #[inline]
    pub(super) fn persist(
        &mut self,
        cx: &mut Context<Self>,
        then: impl FnOnce(&mut Self, &mut Context<Self>) + Send + 'static,
    ) {
        if self.stable.is_some() { self.store(cx, then) } else { then(self, cx) }
    }

    #[inline(never)]
    fn store(
        &mut self,
        cx: &mut Context<Self>,
        then: impl FnOnce(&mut Self, &mut Context<Self>) + Send + 'static,
    ) {
        let stable = self.stable.as_mut().expect("it has storage");
        let head = Head {
            incarnation: self.requests.incarnation,
            first_members: self.first_members,
            promised: self.acceptor.promised,
            decided: self.log.decided,
            snapshot: self.snapshots.latest.label,
        };
        let (batch, weight) = stable.changes(&head, &mut self.log);
        stable.backlog += weight;
        batch.store(cx, move |this, cx| {
            this.stable.iter_mut().for_each(|stable| stable.backlog -= weight);
            then(this, cx);
            this.drive(cx);
        });
    }

    #[inline]
    pub(super) fn is_disk_behind(&self) -> bool {
        self.stable.as_ref().is_some_and(|stable| stable.backlog > DISK_BACKLOG)
    }
}
