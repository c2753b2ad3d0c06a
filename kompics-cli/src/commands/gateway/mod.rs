//! `gateway`.

mod resources;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use kompics::prelude::*;
use kompics_check::Verdict;
use kompics_services::gateway::Gateway as Running;
use signal_hook::consts::{SIGHUP, SIGUSR1};
use signal_hook::iterator::Signals;

use self::resources::Resources;
use crate::error::{Error, Result};
use crate::file::GatewayFile;
use crate::output::Output;
use crate::real::{self, node};

const EXAMPLES: &str = "\
Example:
  $0 gateway gateway.toml

gateway.toml:
  [suppliers.sensors]
  listen = \"127.0.0.1:9000\"

  [consumers.archive]
  connect = \"127.0.0.1:9001\"

  [routes]
  1 = [\"archive\"]

A frame is the payload's length and the route, each in 4 big-endian bytes, then the payload.
SIGHUP reads the file again, SIGUSR1 prints the counts as JSON, and SIGTERM stops.";

/// The open files that are not for peers.
const RESERVED_FILES: usize = 24;

/// Route frames from suppliers to consumers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Gateway {
    /// A file with the suppliers, the consumers and the routes
    file: PathBuf,
    /// With no [tls] in the file, listen on addresses that other hosts can reach all the same
    #[arg(long)]
    unencrypted: bool,
    /// Only print what the file says, with no socket opened and no library loaded
    #[arg(long)]
    dry_run: bool,
}

enum News {
    Reload,
    Count,
    Stop,
    Ended(Result<(), Fault>),
}

impl Gateway {
    /// Runs until a signal stops it, or a component faults.
    pub(super) fn execute(self) -> Result<Verdict> {
        if self.dry_run {
            let file = GatewayFile::read(&self.file)?;
            return Output::default().text(|| file.to_string()).map(|()| Verdict::Holds);
        }
        real::log(tracing::Level::INFO);
        let (tell, news) = mpsc::channel();
        await_signals(&tell)?;

        let file = read(&self.file)?;
        let (config, mut resources) = Resources::new(self.unencrypted).renew(&file)?;
        // The gateway brings its own threads.
        let system = System::with_workers(1);
        let (gateway, handle) =
            (Running::start(&system, config).map_err(Error::new)?, system.handle());
        std::thread::spawn(move || tell.send(News::Ended(system.wait())));
        tracing::info!("the gateway is running, with {}", summary(&file));

        let mut is_running = true;
        loop {
            match news.recv().expect("the signals' thread never ends") {
                News::Ended(end) => return Ok(node::report_end("the gateway", end)),
                _ if !is_running => {}
                News::Reload => {
                    if let Err(error) = self.reload(&gateway, &mut resources) {
                        error.print();
                        tracing::error!("the file is refused, and the gateway goes on as before");
                    }
                }
                News::Count => print_counts(&gateway).unwrap_or_else(|error| error.print()),
                News::Stop => {
                    is_running = false;
                    // Its hold on the listeners would let callers in whom nobody serves.
                    resources = Resources::new(self.unencrypted);
                    tracing::info!("the gateway is stopping");
                    // After a fault, `Ended` says why there are no counts.
                    gateway.clone().stop().iter().for_each(|counts| tracing::info!("{counts}"));
                    handle.setup(|cx| cx.shutdown());
                }
            }
        }
    }

    fn reload(&self, gateway: &Running, resources: &mut Resources) -> Result<()> {
        let file = read(&self.file)?;
        let (config, renewed) = resources.renew(&file)?;
        gateway.reconfigure(config).map_err(Error::new)?;
        *resources = renewed;
        tracing::info!("the gateway has reloaded, with {}", summary(&file));
        Ok(())
    }
}

/// Also makes room for the file's sockets. Suppliers get only what the consumers cannot need.
fn read(path: &Path) -> Result<GatewayFile> {
    let mut file = GatewayFile::read(path)?;
    let own = file.suppliers.len() + 2 * file.consumers.len() + RESERVED_FILES;
    let files = real::allow_files(own + file.config.connections);
    let most = files.saturating_sub(own).max(1);
    if most < file.config.connections {
        tracing::warn!("the limit of {files} open files leaves suppliers only {most} connections");
        file.config.connections = most;
    }
    Ok(file)
}

fn await_signals(tell: &mpsc::Sender<News>) -> Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGUSR1])
        .map_err(|error| Error::new(format!("cannot handle signals: {error}")))?;
    let (tell, stop) = (tell.clone(), tell.clone());
    std::thread::spawn(move || {
        for signal in signals.forever() {
            let _ = tell.send(if signal == SIGHUP { News::Reload } else { News::Count });
        }
    });
    node::await_signals(move || _ = stop.send(News::Stop))
}

fn print_counts(gateway: &Running) -> Result<()> {
    let counts = gateway.counts().map_err(Error::new)?;
    let line = serde_json::to_string(&counts).expect("its keys are texts and numbers");
    Output::default().text(|| line + "\n")
}

fn summary(GatewayFile { suppliers, consumers, filters, config, .. }: &GatewayFile) -> String {
    let counts = [suppliers.len(), consumers.len(), config.routes.len(), filters.len()];
    let nouns = counts.into_iter().zip(["supplier", "consumer", "route", "filter"]);
    let phrase = |(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    Vec::from_iter(nouns.map(phrase)).join(", ")
}
