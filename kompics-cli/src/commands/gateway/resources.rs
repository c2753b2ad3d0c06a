//! The listeners and libraries that a gateway's file names, which a reload keeps where it can.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant, SystemTime};

use kompics_net::sockets::{Address, Listener, Tls};
use kompics_net::streams::{Dial, Listen};
use kompics_services::gateway::{Config, Consumer, Endpoint, Plugin, Stage, Supplier};

use crate::error::{Error, Result};
use crate::file::{self, Filter, GatewayFile, Peer};

/// How long the gateway's threads may take to close a listener that a reload has removed.
const RELEASE_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Resources {
    unencrypted: bool,
    /// `None` before the first file.
    has_tls: Option<bool>,
    listeners: HashMap<Address, Listener>,
    /// The addresses that the last reload has given up.
    released: HashSet<Address>,
    stages: HashMap<Origin, Stage>,
}

/// While this stays the same, a stage keeps its filter, and so its state.
#[derive(PartialEq, Eq, Hash)]
struct Origin {
    name: String,
    argument: String,
    /// The library's device, inode, length, and time of change.
    file: Option<(u64, u64, u64, Option<SystemTime>)>,
}

impl Resources {
    pub(super) fn new(unencrypted: bool) -> Self {
        Self { unencrypted, ..Self::default() }
    }

    /// Opens what the file needs beyond these, and leaves these as they are.
    pub(super) fn renew(&self, file: &GatewayFile) -> Result<(Config, Self)> {
        let point = |span: &Range<usize>| {
            let span = span.clone();
            move |error: Error| error.at(span).within(&file.source)
        };
        let has_tls = Some(file.certificates.is_some());
        if self.has_tls.is_some() && self.has_tls != has_tls {
            // The connections that a reload keeps would not be what the file says.
            return Err(Error::new("a reload cannot add or remove [tls]").help("restart instead"));
        }
        let tls = file.certificates.as_ref();
        let tls = tls.map(|(files, span)| files.tls(GatewayFile::NAME).map_err(point(span)));
        let tls = tls.transpose()?;

        let (mut config, mut next) = (file.config.clone(), Self::new(self.unencrypted));
        for filter in &file.filters {
            config.stages.push(self.stage(filter, &mut next).map_err(point(&filter.library.1))?);
        }
        // Last, since a caller that gets in is cut off if the file is refused after all.
        let mut endpoint = |peer: &Peer| {
            self.endpoint(peer, tls.clone(), &mut next).map_err(point(&peer.address.1))
        };
        for peer in &file.suppliers {
            let supplier = Supplier { endpoint: endpoint(peer)?, is_suspended: peer.is_suspended };
            config.suppliers.insert(peer.name.clone(), supplier);
        }
        for peer @ &Peer { queue_bytes, is_lossless, is_suspended, .. } in &file.consumers {
            let consumer =
                Consumer { endpoint: endpoint(peer)?, queue_bytes, is_lossless, is_suspended };
            config.consumers.insert(peer.name.clone(), consumer);
        }
        let released = self.listeners.keys().filter(|it| !next.listeners.contains_key(it));
        Ok((config, Self { has_tls, released: released.cloned().collect(), ..next }))
    }

    fn stage(&self, filter: &Filter, next: &mut Self) -> Result<Stage> {
        let Filter { name, library: (path, _), argument, routes, is_suspended } = filter;
        let file =
            path.metadata().ok().map(|it| (it.dev(), it.ino(), it.len(), it.modified().ok()));
        let origin = Origin { name: name.clone(), argument: argument.clone(), file };
        let mut stage = match self.stages.get(&origin) {
            Some(stage) => stage.clone(),
            None => Stage::new(name, Plugin::load(path, argument).map_err(Error::new)?),
        };
        (stage.routes, stage.is_suspended) = (routes.clone(), *is_suspended);
        next.stages.insert(origin, stage.clone());
        Ok(stage)
    }

    fn endpoint(&self, peer: &Peer, tls: Option<Tls>, next: &mut Self) -> Result<Endpoint> {
        let (name, (address, _)) = (&peer.name, &peer.address);
        if peer.is_dialled {
            let secure = |dial: Dial, tls| dial.with_tls(tls, name);
            return Ok(Endpoint::Connect(tls.into_iter().fold(Dial::to(address.clone()), secure)));
        }
        let listener = match self.listeners.get(address) {
            Some(listener) => tls.into_iter().fold(listener.clone(), Listener::with_tls),
            None => self.bind(address, tls)?,
        };
        next.listeners.insert(address.clone(), listener.clone());
        Ok(Endpoint::Listen(Listen::on(listener).only_for(name)))
    }

    fn bind(&self, address: &Address, tls: Option<Tls>) -> Result<Listener> {
        let began = Instant::now();
        loop {
            match file::bind(address, tls.clone(), self.unencrypted) {
                Err(_) if self.released.contains(address) && began.elapsed() < RELEASE_TIME => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                bound => return bound,
            }
        }
    }
}
