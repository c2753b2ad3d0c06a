//! The file of a gateway. Reading it opens no socket and loads no library.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kompics_net::sockets::Address;
use kompics_services::gateway::{Config, Consumer, Route, Strategy};

use super::field::{Field, Table};
use super::hosts::{self, Written};
use super::names::Names;
use super::{Certificates, MOST_BYTES, Source, document};
use crate::error::{Error, Result, excerpt};

/// Of suppliers, and of consumers.
const MOST_PEERS: usize = 10_000;
const MOST_FILTERS: usize = 256;
const MOST_CONNECTIONS: u64 = 1_000_000;
const LONGEST_PAYLOAD: u64 = 1 << 30;
const LONGEST_QUEUE: u64 = 1 << 40;

const STRATEGIES: [&str; 3] = ["reactive", "pool", "thread-per-consumer"];

pub(crate) struct GatewayFile {
    pub(crate) source: Arc<Source>,
    pub(crate) suppliers: Vec<Peer>,
    pub(crate) consumers: Vec<Peer>,
    pub(crate) filters: Vec<Filter>,
    /// All but the peers and the stages.
    pub(crate) config: Config,
    pub(crate) certificates: Option<(Certificates, Range<usize>)>,
}

pub(crate) struct Peer {
    pub(crate) name: String,
    pub(crate) address: Written,
    pub(crate) is_dialled: bool,
    pub(crate) is_suspended: bool,
    /// These two are for consumers only.
    pub(crate) queue_bytes: usize,
    pub(crate) is_lossless: bool,
}

pub(crate) struct Filter {
    pub(crate) name: String,
    pub(crate) library: (PathBuf, Range<usize>),
    pub(crate) argument: String,
    pub(crate) routes: Option<BTreeSet<u32>>,
    pub(crate) is_suspended: bool,
}

impl GatewayFile {
    /// What the gateway's own certificate is for.
    pub(crate) const NAME: &str = "gateway";

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let source = Arc::new(Source::read(path, MOST_BYTES)?);
        Self::parse(&source).map_err(|error| error.within(&source))
    }

    /// Whether a file of any kind is meant to be a gateway's.
    pub(crate) fn is_at(path: &Path) -> bool {
        let has_routes =
            |source| document(&source).is_ok_and(|it| it.get_ref().contains_key("routes"));
        Source::read(path, MOST_BYTES).is_ok_and(has_routes)
    }

    pub(crate) fn peers(&self) -> impl Iterator<Item = &Peer> {
        self.suppliers.iter().chain(&self.consumers)
    }

    /// Those that need a certificate. A supplier and a consumer may be one peer.
    pub(crate) fn names(&self) -> Vec<String> {
        let names = BTreeSet::from_iter(self.peers().map(|peer| &*peer.name).chain([Self::NAME]));
        names.into_iter().map(String::from).collect()
    }

    fn parse(source: &Arc<Source>) -> Result<Self> {
        let document = document(source)?;
        let tables = ["suppliers", "consumers", "routes", "filters", "tls"];
        let keys =
            [&tables[..], &["strategy", "workers", "longest_payload", "connections", "drain_time"]]
                .concat();
        let file = Table::new(document.get_ref(), 0..0).with_keys(&keys)?;
        let (suppliers, _) = named(&file, "suppliers", "supplier", MOST_PEERS)?;
        let (consumers, names) = named(&file, "consumers", "consumer", MOST_PEERS)?;
        let (filters, _) = named(&file, "filters", "filter", MOST_FILTERS)?;
        let peers = |fields: &[Field], keys: &[&str]| -> Result<Vec<_>> {
            let keys = [&["listen", "connect", "suspended"], keys].concat();
            fields.iter().map(|field| peer(field, &keys)).collect()
        };
        let (suppliers, consumers) =
            (peers(&suppliers, &[])?, peers(&consumers, &["queue", "lossless"])?);

        let defaults = Config::default();
        let payload_bytes = file.optional("longest_payload", |it| it.size(LONGEST_PAYLOAD))?;
        let connections = file.optional("connections", |it| it.number(1..=MOST_CONNECTIONS))?;
        // Required, so that a file that is caught half written is less likely to pass for a good one.
        let table = file.require("routes", "[routes], and under it 1 = [\"CONSUMER\"]")?.table()?;
        let config = Config {
            routes: routes(&table, &names)?,
            strategy: strategy(&file, consumers.len())?,
            payload_bytes: payload_bytes.map_or(defaults.payload_bytes, |bytes| bytes as u32),
            connections: connections.map_or(defaults.connections, |most| most as usize),
            drain_time: file
                .optional("drain_time", Field::duration)?
                .unwrap_or(defaults.drain_time),
            ..defaults
        };
        let filters = filters.iter().map(|field| filter(field, source)).collect::<Result<_>>()?;
        let certificates = Certificates::parse(source, &file)?;
        let file =
            Self { source: source.clone(), suppliers, consumers, filters, config, certificates };
        file.check_addresses().map(|()| file)
    }

    fn check_addresses(&self) -> Result<()> {
        let mut owners = HashMap::new();
        let listeners = self.peers().filter(|peer| !peer.is_dialled);
        // Several peers may be dialled at one address, but not at one of the gateway's own.
        for peer in listeners.chain(self.peers().filter(|peer| peer.is_dialled)) {
            let (name, (address, span)) = (&peer.name, &peer.address);
            let aliases = aliases(address).filter(|_| peer.is_dialled);
            if let Some(owner) = aliases.chain([address.clone()]).find_map(|it| owners.get(&it)) {
                let error = Error::new(format!("`{name}` has the same address as `{owner}`"));
                return Err(error.at(span.clone()));
            }
            owners.extend((!peer.is_dialled).then(|| (address.clone(), name)));
        }
        Ok(())
    }
}

