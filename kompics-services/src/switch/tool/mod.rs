//! The tool agent: the library through which a program uses the switcher.

mod events;
mod line;
mod link;
mod session;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fmt};

use bytes::Bytes;
pub use events::{Event, LinkRequest, Request};
pub use link::{Link, LinkReceiver, LinkSender};
use session::Session;

use super::limits::{INTERESTS, TIMEOUT};
use super::message::{check_body, check_host, check_name};
use super::wire::{Call, Job, NOTIFICATION, Notice, split_provider};
use super::{ALL, Delivery, Error, Interest, Message, Role, frames};

/// So much of queued notifications is worth a system call.
const BATCH: usize = 64 << 10;

/// A program's connection to its host's agent.
///
/// It has no thread: each call blocks, and does its own reading and writing. If the agent has gone,
/// the call connects and registers again, and [`Gap::Reconnected`](super::Gap::Reconnected) is among
/// the next events. Threads that work independently each make a tool of their own.
///
/// ```no_run
/// # use kompics_services::switch::{Error, Event, Interest, Message, Tool};
/// # use std::time::Duration;
/// fn shout() -> Result<(), Error> {
///     let mut tool = Tool::connect(Tool::default_socket(), "shouter")?;
///     tool.provide(Interest::new("shout"))?;
///     loop {
///         if let Event::Request(request) = tool.receive()? {
///             let loud = request.body().to_ascii_uppercase();
///             tool.respond(request, loud)?;
///         }
///     }
/// }
///
/// let mut tool = Tool::connect(Tool::default_socket(), "asker")?;
/// let response = tool.request(&Message::new("shout").with_body("hey"), Duration::from_secs(5))?;
/// assert_eq!(response.body(), b"HEY");
/// # Ok::<(), Error>(())
/// ```
pub struct Tool {
    session: Session,
    last_id: u64,
}

/// An interest that a tool has registered, and can [withdraw](Tool::withdraw).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registration(u64);

impl Tool {
    /// The environment variable that names the agent's socket.
    pub const SOCKET_VARIABLE: &str = "KOMPICS_SWITCH";
    /// The one in which a [static tool](super::StaticTool) finds its name.
    pub const NAME_VARIABLE: &str = "KOMPICS_SWITCH_TOOL";
    /// The one in which it finds its group.
    pub const GROUP_VARIABLE: &str = "KOMPICS_SWITCH_GROUP";

    /// What `KOMPICS_SWITCH` names, or else `.kompics-switch.sock` in the user's home.
    pub fn default_socket() -> PathBuf {
        let named = env::var_os(Self::SOCKET_VARIABLE).filter(|socket| !socket.is_empty());
        let own = || env::home_dir().unwrap_or_default().join(".kompics-switch.sock");
        named.map_or_else(own, PathBuf::from)
    }

    /// Joins the whole environment. Several tools may have the same name.
    pub fn connect(socket: impl AsRef<Path>, name: &str) -> Result<Self, Error> {
        Self::join(socket, name, ALL)
    }

    /// Joins a group that the user belongs to. The tool's messages go to that group, and it gets
    /// those that are sent to that group or to one above it.
    pub fn join(socket: impl AsRef<Path>, name: &str, group: &str) -> Result<Self, Error> {
        check_name("tool", name)?;
        check_name("group", group)?;
        Ok(Self { session: Session::open(socket.as_ref().into(), name, group)?, last_id: 0 })
    }

    /// Receives the notifications that match from now on, this tool's own among them.
    pub fn listen(&mut self, interest: Interest) -> Result<Registration, Error> {
        self.register(Role::Listener, interest)
    }

    /// Receives the responses to the requests that match, whoever has made them.
    pub fn observe(&mut self, interest: Interest) -> Result<Registration, Error> {
        self.register(Role::Observer, interest)
    }

    /// Offers to answer the requests that match.
    pub fn provide(&mut self, interest: Interest) -> Result<Registration, Error> {
        self.register(Role::Provider, interest)
    }

    /// Offers to accept the direct links whose requests match.
    pub fn offer_links(&mut self, interest: Interest) -> Result<Registration, Error> {
        self.register(Role::Acceptor, interest)
    }

    /// Any of the four above. The interest is in force when it returns.
    pub fn register(&mut self, role: Role, interest: Interest) -> Result<Registration, Error> {
        interest.check()?;
        self.session.check_member(interest.group())?;
        if self.session.interests.len() >= INTERESTS {
            return Err(Error::Invalid(format!("a tool has at most {INTERESTS} interests")));
        }
        let id = self.next_id();
        self.session.interests.insert(id, (role, interest.clone()));
        let sent = self.session.call(&Call::Register { id, role, interest }, None);
        let confirmed = sent.and_then(|()| self.session.confirm());
        confirmed.inspect_err(|_| _ = self.session.interests.remove(&id)).map(|()| Registration(id))
    }

