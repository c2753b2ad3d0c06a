//! One connected socket of any transport, with or without TLS.

use std::io::{self, ErrorKind, IoSlice, Write};
use std::net::Shutdown;
use std::sync::OnceLock;

use mio::net::TcpStream;
use parking_lot::Mutex;

use super::ConnectionError;
use super::logic::frame;
use super::tls::Session;

/// Frames share a datagram up to this size, which any path carries without fragments.
const DATAGRAM: usize = 1200;

/// The reactor reads it, and whoever has the outlet's lock writes it.
pub(crate) struct Wire {
    /// Every connected socket is read and written by the same calls, so this type serves them all.
    pub(super) socket: TcpStream,
    pub(super) session: Option<Mutex<Session>>,
    /// What each datagram begins with, if the socket sends those.
    pub(super) header: OnceLock<Vec<u8>>,
}

impl Wire {
    /// Takes some of `bytes`, or would block. A socket for datagrams takes whole frames.
    pub(super) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(session) = &self.session {
            let mut session = session.lock();
            session.flush(&self.socket)?;
            return session.encrypt(bytes);
        }
        let Some(header) = self.header.get() else { return (&self.socket).write(bytes) };
        let count = frame::whole_frames(bytes, DATAGRAM - header.len());
        (&self.socket).write(&[header, &bytes[..count]].concat()).map(|_| count)
    }

    /// Like [`write`](Self::write), for a stream. The first slice must not be empty.
    pub(super) fn write_slices(&self, slices: &[IoSlice]) -> io::Result<usize> {
        match self.session {
            Some(_) => self.write(&slices[0]),
            None => (&self.socket).write_vectored(slices),
        }
    }

    /// Writes a few bytes, all or none, while no outlet has this wire.
    pub(super) fn write_whole(&self, bytes: &[u8]) -> io::Result<()> {
        if self.write(bytes)? < bytes.len() {
            return Err(ErrorKind::WriteZero.into());
        }
        // What is left leaves when the socket is writable, and reading finds out about an error.
        let _ = self.flush();
        Ok(())
    }

    /// Sends what TLS holds, or would block.
    pub(super) fn flush(&self) -> io::Result<()> {
        self.session.as_ref().map_or(Ok(()), |session| session.lock().flush(&self.socket))
    }

    /// Ends our direction. Returns false if that has to be tried again when it is writable.
    pub(crate) fn finish(&self) -> bool {
        self.session.iter().for_each(|session| session.lock().finish());
        let is_done = !self.flush().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        if is_done {
            // Doing so twice is harmless, and reading finds out about a broken connection.
            let _ = self.socket.shutdown(Shutdown::Write);
        }
        is_done
    }

    /// Under TLS, the other side has to be the one that it claims to be.
    pub(crate) fn authenticate(&self, name: &str) -> Result<(), ConnectionError> {
        match &self.session {
            Some(session) if !session.lock().is_with(name) => {
                Err(ConnectionError::Impostor(name.into()))
            }
            _ => Ok(()),
        }
    }
}
