//! Direct links: a TCP connection between two tools, under a key that only the switcher has carried.

use std::fmt;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde::{Deserialize, Serialize};

use super::line::{has_passed, time_until};
use super::{LinkRequest, Tool};
use crate::switch::cipher::{Cipher, TAG, random};
use crate::switch::frames::{self, Frames, HEADER};
use crate::switch::limits::{PATIENCE, TIMEOUT};
use crate::switch::message::check_body;
use crate::switch::{Error, Key, Message, Role, wire};

/// The kinds of frame.
const DATA: u8 = 0;
const END: u8 = 1;

/// How long a caller has to show that it holds the key, before the next gets its turn.
const INTRODUCTION: Duration = Duration::from_secs(1);

/// Messages between two tools, in order, encrypted and authenticated. No agent is on their way, so
/// the link outlasts both.
///
/// ```no_run
/// # use kompics_services::switch::{Error, Event, Interest, Message, Tool};
/// # use std::time::Duration;
/// fn echo(tool: &mut Tool) -> Result<(), Error> {
///     tool.offer_links(Interest::new("echo"))?;
///     if let Event::Link(request) = tool.receive()? {
///         let mut link = tool.accept(request)?;
///         while let Some(message) = link.receive()? {
///             link.send(message)?;
///         }
///     }
///     Ok(())
/// }
///
/// fn call(tool: &mut Tool) -> Result<Option<Vec<u8>>, Error> {
///     let mut link = tool.link(&Message::new("echo"), Duration::from_secs(5))?;
///     link.send("hello")?;
///     link.receive()
/// }
/// ```
pub struct Link(LinkSender, LinkReceiver);

/// The sending half of a [`Link`]. Dropping it tells the other side that no more will come.
pub struct LinkSender {
    stream: Arc<TcpStream>,
    cipher: Cipher,
    count: u64,
    frame: Vec<u8>,
}

/// The receiving half of a [`Link`].
pub struct LinkReceiver {
    stream: Arc<TcpStream>,
    cipher: Cipher,
    count: u64,
    frames: Frames,
    has_ended: bool,
}

/// The body of the response to a request for a link.
#[derive(Serialize, Deserialize)]
struct Invitation {
    address: SocketAddr,
    secret: [u8; 32],
}

impl Tool {
    /// Makes a link to one tool that [offers](Self::offer_links) it, which is found as a provider is.
    pub fn link(&mut self, message: &Message, timeout: Duration) -> Result<Link, Error> {
        self.dial(None, message, timeout)
    }

    /// Like [`link`](Self::link), but only to `TOOL`, `TOOL@HOST` or `@HOST`.
    pub fn link_to(
        &mut self,
        tool: &str,
        message: &Message,
        timeout: Duration,
    ) -> Result<Link, Error> {
        self.dial(Some(tool), message, timeout)
    }

    /// Accepts a link, and waits for the other tool to connect. It listens on loopback if that tool
    /// is on the same host.
    pub fn accept(&mut self, request: LinkRequest) -> Result<Link, Error> {
        let listener = match TcpListener::bind((request.address, 0)) {
            Ok(listener) => listener,
            Err(error) => return self.refuse(request, &error).and(Err(broken(error))),
        };
        listener.set_nonblocking(true).map_err(broken)?;
        let (address, secret) = (listener.local_addr().map_err(broken)?, random());
        let mut body = Vec::new();
        frames::put_value(&mut body, &Invitation { address, secret });
        let deadline = request.deadline.min(Instant::now() + PATIENCE);
        self.respond(request.into(), body)?;

        while !has_passed(Some(deadline)) {
            let timeout = PollTimeout::try_from(time_until(deadline)).unwrap_or(PollTimeout::MAX);
            // Accepting finds out what has come of it.
            let _ = poll(&mut [PollFd::new(listener.as_fd(), PollFlags::POLLIN)], timeout);
            if let Ok(link) = listener.accept().and_then(|(stream, _)| admit(stream, &secret)) {
                return Ok(link);
            }
        }
        Err(Error::TimedOut)
    }

