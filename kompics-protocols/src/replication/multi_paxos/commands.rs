//! The commands of one proposal.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::prelude::*;

/// A list that is cheap to clone, as each peer and the log get a copy.
#[derive(Clone)]
pub(super) enum Commands<C> {
    /// A lone command that owns no memory costs less to copy than to share.
    Plain(C),
    Shared(Arc<[C]>),
}

impl<C> Commands<C> {
    /// Empties `commands`, which keeps its capacity.
    #[inline]
    pub(super) fn take(commands: &mut Vec<C>) -> Self {
        let is_plain = commands.len() == 1 && !std::mem::needs_drop::<C>();
        match commands.pop_if(|_| is_plain) {
            Some(command) => Self::Plain(command),
            None => Self::Shared(commands.drain(..).collect()),
        }
    }
}

impl<C> Deref for Commands<C> {
    type Target = [C];

    #[inline]
    fn deref(&self) -> &[C] {
        match self {
            Self::Plain(command) => std::slice::from_ref(command),
            Self::Shared(commands) => commands,
        }
    }
}

impl<C: fmt::Debug> fmt::Debug for Commands<C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<C: Serialize> Serialize for Commands<C> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, C: Deserialize<'de>> Deserialize<'de> for Commands<C> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(|mut commands| Self::take(&mut commands))
    }
}
