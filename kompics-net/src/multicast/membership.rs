//! The sockets of a multicast group.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};

use socket2::{Domain, SockRef, Type};

use crate::sockets::listener::{DATAGRAM_BUFFER, Socket, failure};
use crate::sockets::{Address, BindError, Listener};

/// A bound port of an IPv4 multicast group. It is made before the component, so that a taken port is
/// an ordinary error. Several processes of one host may have the same.
///
/// ```
/// # use kompics_net::multicast::Membership;
/// let error = Membership::bind("127.0.0.1:7400".parse()?).unwrap_err();
/// assert!(error.to_string().contains("not a multicast address"));
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Debug)]
pub struct Membership {
    pub(super) group: SocketAddrV4,
    interface: Ipv4Addr,
    hops: u8,
    pub(super) listener: Listener,
    /// The listener's socket.
    receiver: UdpSocket,
}

impl Membership {
    /// Binds the group's port. Nothing is sent or heard until the component starts.
    pub fn bind(group: SocketAddrV4) -> Result<Self, BindError> {
        let address: Address = format!("udp://{group}").parse()?;
        let (receiver, twin) = open(group).map_err(failure(&address))?;
        let listener = Listener::new(address, Socket::Udp(mio::net::UdpSocket::from_std(twin)));
        Ok(Self { group, interface: Ipv4Addr::UNSPECIFIED, hops: 1, listener, receiver })
    }

    /// Uses the interface that has this address. By default, the route to the group decides.
    #[must_use]
    pub fn on_interface(self, interface: Ipv4Addr) -> Self {
        Self { interface, ..self }
    }

    /// Sets the datagrams' time to live. The default, 1, keeps them within the local network.
    #[must_use]
    pub fn with_hops(self, hops: u8) -> Self {
        Self { hops, ..self }
    }

    /// Joins the group afresh. Returns a socket that sends to it, and that socket's address.
    pub(super) fn join(&self) -> io::Result<(UdpSocket, Ipv4Addr)> {
        let sender = socket2::Socket::new(Domain::IPV4, Type::DGRAM, None)?;
        sender.set_multicast_if_v4(&self.interface)?;
        sender.set_multicast_ttl_v4(self.hops.into())?;
        sender.set_send_buffer_size(DATAGRAM_BUFFER)?;
        sender.set_nonblocking(true)?;
        sender.connect(&self.group.into())?;
        let own = sender.local_addr()?.as_socket_ipv4().map_or(self.interface, |own| *own.ip());
        let receiver = SockRef::from(&self.receiver);
        // The first time, there is nothing to leave.
        let _ = receiver.leave_multicast_v4(self.group.ip(), &Ipv4Addr::UNSPECIFIED);
        match receiver.join_multicast_v4(self.group.ip(), &self.interface) {
            Err(error) if error.kind() != io::ErrorKind::AddrInUse => Err(error),
            _ => Ok((sender.into(), own)),
        }
    }
}

fn open(group: SocketAddrV4) -> io::Result<(UdpSocket, UdpSocket)> {
    if !group.ip().is_multicast() || group.port() == 0 {
        return Err(io::Error::other("it is not a multicast address with a port"));
    }
    let socket = socket2::Socket::new(Domain::IPV4, Type::DGRAM, None)?;
    socket.set_reuse_address(true)?;
    socket.set_recv_buffer_size(DATAGRAM_BUFFER)?;
    socket.set_nonblocking(true)?;
    // The group's own address keeps out whatever else is sent to the port.
    socket.bind(&group.into())?;
    Ok((socket.try_clone()?.into(), socket.into()))
}