    fn dial(
        &mut self,
        tool: Option<&str>,
        message: &Message,
        timeout: Duration,
    ) -> Result<Link, Error> {
        let deadline = Instant::now() + timeout.min(TIMEOUT);
        let response = self.ask(Role::Acceptor, tool, message, timeout)?;
        let Invitation { address, secret } = wire::decode(response.body()).map_err(Error::Link)?;
        let stream = TcpStream::connect_timeout(&address, time_until(deadline));
        let stream = stream.map_err(|error| Error::Link(format!("{address}: {error}")))?;
        stream.set_nodelay(true).map_err(broken)?;
        let stream = Arc::new(stream);
        let mut link =
            Link(LinkSender::new(&stream, &secret, 0), LinkReceiver::new(&stream, &secret, 1));
        link.send([]).map(|()| link)
    }
}

/// A caller begins with an empty message. Until that has been checked, it is sent nothing.
fn admit(mut stream: TcpStream, secret: &[u8; 32]) -> io::Result<Link> {
    let mut first = vec![0; HEADER + TAG];
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(INTRODUCTION))?;
    stream.read_exact(&mut first)?;
    stream.set_read_timeout(None)?;
    let stream = Arc::new(stream);
    let mut receiver = LinkReceiver::new(&stream, secret, 0);
    receiver.frames.push(first);
    match receiver.open() {
        Ok(Some(_)) => Ok(Link(LinkSender::new(&stream, secret, 1), receiver)),
        _ => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

impl Link {
    /// Sends a message. It waits while the other side is behind.
    pub fn send(&mut self, message: impl AsRef<[u8]>) -> Result<(), Error> {
        self.0.send(message)
    }

    /// The next message, or `None` once the other side has dropped its link or its sending half.
    pub fn receive(&mut self) -> Result<Option<Vec<u8>>, Error> {
        self.1.receive()
    }

    /// The two halves, for two threads.
    pub fn split(self) -> (LinkSender, LinkReceiver) {
        (self.0, self.1)
    }
}

impl LinkSender {
    fn new(stream: &Arc<TcpStream>, secret: &[u8; 32], side: u8) -> Self {
        Self { stream: stream.clone(), cipher: cipher(secret, side), count: 0, frame: Vec::new() }
    }

    /// As [`Link::send`].
    pub fn send(&mut self, message: impl AsRef<[u8]>) -> Result<(), Error> {
        check_body(message.as_ref())?;
        self.write(DATA, message.as_ref()).map_err(broken)
    }

    fn write(&mut self, kind: u8, message: &[u8]) -> io::Result<()> {
        self.frame.clear();
        self.frame.extend_from_slice(&((message.len() + TAG) as u32).to_le_bytes());
        self.frame.push(kind);
        self.frame.extend_from_slice(message);
        self.count += 1;
        self.cipher.seal(self.count, &mut self.frame, HEADER);
        (&*self.stream).write_all(&self.frame)
    }
}

impl Drop for LinkSender {
    fn drop(&mut self) {
        // Without the last frame, the other side takes the link for broken, as it then is.
        if !std::thread::panicking() {
            let _ = self.write(END, &[]);
        }
        let _ = self.stream.shutdown(Shutdown::Write);
    }
}

impl LinkReceiver {
    fn new(stream: &Arc<TcpStream>, secret: &[u8; 32], side: u8) -> Self {
        let (count, frames, has_ended) = Default::default();
        Self { stream: stream.clone(), cipher: cipher(secret, side), count, frames, has_ended }
    }

    /// As [`Link::receive`].
    pub fn receive(&mut self) -> Result<Option<Vec<u8>>, Error> {
        while !self.has_ended {
            match self.open()? {
                Some((DATA, message)) => return Ok(Some(message)),
                Some(_) => self.has_ended = true,
                None => self.frames.read_from(&*self.stream).map_err(broken)?,
            }
        }
        Ok(None)
    }

    /// The next frame that has been read, with its kind.
    fn open(&mut self) -> Result<Option<(u8, Vec<u8>)>, Error> {
        let Some(frame) = self.frames.next().map_err(Error::Link)? else { return Ok(None) };
        let mut message = frame.content.to_vec();
        let opened = self.cipher.open(self.count + 1, &frame.whole[..HEADER], &mut message);
        let length = opened.ok_or_else(|| Error::Link("a message has been changed".into()))?.len();
        message.truncate(length);
        self.count += 1;
        Ok(Some((frame.kind, message)))
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Link").field(&self.0.stream).finish()
    }
}

/// Each direction has its own.
fn cipher(secret: &[u8; 32], side: u8) -> Cipher {
    Key::new(secret).expect("it is long enough").cipher(&[side])
}

fn broken(error: io::Error) -> Error {
    Error::Link(error.to_string())
}
