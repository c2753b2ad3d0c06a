//! What is due in the future, in order of time and then of scheduling.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use kompics_net::ProcessId;
use slab::Slab;

use super::network::Datagram;
use super::wheel::{Key, NO_KEY, Wheel, key, slot_of, time_of};

/// True time since the start of the run.
pub(crate) type Nanos = u64;

pub(crate) const NEVER: Nanos = Nanos::MAX;

/// Saturates well below `NEVER`, so that sums cannot overflow.
#[inline]
pub(crate) fn nanos(time: Duration) -> Nanos {
    time.as_secs().min(NEVER / 4_000_000_000) * 1_000_000_000 + u64::from(time.subsec_nanos())
}

pub(crate) enum Due {
    Arrival(Datagram),
    Alarm(ProcessId),
}

#[derive(Default)]
pub(crate) struct Agenda {
    /// Takes what it can once there are many entries, at a cost that does not grow with them.
    wheel: Wheel,
    heap: BinaryHeap<Reverse<Key>>,
    entries: Slab<Due>,
    scheduled: u64,
}

/// Below this the heap alone is as fast, and a short run is spared setting up the wheel.
const FEW: usize = 128;

impl Agenda {
    #[inline]
    pub(crate) fn push(&mut self, time: Nanos, due: Due) {
        self.scheduled += 1;
        let key = key(time, self.scheduled, self.entries.insert(due));
        if self.len() <= FEW || !self.wheel.insert(key) {
            self.heap.push(Reverse(key));
        }
    }

    #[inline]
    fn first_in_heap(&self) -> Key {
        self.heap.peek().map_or(NO_KEY, |Reverse(key)| *key)
    }

    #[inline]
    pub(crate) fn next_time(&self) -> Nanos {
        time_of(self.wheel.first()).min(time_of(self.first_in_heap()))
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<Due> {
        let key = match self.wheel.first() < self.first_in_heap() {
            true => self.wheel.remove_first(),
            false => self.heap.pop()?.0,
        };
        self.wheel.turn_to(time_of(key));
        Some(self.entries.remove(slot_of(key)))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use kompics_check::Dice;

    use super::*;
    use crate::choices::Choices;

    #[test]
    fn entries_leave_in_order_of_time_and_then_of_scheduling() {
        let mut dice = Choices::random(1, 0);
        // From ties, over crowded and sparse wheels, to times far beyond one.
        for spread in [1, 1_000, 1_000_000, 20_000_000, 1_000_000_000] {
            let (mut agenda, mut expected, mut now) = (Agenda::default(), BTreeSet::new(), 0_u64);
            for number in 0..6000 {
                // It fills and runs empty, twice.
                if dice.chance(if number % 3000 < 1000 { 0.8 } else { 0.3 }) {
                    // A few are overdue, as after an exhaustive walk.
                    let time = (now + dice.below(spread)).saturating_sub(spread / 20);
                    agenda.push(time, Due::Alarm(ProcessId::new(number)));
                    expected.insert((time, number));
                } else {
                    let time = agenda.next_time();
                    let first = agenda.pop().map(|due| match due {
                        Due::Alarm(id) => (time, id.rank()),
                        Due::Arrival(_) => unreachable!(),
                    });
                    assert_eq!(first, expected.pop_first());
                    now = first.map_or(now, |(time, _)| time);
                }
            }
        }
    }
}
