//! One connection's place in the reactor, from its opening to its end.

use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::unix::SourceFd;
use mio::{Interest, Token};
use parking_lot::Mutex;
use socket2::{SockRef, TcpKeepalive};

use super::{Id, Reactor};
use crate::sockets::address::Transport;
use crate::sockets::logic::after;
use crate::sockets::tls::Session;
use crate::sockets::wire::Wire;
use crate::sockets::{Address, ConnectionError, ListenerId};

pub(crate) struct Connection {
    pub(crate) wire: Arc<Wire>,
    /// The other end. For a caller that has no address, the listener's.
    pub(crate) address: Address,
    /// `None` if we have dialled.
    pub(crate) listener: Option<ListenerId>,
    /// Whether the other side's end has been read.
    pub(crate) has_ended: bool,
    pub(super) phase: Phase,
    pub(super) turn: Turn,
    /// An event has told of the other side's end, and no other will.
    pub(super) is_ending: bool,
    /// An event has told that nothing more can be written.
    pub(super) is_broken: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Connecting,
    Securing,
    /// The service has it, but its deadline still runs.
    Open,
    Settled,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    /// Nothing is left to read before the next event.
    Drained,
    /// It is in the reactor's list of ready or of held connections.
    Queued,
    /// There may be something to read, but the service does not want it yet.
    Paused,
}

pub(crate) struct Ending {
    pub(crate) id: Id,
    pub(crate) address: Address,
    pub(crate) error: Option<ConnectionError>,
}

impl Connection {
    pub(super) fn is_settled(&self) -> bool {
        self.phase == Phase::Settled
    }

    /// Whether we are the reason that nothing has been read.
    pub(crate) fn is_unread(&self) -> bool {
        self.turn != Turn::Drained
    }

    /// The steps that `mio::net::TcpStream::connect` prescribes.
    pub(super) fn is_connected(&self) -> io::Result<bool> {
        let socket = SockRef::from(&self.wire.socket);
        if let Some(error) = socket.take_error()? {
            return Err(error);
        }
        match socket.peer_addr() {
            Err(error) if error.kind() == ErrorKind::NotConnected => Ok(false),
            connected => connected.map(|_| true),
        }
    }

    pub(super) fn tune(&self, silence: Duration) -> io::Result<()> {
        let socket = SockRef::from(&self.wire.socket);
        if socket.local_addr()?.as_socket().is_none() || socket.r#type()? != socket2::Type::STREAM {
            return Ok(());
        }
        // The component gathers writes itself; the kernel doing so too would only delay them.
        socket.set_tcp_nodelay(true)?;
        let seconds = |time: Duration| Duration::from_secs(time.as_secs().clamp(1, 7200));
        let keepalive = TcpKeepalive::new().with_time(seconds(silence));
        socket.set_tcp_keepalive(&keepalive.with_interval(seconds(silence / 4)).with_retries(4))
    }

    /// Who is at the other end of a Unix socket.
    pub(crate) fn user(&self) -> Option<u32> {
        let socket = (self.address.transport() == Transport::Unix).then_some(&self.wire.socket)?;
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let user = nix::sys::socket::getsockopt(socket, nix::sys::socket::sockopt::PeerCredentials)
            .map(|credentials| credentials.uid());
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        let user = nix::unistd::getpeereid(socket).map(|(user, _)| user.as_raw());
        user.ok()
    }

    pub(crate) fn is_for_datagrams(&self) -> bool {
        self.address.transport() == Transport::Udp
    }
}

impl Reactor {
    pub(crate) fn connection(&self, id: Id) -> Option<&Connection> {
        self.connections.get(&id)
    }

    pub(super) fn add(
        &mut self,
        id: Id,
        socket: OwnedFd,
        address: Address,
        listener: Option<ListenerId>,
        session: Option<Session>,
    ) -> io::Result<()> {
        SockRef::from(&socket).set_nonblocking(true)?;
        let interests = Interest::READABLE | Interest::WRITABLE;
        self.poll.registry().register(
            &mut SourceFd(&socket.as_raw_fd()),
            Token(id.0),
            interests,
        )?;
        let (socket, session) = (TcpStream::from(socket), session.map(Mutex::new));
        let connection = Connection {
            wire: Arc::new(Wire { socket, session, header: OnceLock::new() }),
            address,
            listener,
            has_ended: false,
            phase: Phase::Connecting,
            turn: Turn::Drained,
            is_ending: false,
            is_broken: false,
        };
        self.connections.insert(id, connection);
        self.alarms.set(id, Some(after(Instant::now(), self.limits.handshake_time)));
        Ok(())
    }

    /// The handshake is done. If the service sets the connection's alarm now, that closes it.
    pub(crate) fn settle(&mut self, id: Id) {
        self.connections.get_mut(&id).into_iter().for_each(|it| it.phase = Phase::Settled);
        self.alarms.set(id, None);
        self.strangers.remove(&id);
        self.end_attempt(id);
    }

    /// The socket closes once the service has heard of this, and has let go of the wire.
    pub(crate) fn close(&mut self, id: Id, error: Option<ConnectionError>) {
        let Some(Connection { wire, address, listener, .. }) = self.connections.remove(&id) else {
            return;
        };
        // TLS may have an alert that tells the other side why. Nothing depends on either call.
        let _ = wire.flush();
        let _ = self.poll.registry().deregister(&mut SourceFd(&wire.socket.as_raw_fd()));
        self.accepted -= usize::from(listener.is_some());
        self.strangers.remove(&id);
        self.alarms.set(id, None);
        self.endings.push_back(Ending { id, address, error });
        self.plan(id);
    }
}