/// The other addresses of listeners that a call to this host would reach.
fn aliases(address: &Address) -> impl Iterator<Item = Address> {
    let (host, port) = address.place().rsplit_once(':').unwrap_or_default();
    let hosts: &[&str] = match &*host.to_lowercase() {
        "localhost" => &["127.0.0.1", "[::1]", "0.0.0.0", "[::]"],
        "127.0.0.1" => &["localhost", "0.0.0.0", "[::]"],
        "[::1]" => &["localhost", "[::]"],
        _ => &[],
    };
    hosts.iter().filter_map(move |host| format!("{host}:{port}").parse().ok())
}

/// The entries of a table that may be missing.
fn named<'a>(
    file: &Table<'a>,
    key: &str,
    kind: &'static str,
    most: usize,
) -> Result<(Vec<Field<'a>>, Names)> {
    let fields = file.optional(key, Field::table)?.map(|table| table.fields).unwrap_or_default();
    if let Some(excess) = fields.get(most) {
        return Err(excess.error(format!("the limit is {most} {key}")));
    }
    Names::of_kind(kind, &fields).map(|names| (fields, names))
}

fn flag(table: &Table, key: &str) -> Result<bool> {
    Ok(table.optional(key, Field::flag)?.unwrap_or(false))
}

fn peer(field: &Field, keys: &[&str]) -> Result<Peer> {
    let (name, table) = (field.key, field.table()?.with_keys(keys)?);
    let help = "`listen = \"HOST:PORT\"` lets it connect, and `connect = \"HOST:PORT\"` dials it";
    let place = match (table.get("listen"), table.get("connect")) {
        (Some(place), None) | (None, Some(place)) => place,
        (None, None) => return Err(field.error(format!("`{name}` has no address")).help(help)),
        (Some(_), Some(second)) => {
            return Err(second
                .error(format!("`{name}` has both `listen` and `connect`"))
                .help(help));
        }
    };
    let address = hosts::address(place).map_err(|it| it.help("write HOST:PORT or unix://PATH"))?;
    if address.0.scheme() == "udp" {
        return Err(place.error("a gateway cannot use UDP"));
    }
    let queue_bytes = table.optional("queue", |queue| queue.size(LONGEST_QUEUE))?;
    Ok(Peer {
        name: name.into(),
        address,
        is_dialled: place.key == "connect",
        is_suspended: flag(&table, "suspended")?,
        queue_bytes: queue_bytes.unwrap_or(Consumer::QUEUE_BYTES),
        is_lossless: flag(&table, "lossless")?,
    })
}

fn routes(table: &Table, names: &Names) -> Result<BTreeMap<u32, Route>> {
    let mut routes = BTreeMap::new();
    for field in &table.fields {
        let refuse = |message: String| Error::new(message).at(field.key_span.clone());
        let key = field.key.trim().to_lowercase();
        let (digits, radix) = key.strip_prefix("0x").map_or((&*key, 10), |digits| (digits, 16));
        let number = u32::from_str_radix(digits, radix).map_err(|_| {
            refuse(format!("`{}` is not a route", excerpt(field.key))).help(format!(
                "a route is a number from 0 to {}, and other settings come before the first table",
                u32::MAX
            ))
        })?;
        let (list, is_suspended) = match field.table() {
            Ok(table) => {
                let table = table.with_keys(&["to", "suspended"])?;
                (table.require("to", "to = [\"CONSUMER\"]")?.clone(), flag(&table, "suspended")?)
            }
            Err(_) => (field.clone(), false),
        };
        let mut consumers = BTreeSet::new();
        for item in list.list(MOST_PEERS)? {
            let name = names.of(names.read(&item)?);
            if !consumers.insert(name.to_string()) {
                return Err(item.error(format!("route {number} has `{name}` twice")));
            }
        }
        if routes.insert(number, Route { consumers, is_suspended }).is_some() {
            return Err(refuse(format!("route {number} is there twice")));
        }
    }
    Ok(routes)
}

