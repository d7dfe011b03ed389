//! The kinds of sender, and their names.

use std::{borrow::Cow, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use strum::VariantArray;

use crate::base::{Error, Result, text::quoted};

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
    /// Any other sender that signs with an HMAC, as its webhook's settings describe.
    Hmac,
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

impl Source {
    pub fn secret_origin(self) -> SecretOrigin {
        match self {
            Self::Generic | Self::Telemetry => SecretOrigin::None,
            Self::Github | Self::Gitea | Self::Cairn => SecretOrigin::Ours,
            Self::Stripe | Self::Slack | Self::Linear | Self::Sentry => SecretOrigin::Theirs,
            Self::Gitlab | Self::Standard | Self::Hmac => SecretOrigin::Either,
        }
    }

    pub fn is_forge(self) -> bool {
        matches!(self, Self::Github | Self::Gitea | Self::Gitlab)
    }

    /// Whether its deliveries name their actors, so that the trust gate can judge them.
    pub fn has_gate(self) -> bool {
        self.is_forge() || self == Self::Cairn
    }

    /// Whether it stands for any sender, so that the format of its deliveries is not known.
    pub(super) fn is_catch_all(self) -> bool {
        matches!(self, Self::Generic | Self::Telemetry | Self::Hmac)
    }

    /// Every name that is accepted, aliases last.
    fn names() -> Vec<String> {
        let own_names = Self::VARIANTS.iter().map(Self::to_string);
        let aliases = ALIASES.map(|(alias, _)| alias.to_owned());
        own_names.chain(aliases).collect()
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let name = written.trim().to_ascii_lowercase();
        for &source in Self::VARIANTS {
            if source.to_string() == name || ALIASES.contains(&(name.as_str(), source)) {
                return Ok(source);
            }
        }
        Err(Error::invalid(format!(
            "{} is not a source; use one of {}",
            quoted(written),
            Self::names().join(", ")
        )))
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let written = String::deserialize(input)?;
        Self::from_str(&written).map_err(|error| de::Error::custom(error.message()))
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
        json_schema!({"type": "string", "enum": Self::names()})
    }
}
