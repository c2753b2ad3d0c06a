//! One connection to the agent.

use std::io::{self, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::switch::Delivery;
use crate::switch::frames::{Frame, Frames};
use crate::switch::wire::{self, NOTIFICATION, Notice, RESPONSE, TOOL_GREETING};

pub(super) struct Line {
    stream: UnixStream,
    frames: Frames,
    is_greeted: bool,
    /// Whether the socket has a timeout set, for reading and for writing.
    is_timed: [bool; 2],
}

pub(super) enum Arrival {
    Notification(Delivery),
    Response(Delivery),
    Notice(Notice),
}

impl Line {
    pub(super) fn open(socket: &Path) -> io::Result<Self> {
        let (frames, is_greeted, is_timed) = Default::default();
        Ok(Self { stream: UnixStream::connect(socket)?, frames, is_greeted, is_timed })
    }

    /// The next frame, or nothing by the deadline. Bytes that make no sense are `InvalidData`.
    #[inline]
    pub(super) fn read(&mut self, deadline: Option<Instant>) -> io::Result<Option<Arrival>> {
        let mut is_first = true;
        loop {
            if let Some(arrival) = self.decode().map_err(invalid)? {
                return Ok(Some(arrival));
            }
            // A deadline that has passed still gets one look at the socket.
            if !std::mem::take(&mut is_first) && has_passed(deadline) {
                return Ok(None);
            }
            self.set_deadline(0, deadline, UnixStream::set_read_timeout)?;
            match self.frames.read_from(&self.stream) {
                Err(error) if !is_timeout(&error) => return Err(error),
                _ => {}
            }
        }
    }

    /// Returns how much was written before the connection broke or the deadline passed.
    pub(super) fn write(&mut self, bytes: &[u8], deadline: Option<Instant>) -> usize {
        let mut written = 0;
        while written < bytes.len() {
            let timed = self.set_deadline(1, deadline, UnixStream::set_write_timeout);
            match timed.and_then(|()| self.stream.write(&bytes[written..])) {
                Ok(count @ 1..) => written += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if is_timeout(&error) && !has_passed(deadline) => {}
                _ => break,
            }
        }
        written
    }

    #[inline]
    fn decode(&mut self) -> Result<Option<Arrival>, String> {
        if !self.is_greeted {
            let Some(greeting) = self.frames.take() else { return Ok(None) };
            wire::check_greeting(greeting, TOOL_GREETING)?;
            self.is_greeted = true;
        }
        let Some(Frame { kind, content, .. }) = self.frames.next()? else { return Ok(None) };
        Ok(Some(match kind {
            NOTIFICATION => Arrival::Notification(Delivery(content.into())),
            RESPONSE => Arrival::Response(Delivery(content.into())),
            _ => Arrival::Notice(wire::decode(content)?),
        }))
    }

    fn set_deadline(
        &mut self,
        direction: usize,
        deadline: Option<Instant>,
        set: fn(&UnixStream, Option<Duration>) -> io::Result<()>,
    ) -> io::Result<()> {
        if std::mem::replace(&mut self.is_timed[direction], deadline.is_some())
            || deadline.is_some()
        {
            set(&self.stream, deadline.map(time_until))?;
        }
        Ok(())
    }
}

/// Never zero, which a socket does not accept as a timeout.
pub(super) fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()).max(Duration::from_micros(1))
}

pub(super) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

fn invalid(why: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}
