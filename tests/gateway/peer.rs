//! Suppliers and consumers, as a user would write them.

use std::io::{BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::time::Duration;

use socket2::SockRef;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// The size of a payload, and a number of them that is more than the kernel's buffers hold.
pub const BULK: usize = 64 << 10;
pub const FLOOD: u32 = 768;

pub struct Peer(BufReader<TcpStream>);

pub fn frame(route: u32, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes(), &route.to_be_bytes(), payload].concat()
}

/// A payload in which any gap or swap shows.
pub fn numbered(number: u32, length: usize) -> Vec<u8> {
    number.to_be_bytes().repeat(length / 4)
}

impl Peer {
    pub fn connect(address: impl ToSocketAddrs) -> Self {
        Self::new(TcpStream::connect(address).unwrap())
    }

    pub fn accept(listener: &TcpListener) -> Self {
        SockRef::from(listener).set_read_timeout(Some(PATIENCE)).unwrap();
        Self::new(listener.accept().unwrap().0)
    }

    fn new(socket: TcpStream) -> Self {
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.set_write_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(socket))
    }

    pub fn socket(&self) -> &TcpStream {
        self.0.get_ref()
    }

    pub fn write(&self, bytes: &[u8]) {
        self.socket().write_all(bytes).unwrap();
    }

    pub fn send(&self, route: u32, payload: &[u8]) {
        self.write(&frame(route, payload));
    }

    /// `None` at the end of the connection, which may come in the middle of a frame.
    pub fn next(&mut self) -> Option<(u32, Vec<u8>)> {
        let [length, route] = [self.number()?, self.number()?];
        let mut payload = vec![0; length as usize];
        self.fill(&mut payload).map(|()| (route, payload))
    }

    #[track_caller]
    pub fn expect(&mut self, route: u32, payload: &[u8]) {
        let (found_route, found) = self.next().expect("the connection has ended");
        let start = |bytes: &[u8]| bytes[..bytes.len().min(16)].escape_ascii().to_string();
        assert_eq!(
            (found_route, found.len(), start(&found)),
            (route, payload.len(), start(payload))
        );
        assert!(found == payload);
    }

    #[track_caller]
    pub fn expect_end(&mut self) {
        assert_eq!(self.next().map(|(route, _)| route), None);
    }

    pub fn send_bulk(&self, route: u32, numbers: impl IntoIterator<Item = u32>) {
        numbers.into_iter().for_each(|number| self.send(route, &numbered(number, BULK)));
    }

    #[track_caller]
    pub fn expect_bulk(&mut self, route: u32, numbers: impl IntoIterator<Item = u32>) {
        for number in numbers {
            self.expect(route, &numbered(number, BULK));
        }
    }

    /// Reads to the end, and returns how many bulk frames came, numbered from 0.
    pub fn count_bulk(&mut self) -> u32 {
        let frames = std::iter::from_fn(|| self.next()).zip(0..);
        frames.inspect(|((_, it), number)| assert!(*it == numbered(*number, BULK))).count() as u32
    }

    fn number(&mut self) -> Option<u32> {
        let mut bytes = [0; 4];
        self.fill(&mut bytes).map(|()| u32::from_be_bytes(bytes))
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Option<()> {
        match self.0.read_exact(bytes).map_err(|error| error.kind()) {
            Err(ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => None,
            result => result.map(Some).unwrap(),
        }
    }
}
