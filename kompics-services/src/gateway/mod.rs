//! An application-level gateway, which routes frames from suppliers to consumers (Schmidt,
//! in *Design Patterns in Communications*, 2000). `docs/gateway.md` is its manual.
//!
//! ```
//! # extern crate kompics_core as kompics;
//! use std::io::{Read, Write};
//! use std::net::TcpStream;
//!
//! use kompics::System;
//! use kompics_net::sockets::Listener;
//! use kompics_services::gateway::{Config, Consumer, Gateway, Supplier};
//!
//! let (input, output) = (Listener::bind("127.0.0.1:0")?, Listener::bind("127.0.0.1:0")?);
//! let mut supplier = TcpStream::connect(input.address().to_string())?;
//! let mut consumer = TcpStream::connect(output.address().to_string())?;
//! let config = Config::default()
//!     .with_supplier("sensors", Supplier::at(input))
//!     .with_consumer("alerts", Consumer::at(output))
//!     .with_route(7, ["alerts"]);
//!
//! let system = System::new();
//! let gateway = Gateway::start(&system, config)?;
//! let mut frame = [0; 10];
//! supplier.write_all(b"\0\0\0\x02\0\0\0\x07hi")?;
//! consumer.read_exact(&mut frame)?;
//! assert_eq!(&frame[8..], b"hi");
//! assert_eq!(gateway.stop()?.consumers["alerts"].delivered, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod configurator;
mod connector;
mod consumer;
mod counts;
mod events;
mod filter;
mod frame;
mod queue;
mod router;
mod shares;
mod supplier;

use std::sync::Arc;
use std::time::Duration;

use kompics::prelude::*;
use kompics::{Carries, Handle, Sink};
use parking_lot::RwLock;

pub use self::config::{Config, Consumer, Endpoint, Route, Strategy, Supplier};
use self::configurator::{Configurator, Configure, Control, Count, Stop};
pub use self::counts::{ConsumerCounts, Counts, StageCounts, SupplierCounts};
pub use self::filter::{Decision, Filter, Frame, Stage};
pub use kompics_plugin::{Plugin, PluginError};

/// A running gateway, as other threads see it. Its methods block, so they are not for handlers.
///
/// It runs until it is [stopped](Self::stop). Shutting its system down first discards its queues.
#[derive(Clone)]
pub struct Gateway {
    system: Handle,
    configurator: Child,
    /// `None` once it is stopping. The lock keeps a question from meeting nobody, and waiting for ever.
    control: Arc<RwLock<Option<Control>>>,
}

/// Why a gateway has refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The [`Config`] makes no sense, for this reason.
    #[error("{0}")]
    Config(String),
    /// The gateway or its system has stopped, or is stopping.
    #[error("the gateway has stopped")]
    Stopped,
}

impl Gateway {
    /// Adds a gateway to a system. It runs on threads of its own, as its [`Strategy`] says.
    pub fn start(system: &Handle, config: Config) -> Result<Self, Error> {
        config.check()?;
        let (configurator, control) = system.setup(|cx| {
            let mut control = None;
            let configurator = cx.compose(|cx| {
                let configurator = Configurator::new(cx);
                control = Some(configurator.control);
                configurator
            });
            (configurator, control)
        });
        let gateway =
            Self { system: system.clone(), configurator, control: Arc::new(control.into()) };
        gateway.reconfigure(config).map(|()| gateway)
    }

    /// Changes to another configuration, between two frames. Peers are the same if their names are,
    /// and then keep their connections and queues. After an error, nothing has changed.
    pub fn reconfigure(&self, config: Config) -> Result<(), Error> {
        config.check()?;
        let control = self.control.read();
        self.ask(*control, |reply| Configure(config.into(), reply)).map(drop)
    }

    /// What has become of the frames so far.
    pub fn counts(&self) -> Result<Counts, Error> {
        let control = self.control.read();
        self.ask(*control, Count)
    }

    /// Reads what the suppliers have sent, delivers what is queued, and closes every connection.
    /// [`Config::drain_time`] bounds the waiting. Returns the final counts.
    pub fn stop(self) -> Result<Counts, Error> {
        let control = self.control.write().take();
        let counts = self.ask(control, Stop)?;
        self.system.setup(|cx| cx.stop(&self.configurator));
        Ok(counts)
    }

    fn ask<E: Event, Which, A: Event>(
        &self,
        control: Option<Control>,
        request: impl FnOnce(Reply<A>) -> E,
    ) -> Result<A, Error>
    where
        <Control as Sink>::Events: Carries<E, Which>,
    {
        let answer = self.system.ask(&control.ok_or(Error::Stopped)?, request, Duration::MAX);
        answer.map_err(|_| Error::Stopped)
    }
}
