//! etcd, through gRPC. The client is bare HTTP/2, so that it leaves the cores to the servers.

use std::net::SocketAddr;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bytes::{BufMut, Bytes};
use h2::client::SendRequest;
use prost::Message;
use tokio::net::TcpStream;

use crate::load::Client;
use crate::servers::Servers;

/// A `PutRequest`; with no value a `RangeRequest`; with no key either, a `StatusRequest`.
#[derive(Message)]
struct Request {
    #[prost(bytes = "bytes", tag = "1")]
    key: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    value: Bytes,
}

#[derive(Message)]
struct RangeResponse {
    #[prost(message, repeated, tag = "2")]
    entries: Vec<KeyValue>,
}

#[derive(Message)]
struct KeyValue {
    #[prost(bytes = "bytes", tag = "5")]
    value: Bytes,
}

#[derive(Message)]
struct StatusResponse {
    #[prost(message, required, tag = "1")]
    header: ResponseHeader,
    #[prost(uint64, tag = "4")]
    leader: u64,
}

#[derive(Message)]
struct ResponseHeader {
    #[prost(uint64, tag = "2")]
    member: u64,
}

/// A flag for compression, and a length.
const PREFIX: usize = 5;

pub struct Connection(SendRequest<Bytes>);

impl Connection {
    async fn call<R: Message + Default>(&self, uri: &'static str, request: Request) -> Result<R> {
        let mut bytes = Vec::with_capacity(PREFIX + request.encoded_len());
        bytes.put_u8(0);
        bytes.put_u32(request.encoded_len().try_into()?);
        request.encode(&mut bytes)?;
        let head = http::Request::post(http::Uri::from_static(uri));
        let head = head.header("content-type", "application/grpc").header("te", "trailers");
        let (response, mut body) =
            self.0.clone().ready().await?.send_request(head.body(())?, false)?;
        body.send_data(bytes.into(), true)?;

        let ((head, mut body), mut bytes) = (response.await?.into_parts(), Vec::new());
        while let Some(chunk) = body.data().await.transpose()? {
            body.flow_control().release_capacity(chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        let trailers = body.trailers().await?.unwrap_or(head.headers);
        ensure!(trailers.get("grpc-status").is_some_and(|it| it == "0"), "{trailers:?}");
        Ok(R::decode(bytes.get(PREFIX..).context("the response is empty")?)?)
    }
}

impl Client for Connection {
    fn start(servers: &mut Servers) -> Result<()> {
        let url = |address: SocketAddr| format!("http://{address}");
        let (peers, clients) = (servers.peer_addresses.map(url), servers.client_addresses.map(url));
        let cluster = [0, 1, 2].map(|rank| format!("p{rank}={}", peers[rank])).join(",");
        (0..3).try_for_each(|rank| {
            let (peer, client) = (&peers[rank], &clients[rank]);
            let mut etcd = Command::new("etcd");
            etcd.args(["--name", &format!("p{rank}"), "--initial-cluster", &cluster]);
            etcd.args(["--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]);
            etcd.args(["--listen-client-urls", client, "--advertise-client-urls", client]);
            // Or it would log each request that takes more than 100 ms.
            etcd.args(["--logger", "zap", "--log-level", "error"]);
            servers.spawn(&mut etcd).context("this row needs etcd (Debian: etcd-server)")
        })
    }

    async fn connect(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = h2::client::handshake(stream).await?;
        tokio::task::spawn_local(connection);
        Ok(Self(sender))
    }

    fn share(&self) -> Self {
        Self(self.0.clone())
    }

    async fn is_at_leader(&mut self) -> Result<bool> {
        let uri = "http://localhost/etcdserverpb.Maintenance/Status";
        let status: StatusResponse = self.call(uri, Request::default()).await?;
        Ok(status.header.member == status.leader)
    }

    async fn put(&mut self, key: Bytes, value: Bytes) -> Result<()> {
        self.call("http://localhost/etcdserverpb.KV/Put", Request { key, value }).await
    }

    async fn get(&mut self, key: Bytes) -> Result<Bytes> {
        let (uri, value) = ("http://localhost/etcdserverpb.KV/Range", Bytes::new());
        let mut range: RangeResponse = self.call(uri, Request { key, value }).await?;
        Ok(range.entries.pop().context("the key is missing")?.value)
    }
}
