//! Where a file's processes are, and how they know each other.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kompics::Provides;
use kompics_net::sockets::{Address, BindError, Listener, SocketNetwork, Tls};
use kompics_net::{Group, Network, ProcessId};

use super::field::{Field, Table};
use super::names::Names;
use super::source::Source;
use super::{MOST_BYTES, MOST_PROCESSES};
use crate::error::{Error, Result, excerpt};

/// What the authority's files are called, in place of a process's name.
pub(crate) const AUTHORITY: &str = "ca";

/// The part of a file that every command for real hosts shares: `[tls]`, and each process's
/// `address` and `listen`. The caller looks at any other keys.
pub(crate) struct Hosts {
    source: Arc<Source>,
    pub(super) names: Names,
    places: Vec<Place>,
    certificates: Option<(Certificates, Range<usize>)>,
}

/// An address, and where the file has it.
pub(crate) type Written = (Address, Range<usize>);

/// Where a process is, in the file and on the network.
struct Place {
    span: Range<usize>,
    address: Option<Written>,
    listen: Option<Written>,
}

/// The folder that `[tls]` names.
#[derive(Clone)]
pub(crate) struct Certificates(pub(crate) PathBuf);

/// One process, listening and ready to dial its peers.
pub(crate) struct Member {
    pub(crate) group: Group,
    pub(crate) listener: Listener,
    pub(crate) addresses: Vec<String>,
    pub(crate) names: Vec<String>,
}

impl Hosts {
    /// Reads this part of a file of any kind.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let source = Arc::new(Source::read(path, MOST_BYTES)?);
        let parse = || Self::parse(&source, &Table::new(super::document(&source)?.get_ref(), 0..0));
        parse().map_err(|error| error.within(&source))
    }

    pub(super) fn parse(source: &Arc<Source>, file: &Table) -> Result<Self> {
        let processes = processes(file)?;
        let place = |field: &Field| {
            let table = field.table()?;
            let (address, listen) =
                (table.optional("address", address)?, table.optional("listen", address)?);
            if let (Some((address, _)), Some((listen, span))) = (&address, &listen)
                && address.scheme() != listen.scheme()
            {
                let error = Error::new("`listen` and `address` have different transports");
                return Err(error.at(span.clone()));
            }
            Ok(Place { span: field.key_span.clone(), address, listen })
        };
        let certificates = Certificates::parse(source, file)?;
        let names = Names::new(&processes.fields)?;
        let places = processes.fields.iter().map(place).collect::<Result<_>>()?;
        Ok(Self { source: source.clone(), names, places, certificates })
    }

    pub(crate) fn process(&self, name: &str) -> Result<ProcessId> {
        self.names.find(name)
    }

    /// By rank.
    pub(crate) fn names(&self) -> Vec<String> {
        ProcessId::all(self.places.len()).map(|process| self.names.of(process).into()).collect()
    }

    pub(crate) fn certificates(&self) -> Option<&Certificates> {
        self.certificates.as_ref().map(|(certificates, _)| certificates)
    }

    /// Loads the process's certificate, and listens on its address. `unencrypted` is the user's
    /// leave to do so with no TLS where other hosts can reach it.
    pub(crate) fn join(&self, me: ProcessId, unencrypted: bool) -> Result<Member> {
        let addresses = self.addresses()?;
        let Place { address, listen, .. } = &self.places[me.rank()];
        let own = listen.as_ref().or(address.as_ref()).expect("all have an address");
        let listener = self.listen(me, own, unencrypted)?;
        Ok(Member {
            group: Group::new(me, addresses.len()),
            listener,
            addresses,
            names: self.names(),
        })
    }

    /// Listens on any of the process's addresses, under the same rule and with the same TLS.
    pub(crate) fn listen(
        &self,
        me: ProcessId,
        (address, span): &Written,
        unencrypted: bool,
    ) -> Result<Listener> {
        bind(address, self.tls(me)?, unencrypted).map_err(|error| self.point(span, error))
    }

    /// The process's own, if the file has `[tls]`.
    fn tls(&self, me: ProcessId) -> Result<Option<Tls>> {
        let Some((files, span)) = &self.certificates else { return Ok(None) };
        files.tls(self.names.of(me)).map(Some).map_err(|error| self.point(span, error))
    }

    /// The address of every process, by rank.
    fn addresses(&self) -> Result<Vec<String>> {
        let mut owners = HashMap::new();
        let address = |process: ProcessId| {
            let name = self.names.of(process);
            let Some((address, span)) = &self.places[process.rank()].address else {
                let error = Error::new(format!("`{name}` has no address"));
                return Err(self.blame(process, error.help("add address = \"HOST:PORT\"")));
            };
            let problem = match owners.insert(address, name) {
                Some(owner) => format!("`{name}` has the same address as `{owner}`"),
                None if address.scheme() == "udp" && self.certificates.is_some() => {
                    "UDP cannot carry TLS".into()
                }
                None => return Ok(address.to_string()),
            };
            Err(self.point(span, Error::new(problem)))
        };
        ProcessId::all(self.places.len()).map(address).collect()
    }

    /// Points an error at a process.
    pub(crate) fn blame(&self, process: ProcessId, error: Error) -> Error {
        self.point(&self.places[process.rank()].span, error)
    }

    fn point(&self, span: &Range<usize>, error: Error) -> Error {
        error.at(span.clone()).within(&self.source)
    }
}

