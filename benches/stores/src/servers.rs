//! Three child processes on loopback, with a folder on the disk that holds the build.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result};
use tempfile::TempDir;

pub struct Servers {
    pub peer_addresses: [SocketAddr; 3],
    pub client_addresses: [SocketAddr; 3],
    pub folder: TempDir,
    children: Vec<Child>,
}

impl Servers {
    pub fn new() -> Result<Self> {
        // Not 127.0.0.1, whose free ports outgoing connections may take at any moment.
        let listeners = (0..6).map(|_| TcpListener::bind("127.0.0.2:0"));
        let listeners = listeners.collect::<io::Result<Vec<_>>>()?;
        let all = listeners.iter().map(TcpListener::local_addr).collect::<io::Result<Vec<_>>>()?;
        // The usual temporary folder may be in memory, where syncing costs nothing.
        let folder = tempfile::tempdir_in(env::current_exe()?.with_file_name(""))?;
        let (peer_addresses, client_addresses) = (all[..3].try_into()?, all[3..].try_into()?);
        Ok(Self { peer_addresses, client_addresses, folder, children: Vec::new() })
    }

    pub fn spawn(&mut self, command: &mut Command) -> Result<()> {
        let child = command.current_dir(&self.folder).stderr(Stdio::null()).spawn();
        self.children.push(child.with_context(|| format!("cannot run {command:?}"))?);
        Ok(())
    }

    /// The user and system time of all three.
    pub fn cpu_seconds(&self) -> Result<f64> {
        Ok(self.children.iter().map(workloads::cpu_seconds_of).sum())
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        for child in &mut self.children {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
