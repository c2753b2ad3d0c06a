//! The host agent.
//!
//! ```text
//! tools ── SocketStreams ── Agent ── NackMulticast ── Seal ── SocketMulticast ── other hosts
//! ```

mod chunks;
mod connections;
mod groups;
mod hosts;
mod index;
mod launching;
mod queue;
mod requests;
mod seal;
mod setup;
mod tools;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;
use kompics::prelude::*;
use kompics_net::ProcessId;
use kompics_net::sockets::Listener;
use kompics_net::streams::{
    Close, Closed, Drained, Ended, Listen, SocketStreams, StreamId, Streams,
};

use self::connections::Connection;
use self::hosts::Hosts;
use self::launching::Launcher;
use self::requests::{Asking, Serving};
pub use self::setup::{Setup, StaticTool};
use self::tools::{Tool, Tools};
use super::Error;
use super::limits::QUEUE_BYTES;

/// Serves the tools of one host, and speaks for them to the other hosts. The [module](super) has an
/// example.
pub struct Agent {
    host: String,
    me: ProcessId,
    socket: PathBuf,
    streams: Uses<Streams>,
    connections: HashMap<StreamId, Connection>,
    tools: Tools,
    /// With no network, there are none.
    hosts: Option<Hosts>,
    /// The requests that this host's tools have made, and those that they are to answer.
    asking: HashMap<u64, Asking>,
    serving: HashMap<u64, Serving>,
    /// The latest key of either. It begins at the incarnation, so an answer from before a restart
    /// fits nothing.
    last_number: u64,
    /// Where a notification is made into its frame.
    scratch: Vec<u8>,
    is_flush_due: bool,
    /// Until the streams take it.
    listener: Option<Listener>,
}

/// Sent to itself, so that all that is queued by then shares the writes.
#[derive(Clone, Event)]
struct Flush;

impl Agent {
    /// Listens on a Unix socket, and returns what makes the agent, for [`Scope::compose`]. Any user
    /// may connect to the socket; the groups decide who is served.
    pub fn bind(
        socket: impl AsRef<Path>,
        setup: Setup,
    ) -> Result<impl FnOnce(&mut Scope) -> Self, Error> {
        let socket = socket.as_ref();
        let failure = |cause| Error::Invalid(format!("cannot use {}: {cause}", socket.display()));
        let name =
            socket.to_str().ok_or_else(|| failure(std::io::Error::other("it is not UTF-8")))?;
        let listener = Listener::bind(&format!("unix://{name}"));
        let listener = listener.map_err(|error| Error::Invalid(error.to_string()))?;
        fs::set_permissions(socket, Permissions::from_mode(0o666)).map_err(failure)?;
        let socket = std::path::absolute(socket).map_err(failure)?;
        Ok(move |cx: &mut Scope| Self::new(cx, socket, listener, setup))
    }

    fn new(cx: &mut Scope, socket: PathBuf, listener: Listener, setup: Setup) -> Self {
        let Setup { host, groups, tools: enrolled, network } = setup;
        let incarnation = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let mut tools = Tools::new(groups);
        for setup::Enrolled { tool, rights, home, account } in enrolled {
            let id = tools.add(Tool::new(&tool.name, rights, home, &host));
            for (role, interest) in tool.interests.iter().cloned() {
                tools.register(id, None, role, interest).expect("the setup has checked it");
            }
            tools[id].launcher = Some(Launcher::new(tool, account));
        }
        let (connections, asking, serving, scratch) = Default::default();
        Self {
            me: seal::identity(&host),
            hosts: network.map(|network| Hosts::new(cx, &host, incarnation, network)),
            host,
            socket,
            streams: cx.provide(SocketStreams::new),
            connections,
            tools,
            asking,
            serving,
            last_number: incarnation,
            scratch,
            is_flush_due: false,
            listener: Some(listener),
        }
    }

    fn needs_flush(&self) -> bool {
        let has_post = self.hosts.as_ref().is_some_and(Hosts::has_post);
        !self.is_flush_due && (has_post || !self.tools.touched.is_empty())
    }

    fn flush(&mut self, cx: &mut Context<Self>, Flush: Flush) {
        while let Some(id) = self.tools.touched.pop() {
            match self.tools.send(id) {
                // Only answers that it asks for, and does not read, can make it this long.
                Some((stream, left)) if left > 2 * QUEUE_BYTES => {
                    self.deny(cx, stream, "it does not read its answers".into());
                }
                Some(_) => {}
                None => self.summon(cx, id),
            }
        }
        self.hosts.iter_mut().for_each(|hosts| hosts.flush(cx));
        self.is_flush_due = false;
    }
}

impl Component for Agent {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.streams, Self::admit);
        cx.subscribe(&self.streams, Self::read);
        cx.subscribe(&self.streams, |this, _, Drained(stream)| this.unblock(stream));
        cx.subscribe(&self.streams, |this, cx, Ended(stream)| {
            this.forget(cx, stream);
            cx.trigger(&this.streams, Close(stream));
        });
        cx.subscribe(&self.streams, |this, cx, Closed { stream, .. }| this.forget(cx, stream));
        self.hosts.iter().for_each(|hosts| hosts.subscribe(cx));

        let flushes = cx.channel::<Flush>();
        cx.subscribe(&flushes, Self::flush);
        cx.upon(Self::needs_flush, move |this, cx| {
            this.is_flush_due = true;
            cx.trigger(&flushes, Flush);
        });
        let listener = self.listener.take().expect("a component is created once");
        cx.trigger(&self.streams, Listen::on(listener));
    }

    fn stop(&mut self, cx: &mut Context<Self>) {
        self.dismiss_started();
        self.flush(cx, Flush);
    }
}
