//! The steps that signature schemes are made of.

use hmac::{Hmac, KeyInit, Mac};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha1::Sha1;
use sha2::{Sha256, Sha512};
use subtle::ConstantTimeEq;

use super::delivery::Delivery;
use crate::base::{Code, Error, Result, Secret, Span, Time};

/// How far a signed time may be from the server's, either way.
pub const TIME_WINDOW: Span = Span::minutes(5);

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HmacHash {
    Sha1,
    #[default]
    Sha256,
    Sha512,
}

impl HmacHash {
    /// Computes the HMAC of `parts`, one after another.
    pub(super) fn sign(self, key: &[u8], parts: &[&[u8]]) -> Vec<u8> {
        match self {
            Self::Sha1 => sign::<Hmac<Sha1>>(key, parts),
            Self::Sha256 => sign::<Hmac<Sha256>>(key, parts),
            Self::Sha512 => sign::<Hmac<Sha512>>(key, parts),
        }
    }
}

fn sign<M: Mac + KeyInit>(key: &[u8], parts: &[&[u8]]) -> Vec<u8> {
    let mut mac = M::new_from_slice(key).expect("HMAC takes a key of any length");
    for part in parts {
        mac.update(part);
    }
    mac.finalize().into_bytes().to_vec()
}

pub fn refusal(cause: impl Into<String>) -> Error {
    Code::Unauthorized.because(cause)
}

pub fn missing_header(header: &str) -> Error {
    refusal(format!(
        "the {header} header is missing; \
         set the signing secret at the sender, and check this webhook's source"
    ))
}

pub fn required_header<'a>(delivery: &Delivery<'a>, header: &str) -> Result<&'a str> {
    delivery
        .header(header)
        .ok_or_else(|| missing_header(header))
}

/// Passes if any of the signatures that `header` offers is the expected one.
pub fn check_any(header: &str, offered: &[Vec<u8>], expected: &[u8]) -> Result<()> {
    for signature in offered {
        if signature.as_slice().ct_eq(expected).into() {
            return Ok(());
        }
    }
    Err(refusal(format!(
        "{header} does not match the body; give the sender and this webhook the same secret, \
         and let nothing between them rewrite the body"
    )))
}

/// The commonest scheme: a header holds a prefix, and then an HMAC-SHA256 in hex.
pub struct HexSignature {
    pub header: &'static str,
    pub prefix: &'static str,
}

impl HexSignature {
    pub fn check(&self, delivery: &Delivery, secret: &Secret, signed: &[&[u8]]) -> Result<()> {
        let Self { header, prefix } = self;
        let digits = required_header(delivery, header)?.strip_prefix(prefix);
        let Some(Ok(offered)) = digits.map(hex::decode) else {
            return Err(refusal(format!(
                "{header} is malformed; send {prefix}<HMAC-SHA256 in hex>"
            )));
        };
        let expected = HmacHash::Sha256.sign(secret.expose().as_bytes(), signed);
        check_any(header, &[offered], &expected)
    }
}

pub fn parse_unix_seconds(text: &str) -> Option<Time> {
    let seconds: i64 = text.parse().ok()?;
    seconds.checked_mul(1000).map(Time)
}

pub fn parse_rfc3339(text: &str) -> Option<Time> {
    let timestamp: jiff::Timestamp = text.parse().ok()?;
    Some(timestamp.into())
}

/// Checks a signed time. Call it after the signature has passed, so that "check both clocks" is
/// said only when that is the fix.
pub fn check_time(field: &str, sent: Option<Time>, now: Time, window: Span) -> Result<()> {
    let Some(sent) = sent else {
        return Err(refusal(format!(
            "{field} is missing or is not a time; send the time of signing"
        )));
    };
    if sent < now - window || sent > now + window {
        return Err(refusal(format!(
            "{field} is more than {window} from the server's time; \
             check both clocks and send it afresh"
        )));
    }
    Ok(())
}
