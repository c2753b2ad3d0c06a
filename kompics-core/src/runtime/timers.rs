//! One component's timers, awaited replies and futures.
//!
//! They live in the component's body, so setting and cancelling take no lock and a cancelled
//! timer can never fire. The system knows only the component's earliest deadline.

use std::any::Any;

use slab::Slab;

use super::activation::Running;
use super::alarms::{Alarm, Alarms, NEVER, Nanos};
use super::arena::Id;
use super::dead_letters::Undelivered;
use super::deadlines::{Deadline, Deadlines};
use super::shelves::{Place, Shelves};
use crate::model::fault::Site;
use crate::{AnyEvent, Event, Scope};

/// A message from the runtime that takes its turn among a component's events.
#[derive(Clone)]
pub(crate) enum Notice {
    /// The timers due by this time may fire.
    Alarm(Nanos),
    Reply(Ticket, AnyEvent),
    Poll(Ticket),
    ChannelClosed(Id),
}

impl Event for Notice {}

/// Names a waiting action. The number tells it from later tenants of the slot, and orders timers
/// that have the same deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ticket {
    pub(super) number: u64,
    slot: u32,
}

type Done = anyhow::Result<()>;
type Again = Box<dyn FnMut(&mut dyn Any, Scope) -> Done + Send>;

/// Takes a handler of one type from its shelf, and calls it.
type Call = fn(Place, &mut dyn Any, Scope, Option<AnyEvent>) -> Done;

pub(crate) enum Action {
    /// Runs with the reply, or without one at the deadline.
    Once(Place, Call),
    /// Runs until cancelled. It is taken out while it runs.
    Again(Option<Box<Repeated>>),
}

pub(crate) struct Repeated {
    /// With `NEVER`, it runs each time that it is woken.
    period: Nanos,
    run: Again,
}

impl Action {
    pub(crate) fn again(
        period: Nanos,
        run: impl FnMut(&mut dyn Any, Scope) -> Done + Send + 'static,
    ) -> Self {
        Self::Again(Some(Box::new(Repeated { period, run: Box::new(run) })))
    }
}

type Actions = Slab<(u64, Action)>;

#[inline]
fn is_live(actions: &Actions) -> impl Fn(Ticket) -> bool {
    |ticket| actions.get(ticket.slot as usize).is_some_and(|(number, _)| *number == ticket.number)
}

pub(crate) struct Timers {
    actions: Actions,
    handlers: Shelves,
    deadlines: Deadlines,
    issued: u64,
    /// The deadline that the system knows.
    armed: Nanos,
    /// Timers fire up to this time and number. Later ones wait for an alarm of their own, so a
    /// timer that keeps setting itself cannot starve the queue.
    released: (Nanos, u64),
    changed: bool,
}

impl Default for Timers {
    fn default() -> Self {
        let (actions, handlers, deadlines) = Default::default();
        Self {
            actions,
            handlers,
            deadlines,
            issued: 0,
            armed: NEVER,
            released: (0, 0),
            changed: false,
        }
    }
}

impl Timers {
    #[inline]
    pub(crate) fn next_ticket(&self) -> Ticket {
        Ticket { number: self.issued, slot: self.actions.vacant_key() as u32 }
    }

    #[inline]
    pub(crate) fn once<F>(&mut self, handler: F) -> Action
    where
        F: FnOnce(&mut dyn Any, Scope, Option<AnyEvent>) -> Done + Send + 'static,
    {
        Action::Once(self.handlers.put(handler), |place, state, scope, reply| {
            scope.own.rare().timers.handlers.take::<F>(place)(state, scope, reply)
        })
    }

    pub(crate) fn add(&mut self, delay: Option<Nanos>, action: Action) -> Ticket {
        let ticket = self.next_ticket();
        self.issued += 1;
        self.actions.insert((ticket.number, action));
        if let Some(delay) = delay {
            self.deadlines.add_delay(delay, ticket);
            self.changed = true;
        }
        ticket
    }

    /// Starts the delays that have been set since this was last done.
    #[inline]
    pub(crate) fn start(&mut self, alarms: &Alarms) {
        if self.deadlines.has_unstarted() {
            self.deadlines.start(alarms.now(), self.actions.len(), is_live(&self.actions));
        }
    }

    #[inline]
    fn get(&mut self, ticket: Ticket) -> Option<&mut Action> {
        let (number, action) = self.actions.get_mut(ticket.slot as usize)?;
        (*number == ticket.number).then_some(action)
    }

    #[inline]
    pub(crate) fn cancel(&mut self, ticket: Ticket) {
        if let Some(Action::Once(place, _)) = self.remove(ticket) {
            self.handlers.discard(place);
        }
    }

    #[inline]
    fn remove(&mut self, ticket: Ticket) -> Option<Action> {
        self.get(ticket)?;
        self.changed = true;
        Some(self.actions.remove(ticket.slot as usize).1)
    }

