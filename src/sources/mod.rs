//! What differs between senders: how a delivery is proved, named and titled. No I/O.
//!
//! Payloads and headers are a stranger's text. A field that is missing or has the wrong type reads
//! as absent, so only `verify` can refuse a delivery.

mod cairn;
mod delivery;
mod forge;
mod generic;
mod gitea;
mod github;
mod gitlab;
mod linear;
mod sentry;
mod signature;
mod slack;
mod standard;
mod stripe;
#[cfg(test)]
mod tests;
mod title;

use std::{borrow::Cow, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
use strum::VariantArray;

pub use cairn::Artifact;
pub use delivery::Delivery;
pub use forge::Issue;

use crate::base::{Error, Result, Secret, Time, text};

const MAX_TITLE: usize = 200;
const MAX_KIND: usize = 128;
const MAX_SECRET: usize = 1024;
const ALIASES: [(&str, Source); 2] = [("forgejo", Source::Gitea), ("svix", Source::Standard)];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Generic,
    Telemetry,
    Github,
    Gitea,
    Gitlab,
    Stripe,
    Slack,
    Standard,
    Linear,
    Sentry,
    Cairn,
}

/// Who makes a source's signing secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecretOrigin {
    /// Nothing is signed: the URL is the only proof.
    None,
    Ours,
    Theirs,
    /// Ours, unless the operator brings the sender's.
    Either,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    /// The same on every retry of one delivery.
    pub delivery_id: Option<String>,
    pub kind: Option<String>,
    pub title: String,
}

/// A request that tests the connection and is no work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Handshake {
    /// Slack's `url_verification`: verify it, then echo this.
    Challenge(String),
    /// Slack's `ssl_check`. It may be unsigned, so answer it before verifying.
    Empty,
    /// GitHub's `ping`.
    Ping,
}

/// The people behind a delivery, as the trust gate needs them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Actors {
    /// Who caused the event.
    pub sender: Option<String>,
    /// Who wrote the comment or review, or else the thread.
    pub author: Option<String>,
    /// Who opened the pull request, issue or discussion.
    pub thread_author: Option<String>,
}

impl Source {
    pub fn secret_origin(self) -> SecretOrigin {
        match self {
            Self::Generic | Self::Telemetry => SecretOrigin::None,
            Self::Github | Self::Gitea | Self::Cairn => SecretOrigin::Ours,
            Self::Stripe | Self::Slack | Self::Linear | Self::Sentry => SecretOrigin::Theirs,
            Self::Gitlab | Self::Standard => SecretOrigin::Either,
        }
    }

