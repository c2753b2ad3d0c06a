//! The general way to handle an event: several handlers, attributes, guards, rules and holds.

use std::any::Any;
use std::collections::VecDeque;

use super::activation::Running;
use super::arena::Id;
use super::batch::Batch;
use super::dead_letters::Undelivered;
use super::subscriptions::{Stint, Subscriptions};
use crate::Scope;
use crate::model::fault::Site;

#[derive(Default)]
pub(crate) struct Agenda {
    /// Single events, oldest first, each with the number of the subscription that it is for.
    kept: VecDeque<(u32, Batch)>,
    /// How many of them have been found waiting since the last handler.
    checked: usize,
    rules: Vec<Rule>,
    rules_checked: bool,
    /// While the component is stopping, how often rules have run since its last event.
    last_turns: u16,
    /// Held channels, with the events that had already reached this component.
    held: Vec<(Id, Vec<Batch>)>,
}

/// How often in a row rules may run in a stopping component. One that always holds, as in an
/// endless producer, would otherwise keep it alive.
const LAST_TURNS: u16 = 1024;

type Condition = Box<dyn Fn(&dyn Any) -> bool + Send>;
type RuleAction = Box<dyn FnMut(&mut dyn Any, Scope) -> anyhow::Result<()> + Send>;

/// An `upon <condition>` clause.
pub(crate) struct Rule {
    pub(crate) number: u32,
    pub(crate) condition: Condition,
    pub(crate) action: Option<RuleAction>,
}

impl Agenda {
    pub(crate) fn add_rule(&mut self, rule: Rule) {
        self.rules.push(rule);
        self.rules_checked = false;
    }

    pub(crate) fn remove_rule(&mut self, number: u32) -> Option<Rule> {
        self.rules.extract_if(.., |rule| rule.number == number).next()
    }

    pub(crate) fn take_rules(&mut self) -> Vec<Rule> {
        std::mem::take(&mut self.rules)
    }

    /// Whether the state has to be looked at after every handler.
    #[inline]
    pub(crate) fn is_watching(&self) -> bool {
        !self.kept.is_empty() || !self.rules.is_empty()
    }

    pub(crate) fn waiting_events(&self) -> usize {
        self.kept.len() + self.held.iter().flat_map(|(_, held)| held).map(Batch::len).sum::<usize>()
    }

    pub(crate) fn has_unchecked(&self) -> bool {
        self.checked < self.kept.len() || !(self.rules_checked || self.rules.is_empty())
    }

    #[inline]
    pub(crate) fn is_held(&self, channel: Id) -> bool {
        self.held.iter().any(|(held, _)| *held == channel)
    }

    pub(crate) fn hold(&mut self, channel: Id) {
        self.held.push((channel, Vec::new()));
    }

    /// Points each kept event at the new instance's subscription that has the place of the old one,
    /// among those that match the event and are likewise guarded or not.
    pub(crate) fn inherit(&mut self, old: &mut Subscriptions, new: &mut Subscriptions) {
        for (number, event) in &mut self.kept {
            let Some(kept_for) = old.find(event.channel(), *number) else { continue };
            let guarded = kept_for.guard().is_some();
            let numbers = |subscriptions: &mut Subscriptions, guarded| -> Vec<u32> {
                let entries = subscriptions.near(event.channel()).iter();
                let alike = entries.filter(|e| e.matches(event) && e.guard().is_some() == guarded);
                alike.map(|entry| entry.number).collect()
            };
            let place = numbers(old, guarded).iter().take_while(|old| *old != number).count();
            let mut heirs = numbers(new, guarded);
            if heirs.is_empty() {
                heirs = numbers(new, !guarded);
            }
            *number = heirs.get(place).copied().unwrap_or(*number);
        }
    }

    pub(crate) fn take_events(&mut self) -> impl Iterator<Item = Batch> + use<> {
        let Agenda { kept, held, .. } = std::mem::take(self);
        kept.into_iter().map(|(_, event)| event).chain(held.into_iter().flat_map(|(_, held)| held))
    }
}

