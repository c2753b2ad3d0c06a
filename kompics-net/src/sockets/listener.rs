//! The socket on which a process accepts connections.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, fs};

use mio::net::{TcpListener, UdpSocket, UnixListener, UnixStream};
use parking_lot::Mutex;
use socket2::SockRef;

use super::address::{Address, AddressError, Transport};
use super::connector::{self, BACKLOG, Door, Lobby};
use super::reactor::Id;
use super::tls::Tls;

/// Room for a burst of datagrams while the reactor is busy. The kernel may grant less.
pub(crate) const DATAGRAM_BUFFER: usize = 4 << 20;

/// A bound [`Address`]. It is made before the component, so that a taken port is an ordinary error,
/// and a port that the system chose can be told to the peers. Clones share the socket, which closes
/// with the last.
///
/// ```
/// # use kompics_net::sockets::Listener;
/// let listener = Listener::bind("127.0.0.1:0")?;
/// assert_ne!(listener.address().port(), Some(0));
/// # Ok::<(), kompics_net::sockets::BindError>(())
/// ```
#[derive(Clone)]
pub struct Listener {
    id: ListenerId,
    address: Address,
    pub(crate) socket: Arc<Socket>,
    pub(crate) tls: Option<Tls>,
}

/// Tells a [`Listener`] from the others of its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ListenerId(pub(crate) Id);

pub(crate) enum Socket {
    Tcp(TcpListener),
    Udp(UdpSocket),
    Unix(UnixListener, PathBuf),
    Custom(Arc<Mutex<Lobby>>),
}

/// Why there is no [`Listener`].
///
/// ```
/// # use kompics_net::sockets::Listener;
/// let error = Listener::bind("127.0.0.1").unwrap_err();
/// assert!(error.to_string().contains("it needs a port"));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// The address is malformed.
    #[error("cannot listen: {0}")]
    Malformed(#[from] AddressError),
    /// The address is unknown, taken or forbidden.
    #[error("cannot listen on {address}: {cause}")]
    Io {
        /// The address.
        address: Address,
        /// The operating system's error.
        cause: io::Error,
    },
    /// Other hosts could reach the address.
    #[error(
        "will not listen on {address}: it is not a loopback address, and connections would be \
         neither authenticated nor encrypted (use `Listener::bind_tls`, or on a trusted network \
         `Listener::bind_unencrypted`)"
    )]
    NotLoopback {
        /// The address.
        address: Address,
    },
}

impl Listener {
    /// Listens where no other host can connect: on a loopback address, a name for such addresses
    /// only, a Unix socket, or within the process. Port 0 lets the system choose.
    ///
    /// The file of a Unix socket is removed at the end. One that a killed process has left behind
    /// is replaced.
    pub fn bind(address: &str) -> Result<Self, BindError> {
        Self::open(address.parse()?, require_loopback)
    }

    /// Listens on any address but UDP's, for connections with TLS only.
    #[cfg(feature = "tls")]
    pub fn bind_tls(address: &str, tls: Tls) -> Result<Self, BindError> {
        let address: Address = address.parse()?;
        if address.transport() == Transport::Udp {
            return Err(failure(&address)(io::Error::other("UDP cannot carry TLS")));
        }
        Ok(Self { tls: Some(tls), ..Self::open(address, |_, _| Ok(()))? })
    }

    /// Listens on any address. Whoever can reach it can pose as any peer, and whoever is on the
    /// path can read and change messages.
    pub fn bind_unencrypted(address: &str) -> Result<Self, BindError> {
        Self::open(address.parse()?, |_, _| Ok(()))
    }

    /// A listener for a transport of your own, which accepts what is admitted through the door.
    /// Who can reach that is up to the transport.
    ///
    /// ```
    /// # use kompics_net::sockets::Listener;
    /// let (listener, door) = Listener::custom("pipe://p1".parse()?);
    /// let (near, far) = std::os::unix::net::UnixStream::pair()?;
    /// door.admit(near)?;
    /// # Ok::<(), anyhow::Error>(())
    /// ```
    pub fn custom(address: Address) -> (Self, Door) {
        let lobby = Arc::default();
        let door = Door(Arc::downgrade(&lobby));
        (Self::new(address, Socket::Custom(lobby)), door)
    }

    /// Like [`custom`](Self::custom), for connections with TLS only.
    #[cfg(feature = "tls")]
    pub fn custom_tls(address: Address, tls: Tls) -> (Self, Door) {
        let (listener, door) = Self::custom(address);
        (Self { tls: Some(tls), ..listener }, door)
    }