    /// Refuses a secret that could never verify a delivery, while someone is there to fix it.
    pub fn check_secret(self, secret: &Secret) -> Result<()> {
        let key = secret.expose();
        let api_keys: &[&str] = match self {
            Self::Stripe => &["sk_", "rk_", "pk_"],
            Self::Slack => &["xox", "xapp-"],
            Self::Linear => &["lin_api_", "lin_oauth_"],
            Self::Sentry => &["sntrys_", "sntryu_"],
            _ => &[],
        };
        let fault = if self.secret_origin() == SecretOrigin::None {
            format!(
                "a {self} webhook checks no signature; leave the secret out, or choose a signed source"
            )
        } else if key.is_empty() || key.len() > MAX_SECRET {
            format!(
                "the signing secret must be 1 to {MAX_SECRET} bytes; copy it again from the sender"
            )
        } else if key.trim() != key || key.contains(|c| text::is_unprintable(c) || c == '\u{feff}')
        {
            "the signing secret has a line break, a hidden character or a space at one end; give the secret alone"
                .into()
        } else if api_keys.iter().any(|prefix| key.starts_with(prefix)) {
            format!("that is a {self} API key; give the secret that {self} signs webhooks with")
        } else if self == Self::Standard && standard::key(secret).is_none() {
            "a standard signing secret is whsec_ followed by base64; copy it again from the sender"
                .into()
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }

    /// Proves that the holder of `secret` sent this, and says how.
    pub fn verify(self, delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
        match self {
            Self::Generic | Self::Telemetry => Ok("url token only"),
            Self::Github => github::verify(delivery, secret),
            Self::Gitea => gitea::verify(delivery, secret),
            Self::Gitlab => gitlab::verify(delivery, secret, now),
            Self::Stripe => stripe::verify(delivery, secret, now),
            Self::Slack => slack::verify(delivery, secret, now),
            Self::Standard => standard::verify(delivery, secret, now),
            Self::Linear => linear::verify(delivery, secret, now),
            Self::Sentry => sentry::verify(delivery, secret),
            Self::Cairn => cairn::verify(delivery, secret, now),
        }
    }

    pub fn identify(self, delivery: &Delivery) -> Identity {
        let dialect = self.dialect(delivery);
        let reading = match dialect {
            Self::Generic | Self::Telemetry => generic::read(delivery),
            Self::Github => github::read(delivery),
            Self::Gitea => gitea::read(delivery),
            Self::Gitlab => gitlab::read(delivery),
            Self::Stripe => stripe::read(delivery),
            Self::Slack => slack::read(delivery),
            Self::Standard => standard::read(delivery),
            Self::Linear => linear::read(delivery),
            Self::Sentry => sentry::read(delivery),
            Self::Cairn => cairn::read(delivery),
        };
        let id = if self.is_generic() {
            generic::delivery_id(delivery)
        } else {
            reading.id
        };
        let kind = reading.kind.map(|kind| text::one_line(kind, MAX_KIND));
        let title = reading
            .title
            .line(|| format!("{dialect} {}", kind.as_deref().unwrap_or("delivery")));
        Identity {
            delivery_id: id.and_then(delivery::identifier),
            kind,
            title: text::one_line(&title, MAX_TITLE),
        }
    }

    pub fn handshake(self, delivery: &Delivery) -> Option<Handshake> {
        match self {
            Self::Github => github::handshake(delivery),
            Self::Slack => slack::handshake(delivery),
            _ => None,
        }
    }

    /// `None` on a source that has no trust gate.
    pub fn actors(self, payload: &Value) -> Option<Actors> {
        match self {
            Self::Github => Some(forge::actors(payload)),
            Self::Gitea => Some(gitea::actors(payload)),
            Self::Gitlab => Some(gitlab::actors(payload)),
            Self::Cairn => Some(cairn::actors(payload)),
            _ => None,
        }
    }

    pub fn has_gate(self) -> bool {
        self.actors(&Value::Null).is_some()
    }

    /// The rules' `issue` input. It reads no header that storage redacts.
    pub fn issue(self, delivery: &Delivery) -> Option<Issue> {
        match self.dialect(delivery) {
            Self::Github => github::issue(delivery),
            Self::Gitea => gitea::issue(delivery),
            Self::Gitlab => gitlab::issue(delivery.payload),
            _ => None,
        }
    }

    /// The rules' `artifact` input.
    pub fn artifact(self, delivery: &Delivery) -> Option<Artifact> {
        (self == Self::Cairn).then(|| cairn::artifact(delivery.payload))
    }

    fn is_generic(self) -> bool {
        matches!(self, Self::Generic | Self::Telemetry)
    }

    /// Whose format to read the delivery in. Never whose signature or gate applies: headers choose it.
    fn dialect(self, delivery: &Delivery) -> Self {
        if self.is_generic() {
            generic::forge(delivery).unwrap_or(self)
        } else {
            self
        }
    }

    /// Every name that a source goes by.
    fn names() -> impl Iterator<Item = (String, Self)> {
        let own = Self::VARIANTS
            .iter()
            .map(|source| (source.to_string(), *source));
        own.chain(ALIASES.map(|(alias, source)| (alias.into(), source)))
    }
}

/// What a source makes of a delivery, before it is cut to size and made safe to show.
struct Reading<'a> {
    id: Option<&'a str>,
    kind: Option<&'a str>,
    title: title::Title<'a>,
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let named = Self::names().find(|(name, _)| name.eq_ignore_ascii_case(written.trim()));
        named.map(|(_, source)| source).ok_or_else(|| {
            let names: Vec<_> = Self::names().map(|(name, _)| name).collect();
            Error::invalid(format!(
                "{} is not a source; use one of {}",
                text::quoted(written),
                names.join(", ")
            ))
        })
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?
            .parse()
            .map_err(|e: Error| de::Error::custom(e.message()))
    }
}

impl JsonSchema for Source {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Source".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<_> = Self::names().map(|(name, _)| name).collect();
        json_schema!({"type": "string", "enum": names})
    }
}
