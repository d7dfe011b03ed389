//! The short code that a device shows and a person types.

use std::fmt;

use crate::{
    accounts::store::device_requests::UserCodeHash,
    base::{Error, Result},
    node::Node,
};

/// It has no vowels, so it spells no words, and no digits to mistake for letters.
const ALPHABET: &[u8] = b"BCDFGHJKLMNPQRSTVWXZ";
const LENGTH: usize = 8;

/// Eight letters, shown as `BCDF-GHJK`.
#[derive(Debug, Clone)]
pub struct UserCode(String);

impl UserCode {
    pub(super) fn mint() -> Result<Self> {
        let base = ALPHABET.len() as u64;
        let mut random = getrandom::u64().map_err(Error::internal)?;
        let mut letters = String::new();
        for _ in 0..LENGTH {
            letters.push(char::from(ALPHABET[(random % base) as usize]));
            random /= base;
        }
        Ok(Self(letters))
    }

    /// Reads a code in any letter case, and with any separators.
    pub fn typed(text: &str) -> Self {
        let letters: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
        Self(letters.to_ascii_uppercase())
    }

    /// The hash is keyed, because a plain hash of so short a code could be reversed.
    pub(super) fn hash(&self, node: Node) -> UserCodeHash {
        UserCodeHash(node.vault.mac("user code", self.0.as_bytes()).into())
    }

    pub(super) fn not_waiting() -> Error {
        Error::not_found("no device is waiting with this code; check it, or start the login again")
    }
}

impl fmt::Display for UserCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (left, right) = self.0.split_at(self.0.len() / 2);
        write!(f, "{left}-{right}")
    }
}
