//! `kompics kv`, through the Redis protocol.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::Write;
use std::net::SocketAddr;
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{Notify, oneshot};
use tokio::task::spawn_local;

use crate::load::Client;
use crate::servers::Servers;

/// `benches/compare` builds it.
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/release/kompics");

/// Clients that share one pipeline their commands, as those of Lettuce or redis-rs do.
pub struct Connection(Rc<Pipeline>);

#[derive(Default)]
struct Pipeline {
    unsent: RefCell<Vec<u8>>,
    has_unsent: Notify,
    /// Who gets each reply, in order.
    waiting: RefCell<VecDeque<oneshot::Sender<Reply>>>,
}

#[derive(Debug)]
enum Reply {
    Ok,
    Value(Bytes),
    Other(String),
}

impl Pipeline {
    async fn send(&self, mut socket: OwnedWriteHalf) -> Result<()> {
        let mut bytes = Vec::new();
        loop {
            self.has_unsent.notified().await;
            std::mem::swap(&mut bytes, &mut self.unsent.borrow_mut());
            socket.write_all(&bytes).await?;
            bytes.clear();
        }
    }

    async fn receive(&self, socket: OwnedReadHalf) -> Result<()> {
        let (mut socket, mut line) = (BufReader::new(socket), String::new());
        while socket.read_line(&mut line).await? > 0 {
            let reply = match line.trim_end().split_at_checked(1) {
                Some(("+", "OK")) => Reply::Ok,
                Some(("$", length)) if length != "-1" => {
                    let length: usize = length.parse()?;
                    let mut value = vec![0; length + 2];
                    socket.read_exact(&mut value).await?;
                    Reply::Value(Bytes::from(value).slice(..length))
                }
                _ => Reply::Other(line.clone()),
            };
            let client = self.waiting.borrow_mut().pop_front().context("nobody has asked")?;
            let _ = client.send(reply);
            line.clear();
        }
        Ok(())
    }

    fn ask(&self, words: &[&[u8]]) -> oneshot::Receiver<Reply> {
        let mut unsent = self.unsent.borrow_mut();
        write!(unsent, "*{}\r\n", words.len()).expect("a vector grows");
        for word in words {
            write!(unsent, "${}\r\n", word.len()).expect("a vector grows");
            unsent.extend_from_slice(word);
            unsent.extend_from_slice(b"\r\n");
        }
        let (client, reply) = oneshot::channel();
        self.waiting.borrow_mut().push_back(client);
        self.has_unsent.notify_one();
        reply
    }

    async fn fetch(&self, words: &[&[u8]]) -> Result<Bytes> {
        match self.ask(words).await? {
            Reply::Value(value) => Ok(value),
            other => other.refuse(),
        }
    }
}

impl Reply {
    fn refuse<T>(self) -> Result<T> {
        match self {
            Self::Other(line) => bail!("{line}"),
            other => bail!("unexpected {other:?}"),
        }
    }
}

impl Client for Connection {
    fn start(servers: &mut Servers) -> Result<()> {
        let entries = (0..3).map(|rank| {
            let (peer, client) = (servers.peer_addresses[rank], servers.client_addresses[rank]);
            format!("[processes.p{rank}]\naddress = '{peer}'\nclient_address = '{client}'\n")
        });
        std::fs::write(servers.folder.path().join("kv.toml"), String::from_iter(entries))?;
        ["p0", "p1", "p2"].into_iter().try_for_each(|name| {
            servers
                .spawn(Command::new(PROGRAM).args(["kv", "kv.toml", "--id", name, "--data", name]))
        })
    }

    async fn connect(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let ((input, output), pipeline) = (stream.into_split(), Rc::new(Pipeline::default()));
        let (sender, receiver) = (pipeline.clone(), pipeline.clone());
        spawn_local(async move { sender.send(output).await });
        spawn_local(async move {
            let end = receiver.receive(input).await;
            receiver.waiting.take();
            end
        });
        Ok(Self(pipeline))
    }

    fn share(&self) -> Self {
        Self(self.0.clone())
    }

    async fn is_at_leader(&mut self) -> Result<bool> {
        let info = String::from_utf8(self.0.fetch(&[b"INFO"]).await?.into())?;
        let field = |name| info.lines().find_map(|line| line.strip_prefix(name));
        Ok(field("replica:") == field("leader:"))
    }

    async fn put(&mut self, key: Bytes, value: Bytes) -> Result<()> {
        match self.0.ask(&[b"SET", &key, &value]).await? {
            Reply::Ok => Ok(()),
            other => other.refuse(),
        }
    }

    async fn get(&mut self, key: Bytes) -> Result<Bytes> {
        self.0.fetch(&[b"GET", &key]).await
    }
}
