//! The component that provides the port. It sends, and its reactor receives.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use anyhow::ensure;
use kompics::prelude::*;

use super::{Cast, Heard, Joined, Membership, Multicast};
use crate::sockets::reactor::{Ending, Id, Reactor, Running, Service};
use crate::sockets::{ConnectionError, Connectors, Limits};

const LONGEST: usize = 65_507;
const RETRY: Duration = Duration::from_secs(1);

/// Provides [`Multicast`]. While the host has no way to the group, what is cast is lost, and the
/// component tries to join every second. What arrives while a subscriber is behind is lost too.
pub struct SocketMulticast {
    port: Provides<Multicast>,
    membership: Membership,
    sender: Option<UdpSocket>,
    /// Whether the log has been told of the present outage.
    is_cut_off: bool,
    reactor: Option<Running>,
}

struct Ear {
    port: Provides<Multicast>,
    arrivals: Vec<Heard>,
}

impl SocketMulticast {
    /// It joins the group when it starts.
    pub fn new(port: Provides<Multicast>, membership: Membership) -> Self {
        Self { port, membership, sender: None, is_cut_off: false, reactor: None }
    }

    fn join(&mut self, cx: &mut Context<Self>) {
        match self.membership.join() {
            Ok((sender, own)) => {
                tracing::info!("joined {} from {own}", self.membership.group);
                (self.sender, self.is_cut_off) = (Some(sender), false);
                cx.trigger(&self.port, Joined(own));
            }
            Err(error) => self.retry(cx, &error),
        }
    }

    fn retry(&mut self, cx: &mut Context<Self>, error: &io::Error) {
        if !std::mem::replace(&mut self.is_cut_off, true) {
            tracing::warn!("cannot reach {}, and will keep trying: {error}", self.membership.group);
        }
        self.sender = None;
        cx.after(RETRY, Self::join);
    }

    fn cast(&mut self, cx: &mut Context<Self>, Cast(bytes): Cast) -> anyhow::Result<()> {
        ensure!(bytes.len() <= LONGEST, "a datagram has at most {LONGEST} bytes");
        let is_full = |error: &io::Error| {
            error.kind() == ErrorKind::WouldBlock
                || error.raw_os_error() == Some(nix::libc::ENOBUFS)
        };
        if let Some(Err(error)) = self.sender.as_ref().map(|sender| sender.send(&bytes))
            && !is_full(&error)
        {
            // The interface may come back with another address, which takes a new socket.
            self.retry(cx, &error);
        }
        Ok(())
    }
}

impl Component for SocketMulticast {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.port, Self::cast);
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        self.reactor = Running::start(cx, Limits::default(), Connectors::default(), |reactor| {
            reactor.listen(self.membership.listener.clone())?;
            Ok(Ear { port: self.port, arrivals: Vec::new() })
        });
        self.join(cx);
    }

    fn stop(&mut self, _: &mut Context<Self>) {
        self.reactor = None;
    }
}

/// It has no connections, so only datagrams concern it.
impl Service for Ear {
    fn datagram(&mut self, _: &mut Reactor, from: SocketAddr, bytes: &[u8]) -> Option<Vec<u8>> {
        self.arrivals.push(Heard { from, bytes: bytes.into() });
        None
    }

    fn publish(&mut self, reactor: &Reactor) {
        if !self.arrivals.is_empty() && self.has_room(reactor) {
            reactor.uplink.publish(&self.port, self.arrivals.drain(..));
        }
        self.arrivals.clear();
    }

    fn has_room(&mut self, reactor: &Reactor) -> bool {
        reactor.uplink.has_room(&self.port)
    }

    fn wind_down(&mut self, _: &mut Reactor) -> bool {
        false
    }

    fn opened(&mut self, _: &mut Reactor, _: Id) -> Result<(), ConnectionError> {
        Ok(())
    }

    fn received(&mut self, _: &mut Reactor, _: Id, _: &[u8]) -> Result<(), ConnectionError> {
        Ok(())
    }

    fn ended(&mut self, _: &mut Reactor, _: Id) {}

    fn closed(&mut self, _: &mut Reactor, _: Ending) {}

    fn attend(&mut self, _: &mut Reactor, _: Id) {}
}