    /// Ends an interest. What has been sent to the tool by now still arrives.
    pub fn withdraw(&mut self, Registration(id): Registration) -> Result<(), Error> {
        self.session.interests.remove(&id);
        self.session.call(&Call::Unregister { id }, None)?;
        self.session.confirm()
    }

    /// Sends a notification to whoever is interested. It waits only while the agent or the network
    /// cannot keep up, and never for a tool.
    pub fn notify(&mut self, message: &Message) -> Result<(), Error> {
        self.queue(message)?;
        self.session.send(None)
    }

    /// Like [`notify`](Self::notify), and many times faster in a burst. The notification leaves with
    /// 64 KiB of others, or with the next call of any other method.
    #[inline]
    pub fn queue(&mut self, message: &Message) -> Result<(), Error> {
        self.session.check_member(message.group)?;
        let Session { outgoing, group, .. } = &mut self.session;
        let before = outgoing.len();
        frames::put(outgoing, NOTIFICATION, |bytes| message.encode(group, bytes))
            .inspect_err(|_| outgoing.truncate(before))?;
        self.session.has_notifications = true;
        if self.session.outgoing.len() < BATCH { Ok(()) } else { self.session.send(None) }
    }

    /// Waits until the agent has passed on every notification so far. [`Error::Interrupted`] says
    /// that some since the last flush may have been lost with an agent.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.session.confirm()?;
        if std::mem::take(&mut self.session.is_in_doubt) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The next event. It waits for as long as that takes, even while there is no agent.
    #[inline]
    pub fn receive(&mut self) -> Result<Event, Error> {
        self.session.receive(None).map(|event| event.expect("it has no deadline"))
    }

    /// The next event, if one comes in time.
    pub fn receive_timeout(&mut self, timeout: Duration) -> Result<Option<Event>, Error> {
        self.session.receive(Instant::now().checked_add(timeout))
    }

    /// Has one adequate provider answer a request. It is never given to a second. Events that come
    /// meanwhile are kept.
    pub fn request(&mut self, message: &Message, timeout: Duration) -> Result<Delivery, Error> {
        self.ask(Role::Provider, None, message, timeout)
    }

    /// Like [`request`](Self::request), but only of `TOOL`, `TOOL@HOST` or `@HOST`.
    pub fn request_from(
        &mut self,
        provider: &str,
        message: &Message,
        timeout: Duration,
    ) -> Result<Delivery, Error> {
        self.ask(Role::Provider, Some(provider), message, timeout)
    }

    /// Answers a request. If its sender has stopped waiting, the response is dropped.
    pub fn respond(&mut self, request: Request, body: impl AsRef<[u8]>) -> Result<(), Error> {
        match check_body(body.as_ref()) {
            Ok(()) => self.answer(&request, Ok(Bytes::copy_from_slice(body.as_ref()))),
            Err(error) => self.refuse(request, &error).and(Err(error)),
        }
    }

    /// Turns a request down. Its sender gets [`Error::Refused`], with up to 4 KiB of the reason.
    pub fn refuse(
        &mut self,
        request: impl Into<Request>,
        reason: impl fmt::Display,
    ) -> Result<(), Error> {
        let mut reason = reason.to_string();
        reason.truncate(reason.floor_char_boundary(4096));
        self.answer(&request.into(), Err(reason))
    }

    fn answer(&mut self, request: &Request, body: Result<Bytes, String>) -> Result<(), Error> {
        self.session.call(&Call::Respond { ticket: request.ticket, body }, None)
    }

    fn ask(
        &mut self,
        role: Role,
        provider: Option<&str>,
        message: &Message,
        timeout: Duration,
    ) -> Result<Delivery, Error> {
        let (tool, host) = provider.map(split_provider).unwrap_or_default();
        tool.into_iter().try_for_each(|tool| check_name("tool", tool))?;
        host.into_iter().try_for_each(check_host)?;
        self.session.check_member(message.group)?;
        let (mut bytes, timeout) = (Vec::new(), timeout.min(TIMEOUT));
        message.encode(&self.session.group, &mut bytes)?;

        let (id, deadline) = (self.next_id(), Some(Instant::now() + timeout));
        let job = Job { role, provider: provider.map(Into::into), timeout, message: bytes.into() };
        self.session.call(&Call::Request { id, job }, deadline)?;
        let response = self.session.wait(deadline, |notice| match notice {
            Notice::Answer { id: answered, response } if answered == id => Some(response),
            _ => None,
        });
        Ok(Delivery(Vec::from(response??).into()))
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tool").field("group", &self.session.group).finish_non_exhaustive()
    }
}