impl Certificates {
    /// With where the file has the folder.
    pub(super) fn parse(source: &Source, file: &Table) -> Result<Option<(Self, Range<usize>)>> {
        file.optional("tls", |field| {
            let table = field.table()?.with_keys(&["directory"])?;
            let directory = table.require("directory", "directory = \"certs\"")?;
            Ok((Self(source.beside(directory.text()?)), directory.span.clone()))
        })
    }

    pub(crate) fn tls(&self, name: &str) -> Result<Tls> {
        let tls =
            Tls::from_files(self.certificate(AUTHORITY), self.certificate(name), self.key(name));
        let help = "the `certs` command makes these files; this host needs ca.crt and its own two";
        let tls = tls.map_err(|error| Error::new(error).help(help))?;
        if !tls.is_for(name) {
            let path = self.certificate(name);
            let error = Error::new(format!("{} is not a certificate for `{name}`", path.display()));
            return Err(error.help("it needs the process's name as a DNS name"));
        }
        Ok(tls)
    }

    pub(crate) fn certificate(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.crt"))
    }

    pub(crate) fn key(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.key"))
    }
}

impl Member {
    pub(crate) fn network(self, port: Provides<Network>) -> SocketNetwork {
        SocketNetwork::new(port, self.group, self.listener, self.addresses).with_names(self.names)
    }
}

pub(crate) fn bind(address: &Address, tls: Option<Tls>, unencrypted: bool) -> Result<Listener> {
    let bound = match tls {
        Some(tls) => Listener::bind_tls(&address.to_string(), tls),
        None if unencrypted => Listener::bind_unencrypted(&address.to_string()),
        None => Listener::bind(&address.to_string()),
    };
    bound.map_err(|error| match error {
        BindError::NotLoopback { address } => {
            Error::new(format!("will not listen on {address}, which other hosts can reach")).help(
                "connections would be neither authenticated nor encrypted; add [tls] with \
                 directory = \"certs\" to the file, or on a network that you trust, --unencrypted",
            )
        }
        error => Error::new(error),
    })
}

pub(super) fn processes<'a>(file: &Table<'a>) -> Result<Table<'a>> {
    let processes = file.require("processes", "a [processes.NAME] for each process")?.table()?;
    if processes.fields.is_empty() {
        return Err(processes.error("there is no process").help("add [processes.p1]"));
    }
    if let Some(excess) = processes.fields.get(MOST_PROCESSES) {
        return Err(excess.error(format!("the limit is {MOST_PROCESSES} processes")));
    }
    Ok(processes)
}

pub(super) fn address(field: &Field) -> Result<Written> {
    let text = field.text()?;
    let cause = match text.parse::<Address>() {
        Ok(address) if !["tcp", "udp", "unix"].contains(&address.scheme()) => {
            "its scheme is not tcp, udp or unix"
        }
        Ok(address) if address.port() == Some(0) => "others cannot dial port 0",
        Ok(address) => return Ok((address, field.span.clone())),
        Err(error) => error.cause(),
    };
    let error = field.error(format!("`{}` is not an address: {cause}", excerpt(text)));
    Err(error.help("write HOST:PORT, udp://HOST:PORT or unix://PATH"))
}
