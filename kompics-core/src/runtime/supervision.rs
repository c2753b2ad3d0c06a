//! From a failure to a decision.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::activation::Running;
use super::alarms::{Nanos, nanos};
use super::arena::Id;
use super::body::{Phase, Successor};
use super::lifecycle::{Ending, Made, Signal};
use crate::model::event::Kind;
use crate::model::fault::{Site, describe_panic};
use crate::{Child, Fault, Policy, Restart, Scope};

/// A parent's standing decision. The child carries it out, so it never waits for a busy parent.
pub(crate) struct Supervisor {
    policy: Policy,
    pub(crate) make: Box<dyn FnMut() -> Made + Send>,
    /// When the recent restarts were, on a clock that stands still during back-off.
    restarts: VecDeque<Nanos>,
    backed_off: Nanos,
}

impl Supervisor {
    pub(crate) fn new(policy: Policy, make: Box<dyn FnMut() -> Made + Send>) -> Box<Self> {
        Box::new(Self { policy, make, restarts: VecDeque::new(), backed_off: 0 })
    }

    /// How long to wait before the next restart, or `None` past the limit.
    fn back_off(&mut self, restart: Restart, now: Nanos) -> Option<Nanos> {
        let now = now.saturating_sub(self.backed_off);
        self.restarts.retain(|at| now.saturating_sub(*at) <= nanos(restart.window));
        let earlier = u32::try_from(self.restarts.len()).ok().filter(|n| *n < restart.limit)?;
        self.restarts.push_back(now);
        let delay = restart.first_delay.saturating_mul(2_u32.saturating_pow(earlier));
        let delay = nanos(delay.min(restart.longest_delay));
        self.backed_off = self.backed_off.saturating_add(delay);
        Some(delay)
    }
}

impl Scope<'_> {
    /// Records a fault, which is raised before the component's next handler.
    #[cold]
    pub(crate) fn fail(&mut self, site: Site, cause: anyhow::Error) {
        let (component, path) = (Child::new(self.own.id), self.world.path(self.own.id).into());
        let fault = Fault { component, path, site, cause: Arc::new(cause) };
        tracing::error!("{fault}");
        self.own.chore().faults.push_back(fault);
    }

    #[cold]
    pub(crate) fn fail_by_panic(&mut self, site: Site, panic: Box<dyn Any + Send>) {
        self.fail(site, anyhow::Error::msg(describe_panic(&*panic)));
    }
}

