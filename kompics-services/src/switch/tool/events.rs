//! What a tool receives.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::ops::Deref;
use std::time::{Duration, Instant};

use super::line::Arrival;
use crate::switch::limits::{QUEUE_BYTES, TIMEOUT};
use crate::switch::wire::Notice;
use crate::switch::{Delivery, Gap};

/// What [`Tool::receive`](super::Tool::receive) returns.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// One that the tool [listens](super::Tool::listen) for.
    Notification(Delivery),
    /// One that it [observes](super::Tool::observe).
    Response(Delivery),
    /// One that it [provides](super::Tool::provide) for, and has been chosen to answer.
    Request(Request),
    /// A tool wants a link of a kind that it [offers](super::Tool::offer_links).
    Link(LinkRequest),
    /// Messages are missing here, or may be.
    Gap(Gap),
}

/// A request, to [respond](super::Tool::respond) to or [refuse](super::Tool::refuse). It has the
/// methods of its [`Delivery`].
#[derive(Debug)]
#[must_use = "its sender waits for an answer"]
pub struct Request {
    pub(super) ticket: u64,
    pub(super) deadline: Instant,
    message: Delivery,
}

/// A request for a direct link, to [accept](super::Tool::accept) or [refuse](super::Tool::refuse).
#[derive(Debug)]
#[must_use = "its sender waits for an answer"]
pub struct LinkRequest {
    pub(super) request: Request,
    /// Where its sender can reach this host.
    pub(super) address: Ipv4Addr,
}

impl Request {
    /// The longest that its sender will still wait.
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}

impl Deref for Request {
    type Target = Delivery;

    fn deref(&self) -> &Delivery {
        &self.message
    }
}

impl Deref for LinkRequest {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

impl From<LinkRequest> for Request {
    fn from(link: LinkRequest) -> Self {
        link.request
    }
}

impl Event {
    /// Any other notice is for the call that waits for it.
    #[inline]
    pub(super) fn of(arrival: Arrival) -> Result<Self, Notice> {
        Ok(match arrival {
            Arrival::Notification(message) => Self::Notification(message),
            Arrival::Response(message) => Self::Response(message),
            Arrival::Notice(Notice::Gap(gap)) => Self::Gap(gap),
            Arrival::Notice(Notice::Request { ticket, timeout, message, link }) => {
                let (deadline, message) =
                    (Instant::now() + timeout.min(TIMEOUT), Vec::from(message));
                let request = Request { ticket, deadline, message: Delivery(message.into()) };
                match link {
                    Some(address) => Self::Link(LinkRequest { request, address }),
                    None => Self::Request(request),
                }
            }
            Arrival::Notice(other) => return Err(other),
        })
    }

    /// What it counts for among those that are kept, if it may be dropped.
    fn weight(&self) -> usize {
        match self {
            Self::Notification(message) | Self::Response(message) => message.0.len(),
            _ => 0,
        }
    }
}

/// The events that came while a call waited for something else.
#[derive(Default)]
pub(super) struct Kept {
    events: VecDeque<Event>,
    bytes: usize,
}

impl Kept {
    pub(super) fn push(&mut self, event: Event) {
        if event.weight() == 0 || self.bytes < QUEUE_BYTES {
            self.bytes += event.weight();
            self.events.push_back(event);
        } else if let Some(Event::Gap(Gap::Dropped(count))) = self.events.back_mut() {
            *count += 1;
        } else {
            self.events.push_back(Event::Gap(Gap::Dropped(1)));
        }
    }

    /// Several with nothing between them are one.
    pub(super) fn note_reconnection(&mut self) {
        if !matches!(self.events.back(), Some(Event::Gap(Gap::Reconnected))) {
            self.push(Event::Gap(Gap::Reconnected));
        }
    }

    #[inline]
    pub(super) fn pop_if(&mut self, is_ready: impl FnOnce(&mut Event) -> bool) -> Option<Event> {
        self.events.pop_front_if(is_ready).inspect(|event| self.bytes -= event.weight())
    }
}
