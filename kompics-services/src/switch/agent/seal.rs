//! Keeps the group's datagrams from anybody who lacks the key.
//!
//! It does not stop a copy of a genuine datagram. The protocol above does, as it must for the copies
//! that any network makes.

use std::collections::BTreeMap;

use kompics::prelude::*;
use kompics_net::multicast::{Cast, Heard, Multicast};
use kompics_net::{Deliver, Message, ProcessId, fingerprint};
use kompics_protocols::broadcast::Broadcast;

use crate::switch::Key;
use crate::switch::cipher::{Cipher, random};
use crate::switch::frames::put_value;
use crate::switch::message::{put_name, take_name};
use crate::switch::multicast::FairLossMulticast;
use crate::switch::wire::{self, HOST_GREETING};

/// Random bytes that give each start of an agent a key of its own.
const SALT: usize = 16;

pub(super) struct Seal<M> {
    key: Key,
    /// What our datagrams begin with: the greeting, the salt and the host's name.
    sender: Vec<u8>,
    cipher: Cipher,
    sealed: u64,
    rejected: u64,
    names: BTreeMap<ProcessId, String>,
    introductions: Channel<Introduction>,
    flm: Provides<FairLossMulticast<M>>,
    multicast: Uses<Multicast>,
}

/// Comes before the first delivery from a host.
#[derive(Clone, Event)]
pub(super) struct Introduction(pub(super) ProcessId, pub(super) String);

/// Hosts need no list of each other, since each can work out any other's number.
pub(super) fn identity(host: &str) -> ProcessId {
    ProcessId::new((fingerprint(host) % u64::from(u32::MAX)) as usize)
}

impl<M: Message> Seal<M> {
    pub(super) fn new(
        flm: Provides<FairLossMulticast<M>>,
        multicast: Uses<Multicast>,
        introductions: Channel<Introduction>,
        host: &str,
        key: Key,
    ) -> Self {
        let mut sender = [&HOST_GREETING[..], &random::<SALT>()].concat();
        put_name(&mut sender, host);
        let (cipher, names) = (key.cipher(&sender), [(identity(host), host.into())].into());
        Self { key, sender, cipher, sealed: 0, rejected: 0, names, introductions, flm, multicast }
    }

    fn send(&mut self, cx: &mut Context<Self>, Broadcast(message): Broadcast<M>) {
        self.sealed += 1;
        let mut bytes = Vec::with_capacity(1500);
        bytes.extend_from_slice(&self.sender);
        bytes.extend_from_slice(&self.sealed.to_le_bytes());
        let header = bytes.len();
        put_value(&mut bytes, &message);
        self.cipher.seal(self.sealed, &mut bytes, header);
        cx.trigger(&self.multicast, Cast(bytes));
    }

    fn receive(&mut self, cx: &mut Context<Self>, Heard { from, mut bytes }: Heard) {
        if !bytes.starts_with(&self.sender)
            && let Err(why) = self.open(cx, &mut bytes)
        {
            self.rejected += 1;
            // A flood must not fill the log.
            if self.rejected.is_power_of_two() {
                tracing::warn!("ignored a datagram from {from}: {why} ({} so far)", self.rejected);
            }
        }
    }

    fn open(&mut self, cx: &mut Context<Self>, bytes: &mut [u8]) -> Result<(), String> {
        const SHORT: &str = "it is too short";
        wire::check_greeting(*bytes.first_chunk().ok_or(SHORT)?, HOST_GREETING)?;
        let mut rest = bytes.get(HOST_GREETING.len() + SALT..).ok_or(SHORT)?;
        let host = String::from_utf8_lossy(take_name(&mut rest).ok_or(SHORT)?).into_owned();
        let number = u64::from_le_bytes(*rest.first_chunk().ok_or(SHORT)?);
        let sender = bytes.len() - rest.len();
        let (header, rest) = bytes.split_at_mut(sender + size_of::<u64>());
        let content = self.key.cipher(&header[..sender]).open(number, header, rest);
        let message = wire::decode(content.ok_or("it was not made with our key")?)?;

        let from = identity(&host);
        let known = self.names.entry(from).or_insert_with(|| {
            cx.trigger(&self.introductions, Introduction(from, host.clone()));
            host.clone()
        });
        if *known != host {
            return Err(format!("the names {host} and {known} have the same hash; change one"));
        }
        if self.sender.ends_with(&header[HOST_GREETING.len() + SALT..sender]) {
            return Err(format!("it is from another agent that is called {host}"));
        }
        cx.trigger(&self.flm, Deliver { from, message });
        Ok(())
    }
}

impl<M: Message> Component for Seal<M> {
    fn create(&mut self, cx: &mut Context<Self>) {
        cx.subscribe(&self.flm, Self::send);
        cx.subscribe(&self.multicast, Self::receive);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A seal with nothing below it.
    struct Rig {
        system: System,
        above: Uses<FairLossMulticast<String>>,
        below: Provides<Multicast>,
    }

    impl Rig {
        fn new(host: &str, secret: u8) -> Self {
            let (system, key) = (System::with_workers(1), Key::new(&[secret; 32]).unwrap());
            let (above, below) = system.setup(|cx| {
                let (below, names) = (cx.membrane::<Multicast>(), cx.channel());
                (
                    cx.provide(|port| Seal::new(port, below.uses(), names, host, key)),
                    below.provides(),
                )
            });
            Self { system, above, below }
        }

        fn seal(&self, text: &str) -> Vec<u8> {
            let mut casts = self.system.receiver::<Cast, _>(&self.below);
            self.system.publish(&self.above, Broadcast(text.to_string())).unwrap();
            casts.recv().unwrap().0
        }
    }

    #[test]
    fn only_unchanged_datagrams_of_other_hosts_with_the_key_get_through() {
        let (sender, receiver) = (Rig::new("a", 1), Rig::new("b", 1));
        let genuine = sender.seal("a secret");
        assert!(!genuine.windows(6).any(|bytes| bytes == b"secret"));

        let mut datagrams = vec![Rig::new("a", 2).seal("forged"), Rig::new("b", 1).seal("twin")];
        datagrams.push(receiver.seal("its own"));
        for index in 0..genuine.len() {
            let mut changed = genuine.clone();
            changed[index] ^= 1;
            datagrams.extend([changed, genuine[..index].to_vec()]);
        }
        datagrams.push(sender.seal("the last"));

        let mut deliveries = receiver.system.receiver::<Deliver<String>, _>(&receiver.above);
        let heard = |bytes| Heard { from: ([127, 0, 0, 1], 1).into(), bytes };
        receiver.system.publish_all(&receiver.below, datagrams.into_iter().map(heard)).unwrap();
        let expected = Deliver { from: identity("a"), message: "the last".into() };
        assert_eq!(deliveries.recv().unwrap(), expected);
    }
}