impl Running<'_> {
    pub(crate) fn has_faults(&self) -> bool {
        self.scope.own.rare.as_ref().is_some_and(|rare| !rare.faults.is_empty())
    }

    /// Acts on the oldest fault, if there is one.
    pub(crate) fn raise_fault(&mut self, phase: &mut Phase) -> bool {
        let (world, id) = (self.scope.world, self.scope.own.id);
        let Some(rare) = &mut self.scope.own.rare else { return false };
        let Some(mut fault) = rare.faults.pop_front() else { return false };
        if fault.component.id != id {
            rare.escalated.push(std::mem::replace(&mut fault.component.id, id));
        }
        let Some(policy) = rare.supervisor.as_ref().map(|supervisor| supervisor.policy) else {
            self.suspend(phase);
            self.report(fault);
            return true;
        };

        self.announce(&fault);
        let now = world.alarms.now();
        let supervisor = self.scope.own.rare().supervisor.as_mut().expect("it has a policy");
        match policy {
            Policy::Resume if self.instance.state.is_some() => self.resume_escalated(),
            Policy::Destroy => self.destroy_self(),
            Policy::Restart(restart) if let Some(delay) = supervisor.back_off(restart, now) => {
                self.restart(phase, Successor { make: None, not_before: now + delay });
            }
            _ => {
                self.suspend(phase);
                self.escalate(fault);
            }
        }
        true
    }

    fn destroy_self(&mut self) {
        self.scope.own.ending = Some(Ending::Destroy);
        self.scope.end(self.scope.own.id, Ending::Destroy);
    }

    fn suspend(&mut self, phase: &mut Phase) {
        *phase = Phase::Suspended;
        self.scope.own.rare().undecided = None;
        self.cell.lock().suspended = true;
        self.scope.relieve(self.scope.own.id);
    }

    pub(crate) fn resume(&mut self, phase: &mut Phase) {
        if *phase != Phase::Suspended {
            return;
        }
        match self.instance.state {
            Some(_) => self.lift_suspension(phase),
            // Its constructor failed, so there is nothing to go on with.
            None => self.destroy_self(),
        }
    }

    pub(crate) fn lift_suspension(&mut self, phase: &mut Phase) {
        *phase = Phase::Running;
        self.cell.lock().suspended = false;
        self.resume_escalated();
    }

    fn resume_escalated(&mut self) {
        for child in std::mem::take(&mut self.scope.own.rare().escalated) {
            self.scope.signal(child, Signal::Resume);
        }
    }

    fn report(&mut self, fault: Fault) {
        if self.announce(&fault) {
            self.scope.own.rare().undecided = Some(fault);
        } else {
            self.escalate(fault);
        }
    }

    /// Publishes the fault. Returns whether a component that can still act will receive it.
    fn announce(&mut self, fault: &Fault) -> bool {
        let Some(channel) = self.heard_channel() else { return false };
        let batch = self.scope.local.spares.single(channel, fault.clone());
        self.scope.publish(batch).is_ok()
    }

    /// The channel for this component's faults, if a component that can still act listens to it.
    fn heard_channel(&self) -> Option<Id> {
        let world = self.scope.world;
        let channel = self.cell.lock().extra.as_ref()?.faults?;
        let channel = world.resolve(channel).ok()?;
        let receivers = world.lock_channel(channel).ok()?.routing.receivers(Kind::of::<Fault>());
        let is_open = |id: &Id| world.mailbox(*id).is_some_and(|mailbox| mailbox.ending.is_none());
        receivers.iter().any(is_open).then_some(channel)
    }

    /// Escalates a fault that has become a dead letter, unless somebody else is left to decide.
    pub(crate) fn check_supervisor(&mut self, phase: Phase) {
        if phase == Phase::Suspended
            && self.heard_channel().is_none()
            && let Some(fault) = self.scope.own.rare().undecided.take()
        {
            self.escalate(fault);
        }
    }

    fn escalate(&mut self, fault: Fault) {
        let (world, id) = (self.scope.world, self.scope.own.id);
        if id == world.root {
            world.outcome.lock().fault.get_or_insert(fault);
            self.destroy_self();
        } else {
            let parent = self.cell.lock().parent;
            self.scope.signal(parent, Signal::Fail(fault));
        }
    }

    /// Passes on the faults that outlive an instance: those of its last moments, and during an
    /// orderly stop those of its children. A restart or a destruction has answered the others.
    #[inline(always)]
    pub(crate) fn report_parting_faults(&mut self) {
        // A child's last fault may have come after this component read its signals.
        if self.cell.attention.load(Relaxed) || self.has_faults() {
            self.pass_on_faults();
        }
    }

    #[inline(never)]
    fn pass_on_faults(&mut self) {
        let late = self.cell.take_faults();
        if late.is_empty() && !self.has_faults() {
            return;
        }
        let orderly = self.scope.own.ending == Some(Ending::Stop);
        let rare = self.scope.own.rare();
        let supervised = rare.supervisor.as_ref().is_some_and(|s| s.policy != Policy::Escalate);
        rare.escalated.clear();
        for mut fault in std::mem::take(&mut rare.faults).into_iter().chain(late) {
            fault.component = Child::new(self.scope.own.id);
            if (orderly || matches!(fault.site, Site::Parting(_)))
                && !self.announce(&fault)
                && !supervised
            {
                self.escalate(fault);
            }
        }
    }
}
