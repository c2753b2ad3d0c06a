//! Authenticated encryption: ChaCha20-Poly1305, under keys that HMAC-SHA256 derives.

use std::fmt;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use ring::hmac;
use ring::rand::{SecureRandom, SystemRandom};

use super::Error;

/// What sealing adds.
pub(super) const TAG: usize = 16;

/// The secret that the agents of an environment share.
///
/// ```
/// # use kompics_services::switch::Key;
/// assert!(Key::new(b"too short").is_err());
/// ```
#[derive(Clone)]
pub struct Key(hmac::Key);

/// The key of one sender, which never seals twice with the same number.
pub(super) struct Cipher(LessSafeKey);

impl Key {
    /// From at least 32 bytes that nobody can guess.
    pub fn new(secret: &[u8]) -> Result<Self, Error> {
        if secret.len() < 32 {
            let length = secret.len();
            return Err(Error::Invalid(format!("a key has at least 32 bytes, not {length}")));
        }
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, secret)))
    }

    pub(super) fn cipher(&self, sender: &[u8]) -> Cipher {
        let key = UnboundKey::new(&CHACHA20_POLY1305, hmac::sign(&self.0, sender).as_ref());
        Cipher(LessSafeKey::new(key.expect("SHA-256 gives 32 bytes")))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

impl Cipher {
    /// Encrypts all but the `header`, and appends a tag that covers everything.
    pub(super) fn seal(&self, number: u64, bytes: &mut Vec<u8>, header: usize) {
        let (header, content) = bytes.split_at_mut(header);
        let tag = self.0.seal_in_place_separate_tag(nonce(number), Aad::from(header), content);
        bytes.extend_from_slice(tag.expect("no message has 256 GiB").as_ref());
    }

    /// What follows the header, if nothing has been changed.
    pub(super) fn open<'a>(
        &self,
        number: u64,
        header: &[u8],
        rest: &'a mut [u8],
    ) -> Option<&'a [u8]> {
        Some(self.0.open_in_place(nonce(number), Aad::from(header), rest).ok()?)
    }
}

fn nonce(number: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&number.to_le_bytes());
    Nonce::assume_unique_for_key(bytes)
}

pub(super) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the operating system has random numbers");
    bytes
}
