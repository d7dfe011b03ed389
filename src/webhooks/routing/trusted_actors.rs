//! A webhook's list of trusted actors. The [gate](super::gate) decides by it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    base::{
        Error, Result,
        json::is_false,
        text::{is_unprintable, quoted},
    },
    db::json_columns,
    sources::Source,
};

const MOST_NAMES: usize = 256;
const LONGEST_NAME: usize = 256;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TrustedActors {
    /// For github, gitea and gitlab; letter case is ignored
    pub logins: Option<Vec<String>>,
    /// Who must be among the logins; default sender
    #[serde(rename = "match")]
    pub matching: Option<Match>,
    /// For cairn
    pub actor_ids: Option<Vec<String>>,
    /// Trust everyone; goes with no other field
    #[serde(default, skip_serializing_if = "is_false")]
    pub allow_all: bool,
    /// For a forge: also let through events that name nobody, such as a GitLab release
    #[serde(default, skip_serializing_if = "is_false")]
    pub allow_unnamed: bool,
}

json_columns!(TrustedActors);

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
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Match {
    #[default]
    Sender,
    Author,
    Both,
}

impl TrustedActors {
    /// These names, in the list that `source` takes.
    pub fn named(source: Source, names: Vec<String>, matching: Option<Match>) -> Self {
        if source == Source::Cairn {
            return Self {
                actor_ids: Some(names),
                matching,
                ..Self::default()
            };
        }
        Self {
            logins: Some(names),
            matching: Some(matching.unwrap_or_default()),
            ..Self::default()
        }
    }

    /// Splits what a person typed into names. Only an actor id can hold a space.
    pub fn split_names(source: Source, typed: &str) -> Vec<String> {
        let has_logins = source != Source::Cairn;
        let is_separator =
            |c: char| matches!(c, ',' | ';' | '\n') || (has_logins && c.is_whitespace());
        let names = typed.split(is_separator).map(str::trim);
        names
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect()
    }

    pub fn nobody(source: Source) -> Self {
        Self::named(source, Vec::new(), None)
    }

    pub fn everyone() -> Self {
        Self {
            allow_all: true,
            ..Self::default()
        }
    }

    pub fn names(&self) -> &[String] {
        match (&self.logins, &self.actor_ids) {
            (Some(logins), _) => logins,
            (None, Some(ids)) => ids,
            (None, None) => &[],
        }
    }

    /// Whether a name, exactly as a sender gave it, is on the list.
    pub fn lists(&self, name: &str) -> bool {
        let mut logins = self.logins.iter().flatten();
        let mut actor_ids = self.actor_ids.iter().flatten();
        logins.any(|login| login.eq_ignore_ascii_case(name)) || actor_ids.any(|id| id == name)
    }

    /// Whether a name, as a person may write it, is on the list.
    pub fn has(&self, written: &str) -> bool {
        self.lists(self.tidy(written))
    }

