//! One-shot and periodic timers.

use std::time::Duration;

use crate::runtime::alarms::nanos;
use crate::runtime::arena::Id;
use crate::runtime::body::state_of;
use crate::runtime::timers::{Action, Ticket};
use crate::{Component, Context, Outcome};

/// Something that a component waits for, and can [cancel](Context::cancel): a timer, a reply or a
/// future.
///
/// Like a trigger, a delay takes effect when the handler returns or [flushes](crate::Scope::flush),
/// so a request and its timeout begin together. A timeout takes its turn among the component's
/// events: what arrived before it is handled first.
///
/// ```
/// # extern crate kompics_core as kompics;
/// use kompics::prelude::*;
/// use std::time::Duration;
///
/// struct Metronome(Channel<bool>);
///
/// impl Component for Metronome {
///     fn create(&mut self, cx: &mut Context<Self>) {
///         let beat = cx.every(Duration::from_millis(100), |this, cx| cx.trigger(&this.0, true));
///         cx.after(Duration::from_secs(5), move |_, cx| cx.cancel(beat));
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timer {
    pub(crate) owner: Id,
    pub(crate) ticket: Ticket,
}

impl<C: Component> Context<'_, C> {
    /// Runs `handler` once, when `delay` has passed.
    pub fn after<R: Outcome>(
        &mut self,
        delay: Duration,
        handler: impl FnOnce(&mut C, &mut Context<C>) -> R + Send + 'static,
    ) -> Timer {
        let action = self.own.rare().timers.once(|state, scope, _| {
            handler(state_of(state), &mut Context::new(scope)).into_result()
        });
        self.wait(Some(delay), action)
    }

    /// Runs `handler` at the end of each `period`. Periods missed while busy are skipped.
    ///
    /// # Panics
    /// If `period` is zero.
    pub fn every<R: Outcome>(
        &mut self,
        period: Duration,
        mut handler: impl FnMut(&mut C, &mut Context<C>) -> R + Send + 'static,
    ) -> Timer {
        assert!(!period.is_zero(), "a periodic timer needs a period longer than zero");
        let action = Action::again(nanos(period), move |state, scope| {
            handler(state_of(state), &mut Context::new(scope)).into_result()
        });
        self.wait(Some(period), action)
    }

    /// Cancels a timer. Its handler never runs after this, even if it is already due.
    ///
    /// # Panics
    /// If the timer is another component's.
    pub fn cancel(&mut self, timer: Timer) {
        assert!(timer.owner == self.own.id, "the timer belongs to another component");
        self.own.rare().timers.cancel(timer.ticket);
    }

    pub(super) fn next_timer(&mut self) -> Timer {
        Timer { owner: self.own.id, ticket: self.own.rare().timers.next_ticket() }
    }

    pub(super) fn wait(&mut self, delay: Option<Duration>, action: Action) -> Timer {
        Timer { owner: self.own.id, ticket: self.own.rare().timers.add(delay.map(nanos), action) }
    }
}
