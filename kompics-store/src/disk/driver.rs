//! The component that provides the port. It waits for the disk, so it has a worker to itself.

use std::sync::Arc;

use kompics::prelude::*;

use super::journal::Journal;
use crate::{Change, Failed, Storage, StorageError, Write};

/// Commits together all that has come during the last commit.
pub(super) struct Driver {
    port: Provides<Storage>,
    journal: Arc<Journal>,
    group: Vec<Write>,
    turns: Channel<Turn>,
    is_due: bool,
}

/// Sent to itself when there is work, so that it comes after the writes that are queued.
#[derive(Clone, Event)]
struct Turn;

impl Component for Driver {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.port, |this, cx, write| {
            this.group.push(write);
            this.ask_for_turn(cx);
        });
        cx.subscribe(&self.turns, |this, cx, Turn| match this.take_turn(cx) {
            Ok(()) => {}
            Err(error) => cx.trigger(&this.port, Failed(error)),
        });
    }
}

impl Driver {
    pub(super) fn new(cx: &mut Scope, port: Provides<Storage>, journal: Arc<Journal>) -> Self {
        Self { port, journal, group: Vec::new(), turns: cx.channel(), is_due: false }
    }

    fn ask_for_turn(&mut self, cx: &mut Context<Self>) {
        if !std::mem::replace(&mut self.is_due, true) {
            cx.trigger(&self.turns, Turn);
        }
    }

    /// After a failure it stays due, and so takes no other.
    fn take_turn(&mut self, cx: &mut Context<Self>) -> Result<(), StorageError> {
        let changes = self.group.iter().flat_map(|write| write.batch().changes());
        self.journal
            .commit(changes.map(|Change { key, value, .. }| (&key[..], value.as_deref())))?;
        self.group.drain(..).for_each(|write| cx.trigger(&self.port, write.stored()));
        // Tidying and the next commit must not keep these waiting.
        cx.flush();
        // A commit begins at most one segment, so two keep up with any, and delay the next little.
        let has_more = self.journal.tidy()? && self.journal.tidy()?;
        self.is_due = false;
        if has_more {
            self.ask_for_turn(cx);
        }
        Ok(())
    }
}