    /// Takes every action out. Numbers go on, so that old tickets match nothing.
    pub(crate) fn clear(&mut self) -> impl Sized + use<> {
        self.changed = true;
        self.deadlines = Deadlines::default();
        (std::mem::take(&mut self.actions), std::mem::take(&mut self.handlers))
    }

    #[inline]
    fn first(&mut self) -> Option<Deadline> {
        self.deadlines.first(is_live(&self.actions))
    }

    /// The timer that may fire now.
    #[inline]
    fn due(&mut self) -> Option<Deadline> {
        let (time, number) = self.released;
        self.first().filter(|first| first.time <= time && first.ticket.number < number)
    }

    #[inline]
    pub(crate) fn is_due(&mut self) -> bool {
        self.due().is_some()
    }
}

impl Scope<'_> {
    #[inline]
    pub(crate) fn start_timers(&mut self) {
        if let Some(rare) = &mut self.own.rare {
            rare.timers.start(&self.world.alarms);
        }
    }

    /// Starts new timers, and tells the system about a change to the earliest deadline.
    #[inline]
    pub(crate) fn arm_timers(&mut self) {
        if self.own.rare().timers.changed {
            self.arm_changed_timers();
        }
    }

    #[inline(never)]
    fn arm_changed_timers(&mut self) {
        let (component, alarms) = (self.own.id, &self.world.alarms);
        let timers = &mut self.own.rare().timers;
        timers.start(alarms);
        if timers.is_due() {
            return;
        }
        timers.changed = false;
        let at = timers.first().map_or(NEVER, |first| first.time);
        // An early alarm costs one idle wake-up, which is cheaper than moving it each time. In a
        // simulation it would be one more event to explore.
        let exact = alarms.started.is_none() || self.own.ending.is_some();
        let armed = &mut self.own.rare().timers.armed;
        if at < *armed || (exact && at != *armed) {
            alarms.reset(std::mem::replace(armed, at), Alarm { at, component, urgent: false });
        }
    }
}

impl Running<'_> {
    /// Returns whether a handler ran.
    pub(crate) fn read_notice(&mut self, notice: Notice) -> bool {
        match notice {
            Notice::Alarm(now) => {
                let timers = &mut self.scope.own.rare().timers;
                timers.released = (now, timers.issued);
                timers.changed = true;
                // If the alarm has been moved since it rang, this takes the moved one back too.
                let armed = std::mem::replace(&mut timers.armed, NEVER);
                if armed > now {
                    let alarm = Alarm { at: NEVER, component: self.scope.own.id, urgent: false };
                    self.scope.world.alarms.reset(armed, alarm);
                }
                self.scope.arm_timers();
                self.scope.own.chores = true;
                false
            }
            Notice::Reply(ticket, reply) => self.run_action(ticket, Some(reply), "a reply handler"),
            Notice::Poll(ticket) => self.run_action(ticket, None, "a future"),
            Notice::ChannelClosed(channel) => {
                self.forget_channel(channel);
                false
            }
        }
    }

    /// Fires due timers for as long as nothing else needs doing. Returns whether one was due.
    pub(crate) fn fire_timers(&mut self) -> bool {
        let mut fired = false;
        self.scope.own.chores = false;
        while self.fire_timer() {
            fired = true;
            let local = &self.scope.local;
            let has_effects = local.outbox.is_some() || local.next.is_some();
            if has_effects || self.scope.is_simulated() || self.scope.is_interrupted(self.cell) {
                break;
            }
        }
        self.scope.own.chores = true;
        fired
    }

    #[inline]
    fn fire_timer(&mut self) -> bool {
        let timers = &mut self.scope.own.rare().timers;
        let Some(Deadline { time, ticket }) = timers.due() else { return false };
        timers.deadlines.remove_first();
        let now = timers.released.0;
        timers.changed = true;
        if let Some(Action::Again(Some(repeated))) = timers.get(ticket) {
            // Missed periods are skipped, not made up in a burst.
            let time = time + repeated.period * ((now - time) / repeated.period + 1);
            timers.deadlines.add(Deadline { time, ticket });
        }
        self.run_action(ticket, None, "a timer handler")
    }

    fn run_action(&mut self, ticket: Ticket, reply: Option<AnyEvent>, site: &'static str) -> bool {
        let site = Site::Other(site);
        let timers = &mut self.scope.own.rare().timers;
        match timers.get(ticket) {
            Some(Action::Again(slot)) => {
                let mut action = slot.take().expect("an action is put back after it runs");
                self.run_handler(site, |state, scope| (action.run)(state, scope));
                match self.scope.own.rare().timers.get(ticket) {
                    Some(Action::Again(slot)) => *slot = Some(action),
                    _ => self.scope.discard(action),
                }
            }
            Some(Action::Once(..)) => {
                let Some(Action::Once(place, call)) = timers.remove(ticket) else { unreachable!() };
                self.run_handler(site, |state, scope| call(place, state, scope, reply));
            }
            None => {
                if let Some(reply) = reply {
                    self.scope.dead_letter(reply.0, Undelivered::LateReply, self.scope.own.id);
                }
                return false;
            }
        }
        true
    }
}
