//! A tool's standing with its agent, which outlasts any one connection.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::events::{Event, Kept};
use super::line::{Line, has_passed, time_until};
use crate::switch::error::not_a_member;
use crate::switch::limits::PATIENCE;
use crate::switch::wire::{Call, Notice, TOOL_GREETING, put_control};
use crate::switch::{Error, Gap, Interest, Role, frames};

/// The pause between attempts to reach an agent that has gone.
const RETRY: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Session {
    socket: PathBuf,
    name: String,
    pub(super) group: String,
    pub(super) interests: BTreeMap<u64, (Role, Interest)>,
    /// Whole frames that have yet to be written.
    pub(super) outgoing: Vec<u8>,
    /// Whether notifications are among them.
    pub(super) has_notifications: bool,
    /// Whether any have been written since the agent last confirmed.
    is_unconfirmed: bool,
    /// Whether any may have been lost, and the user has yet to be told.
    pub(super) is_in_doubt: bool,
    line: Option<Line>,
    /// As the agent has told.
    user: String,
    groups: Vec<String>,
    kept: Kept,
}

impl Session {
    pub(super) fn open(socket: PathBuf, name: &str, group: &str) -> Result<Self, Error> {
        let mut session = Self::default();
        (session.socket, session.name, session.group) = (socket, name.into(), group.into());
        session.dial().map(|()| session)
    }

    /// The agent would end the connection over it.
    #[inline]
    pub(super) fn check_member(&self, group: Option<&str>) -> Result<(), Error> {
        match group.filter(|group| !self.groups.iter().any(|own| own == group)) {
            Some(group) => Err(Error::Denied(not_a_member(&self.user, group, &self.groups))),
            None => Ok(()),
        }
    }

    pub(super) fn call(&mut self, call: &Call, deadline: Option<Instant>) -> Result<(), Error> {
        put_control(&mut self.outgoing, call);
        self.send(deadline)
    }

    /// Writes each outgoing frame whole at most once. After an error, none is left.
    pub(super) fn send(&mut self, deadline: Option<Instant>) -> Result<(), Error> {
        let mut outcome = Ok(());
        while !self.outgoing.is_empty() && outcome.is_ok() {
            let patience = Instant::now() + PATIENCE;
            outcome = self.reconnect(Some(deadline.map_or(patience, |it| it.min(patience))));
            let Some(line) = &mut self.line else { break };
            let (written, mut done) = (line.write(&self.outgoing, deadline), 0);
            self.is_unconfirmed |= self.has_notifications && written > 0;
            if written == self.outgoing.len() {
                done = written;
            } else {
                while let Some(size) = frames::size(&self.outgoing[done..written])
                    && done + size <= written
                {
                    done += size;
                }
                self.hang_up();
                outcome = if has_passed(deadline) { Err(Error::TimedOut) } else { Ok(()) };
            }
            self.outgoing.drain(..done);
        }
        self.is_in_doubt |= std::mem::take(&mut self.has_notifications) && outcome.is_err();
        self.outgoing.clear();
        outcome
    }

    /// Returns once an agent has done all that was sent to it.
    pub(super) fn confirm(&mut self) -> Result<(), Error> {
        loop {
            self.call(&Call::Confirm, None)?;
            match self.wait(None, |notice| matches!(notice, Notice::Confirmed).then_some(())) {
                Err(Error::Interrupted) => {}
                outcome => return outcome.map(|()| self.is_unconfirmed = false),
            }
        }
    }

    /// Reads until a notice comes that `pick` wants, and keeps the events on the way.
    pub(super) fn wait<T>(
        &mut self,
        deadline: Option<Instant>,
        mut pick: impl FnMut(Notice) -> Option<T>,
    ) -> Result<T, Error> {
        loop {
            match self.read(deadline)? {
                Ok(event) => self.kept.push(event),
                Err(notice) => {
                    if let Some(wanted) = pick(notice) {
                        return Ok(wanted);
                    }
                }
            }
            // A flood of events must not put it off.
            if has_passed(deadline) {
                return Err(Error::TimedOut);
            }
        }
    }

