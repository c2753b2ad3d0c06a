//! What tools and agents say to each other. `docs/switch.md` has the layout.

use std::net::Ipv4Addr;
use std::time::Duration;

use bytes::Bytes;
use kompics_net::ProcessId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Error, Gap, Interest, Role, frames};

/// Each side of a tool's connection begins with it.
pub(super) const TOOL_GREETING: Greeting = *b"KSWT\x01\0\0\0";
/// Each datagram begins with it.
pub(super) const HOST_GREETING: Greeting = *b"KSWH\x01\0\0\0";

/// Four letters and a version.
pub(super) type Greeting = [u8; 8];

/// The kinds of frame. The first two hold a message, and the last one of the types below.
pub(super) const NOTIFICATION: u8 = 0;
pub(super) const RESPONSE: u8 = 1;
pub(super) const CONTROL: u8 = 2;

pub(super) fn check_greeting(theirs: Greeting, ours: Greeting) -> Result<(), String> {
    let version = |[_, _, _, _, version @ ..]: Greeting| u32::from_le_bytes(version);
    if theirs[..4] != ours[..4] {
        return Err("it does not speak the switcher's protocol".into());
    }
    let (theirs, ours) = (version(theirs), version(ours));
    let mismatch = || format!("it speaks version {theirs} of the protocol, not {ours}");
    (theirs == ours).then_some(()).ok_or_else(mismatch)
}

pub(super) fn put_control(bytes: &mut Vec<u8>, value: &impl Serialize) {
    frames::put(bytes, CONTROL, |bytes| frames::put_value(bytes, value));
}

pub(super) fn decode<T: DeserializeOwned>(content: &[u8]) -> Result<T, String> {
    postcard::from_bytes(content).map_err(|error| format!("a frame is malformed: {error}"))
}

/// From a tool to its agent.
#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    Hello {
        name: String,
        group: String,
    },
    Register {
        id: u64,
        role: Role,
        interest: Interest,
    },
    Unregister {
        id: u64,
    },
    /// Is answered once all that came before it has been done.
    Confirm,
    /// It takes the place of the tool's previous one.
    Request {
        id: u64,
        job: Job,
    },
    Respond {
        ticket: u64,
        body: Result<Bytes, String>,
    },
}

/// From an agent to a tool.
#[derive(Serialize, Deserialize)]
pub(super) enum Notice {
    /// Who the tool runs as, and the groups of that user.
    Welcome {
        user: String,
        groups: Vec<String>,
    },
    /// The connection ends after it.
    Denied(String),
    Confirmed,
    /// One for a direct link has the address to listen on.
    Request {
        ticket: u64,
        timeout: Duration,
        message: Bytes,
        link: Option<Ipv4Addr>,
    },
    Answer {
        id: u64,
        response: Result<Bytes, Error>,
    },
    Gap(Gap),
}

/// From an agent to all others. `to` and `id` are the host of a request and its number there.
#[derive(Serialize, Deserialize)]
pub(super) enum Dispatch {
    /// Who could take this? Its message is only the heading, so that the body travels once.
    Seek {
        id: u64,
        job: Job,
    },
    Bid {
        to: ProcessId,
        id: u64,
        bid: Result<(), Error>,
    },
    Award {
        host: ProcessId,
        id: u64,
        job: Job,
    },
    Answer {
        to: ProcessId,
        id: u64,
        role: Role,
        response: Result<Bytes, Error>,
    },
}

/// A request, for a response or for a link.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) role: Role,
    /// `TOOL`, `TOOL@HOST` or `@HOST`.
    pub(super) provider: Option<String>,
    pub(super) timeout: Duration,
    pub(super) message: Bytes,
}

/// The tool and the host that a request names.
pub(super) fn split_provider(provider: &str) -> (Option<&str>, Option<&str>) {
    match provider.split_once('@') {
        Some((tool, host)) => (Some(tool).filter(|tool| !tool.is_empty()), Some(host)),
        None => (Some(provider), None),
    }
}
