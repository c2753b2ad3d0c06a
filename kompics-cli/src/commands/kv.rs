//! `kv`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use kompics::prelude::*;
use kompics_check::{Layers, Mount, Platform, Recorder, Timing, Verdict};
use kompics_net::ProcessId;
use kompics_protocols::replication::Settings;
use kompics_services::kv::{RedisServer, Replica};
use kompics_store::disk::Disk;

use crate::error::{Error, Result};
use crate::file::{self, StoreFile};
use crate::real::{self, node};

const EXAMPLES: &str = "\
Example:
  $0 kv cluster.toml --id p1 --data data/p1

cluster.toml has this for each replica:
  [processes.p1]
  address = \"127.0.0.1:7001\"
  client_address = \"127.0.0.1:6381\"";

/// The open files that are left for peers and the disk.
const RESERVED_FILES: usize = 256;

/// Run one replica of the key-value store, for Redis clients
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Kv {
    /// A file in which every process has an address and a client_address
    file: PathBuf,
    /// The name of this replica in the file
    #[arg(long, value_name = "NAME")]
    id: String,
    /// The folder for this replica's log and snapshots, which is made if it is missing
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// With no [tls] in the file, listen on addresses that other hosts can reach all the same
    #[arg(long)]
    unencrypted: bool,
    /// How long a command waits for a majority
    #[arg(long, value_name = "TIME", value_parser = timeout, default_value = "5s")]
    timeout: Duration,
    /// The most clients at once
    #[arg(long, value_name = "N", default_value_t = RedisServer::CLIENTS.try_into().unwrap())]
    clients: NonZeroUsize,
}

impl Kv {
    /// Runs until a signal comes, or a component faults.
    pub(super) fn execute(self) -> Result<Verdict> {
        let file = StoreFile::read(&self.file)?;
        let (me, names) = (file.hosts.process(&self.id)?, file.hosts.names());
        let name = &names[me.rank()];
        real::log(tracing::Level::INFO);
        let (stop, stops) = mpsc::channel();
        node::await_signals(move || _ = stop.send(()))?;

        // The others know its votes by its rank, so the folder is that rank's.
        let owner = format!("{name}, number {} of kv", me.rank() + 1);
        let disk = Disk::open(&self.data, &owner).map_err(Error::new)?;
        let member = file.hosts.join(me, self.unencrypted)?;
        let clients = file.listen(me, self.unencrypted)?;
        let (client_address, most_clients) = (clients.address().clone(), self.make_room());

        let settings =
            Settings { members: Some(file.members), timeout: self.timeout, ..Settings::default() };
        let (system, group) = (System::new(), member.group);
        system.setup(|cx| {
            let platform = Platform {
                group,
                timing: Timing { delay: settings.heartbeat / 2, losses: 0 },
                incarnation: node::incarnation(),
                network: cx.provide(|port| member.network(port)),
                storage: Some(Arc::new(move |cx: &mut Scope, port| disk.mount(cx, port)) as Mount),
                recorder: Recorder::none(),
            };
            platform.assemble(cx, |layers: &mut Layers| {
                let store = Replica::layer(layers, settings);
                let server = |cx: &mut Scope| RedisServer::new(cx, store, group, clients);
                layers.compose(|cx| server(cx).with_names(&names).with_most_clients(most_clients));
            });
        });
        tracing::info!("{name} serves clients on {client_address}");

        let handle = system.handle();
        std::thread::spawn(move || stops.recv().map(|()| handle.setup(|cx| cx.shutdown())));
        Ok(ProcessId::with_names(&names, || node::report_end(me, system.wait())))
    }

    /// Raises the limit on open files, and returns how many clients then fit.
    fn make_room(&self) -> usize {
        let wanted = self.clients.get();
        let files = real::allow_files(wanted.saturating_add(RESERVED_FILES));
        let most = wanted.min(files.saturating_sub(RESERVED_FILES).max(files / 2));
        if most < wanted {
            tracing::warn!("the limit of {files} open files leaves room for only {most} clients");
        }
        most
    }
}

fn timeout(text: &str) -> Result<Duration, String> {
    const SHORTEST: Duration = Duration::from_millis(100);
    let time = file::duration(text)?;
    (time >= SHORTEST).then_some(time).ok_or(format!("it must be at least {SHORTEST:?}"))
}
