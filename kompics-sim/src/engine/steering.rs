//! Running the engine in an order that is chosen from outside, and not by the agenda.

use std::time::Duration;

use kompics_net::ProcessId;

use super::agenda::{Due, NEVER, nanos};
use super::network::Datagram;
use super::{Engine, Halt};

impl Engine {
    /// Runs what is ready, and then empties the agenda. Each datagram goes to `sent`, with the time
    /// at which it was due.
    pub(crate) fn come_to_rest(
        &mut self,
        mut sent: impl FnMut(Duration, Datagram),
    ) -> Result<(), Halt> {
        self.settle_all()?;
        loop {
            let time = Duration::from_nanos(self.environment.agenda.next_time());
            match self.environment.agenda.pop() {
                Some(Due::Arrival(datagram)) => sent(time, datagram),
                Some(Due::Alarm(id)) => self.processes[id.rank()].alarm = NEVER,
                None => return Ok(()),
            }
        }
    }

    /// Puts datagrams and all timers back on the agenda, so that the engine can go on by itself.
    pub(crate) fn let_go(&mut self, in_flight: impl Iterator<Item = (Duration, Datagram)>) {
        for (time, datagram) in in_flight {
            self.environment.agenda.push(nanos(time), Due::Arrival(datagram));
        }
        self.active.extend((0..self.processes.len()).rev().map(ProcessId::new));
    }

    /// When a process's next timer is due, on its own clock.
    pub(crate) fn next_timeout(&self, id: ProcessId) -> Option<Duration> {
        self.life(id)?.system.next_alarm()
    }

    /// Moves one process's clock ahead. It then stands still until true time has caught up.
    pub(crate) fn hurry(&mut self, id: ProcessId, time: Duration) {
        if let Some(life) = &mut self.processes[id.rank()].life {
            life.system.advance_to(time, &mut self.environment);
            self.active.push(id);
        }
    }

    /// Moves true time ahead, and runs nothing.
    pub(crate) fn skip_to(&mut self, time: Duration) {
        self.environment.now = self.environment.now.max(nanos(time));
    }

    /// Lets a process's script take its next step.
    pub(crate) fn prompt(&mut self, id: ProcessId) {
        let now = self.now();
        self.environment.director.take_turn(id, now).into_iter().for_each(|cue| self.obey(cue));
    }

    /// Whether the sender has crashed since it sent a datagram.
    pub(crate) fn is_orphan(&self, datagram: &Datagram) -> bool {
        datagram.incarnation != self.environment.network.incarnation(datagram.from)
    }

    /// Delivers a datagram, even if its sender has crashed.
    pub(crate) fn hand_over(&mut self, mut datagram: Datagram) {
        datagram.incarnation = self.environment.network.incarnation(datagram.from);
        self.arrive(datagram);
    }
}
