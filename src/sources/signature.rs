//! The steps that signature schemes are made of.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

use super::Delivery;
use crate::base::{Code, Error, Result, Secret, Span, Time};

/// How far a signed time may be from ours, either way.
pub const WINDOW: Span = Span::minutes(5);

pub fn refusal(message: impl Into<String>) -> Error {
    Code::Unauthorized.because(message)
}

pub fn missing(header: &str) -> Error {
    refusal(format!(
        "the {header} header is missing; set the signing secret at the sender, and check this webhook's source"
    ))
}

pub fn required<'a>(delivery: &Delivery<'a>, header: &str) -> Result<&'a str> {
    delivery.header(header).ok_or_else(|| missing(header))
}

/// Passes if any of `claims` is the HMAC-SHA256 of `parts`. It is computed once, however many there are.
pub fn check(
    header: &str,
    key: &[u8],
    parts: &[&[u8]],
    claims: impl IntoIterator<Item = Vec<u8>>,
) -> Result<()> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes any key");
    let expected = parts
        .iter()
        .fold(mac, |mac, part| mac.chain_update(part))
        .finalize()
        .into_bytes();
    if claims
        .into_iter()
        .any(|claim| claim.as_slice().ct_eq(&expected[..]).into())
    {
        return Ok(());
    }
    Err(refusal(format!(
        "{header} does not match the body; give the sender and this webhook the same secret, \
         and let nothing between them rewrite the body"
    )))
}

/// The common scheme: `header` holds `prefix` and then the MAC of `parts` in hex.
pub fn check_hex(
    delivery: &Delivery,
    header: &str,
    prefix: &str,
    secret: &Secret,
    parts: &[&[u8]],
) -> Result<()> {
    let claim = required(delivery, header)?
        .strip_prefix(prefix)
        .and_then(|digits| hex::decode(digits).ok());
    let claim = claim.ok_or_else(|| {
        refusal(format!(
            "{header} is malformed; send {prefix}<HMAC-SHA256 in hex>"
        ))
    })?;
    check(header, secret.expose().as_bytes(), parts, [claim])
}

pub fn unix_seconds(text: &str) -> Option<Time> {
    text.parse::<i64>().ok()?.checked_mul(1000).map(Time)
}

/// Call it after the MAC has passed, so that "check the clocks" is said only when that is the fix.
pub fn check_time(field: &str, sent: Option<Time>, now: Time, window: Span) -> Result<()> {
    let sent = sent.ok_or_else(|| {
        refusal(format!(
            "{field} is missing or is not a time; send the time of signing"
        ))
    })?;
    if (now - window..=now + window).contains(&sent) {
        return Ok(());
    }
    Err(refusal(format!(
        "{field} is more than {window} from the server's time; check both clocks and send it afresh"
    )))
}
