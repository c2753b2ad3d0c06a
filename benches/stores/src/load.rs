//! The clients.

use std::cell::Cell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::task::{JoinSet, LocalSet};
use workloads::{Measurement, Trial, Workload};

use crate::servers::Servers;

const CLIENTS: u64 = 1000;
const VALUE_BYTES: usize = 1024;
const PATIENCE: Duration = Duration::from_secs(60);

/// One client's way to a store.
pub trait Client: Sized + 'static {
    fn start(servers: &mut Servers) -> Result<()>;
    async fn connect(address: SocketAddr) -> Result<Self>;
    /// Another client on the same connection.
    fn share(&self) -> Self;
    async fn is_at_leader(&mut self) -> Result<bool>;
    /// Returns once the write has been acknowledged.
    async fn put(&mut self, key: Bytes, value: Bytes) -> Result<()>;
    async fn get(&mut self, key: Bytes) -> Result<Bytes>;
}

/// The keys and values of the writes, by number.
struct Writes(Bytes);

impl Writes {
    fn new() -> Self {
        let mut noise = vec![0; 1 << 20];
        fastrand::Rng::with_seed(1).fill(&mut noise);
        Self(noise.into())
    }

    /// No two keys are the same, and they come in no order.
    fn entry(&self, number: u64) -> (Bytes, Bytes) {
        let hash = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let start = hash as usize % (self.0.len() - VALUE_BYTES);
        (format!("{hash:016x}").into(), self.0.slice(start..start + VALUE_BYTES))
    }
}

pub fn run<C: Client>(trial: Trial) -> Measurement {
    // Both protocols let clients share a connection, which saves both stores system calls.
    let sharing = if trial.workload == Workload::Kv { 100 } else { 1 };
    attempt::<C>(trial, sharing).unwrap_or_else(|error| panic!("{error:#}"))
}

fn attempt<C: Client>(trial: Trial, sharing: u64) -> Result<Measurement> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (tasks, writes, size) = (LocalSet::new(), Rc::new(Writes::new()), trial.size);
    let mut servers = Servers::new()?;
    C::start(&mut servers)?;
    let leader = tasks.block_on(&runtime, find_leader::<C>(&servers.client_addresses))?;
    let clients = tasks.block_on(&runtime, connect::<C>(leader, sharing))?;

    let before = servers.cpu_seconds()?;
    let mut measurement = trial.measure(|| {
        let sum = tasks.block_on(&runtime, write(clients, &writes, size));
        sum.unwrap_or_else(|error| panic!("{error:#}"))
    });
    measurement.cpu_seconds += servers.cpu_seconds()? - before;

    let follower = servers.client_addresses.into_iter().find(|address| *address != leader);
    tasks.block_on(&runtime, async {
        let mut client = C::connect(follower.expect("there are three")).await?;
        for (key, value) in (0..20).map(|step| writes.entry((size - 1) * step / 19)) {
            ensure!(client.get(key).await? == value, "a follower has a wrong value");
        }
        Ok(measurement)
    })
}

/// Both stores are fastest if no write has to be forwarded.
async fn find_leader<C: Client>(addresses: &[SocketAddr]) -> Result<SocketAddr> {
    let began = Instant::now();
    loop {
        let mut leader = None;
        let everybody_serves = async {
            for address in addresses {
                let mut client = C::connect(*address).await?;
                client.put("ready".into(), "yes".into()).await?;
                leader = client.is_at_leader().await?.then_some(*address).or(leader);
            }
            leader.context("there is no leader")
        };
        match tokio::time::timeout(PATIENCE, everybody_serves).await? {
            Err(_) if began.elapsed() < PATIENCE => tokio::time::sleep(PATIENCE / 1000).await,
            outcome => return outcome.context("the cluster has not come up"),
        }
    }
}

async fn connect<C: Client>(address: SocketAddr, sharing: u64) -> Result<Vec<C>> {
    let mut clients: Vec<C> = Vec::new();
    for number in 0..CLIENTS {
        let shared = clients.last().filter(|_| number % sharing > 0).map(C::share);
        clients.push(if let Some(client) = shared { client } else { C::connect(address).await? });
    }
    // Each has been accepted by the time that it is answered.
    let mut greetings = JoinSet::new();
    for mut client in clients {
        greetings.spawn_local(async move { client.is_at_leader().await.map(|_| client) });
    }
    greetings.join_all().await.into_iter().collect()
}

/// Each client has one write under way at a time. Returns the sum of the writes' numbers.
async fn write<C: Client>(clients: Vec<C>, writes: &Rc<Writes>, size: u64) -> Result<u64> {
    let (next, mut tasks) = (Rc::new(Cell::new(0)), JoinSet::new());
    for mut client in clients {
        let (next, writes) = (next.clone(), writes.clone());
        tasks.spawn_local(async move {
            let mut sum = 0;
            while next.get() < size {
                let number = next.replace(next.get() + 1);
                let (key, value) = writes.entry(number);
                client.put(key, value).await?;
                sum += number;
            }
            anyhow::Ok((sum, client))
        });
    }
    // Closing a connection is not part of the work, so none is closed before the end.
    let finished = tasks.join_all().await.into_iter();
    finished.map(|outcome| outcome.map(|(sum, _)| sum)).sum()
}
