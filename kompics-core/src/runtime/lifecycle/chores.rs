//! What a component does between events, most urgent first.

use std::sync::atomic::Ordering::Relaxed;

use super::{Ending, Next, Signal};
use crate::runtime::activation::Running;
use crate::runtime::batch::Batch;
use crate::runtime::body::{Phase, Successor};

impl Running<'_> {
    /// Does the most urgent thing other than handling the next event.
    #[inline(never)]
    pub(crate) fn do_chore(&mut self, phase: &mut Phase, head: &mut Option<Batch>) -> Next {
        self.scope.own.chores = true;
        if self.cell.attention.load(Relaxed) && self.read_signals(phase, head) {
            return Next::Moved;
        }
        self.scope.stop_waiting();
        loop {
            let (current, ending) = (*phase, self.scope.own.ending);
            match current {
                Phase::Leaving | Phase::BackingOff => return self.go_on_leaving(phase),
                _ if ending == Some(Ending::Destroy) => self.leave(phase),
                Phase::Suspended if ending.is_some() => self.leave(phase),
                Phase::Created => return self.start(phase),
                Phase::Running if self.raise_fault(phase) => {}
                _ if self.hand_over(phase) => {}
                Phase::Suspended => return Next::Blocked,
                Phase::Running if !self.scope.own.started => return self.start(phase),
                Phase::Running => {
                    if self.scope.own.rare.is_some() {
                        if ending.is_none() && self.scope.must_wait() {
                            return Next::Blocked;
                        }
                        if self.has_faults() {
                            continue;
                        }
                        let is_watching = self.scope.own.rare().agenda.is_watching();
                        if is_watching && (self.run_rule() || self.run_kept()) || self.fire_timers()
                        {
                            return self.handled();
                        }
                    }
                    if ending.is_none() || self.cell.depth() > 0 {
                        self.scope.own.chores = ending.is_some();
                        return Next::Events;
                    }
                    self.leave(phase);
                }
            }
        }
    }

    pub(super) fn handled(&mut self) -> Next {
        let own = &mut *self.scope.own;
        own.chores = own.ending.is_some()
            || own.rare.as_mut().is_some_and(|rare| {
                !(rare.faults.is_empty() && rare.handovers.is_empty() && rare.congested.is_empty())
                    || rare.reader.is_some()
                    || rare.agenda.has_unchecked()
                    || rare.timers.is_due()
            });
        Next::Handled
    }

    /// Returns whether the component has moved to another pool.
    fn read_signals(&mut self, phase: &mut Phase, head: &mut Option<Batch>) -> bool {
        let (signals, ending) = self.cell.take_signals();
        let earlier = self.scope.own.ending;
        self.scope.own.ending = earlier.max(ending);
        if *phase == Phase::Leaving && earlier == Some(Ending::Stop) && ending > earlier {
            self.end_children();
        }
        let mut moved = false;
        for signal in signals {
            match signal {
                Signal::Resume => self.resume(phase),
                Signal::Restart(make) => {
                    self.cancel_handovers();
                    self.restart(phase, Successor { make: Some(make), not_before: 0 });
                }
                Signal::Replace(handover) => self.scope.own.rare().handovers.push_back(handover),
                Signal::Fail(fault) => self.scope.own.rare().faults.push_back(fault),
                Signal::Move(pool) => (self.scope.own.pool, moved) = (pool, true),
                Signal::Hold(channel) => self.scope.own.rare().agenda.hold(channel),
                Signal::Release(channel) => self.release(channel, head),
                Signal::CheckGrants => self.drop_revoked_subscriptions(),
                Signal::CheckSupervisor => self.check_supervisor(*phase),
            }
        }
        moved
    }
}