fn strategy(file: &Table, consumers: usize) -> Result<Strategy> {
    let workers = file.optional("workers", |field| field.number(1..=Config::THREADS as u64))?;
    let strategy = file.optional("strategy", |field| {
        match &*field.text()?.to_lowercase().replace([' ', '_'], "-") {
            "reactive" => Ok(Strategy::Reactive),
            "pool" => {
                let cores = kompics::Config::default().workers.min(Config::THREADS);
                Ok(Strategy::Pool(workers.map_or(cores, |workers| workers as usize)))
            }
            "thread-per-consumer" if consumers > Config::THREADS => {
                Err(field.error(format!("this allows at most {} consumers", Config::THREADS)))
            }
            "thread-per-consumer" => Ok(Strategy::ThreadPerConsumer),
            _ => Err(field.blame(Error::unknown("strategy", field.text()?, STRATEGIES))),
        }
    })?;
    match (strategy, file.get("workers")) {
        // With another strategy it stays in the file, for the way back.
        (None, Some(workers)) => {
            Err(workers.error("only a pool has `workers`").help("add strategy = \"pool\""))
        }
        _ => Ok(strategy.unwrap_or_default()),
    }
}

fn filter(field: &Field, source: &Source) -> Result<Filter> {
    let table = field.table()?.with_keys(&["library", "argument", "routes", "suspended"])?;
    let library = table.require("library", "library = \"libfilter.so\"")?;
    let route = |item: &Field| item.number(0..=u32::MAX.into()).map(|number| number as u32);
    Ok(Filter {
        name: field.key.into(),
        library: (source.beside(library.text()?), library.span.clone()),
        argument: table.optional("argument", Field::exact_text)?.unwrap_or_default().into(),
        routes: table.optional("routes", |it| it.list(usize::MAX)?.iter().map(route).collect())?,
        is_suspended: flag(&table, "suspended")?,
    })
}

/// What it says, with the defaults filled in.
impl fmt::Display for GatewayFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Config { routes, strategy, payload_bytes, connections, drain_time, .. } = &self.config;
        let note = |is_so: bool, note: &'static str| if is_so { note } else { "" };
        let suspended = |is_suspended| note(is_suspended, ", suspended");
        let drain_time = humantime::format_duration(*drain_time);
        match strategy {
            Strategy::Reactive => write!(f, "reactive"),
            Strategy::Pool(workers) => write!(f, "a pool of {workers}"),
            Strategy::ThreadPerConsumer => write!(f, "a thread for each consumer"),
        }?;
        let tls = note(self.certificates.is_some(), ", TLS");
        write!(f, ", payloads up to {payload_bytes} bytes, {connections} connections")?;
        writeln!(f, ", {drain_time} to drain{tls}")?;
        let place = |Peer { name, address: (address, _), is_dialled, is_suspended, .. }: &Peer| {
            let verb = if *is_dialled { "is dialled at" } else { "connects to" };
            format!("{name} {verb} {address}{}", suspended(*is_suspended))
        };
        self.suppliers.iter().try_for_each(|peer| writeln!(f, "supplier {}", place(peer)))?;
        for peer in &self.consumers {
            let lossless = note(peer.is_lossless, ", lossless");
            writeln!(f, "consumer {}, queues {} bytes{lossless}", place(peer), peer.queue_bytes)?;
        }
        for Filter { name, library: (path, _), argument, routes, is_suspended } in &self.filters {
            let routes = routes.as_ref().map_or("all routes".into(), |it| format!("routes {it:?}"));
            let (path, suspended) = (path.display(), suspended(*is_suspended));
            writeln!(f, "filter {name} is {path} with {argument:?}, on {routes}{suspended}")?;
        }
        routes.iter().try_for_each(|(number, Route { consumers, is_suspended })| {
            writeln!(f, "route {number} goes to {consumers:?}{}", suspended(*is_suspended))
        })
    }
}
