//! Any other sender that signs with an HMAC. The webhook's settings describe the scheme.

use std::fmt;

use axum::http::HeaderName;
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    base::{Error, Result, Secret, Time, text::quoted},
    sources::{
        delivery::Delivery,
        signature::{
            HmacHash, TIME_WINDOW, check_any, check_time, parse_rfc3339, refusal, required_header,
        },
    },
};

const MAX_SETTING_BYTES: usize = 128;
const BODY: &str = "{body}";
const TIMESTAMP: &str = "{timestamp}";
const ID: &str = "{id}";
/// As seconds this is the year 5138, and as milliseconds 1973, so the size of a Unix time tells
/// its unit.
const FIRST_TIME_IN_MILLISECONDS: i64 = 100_000_000_000;

/// How a sender signs its deliveries.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HmacSettings {
    /// The header that holds the signature
    pub header: String,
    /// What stands before the signature, such as sha256=
    pub prefix: Option<String>,
    /// The hash of the HMAC; default sha256
    #[serde(default)]
    pub hash: HmacHash,
    /// How the signature is written; default hex
    #[serde(default)]
    pub encoding: HmacEncoding,
    /// What is signed: text with {body}, and perhaps {timestamp} and {id}; default {body}
    pub signed: Option<String>,
    /// The header that holds {timestamp}
    pub timestamp_header: Option<String>,
    /// The header that holds the delivery's id
    pub id_header: Option<String>,
}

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
pub enum HmacEncoding {
    #[default]
    Hex,
    Base64,
}

impl HmacEncoding {
    /// Hex may be in either case. Base64 may be padded or not, and in either alphabet.
    fn decode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Hex => hex::decode(text).ok(),
            Self::Base64 => {
                let unpadded = text.trim_end_matches('=');
                let standard = unpadded.replace('-', "+").replace('_', "/");
                BASE64_STANDARD_NO_PAD.decode(standard).ok()
            }
        }
    }
}

impl HmacSettings {
    /// Refuses settings that could never verify a delivery, or that would leave its body unsigned.
    pub fn check(&self) -> Result<()> {
        check_header_name(&self.header).map_err(|error| error.in_field("header"))?;
        if let Some(name) = &self.timestamp_header {
            check_header_name(name).map_err(|error| error.in_field("timestamp_header"))?;
        }
        if let Some(name) = &self.id_header {
            check_header_name(name).map_err(|error| error.in_field("id_header"))?;
        }
        check_prefix(self.prefix()).map_err(|error| error.in_field("prefix"))?;
        self.check_template()
            .map_err(|error| error.in_field("signed"))
    }

    fn check_template(&self) -> Result<()> {
        let template = self.template();
        if template.len() > MAX_SETTING_BYTES || template.contains('\0') {
            return Err(Error::invalid(format!(
                "it must be text of at most {MAX_SETTING_BYTES} bytes"
            )));
        }
        let is_unknown =
            |piece: &&str| ![BODY, TIMESTAMP, ID].contains(piece) && piece.contains(['{', '}']);
        if let Some(unknown) = pieces(template).into_iter().find(is_unknown) {
            return Err(Error::invalid(format!(
                "{} is no placeholder; use {BODY}, {TIMESTAMP} or {ID}",
                quoted(unknown)
            )));
        }
        if template.matches(BODY).count() != 1 {
            return Err(Error::invalid(format!(
                "it must have {BODY} once, as in {TIMESTAMP}.{BODY}"
            )));
        }
        if template.contains(ID) && self.id_header.is_none() {
            return Err(Error::invalid(format!(
                "it has {ID}, so name the id header too"
            )));
        }
        if template.contains(TIMESTAMP) != self.timestamp_header.is_some() {
            return Err(Error::invalid(format!(
                "{TIMESTAMP} and a timestamp header go together, since a time that is not signed \
                 proves nothing; give both or neither"
            )));
        }
        Ok(())
    }

    pub(in crate::sources) fn verify(
        &self,
        delivery: &Delivery,
        secret: &Secret,
        now: Time,
    ) -> Result<&'static str> {
        let offered = self.offered_signatures(delivery)?;
        let signed = self.signed_parts(delivery)?;
        let expected = self.hash.sign(secret.expose().as_bytes(), &signed);
        check_any(&self.header, &offered, &expected)?;

