//! What a gateway is told to be.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kompics_net::sockets::{Address, Listener};
use kompics_net::streams::{Dial, Listen};

use super::{Error, Stage};

/// Everything about a gateway. To change a running one, change a clone of its configuration: clones
/// share their listeners and the state of their stages.
#[derive(Clone)]
pub struct Config {
    /// Those that send frames, by name.
    pub suppliers: BTreeMap<String, Supplier>,
    /// Those that get frames, by name.
    pub consumers: BTreeMap<String, Consumer>,
    /// Frames for any other route are counted and dropped.
    pub routes: BTreeMap<u32, Route>,
    /// A frame passes these in order, before it is routed.
    pub stages: Vec<Stage>,
    /// Default: [`Strategy::Reactive`].
    pub strategy: Strategy,
    /// A supplier that announces a longer payload is disconnected. Default: 16 MiB.
    pub payload_bytes: u32,
    /// The most connections that are accepted from all suppliers. One more is closed at once. They do
    /// not take the place of a consumer's, for which they may be waiting. Default: 16,384.
    pub connections: usize,
    /// When a peer is removed or the gateway stops, a supplier is read for at most this long, and a
    /// consumer is given up once it has taken nothing for this long. Default: 2 s.
    pub drain_time: Duration,
}

/// How a peer and the gateway meet. A [`Listener`] or an [`Address`] converts into one.
#[derive(Clone)]
pub enum Endpoint {
    /// The peer connects.
    Listen(Listen),
    /// The gateway dials, with back-off, whenever there is no connection.
    Connect(Dial),
}

/// A peer that sends frames, over any number of connections.
#[derive(Clone)]
pub struct Supplier {
    /// Where it is.
    pub endpoint: Endpoint,
    /// Its frames wait, and soon so does it.
    pub is_suspended: bool,
}

/// A peer that gets frames, over one connection. A new connection takes the place of the old.
#[derive(Clone)]
pub struct Consumer {
    /// Where it is.
    pub endpoint: Endpoint,
    /// How much may wait for it. Default: 16 MiB.
    pub queue_bytes: usize,
    /// Whether a full queue slows the suppliers. Otherwise the queue is dropped, and the consumer is
    /// disconnected.
    pub is_lossless: bool,
    /// Its frames wait in its queue, as if it were congested.
    pub is_suspended: bool,
}

/// Where the frames of one route go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    /// Their names. With none, the frames are discarded.
    pub consumers: BTreeSet<String>,
    /// Its frames wait, with all that follows them on the same connection.
    pub is_suspended: bool,
}

/// Which threads run the gateway's components. Under each, one more waits for the sockets and
/// reads them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// One thread for all.
    #[default]
    Reactive,
    /// So many threads, each of which runs whichever is ready.
    Pool(usize),
    /// Each consumer is an Active Object, with a thread of its own. The rest share one.
    ThreadPerConsumer,
}

impl Default for Config {
    fn default() -> Self {
        let (suppliers, consumers, routes, stages, strategy) = Default::default();
        let (payload_bytes, connections, drain_time) = (16 << 20, 16_384, Duration::from_secs(2));
        Self {
            suppliers,
            consumers,
            routes,
            stages,
            strategy,
            payload_bytes,
            connections,
            drain_time,
        }
    }
}

impl Config {
    /// The most threads that a strategy may take.
    pub const THREADS: usize = 2048;

    /// Adds or replaces a supplier.
    #[must_use]
    pub fn with_supplier(mut self, name: &str, supplier: Supplier) -> Self {
        self.suppliers.insert(name.into(), supplier);
        self
    }

    /// Adds or replaces a consumer.
    #[must_use]
    pub fn with_consumer(mut self, name: &str, consumer: Consumer) -> Self {
        self.consumers.insert(name.into(), consumer);
        self
    }

    /// Adds or replaces a route.
    #[must_use]
    pub fn with_route(mut self, route: u32, to: impl IntoIterator<Item: ToString>) -> Self {
        let consumers = to.into_iter().map(|name| name.to_string()).collect();
        self.routes.insert(route, Route { consumers, is_suspended: false });
        self
    }

    /// Adds a stage after the others.
    #[must_use]
    pub fn with_stage(mut self, stage: Stage) -> Self {
        self.stages.push(stage);
        self
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let refuse = |reason| Err(Error::Config(reason));
        for (route, Route { consumers, .. }) in &self.routes {
            if let Some(name) = consumers.iter().find(|name| !self.consumers.contains_key(*name)) {
                return refuse(format!("route {route} leads to `{name}`, which is no consumer"));
            }
        }
        let suppliers = self.suppliers.iter().map(|(name, it)| (name, &it.endpoint));
        let consumers = self.consumers.iter().map(|(name, it)| (name, &it.endpoint));
        let mut owners = BTreeMap::new();
        for (name, endpoint) in suppliers.chain(consumers) {
            let address = endpoint.address();
            let is_reachable = address.is_built_in() && address.port() != Some(0);
            if address.scheme() == "udp" {
                return refuse(format!("`{name}` cannot use UDP"));
            } else if let Endpoint::Listen(listen) = endpoint {
                if let Some(owner) = owners.insert(listen.listener().id(), name) {
                    return refuse(format!("`{name}` has the same listener as `{owner}`"));
                }
            } else if !is_reachable {
                return refuse(format!("`{name}` is at {address}, which cannot be dialled"));
            }
        }
        let most = Self::THREADS;
        match self.strategy {
            Strategy::Pool(workers) if !(1..=most).contains(&workers) => {
                refuse(format!("a pool has from 1 to {most} workers, not {workers}"))
            }
            Strategy::ThreadPerConsumer if self.consumers.len() > most => {
                refuse(format!("with a thread for each, the limit is {most} consumers"))
            }
            _ => Ok(()),
        }
    }
}

impl Supplier {
    /// One that is not suspended.
    pub fn at(endpoint: impl Into<Endpoint>) -> Self {
        Self { endpoint: endpoint.into(), is_suspended: false }
    }
}

impl Consumer {
    /// The default for [`queue_bytes`](Self::queue_bytes).
    pub const QUEUE_BYTES: usize = 16 << 20;

    /// One with the default queue, which is neither lossless nor suspended.
    pub fn at(endpoint: impl Into<Endpoint>) -> Self {
        let (endpoint, queue_bytes) = (endpoint.into(), Self::QUEUE_BYTES);
        Self { endpoint, queue_bytes, is_lossless: false, is_suspended: false }
    }
}

impl Endpoint {
    /// Where the gateway listens, or what it dials.
    pub fn address(&self) -> &Address {
        match self {
            Self::Listen(listen) => listen.listener().address(),
            Self::Connect(dial) => dial.address(),
        }
    }
}

impl From<Listener> for Endpoint {
    fn from(listener: Listener) -> Self {
        Self::Listen(Listen::on(listener))
    }
}

impl From<Address> for Endpoint {
    fn from(address: Address) -> Self {
        Self::Connect(Dial::to(address))
    }
}