    #[inline]
    pub(super) fn receive(&mut self, deadline: Option<Instant>) -> Result<Option<Event>, Error> {
        if !self.outgoing.is_empty() {
            self.send(None)?;
        }
        loop {
            // The news of a reconnection waits until it is true.
            let is_connected = self.line.is_some();
            let is_ready =
                |it: &mut Event| is_connected || !matches!(it, Event::Gap(Gap::Reconnected));
            if let Some(event) = self.kept.pop_if(is_ready) {
                return Ok(Some(event));
            }
            let outcome = match is_connected {
                true => self.read(deadline).map(Result::ok),
                false => self.reconnect(deadline).map(|()| None),
            };
            match outcome {
                Ok(None) | Err(Error::Interrupted) => {}
                Err(Error::TimedOut | Error::Unreachable(_)) => return Ok(None),
                outcome => return outcome,
            }
        }
    }

    #[inline]
    fn read(&mut self, deadline: Option<Instant>) -> Result<Result<Event, Notice>, Error> {
        let line = self.line.as_mut().ok_or(Error::Interrupted)?;
        let error = match line.read(deadline).map(|arrival| arrival.map(Event::of)) {
            Ok(None) => return Err(Error::TimedOut),
            Ok(Some(Err(Notice::Denied(why)))) => Error::Denied(why),
            Ok(Some(arrival)) => return Ok(arrival),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Error::Invalid(format!("cannot use {}: {error}", self.socket.display()))
            }
            Err(_) => Error::Interrupted,
        };
        self.hang_up();
        Err(error)
    }

    fn hang_up(&mut self) {
        self.is_in_doubt |= std::mem::take(&mut self.is_unconfirmed);
        self.line = None;
        self.kept.note_reconnection();
    }

    fn reconnect(&mut self, deadline: Option<Instant>) -> Result<(), Error> {
        while self.line.is_none() {
            match self.dial() {
                Err(Error::Unreachable(_)) if !has_passed(deadline) => {
                    std::thread::sleep(deadline.map_or(RETRY, |it| time_until(it).min(RETRY)));
                }
                outcome => return outcome,
            }
        }
        Ok(())
    }

    /// Connects, and registers everything.
    fn dial(&mut self) -> Result<(), Error> {
        let socket = self.socket.clone();
        let unreachable = |why: String| {
            Error::Unreachable(format!("no agent answers on {}: {why}", socket.display()))
        };
        let mut bytes = TOOL_GREETING.to_vec();
        put_control(
            &mut bytes,
            &Call::Hello { name: self.name.clone(), group: self.group.clone() },
        );
        for (&id, (role, interest)) in &self.interests {
            put_control(
                &mut bytes,
                &Call::Register { id, role: *role, interest: interest.clone() },
            );
        }
        put_control(&mut bytes, &Call::Confirm);

        let (deadline, mut welcome) = (Some(Instant::now() + PATIENCE), None);
        let line = Line::open(&socket).map_err(|error| unreachable(error.to_string()))?;
        // If not all of it is taken, reading tells why.
        self.line.insert(line).write(&bytes, deadline);
        let confirmed = self.wait(deadline, |notice| match notice {
            Notice::Welcome { user, groups } => welcome.replace((user, groups)).and(None),
            _ => welcome.take(),
        });
        (self.user, self.groups) = confirmed.map_err(|error| {
            self.line = None;
            match error {
                Error::TimedOut => unreachable(format!("it has said nothing in {PATIENCE:?}")),
                Error::Interrupted => unreachable("it has hung up".into()),
                error => error,
            }
        })?;
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(line) = &mut self.line {
            // Whoever needs to know that it has arrived flushes first.
            line.write(&self.outgoing, Some(Instant::now() + PATIENCE));
        }
    }
}