        let Some(timestamp_header) = &self.timestamp_header else {
            return Ok("hmac of the body");
        };
        let sent = delivery.header(timestamp_header).and_then(parse_time);
        check_time(timestamp_header, sent, now, TIME_WINDOW)?;
        Ok("hmac of the time and body")
    }

    /// A sender that is rolling its secret lists a signature for each, between commas or spaces.
    fn offered_signatures(&self, delivery: &Delivery) -> Result<Vec<Vec<u8>>> {
        let is_separator = |character: char| matches!(character, ',' | ' ');
        let prefix = self.prefix();

        let mut offered = Vec::new();
        let mut rest = required_header(delivery, &self.header)?;
        while !rest.is_empty() {
            // The prefix is taken off first, because it may have a separator in it, as `v1,` does.
            let after_prefix = rest.strip_prefix(prefix);
            let item = after_prefix.unwrap_or(rest);
            let (encoded, later_items) = item.split_once(is_separator).unwrap_or((item, ""));
            if after_prefix.is_some() {
                offered.extend(self.encoding.decode(encoded));
            }
            rest = later_items.trim_start_matches(is_separator);
        }
        if offered.is_empty() {
            return Err(refusal(format!(
                "{} is malformed; send {prefix}<HMAC in {}>, or correct this webhook's settings",
                self.header, self.encoding
            )));
        }
        Ok(offered)
    }

    fn signed_parts<'a>(&'a self, delivery: &Delivery<'a>) -> Result<Vec<&'a [u8]>> {
        let header_value = |name: &Option<String>| {
            let name = name.as_deref().unwrap_or_default();
            required_header(delivery, name).map(str::as_bytes)
        };
        let mut parts = Vec::new();
        for piece in pieces(self.template()) {
            parts.push(match piece {
                BODY => delivery.raw,
                TIMESTAMP => header_value(&self.timestamp_header)?,
                ID => header_value(&self.id_header)?,
                literal => literal.as_bytes(),
            });
        }
        Ok(parts)
    }

    fn prefix(&self) -> &str {
        self.prefix.as_deref().unwrap_or_default()
    }

    fn template(&self) -> &str {
        self.signed.as_deref().unwrap_or(BODY)
    }
}

/// Splits a template into its placeholders and the text between them.
fn pieces(template: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for up_to_brace in template.split_inclusive('}') {
        let start = up_to_brace.find('{').unwrap_or(up_to_brace.len());
        let (literal, placeholder) = up_to_brace.split_at(start);
        pieces.push(literal);
        pieces.push(placeholder);
    }
    pieces
}

fn check_header_name(name: &str) -> Result<()> {
    if name.len() > MAX_SETTING_BYTES || HeaderName::try_from(name).is_err() {
        return Err(Error::invalid(format!(
            "{} is not the name of a header; write it like X-Signature, without a colon",
            quoted(name)
        )));
    }
    Ok(())
}

fn check_prefix(prefix: &str) -> Result<()> {
    let is_printable = prefix.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if prefix.len() > MAX_SETTING_BYTES || !is_printable || prefix.starts_with([' ', ',']) {
        return Err(Error::invalid(format!(
            "it must be at most {MAX_SETTING_BYTES} printable ASCII characters, \
             and start with neither a space nor a comma"
        )));
    }
    Ok(())
}

/// Reads Unix seconds, Unix milliseconds or RFC 3339.
fn parse_time(text: &str) -> Option<Time> {
    let Ok(number) = text.parse::<i64>() else {
        return parse_rfc3339(text);
    };
    if number >= FIRST_TIME_IN_MILLISECONDS {
        return Some(Time(number));
    }
    number.checked_mul(1000).map(Time)
}

impl fmt::Display for HmacSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}: {}<{} HMAC-{} of {}>",
            self.header,
            self.prefix(),
            self.encoding,
            self.hash.to_string().to_uppercase(),
            self.template()
        )?;
        if let Some(name) = &self.timestamp_header {
            write!(formatter, ", time in {name}")?;
        }
        if let Some(name) = &self.id_header {
            write!(formatter, ", id in {name}")?;
        }
        Ok(())
    }
}
