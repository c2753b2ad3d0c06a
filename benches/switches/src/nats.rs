//! nats-server with its default settings, and the least that a client can do: it writes and reads in
//! the same sizes as ours, and neither allocates nor copies for a message that it receives.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use workloads::switch;

const WRITE_BYTES: usize = 64 << 10;
const READ_BYTES: usize = 128 << 10;

pub struct Server {
    process: Child,
    address: String,
}

pub struct Client {
    output: BufWriter<TcpStream>,
    input: Vec<u8>,
    start: usize,
    end: usize,
    /// The last body's length, and how a header ends for it.
    length: (usize, String),
}

impl switch::Switch for Server {
    type Tool = Client;

    fn start() -> Self {
        let mut command = Command::new("nats-server");
        command.args(["--addr", "127.0.0.1", "--port", "-1"]).stderr(Stdio::piped());
        let process = command.spawn().expect("Debian's nats-server is on the PATH");
        let mut server = Self { process, address: String::new() };
        let log = BufReader::new(server.process.stderr.take().unwrap());
        let mut log = log.lines().map_while(Result::ok);
        let address = |line: String| Some(line.split_once("client connections on ")?.1.into());
        server.address = log.find_map(address).expect("nats-server starts");
        std::thread::spawn(move || log.count());
        server
    }

    fn server(&mut self) -> &mut Child {
        &mut self.process
    }

    fn connect(&self, interests: &[String]) -> Client {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_nodelay(true).unwrap();
        let mut output = BufWriter::with_capacity(WRITE_BYTES, stream);
        output.write_all(b"CONNECT {\"verbose\":false,\"pedantic\":false}\r\n").unwrap();
        for (id, subject) in interests.iter().enumerate() {
            write!(output, "SUB {subject} {id}\r\n").unwrap();
        }
        let (input, length) = (vec![0; READ_BYTES], (usize::MAX, String::new()));
        let mut client = Client { output, input, start: 0, end: 0, length };
        switch::Tool::flush(&mut client);
        client
    }
}

impl switch::Tool for Client {
    fn queue(&mut self, subject: &str, body: &[u8]) {
        if self.length.0 != body.len() {
            self.length = (body.len(), format!(" {}\r\n", body.len()));
        }
        for part in [b"PUB ", subject.as_bytes(), self.length.1.as_bytes(), body, b"\r\n"] {
            self.output.write_all(part).unwrap();
        }
    }

    fn flush(&mut self) {
        self.say(b"PING\r\n");
        while self.line() != b"PONG" {}
    }

    fn receive(&mut self, read: impl FnOnce(&[u8])) {
        let length = loop {
            let line = self.line();
            if line.starts_with(b"MSG ") {
                let digits = &line[memchr::memrchr(b' ', line).unwrap() + 1..];
                break digits.iter().fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0'));
            }
        };
        while self.end - self.start < length + 2 {
            self.fill();
        }
        read(&self.input[self.start..][..length]);
        self.start += length + 2;
    }
}

impl Client {
    /// The next line. It answers a ping on the way.
    fn line(&mut self) -> &[u8] {
        let length = loop {
            match memchr::memchr(b'\n', &self.input[self.start..self.end]) {
                Some(length) => break length,
                None => self.fill(),
            }
        };
        let line = self.start..self.start + length - 1;
        self.start += length + 1;
        match &self.input[line.clone()] {
            b"PING" => self.say(b"PONG\r\n"),
            [b'-', error @ ..] => panic!("{}", String::from_utf8_lossy(error)),
            _ => {}
        }
        &self.input[line]
    }

    fn fill(&mut self) {
        self.input.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let count = self.output.get_ref().read(&mut self.input[self.end..]).unwrap();
        assert!(count > 0, "nats-server has hung up");
        self.end += count;
    }

    fn say(&mut self, line: &[u8]) {
        self.output.write_all(line).and_then(|()| self.output.flush()).unwrap();
    }
}
