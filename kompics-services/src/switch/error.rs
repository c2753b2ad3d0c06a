//! What can go wrong. Both types cross the wire, so the order of their variants is part of its format.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a call has failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name, a size or a setting is out of bounds. Nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// No agent answers on the socket.
    #[error("{0}")]
    Unreachable(String),
    /// The agent does not allow it, as when the user is not a member of the group.
    #[error("refused: {0}")]
    Denied(String),
    /// The agent went away. What had been sent to it may or may not have been passed on.
    #[error("the agent went away, and may not have passed on what it was sent")]
    Interrupted,
    /// No host within reach has an adequate provider. Nobody has seen the request.
    #[error("no provider")]
    NoProvider,
    /// Each adequate provider is too far behind. Nobody has seen the request.
    #[error("every provider is too far behind")]
    Busy,
    /// The provider was to be started on demand, and that has failed.
    #[error("the provider did not start: {0}")]
    NotStarted(String),
    /// The provider has turned the request down, for this reason.
    #[error("the provider has refused: {0}")]
    Refused(String),
    /// The provider, or its agent, went away. It may have done the work.
    #[error("the provider left before it answered")]
    ProviderLeft,
    /// No answer came in time. A provider may have done the work, or may yet do it.
    #[error("no answer in time")]
    TimedOut,
    /// A direct link could not be made, or has broken.
    #[error("the link has failed: {0}")]
    Link(String),
}

/// Why a tool has missed messages at this point, or may have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Gap {
    /// The tool lost its agent. It has connected and registered again.
    Reconnected,
    /// So many were dropped, because the tool was too far behind or could not be started.
    Dropped(u64),
    /// Messages from this host were lost for good, as after a long partition.
    Lost(String),
    /// This host is out of reach. If it comes back, what it has sent meanwhile follows, or `Lost`.
    Silent(String),
    /// This host's agent has restarted, and its last messages before that may be lost.
    Restarted(String),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Reconnected => f.write_str("reconnected to the agent"),
            Self::Dropped(count) => write!(f, "{count} messages were dropped"),
            Self::Lost(host) => write!(f, "messages from {host} were lost"),
            Self::Silent(host) => write!(f, "{host} is out of reach"),
            Self::Restarted(host) => write!(f, "the agent of {host} has restarted"),
        }
    }
}

/// A group that does not exist gets the same answer, with the same way out.
pub(super) fn not_a_member(user: &str, group: &str, groups: &[String]) -> String {
    let group = group[..group.floor_char_boundary(64)].escape_debug();
    match groups {
        [] => format!("user {user} is a member of no group"),
        _ => format!("user {user} is not a member of `{group}`, only of: {}", groups.join(", ")),
    }
}
