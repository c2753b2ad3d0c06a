//! Listeners, and the connections and datagrams that they bring.

use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Interest, Token};

use super::reading::Buffers;
use super::{Ending, Id, Reactor, Service};
use crate::sockets::connector::BACKLOG;
use crate::sockets::listener::Socket;
use crate::sockets::{Address, ConnectionError, Listener, ListenerId};

/// The pause after a failure to accept, which mostly means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// How much a listener brings in one turn, so that a flood of callers holds up no messages.
const ACCEPTS: usize = 32;

impl Reactor {
    pub(crate) fn listen(&mut self, listener: Listener) -> io::Result<()> {
        let ListenerId(id) = listener.id();
        if let Some(known) = self.listeners.get_mut(&id) {
            *known = listener;
            return Ok(());
        }
        if let Some(socket) = descriptor(&listener) {
            self.poll.registry().register(
                &mut SourceFd(&socket),
                Token(id.0),
                Interest::READABLE,
            )?;
        }
        if let Socket::Custom(lobby) = &*listener.socket {
            lobby.lock().reactor = Some(self.signals.nudge(id));
        }
        self.listeners.insert(id, listener);
        self.alarms.set(id, Some(Instant::now()));
        Ok(())
    }

    /// Accepts the callers that wait. They may have written already, and take that for sent.
    pub(crate) fn accept_waiting(
        &mut self,
        service: &mut impl Service,
        ListenerId(id): ListenerId,
    ) {
        let Some(listener) = self.listeners.get(&id).cloned() else { return };
        let _ = (0..BACKLOG).try_for_each(|_| self.accept_one(service, &listener, &mut []));
    }

    pub(crate) fn stop_listening(&mut self, ListenerId(id): ListenerId) {
        let listener = self.listeners.remove(&id);
        if let Some(socket) = listener.as_ref().and_then(descriptor) {
            // Events that came all the same would find nothing under their id.
            let _ = self.poll.registry().deregister(&mut SourceFd(&socket));
        }
        let is_its = |stranger: &Id| self.connections[stranger].listener == Some(ListenerId(id));
        let strangers: Vec<Id> = self.strangers.iter().copied().filter(is_its).collect();
        strangers.into_iter().for_each(|stranger| self.close(stranger, None));
    }

    pub(super) fn accept(&mut self, service: &mut impl Service, id: Id, buffers: &mut Buffers) {
        let listener = self.listeners[&id].clone();
        let mut pause = Duration::from_nanos(1);
        for _ in 0..ACCEPTS {
            match self.accept_one(service, &listener, &mut buffers.raw) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::error!("cannot accept on {}: {error}", listener.address());
                    pause = ACCEPT_PAUSE;
                    break;
                }
            }
        }
        self.alarms.set(id, Some(Instant::now() + pause));
    }

    fn accept_one(
        &mut self,
        service: &mut impl Service,
        listener: &Listener,
        buffer: &mut [u8],
    ) -> io::Result<()> {
        let own = listener.address();
        let (socket, address): (OwnedFd, Address) = match &*listener.socket {
            Socket::Tcp(socket) => socket.accept().map(|(it, from)| (it.into(), own.at(from)))?,
            Socket::Unix(socket, _) => (socket.accept()?.0.into(), own.clone()),
            Socket::Custom(lobby) => {
                (lobby.lock().waiting.pop_front().ok_or(ErrorKind::WouldBlock)?, own.clone())
            }
            Socket::Udp(socket) => {
                let (count, from) = socket.recv_from(buffer)?;
                if let Some(answer) = service.datagram(self, from, &buffer[..count]) {
                    // Like any datagram, it may be lost.
                    let _ = socket.send_to(&answer, from);
                }
                return Ok(());
            }
        };
        let (id, limit) = (Id::new(), self.limits.connections);
        let session = if self.accepted < limit {
            listener.tls.as_ref().map(|tls| tls.session(None)).transpose()
        } else {
            Err(ConnectionError::TooMany(limit))
        };
        match session {
            Ok(session) => self.add(id, socket, address, Some(listener.id()), session)?,
            Err(error) => {
                self.endings.push_back(Ending { id, address, error: Some(error) });
                return Ok(());
            }
        }
        self.accepted += 1;
        self.strangers.insert(id);
        self.begin(service, id);
        // Refusing the newest instead would let idle connections lock the peers out.
        if self.strangers.len() > self.limits.handshakes.max(1)
            && let Some(oldest) = self.strangers.first()
        {
            self.close(*oldest, Some(ConnectionError::Crowded));
        }
        Ok(())
    }
}

fn descriptor(listener: &Listener) -> Option<RawFd> {
    match &*listener.socket {
        Socket::Tcp(socket) => Some(socket.as_raw_fd()),
        Socket::Udp(socket) => Some(socket.as_raw_fd()),
        Socket::Unix(socket, _) => Some(socket.as_raw_fd()),
        Socket::Custom(_) => None,
    }
}
