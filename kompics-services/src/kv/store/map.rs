//! The state machine.

use std::fmt;

use bytes::Bytes;
use imbl::OrdMap;
use kompics_protocols::replication::StateMachine;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Command, Condition, Outcome};

/// Clones share their nodes, so a snapshot delays no command, however many keys there are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Map {
    entries: OrdMap<Key, Bytes>,
    /// Of all keys and values.
    bytes: usize,
}

/// Ordered by its hash first, so that a search of the tree follows no pointer to a key's bytes.
/// Keys that are made to collide are only compared as they would be without it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Bytes", into = "Bytes")]
struct Key(u64, Bytes);

impl From<Bytes> for Key {
    fn from(bytes: Bytes) -> Self {
        Self(xxh3_64(&bytes), bytes)
    }
}

impl From<Key> for Bytes {
    fn from(Key(_, bytes): Key) -> Self {
        bytes
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.1.fmt(f)
    }
}

impl Key {
    fn new(bytes: &Bytes) -> Self {
        bytes.clone().into()
    }
}

impl StateMachine for Map {
    type Command = Command;
    type Response = Outcome;
    type Query = Bytes;
    type Answer = Option<Bytes>;

    fn apply(&mut self, command: &Command) -> Outcome {
        match command {
            Command::Set { key, value, condition } => self.set(Key::new(key), value, condition),
            Command::Delete(keys) => {
                Outcome::Number(keys.iter().filter(|key| self.remove(key)).count() as i64)
            }
            Command::Increment(key) => self.increment(Key::new(key)),
        }
    }

    fn query(&self, key: &Bytes) -> Option<Bytes> {
        self.entries.get(&Key::new(key)).cloned()
    }

    fn size(&self) -> Option<usize> {
        Some(self.bytes)
    }
}

impl Map {
    fn insert(&mut self, key: Key, value: Bytes) {
        let key_bytes = key.1.len();
        self.bytes += key_bytes + value.len();
        self.bytes -= self.entries.insert(key, value).map_or(0, |old| key_bytes + old.len());
    }

    /// Returns whether it was there.
    fn remove(&mut self, key: &Bytes) -> bool {
        let old = self.entries.remove(&Key::new(key));
        old.inspect(|old| self.bytes -= key.len() + old.len()).is_some()
    }

    fn set(&mut self, key: Key, value: &Bytes, condition: &Condition) -> Outcome {
        let is_met = match condition {
            Condition::Always => true,
            Condition::Absent => !self.entries.contains_key(&key),
            Condition::Equal(expected) => self.entries.get(&key) == Some(expected),
        };
        if !is_met {
            return Outcome::Unmet;
        }
        self.insert(key, value.clone());
        Outcome::Stored
    }

    fn increment(&mut self, key: Key) -> Outcome {
        let Some(old) = self.entries.get(&key).map_or(Some(0), |value| number(value)) else {
            return Outcome::NotANumber;
        };
        let Some(new) = old.checked_add(1) else { return Outcome::Overflow };
        self.insert(key, new.to_string().into());
        Outcome::Number(new)
    }
}

/// As in Redis, `+1`, `01` and `-0` are not numbers.
pub(super) fn number(value: &[u8]) -> Option<i64> {
    let text = str::from_utf8(value).ok()?;
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If this fails, raise [`Replica::FORMAT`](crate::kv::Replica::FORMAT).
    #[test]
    fn the_stored_format_is_pinned() {
        let set = |condition| Command::Set { key: "k".into(), value: "v".into(), condition };
        let commands = [
            set(Condition::Always),
            set(Condition::Absent),
            set(Condition::Equal("e".into())),
            Command::Delete(vec!["d".into()]),
            Command::Increment("n".into()),
        ];
        let mut map = Map::default();
        commands.iter().for_each(|command| _ = map.apply(command));
        let expected = b"\0\x01k\x01v\0\0\x01k\x01v\x01\0\x01k\x01v\x02\x01e\x01\x01\x01d\x02\x01n";
        assert_eq!(postcard::to_stdvec(&commands).unwrap(), expected);
        assert_eq!(postcard::to_stdvec(&map).unwrap(), b"\x02\x01k\x01v\x01n\x011\x04");
    }

    #[test]
    fn its_size_follows_its_keys_and_values() {
        let set = |value: &'static str, condition| Command::Set {
            key: "key".into(),
            value: value.into(),
            condition,
        };
        let steps = [
            (set("9", Condition::Always), 4),
            (Command::Increment("key".into()), 5),
            (set("longer", Condition::Absent), 5),
            (Command::Increment("n".into()), 7),
            (set("", Condition::Always), 5),
            (Command::Delete(vec!["key".into(), "key".into(), "other".into()]), 2),
        ];
        let mut map = Map::default();
        for (command, size) in steps {
            map.apply(&command);
            assert_eq!(map.size(), Some(size), "{command:?}");
        }
    }
}
