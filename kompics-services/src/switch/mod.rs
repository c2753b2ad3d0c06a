//! The message switcher, through which tools talk without knowing each other, and with no central
//! server. Each host runs an [`Agent`], and each program that uses it has a [`Tool`].
//! `docs/switch.md` has the commands, guarantees and limits.
//!
//! ```
//! use kompics_core::System;
//! use kompics_services::switch::{Agent, Event, Interest, Message, Setup, Tool};
//!
//! # let folder = tempfile::tempdir()?;
//! # let socket = folder.path().join("switch.sock");
//! let (system, agent) = (System::new(), Agent::bind(&socket, Setup::new("here")?)?);
//! system.setup(|cx| cx.compose(agent));
//!
//! let mut viewer = Tool::connect(&socket, "viewer")?;
//! viewer.listen(Interest::new("file.*").with("name", "*.vhd"))?;
//!
//! let mut editor = Tool::connect(&socket, "editor")?;
//! editor.notify(&Message::new("file.saved").with("name", "notes.txt"))?;
//! editor.notify(&Message::new("file.saved").with("name", "alu.vhd"))?;
//!
//! let Event::Notification(saved) = viewer.receive()? else { unreachable!() };
//! assert_eq!((saved.tool(), saved.field("name")), ("editor", Some("alu.vhd")));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod agent;
mod cipher;
mod error;
mod frames;
mod interest;
mod message;
pub mod multicast;
mod tool;
mod wire;

pub use agent::{Agent, Setup, StaticTool};
pub use cipher::Key;
pub use error::{Error, Gap};
pub use interest::{Interest, Role};
pub use message::{Delivery, Message};
pub use tool::{Event, Link, LinkReceiver, LinkRequest, LinkSender, Registration, Request, Tool};

/// The group at the top of the hierarchy: the whole environment.
pub const ALL: &str = "all";

/// What the switcher refuses to exceed.
pub mod limits {
    use std::time::Duration;

    /// The longest subject, and the longest name of a field, a tool, a group or a user.
    pub const NAME_BYTES: usize = 255;
    /// The longest name of a host.
    pub const HOST_BYTES: usize = 64;
    /// The most that the fields of a message or an interest take, with three bytes more for each.
    pub const FIELD_BYTES: usize = 65_535;
    /// The longest body, and the longest message on a link.
    pub const BODY_BYTES: usize = 8 << 20;
    /// The most interests of one tool, in all roles together.
    pub const INTERESTS: usize = 1024;
    /// The most tools that are connected to one agent.
    pub const TOOLS: usize = 4096;
    /// While this much waits for a tool, its notifications are dropped and counted.
    pub const QUEUE_BYTES: usize = 64 << 20;
    /// The most requests that one provider may have left to answer.
    pub const UNANSWERED: usize = 4096;
    /// A longer timeout of a request counts as this.
    pub const TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
    /// How long a tool waits for its agent to come back, and an agent for a tool that it has started.
    pub const PATIENCE: Duration = Duration::from_secs(10);
}