    /// Removes the spaces around a name, and the `@` before a login.
    fn tidy<'a>(&self, written: &'a str) -> &'a str {
        let name = written.trim();
        if self.logins.is_some() {
            name.strip_prefix('@').unwrap_or(name)
        } else {
            name
        }
    }

    /// The list as it is stored for a webhook of `source`: checked, tidied and without repeats.
    pub fn normalized(&self, source: Source) -> Result<Self> {
        self.check_fields(source)?;
        if self.allow_all {
            return Ok(Self::everyone());
        }
        let mut normalized = Self::named(source, Vec::new(), self.matching);
        normalized.allow_unnamed = self.allow_unnamed;
        normalized.add(self.names())?;
        Ok(normalized)
    }

    pub fn check_fields(&self, source: Source) -> Result<()> {
        if !source.has_gate() {
            return Err(Error::invalid(format!(
                "a {source} delivery names no actor; only github, gitea, gitlab and cairn take \
                 trusted actors"
            )));
        }
        if self.allow_all && *self != Self::everyone() {
            return Err(Error::invalid(
                "allow_all trusts everyone; give it alone, or give a list without it",
            ));
        }
        if source == Source::Cairn && (self.logins.is_some() || self.matching.is_some()) {
            return Err(Error::invalid(
                "a cairn webhook takes actor_ids, and neither logins nor match",
            ));
        }
        if source != Source::Cairn && self.actor_ids.is_some() {
            return Err(Error::invalid(format!(
                "a {source} webhook takes logins, not actor_ids"
            )));
        }
        if !source.is_forge() && self.allow_unnamed {
            let cause = format!("only a forge's webhook takes this; leave it out for {source}");
            return Err(Error::invalid(cause).in_field("allow_unnamed"));
        }
        Ok(())
    }

    /// Adds the names that are not on the list yet, and returns those.
    pub fn add(&mut self, names: &[String]) -> Result<Vec<String>> {
        let mut added = Vec::new();
        for written in names {
            let name = self.tidy(written);
            if !self.is_valid_name(name) {
                let cause = format!(
                    "{} names no actor; give each exact login or id by itself, or trust everyone",
                    quoted(written)
                );
                return Err(Error::invalid(format!("{cause} with allow_all")).on_page(cause));
            }
            if self.lists(name) {
                continue;
            }
            if self.names().len() >= MOST_NAMES {
                return Err(Error::invalid(format!(
                    "a webhook can trust {MOST_NAMES} actors at most; remove some"
                )));
            }
            if let Some(list) = self.logins.as_mut().or(self.actor_ids.as_mut()) {
                list.push(name.to_owned());
                added.push(name.to_owned());
            }
        }
        Ok(added)
    }

    fn is_valid_name(&self, name: &str) -> bool {
        if !(1..=LONGEST_NAME).contains(&name.len()) || name.contains(is_unprintable) {
            return false;
        }
        // Such a login is a list or a pattern, and would never match anyone.
        let is_list_or_pattern =
            name.contains(char::is_whitespace) || name.contains([',', ';', '*']);
        self.logins.is_none() || !is_list_or_pattern
    }

    pub fn remove(&mut self, names: &[String]) {
        for written in names {
            let name = self.tidy(written);
            if let Some(logins) = &mut self.logins {
                logins.retain(|login| !login.eq_ignore_ascii_case(name));
            }
            if let Some(ids) = &mut self.actor_ids {
                ids.retain(|id| id != name);
            }
        }
    }

    /// Whether this could be `asked` after later edits: more is trusted, or the match is stricter.
    pub fn covers(&self, asked: &Self) -> bool {
        self.allow_all == asked.allow_all
            && (self.allow_unnamed || !asked.allow_unnamed)
            && (self.matching == asked.matching || self.matching == Some(Match::Both))
            && asked.names().iter().all(|name| self.lists(name))
    }
}

impl fmt::Display for TrustedActors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.allow_all {
            return f.write_str("everyone");
        }
        if self.names().is_empty() {
            f.write_str("nobody")?;
        } else {
            f.write_str(&self.names().join(", "))?;
            if let Some(matching) = self.matching {
                write!(f, " (match: {matching})")?;
            }
        }
        if self.allow_unnamed {
            f.write_str(", and events that name nobody")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_list_is_split_at_whatever_no_name_can_hold() {
        let logins = TrustedActors::split_names(Source::Github, "ada;grace, linus ken\r\n\r\nrob;");
        assert_eq!(logins, ["ada", "grace", "linus", "ken", "rob"]);
        let ids = TrustedActors::split_names(Source::Cairn, "Ada L; bot\r\n");
        assert_eq!(ids, ["Ada L", "bot"]);
    }

    #[test]
    fn a_list_is_never_taken_for_one_login() {
        for written in ["ada;grace", "ada,grace", "ada grace"] {
            let mut list = TrustedActors::nobody(Source::Github);
            assert!(list.add(&[written.to_owned()]).is_err(), "{written}");
        }
    }
}