    /// The same listener with other certificates. A [`Listen`](crate::streams::Listen) on it renews
    /// them for later connections, and the socket never closes.
    #[cfg(feature = "tls")]
    #[must_use]
    pub fn with_tls(self, tls: Tls) -> Self {
        Self { tls: Some(tls), ..self }
    }

    /// The address that is bound, with its name resolved and its port chosen.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// What events call this listener.
    pub fn id(&self) -> ListenerId {
        self.id
    }

    pub(crate) fn new(address: Address, socket: Socket) -> Self {
        Self { id: ListenerId(Id::new()), address, socket: Arc::new(socket), tls: None }
    }

    fn open(
        address: Address,
        rule: fn(&Address, &[SocketAddr]) -> Result<(), BindError>,
    ) -> Result<Self, BindError> {
        let opened = match address.transport() {
            Transport::Tcp | Transport::Udp => {
                let resolved = address.place().to_socket_addrs().map_err(failure(&address))?;
                rule(&address, resolved.as_slice())?;
                Self::bind_first(&address, resolved.as_slice())
            }
            Transport::Unix => {
                bind_unix(address.place().into()).map(|socket| Self::new(address.clone(), socket))
            }
            Transport::InProcess => {
                let (listener, door) = Self::custom(address.clone());
                connector::listen_in_process(address.place(), door).map(|()| listener)
            }
            Transport::Custom => {
                Err(io::Error::other("its scheme is not tcp, udp, unix or inproc"))
            }
        };
        opened.map_err(failure(&address))
    }

    /// Of a name's addresses, takes the first that this host has.
    fn bind_first(address: &Address, resolved: &[SocketAddr]) -> io::Result<Self> {
        let mut cause = io::Error::new(ErrorKind::NotFound, "the name has no address");
        for candidate in resolved {
            match bind_ip(address.transport(), *candidate) {
                Ok((bound, socket)) => return Ok(Self::new(address.at(bound), socket)),
                // On the next address we would listen while peers reach whoever has this one.
                Err(error) if error.kind() == ErrorKind::AddrInUse => return Err(error),
                Err(error) => cause = error,
            }
        }
        Err(cause)
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Listener").field(&self.address).finish()
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            // A file that stays is replaced by the next listener.
            let _ = fs::remove_file(path);
        }
    }
}

fn bind_ip(transport: Transport, address: SocketAddr) -> io::Result<(SocketAddr, Socket)> {
    if transport == Transport::Udp {
        let socket = UdpSocket::bind(address)?;
        SockRef::from(&socket).set_recv_buffer_size(DATAGRAM_BUFFER)?;
        return Ok((socket.local_addr()?, Socket::Udp(socket)));
    }
    let socket = TcpListener::bind(address)?;
    SockRef::from(&socket).listen(BACKLOG as i32)?;
    Ok((socket.local_addr()?, Socket::Tcp(socket)))
}

fn bind_unix(path: PathBuf) -> io::Result<Socket> {
    let is_socket = fs::symlink_metadata(&path).is_ok_and(|file| file.file_type().is_socket());
    let is_refusal = |error: io::Error| error.kind() == ErrorKind::ConnectionRefused;
    if is_socket && UnixStream::connect(&path).is_err_and(is_refusal) {
        fs::remove_file(&path)?;
    }
    // The working directory may have changed by the time that the file is removed.
    let absolute = std::path::absolute(&path)?;
    Ok(Socket::Unix(UnixListener::bind(path)?, absolute))
}

pub(crate) fn failure(address: &Address) -> impl FnOnce(io::Error) -> BindError {
    |cause| BindError::Io { address: address.clone(), cause }
}

fn require_loopback(address: &Address, resolved: &[SocketAddr]) -> Result<(), BindError> {
    if resolved.iter().all(|candidate| candidate.ip().to_canonical().is_loopback()) {
        return Ok(());
    }
    Err(BindError::NotLoopback { address: address.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rule is tested apart from `bind`, so that even a broken one opens no socket.
    fn check(addresses: &[&str]) -> Result<(), BindError> {
        let resolved: Vec<_> = addresses.iter().map(|text| text.parse().unwrap()).collect();
        require_loopback(&"node:7000".parse().unwrap(), &resolved)
    }

    #[test]
    fn loopback_addresses_pass() {
        check(&["127.0.0.1:1", "127.8.9.10:1", "[::1]:1", "[::ffff:127.0.0.1]:1"]).unwrap();
    }

    #[test]
    fn any_other_address_is_refused_with_the_way_out() {
        for other in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[::ffff:192.0.2.1]:1"] {
            for addresses in [&[other][..], &["127.0.0.1:1", other]] {
                let error = check(addresses).unwrap_err().to_string();
                assert!(error.contains("node:7000") && error.contains("bind_unencrypted"));
            }
        }
    }
}
