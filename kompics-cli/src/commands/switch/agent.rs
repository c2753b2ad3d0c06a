//! `switch agent`.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::mpsc;

use kompics::System;
use kompics_check::Verdict;
use kompics_services::switch::limits::TOOLS;
use kompics_services::switch::{self, Setup, Tool};

use crate::error::{Error, Result};
use crate::file::SwitchFile;
use crate::real::{self, node};

/// The open files that are not tools' connections.
const RESERVED_FILES: usize = 64;

/// Run this host's agent
#[derive(clap::Args)]
pub(super) struct Agent {
    /// A file with the network, the groups and the tools to start on demand. Without one, the agent
    /// serves this host and this user
    file: Option<PathBuf>,
    /// Where tools connect [default: the file's, $KOMPICS_SWITCH, or else ~/.kompics-switch.sock]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// This host's name, which no other may have [default: the system's]
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// This host's address on the network of the others [default: the file's, or else by the route]
    #[arg(long, value_name = "ADDRESS", requires = "file")]
    interface: Option<Ipv4Addr>,
}

impl Agent {
    /// Runs until a signal comes, or a component faults.
    pub(super) fn execute(self) -> Result<Verdict> {
        let setup = self.host.as_deref().map_or_else(Setup::for_this_host, Setup::new);
        let setup = setup.map_err(|error| Error::new(error).help("choose another with --host"))?;
        let SwitchFile { socket, setup } = match &self.file {
            Some(file) => SwitchFile::read(file, setup, self.interface)?,
            None => SwitchFile { socket: None, setup },
        };
        let socket = self.socket.or(socket).unwrap_or_else(Tool::default_socket);
        let host = setup.host().to_string();
        real::log(tracing::Level::INFO);
        real::allow_files(TOOLS + RESERVED_FILES);
        let (stop, stops) = mpsc::channel();
        node::await_signals(move || _ = stop.send(()))?;

        let agent = switch::Agent::bind(&socket, setup).map_err(Error::new)?;
        // One component does nearly all the work, and a second worker would only look for some.
        let system = System::with_workers(1);
        system.setup(|cx| cx.compose(agent));
        tracing::info!("{host} serves tools on {}", socket.display());

        let handle = system.handle();
        std::thread::spawn(move || stops.recv().map(|()| handle.setup(|cx| cx.shutdown())));
        Ok(node::report_end(host, system.wait()))
    }
}
