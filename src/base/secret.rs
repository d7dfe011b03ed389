//! Secrets, and their encryption at rest.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, aead::Aead};
use hmac::{Hmac, Mac};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use secrecy::{ExposeSecret, SecretBox, SecretString};
use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::{Error, Result};

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies random bytes");
    bytes
}

/// `N` random bytes as `2 * N` hex digits.
pub fn random_hex<const N: usize>() -> String {
    hex::encode(random::<N>())
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    Sha256::digest(bytes).to_vec()
}

/// Text that must not reach a log. It has no `Display`, and `Debug` hides it; it leaves only
/// through [`Secret::expose`], or as a field of the result that reveals it.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "String")]
pub struct Secret(SecretString);

impl Secret {
    /// 256 random bits behind a prefix that says what they open.
    pub fn mint(prefix: &str) -> Self {
        format!("{prefix}{}", random_hex::<32>()).into()
    }

    /// A signing secret in the Standard Webhooks form.
    pub fn mint_signing() -> Self {
        format!("whsec_{}", BASE64_STANDARD.encode(random::<32>())).into()
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// What is stored of a secret that only needs recognising.
    pub fn hash(&self) -> Vec<u8> {
        sha256(self.expose())
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.expose())
    }
}

impl JsonSchema for Secret {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

const NONCE: usize = 24;

/// The installation's key. Every use derives its own key from it.
#[derive(Debug)]
pub struct Vault(SecretBox<[u8; 32]>);

impl Vault {
    /// Reads 32 bytes written as hex or base64.
    pub fn parse(key: &Secret) -> Result<Self> {
        let text = key.expose().trim_start_matches('\u{feff}').trim();
        let bytes = hex::decode(text).or_else(|_| BASE64_STANDARD.decode(text));
        let Ok(key) = bytes.unwrap_or_default().try_into() else {
            return Err(Error::invalid(
                "the key must be 32 bytes as hex or base64; `openssl rand -hex 32` makes one",
            ));
        };
        Ok(Self(SecretBox::new(key)))
    }

    /// Proof that this installation wrote `message` for `purpose`.
    pub fn mac(&self, purpose: &str, message: &[u8]) -> [u8; 32] {
        let mac =
            Hmac::<Sha256>::new_from_slice(self.0.expose_secret()).expect("HMAC takes any key");
        mac.chain_update(purpose)
            .chain_update([0])
            .chain_update(message)
            .finalize()
            .into_bytes()
            .into()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.mac("seal", b"").into())
    }

    pub fn seal(&self, secret: &Secret) -> Vec<u8> {
        let nonce = random::<NONCE>();
        let ciphertext = self
            .cipher()
            .encrypt(&nonce.into(), secret.expose().as_bytes())
            .expect("a secret is far below the cipher's limit");
        [&nonce[..], &ciphertext].concat()
    }

    pub fn open(&self, sealed: &[u8]) -> Result<Secret> {
        self.decrypt(sealed)
            .ok_or_else(|| Error::internal("a stored secret does not open with this key"))
    }

    fn decrypt(&self, sealed: &[u8]) -> Option<Secret> {
        let (nonce, ciphertext) = sealed.split_first_chunk::<NONCE>()?;
        let plain = self.cipher().decrypt(nonce.into(), ciphertext).ok()?;
        String::from_utf8(plain).ok().map(Secret::from)
    }
}