impl Running<'_> {
    /// The state may have changed, so guards and conditions get another try.
    #[inline]
    pub(crate) fn reconsider(&mut self) {
        if let Some(rare) = &mut self.scope.own.rare
            && rare.agenda.is_watching()
        {
            (rare.agenda.checked, rare.agenda.rules_checked) = (0, false);
            self.scope.own.chores = true;
        }
    }

    /// Takes one step with a batch that the plain path could not handle. Returns the number of
    /// handlers that ran.
    #[inline(never)]
    pub(crate) fn dispatch_first(&mut self, head: &mut Option<Batch>) -> usize {
        let Some(batch) = head else { return 0 };
        let (channel, site) = (batch.channel(), Site::Handler(batch.kind()));
        if channel == Id::NONE {
            self.cell.count_taken(1);
            let notice = batch.pop().expect("only notices travel on no channel");
            return self.read_notice(notice).into();
        }
        if let Some(rare) = &mut self.scope.own.rare
            && let Some((_, aside)) = rare.agenda.held.iter_mut().find(|(id, _)| *id == channel)
        {
            self.cell.count_taken(batch.len());
            aside.extend(head.take());
            return 0;
        }

        let mut selected = Default::default();
        self.scope.attempt(site, |_| {
            selected = self.instance.subscriptions.select(batch);
            Ok(())
        });
        self.cell.count_taken(1);
        if let [(number, false)] = selected[..] {
            return self.run_subscription(number, batch);
        }
        let event = batch.split_first(&mut self.scope.local.spares);
        let Some(((last, _), others)) = selected.split_last() else {
            self.scope.dead_letter(event, Undelivered::NoSubscriber, self.scope.own.id);
            return 0;
        };
        self.scope.attempt(site, |scope| {
            let kept = &mut scope.own.chore().agenda.kept;
            for (number, _) in others {
                kept.push_back((*number, event.copy(1, &mut scope.local.spares)));
            }
            kept.push_back((*last, event));
            Ok(scope.world.check_limit(kept.len(), "behind guards")?)
        });
        0
    }

    fn run_subscription(&mut self, number: u32, batch: &mut Batch) -> usize {
        let entry = self.instance.subscriptions.find(batch.channel(), number);
        let handler = &mut entry.expect("it has just been selected").handler;
        let state: &mut dyn Any = self.instance.state.as_deref_mut().expect("it has subscriptions");
        let (site, stint) = (Site::Handler(batch.kind()), Stint { cell: self.cell, limit: 1 });
        self.scope.attempt(site, |scope| handler(state, scope, batch, stint));
        self.after_handlers(1);
        1
    }

    /// Runs the handler of the oldest kept event that is ready. Returns whether user code ran.
    pub(crate) fn run_kept(&mut self) -> bool {
        let Some(state) = self.instance.state.as_deref() else { return false };
        let mut agenda = std::mem::take(&mut self.scope.own.rare().agenda);
        let subscriptions = &mut self.instance.subscriptions;
        let passed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            while let Some((number, event)) = agenda.kept.get(agenda.checked) {
                let guard = subscriptions.find(event.channel(), *number).and_then(|e| e.guard());
                if !agenda.is_held(event.channel()) && guard.is_none_or(|g| g(state, event)) {
                    break;
                }
                agenda.checked += 1;
            }
        }));
        let ready = agenda.kept.remove(agenda.checked);
        self.scope.own.rare().agenda = agenda;
        let Some((number, mut event)) = ready else { return false };
        if let Err(panic) = passed {
            // The event goes with the fault, or a resumed guard would fail on it for ever.
            self.scope.fail_by_panic(Site::Guard(event.kind()), panic);
            self.scope.discard(event);
        } else if subscriptions.find(event.channel(), number).is_none() {
            self.scope.dead_letter(event, Undelivered::NoSubscriber, self.scope.own.id);
        } else {
            self.run_subscription(number, &mut event);
            self.scope.local.spares.keep(event);
        }
        true
    }

    /// Runs the first rule whose condition holds. Returns whether there was one.
    pub(crate) fn run_rule(&mut self) -> bool {
        const SITE: Site = Site::Other("an `upon` rule");
        let Some(state) = self.instance.state.as_deref() else { return false };
        let stopping = self.scope.own.ending.is_some();
        let agenda = &mut self.scope.own.rare().agenda;
        if std::mem::replace(&mut agenda.rules_checked, true) || agenda.rules.is_empty() {
            return false;
        }
        // Every other outcome lets an event have its turn, or else the component ends.
        let turns = std::mem::take(&mut agenda.last_turns);
        if turns == LAST_TURNS {
            return false;
        }
        let mut enabled = None;
        let passed = self.scope.attempt(SITE, |scope| {
            let rule = scope.own.rare().agenda.rules.iter_mut().find(|r| (r.condition)(state));
            enabled = rule.and_then(|rule| Some((rule.number, rule.action.take()?)));
            Ok(())
        });
        let Some((number, mut action)) = enabled else { return !passed };
        self.scope.own.rare().agenda.last_turns = turns + u16::from(stopping);
        self.run_handler(SITE, |state, scope| action(state, scope));
        let rules = &mut self.scope.own.rare().agenda.rules;
        match rules.iter_mut().find(|rule| rule.number == number) {
            Some(rule) => rule.action = Some(action),
            None => self.scope.discard(action),
        }
        true
    }

    /// Puts the events that were set aside back at the front of the queue.
    pub(crate) fn release(&mut self, channel: Id, head: &mut Option<Batch>) {
        let held = &mut self.scope.own.rare().agenda.held;
        if let Some(position) = held.iter().position(|(held, _)| *held == channel) {
            let aside = held.remove(position).1;
            let taken = aside.iter().map(Batch::len).sum();
            self.cell.put_back(aside.into_iter().chain(head.take()), taken);
            self.reconsider();
        }
    }
}
