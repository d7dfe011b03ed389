//! The trust gate: whose deliveries may become work.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::record::{Webhook, WebhookRef};
use crate::{
    access::{Permit, Verb},
    audit::Entry,
    base::{
        Error, Result, WebhookId,
        json::is_false,
        text::{is_unprintable, quoted},
    },
    db::{Lock, Tx, json_columns},
    node::Node,
    sources::{Actors, Source},
};

const MOST_ENTRIES: usize = 256;
const LONGEST_ENTRY: usize = 256;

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

/// The people behind a delivery, and what the gate made of them. All null on a source that has no gate.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Actor {
    pub sender: Option<String>,
    pub author: Option<String>,
    pub sender_trusted: Option<bool>,
    pub author_trusted: Option<bool>,
    pub trusted: Option<bool>,
}

impl TrustedActors {
    /// These names, in the list that `source` takes.
    pub fn named(source: Source, names: Vec<String>, matching: Option<Match>) -> Self {
        match source {
            Source::Cairn => Self {
                actor_ids: Some(names),
                matching,
                ..Self::default()
            },
            _ => Self {
                logins: Some(names),
                matching: Some(matching.unwrap_or_default()),
                ..Self::default()
            },
        }
    }

    pub(super) fn nobody(source: Source) -> Self {
        Self::named(source, Vec::new(), None)
    }

    pub fn names(&self) -> &[String] {
        self.logins
            .as_deref()
            .or(self.actor_ids.as_deref())
            .unwrap_or_default()
    }

    /// In the form that is stored: tidied, and without repeats.
    pub(super) fn checked(self, source: Source) -> Result<Self> {
        let (is_cairn, has_logins) = (
            source == Source::Cairn,
            self.logins.is_some() || self.matching.is_some(),
        );
        let fault = match (self.allow_all, has_logins, self.actor_ids.is_some()) {
            _ if !source.has_gate() => {
                format!(
                    "a {source} delivery names no actor; only github, gitea, gitlab and cairn take trusted actors"
                )
            }
            (true, false, false) => return Ok(self),
            (true, ..) => {
                "allow_all trusts everyone; give it alone, or give a list without it".into()
            }
            (_, true, _) if is_cairn => {
                "a cairn webhook takes actor_ids, and neither logins nor match".into()
            }
            (_, _, true) if !is_cairn => format!("a {source} webhook takes logins, not actor_ids"),
            _ => return Self::named(source, Vec::new(), self.matching).with(self.names()),
        };
        Err(Error::invalid(fault))
    }

    /// The same list with these names too.
    pub(super) fn with(mut self, names: &[String]) -> Result<Self> {
        for written in names {
            let (name, is_login) = (self.tidy(written), self.logins.is_some());
            let is_odd =
                |c: char| is_unprintable(c) || is_login && (c.is_whitespace() || ",*".contains(c));
            if !(1..=LONGEST_ENTRY).contains(&name.len()) || name.contains(is_odd) {
                return Err(Error::invalid(format!(
                    "{} names no actor; give each exact login or id by itself, or use allow_all (--trust-all)",
                    quoted(written)
                )));
            }
            if !self.lists(name) {
                self.logins
                    .iter_mut()
                    .chain(&mut self.actor_ids)
                    .for_each(|list| list.push(name.into()));
            }
            if self.names().len() > MOST_ENTRIES {
                return Err(Error::invalid(format!(
                    "a webhook can trust {MOST_ENTRIES} actors at most; remove some"
                )));
            }
        }
        Ok(self)
    }

    fn without(mut self, names: &[String]) -> Self {
        for written in names {
            let name = self.tidy(written);
            self.logins
                .iter_mut()
                .for_each(|logins| logins.retain(|login| !login.eq_ignore_ascii_case(name)));
            self.actor_ids
                .iter_mut()
                .for_each(|ids| ids.retain(|id| id != name));
        }
        self
    }

    fn tidy<'a>(&self, written: &'a str) -> &'a str {
        written
            .trim()
            .strip_prefix('@')
            .filter(|_| self.logins.is_some())
            .unwrap_or(written.trim())
    }

    /// Whether a name, as a person may write it, is on the list.
    pub fn has(&self, written: &str) -> bool {
        self.lists(self.tidy(written))
    }

    fn lists(&self, name: &str) -> bool {
        self.logins
            .iter()
            .flatten()
            .any(|login| login.eq_ignore_ascii_case(name))
            || self.actor_ids.iter().flatten().any(|id| id == name)
    }

    /// Whether this is `asked`, perhaps with names added or the match made stricter since.
    pub(super) fn covers(&self, asked: &Self) -> bool {
        self.allow_all == asked.allow_all
            && (self.matching == asked.matching || self.matching == Some(Match::Both))
            && asked.names().iter().all(|name| self.lists(name))
    }

    pub(super) fn assess(
        &self,
        Actors {
            sender,
            author,
            thread_author,
        }: &Actors,
    ) -> Actor {
        let trusts = |name: &String| self.allow_all || self.lists(name);
        let sender_trusted = self.allow_all || sender.as_ref().is_some_and(trusts);
        // An agent that answers a comment reads its thread too.
        let author_trusted = author.as_ref().map_or(sender_trusted, |author| {
            trusts(author) && thread_author.iter().all(trusts)
        });
        let trusted = match self.matching.unwrap_or_default() {
            Match::Sender => sender_trusted,
            Match::Author => author_trusted,
            Match::Both => sender_trusted && author_trusted,
        };
        Actor {
            sender: sender.clone(),
            author: author.clone(),
            sender_trusted: Some(sender_trusted),
            author_trusted: Some(author_trusted),
            trusted: Some(trusted),
        }
    }

    /// The sender or author of a delivery, as far as the gate asks about them.
    pub(super) fn asks_about(&self, Actors { sender, author, .. }: &Actors) -> Vec<String> {
        let (sender, author) = (sender.as_ref(), author.as_ref().or(sender.as_ref()));
        let asked = match self.matching.unwrap_or_default() {
            Match::Sender => [sender, None],
            Match::Author => [None, author],
            Match::Both => [sender, author],
        };
        asked.into_iter().flatten().cloned().collect()
    }

    pub(super) fn warning(&self, id: &WebhookId) -> Option<String> {
        if self.allow_all {
            return Some("Everyone is trusted: anyone who can cause an event can put text before your agents.".into());
        }
        self.names().is_empty().then(|| {
            format!("Nobody is trusted, so deliveries are held in quarantine: `switchboard webhook trust {id} NAME`.")
        })
    }
}

impl fmt::Display for TrustedActors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.names(), self.matching) {
            _ if self.allow_all => f.write_str("everyone"),
            ([], _) => f.write_str("nobody"),
            (names, None) => f.write_str(&names.join(", ")),
            (names, Some(matching)) => write!(f, "{} (match: {matching})", names.join(", ")),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetTrustedActors {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// Replaces the list
    pub trusted_actors: TrustedActors,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub webhook_id: WebhookId,
    pub trusted_actors: TrustedActors,
    pub allow_all: bool,
    pub warning: Option<String>,
}

pub async fn set_trusted_actors(
    node: Node,
    permit: Permit,
    args: SetTrustedActors,
) -> Result<Trust> {
    replace(
        node,
        permit,
        Verb::SetTrustedActors,
        args.webhook_id,
        |_| Ok(args.trusted_actors),
    )
    .await
}

pub async fn clear_trusted_actors(node: Node, permit: Permit, args: WebhookRef) -> Result<Trust> {
    replace(
        node,
        permit,
        Verb::ClearTrustedActors,
        args.webhook_id,
        |_| Ok(TrustedActors::default()),
    )
    .await
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangeTrust {
    pub webhook_id: WebhookId,
    #[serde(default)]
    pub add: Vec<String>,
    #[serde(default)]
    pub remove: Vec<String>,
    #[serde(rename = "match")]
    pub matching: Option<Match>,
}

/// Edits the list in place, so that two people who do so at once undo nothing of each other's.
pub async fn change(node: Node, permit: Permit, args: ChangeTrust) -> Result<Trust> {
    let edited = move |webhook: &Webhook| {
        let old = webhook.trust.clone().unwrap_or_default();
        if old.allow_all {
            return Err(Error::conflict(format!(
                "{} trusts everyone; give the whole list in its place",
                webhook.id
            )));
        }
        Ok(TrustedActors {
            matching: args.matching.or(old.matching),
            ..old.with(&args.add)?.without(&args.remove)
        })
    };
    replace(
        node,
        permit,
        Verb::SetTrustedActors,
        args.webhook_id,
        edited,
    )
    .await
}

async fn replace(
    node: Node,
    permit: Permit,
    verb: Verb,
    id: WebhookId,
    asked: impl FnOnce(&Webhook) -> Result<TrustedActors> + Send + 'static,
) -> Result<Trust> {
    let replace = async move |tx: &Tx| {
        let webhook = Webhook::hold(tx, &permit, &id, Lock::Shared).await?;
        let (webhook_id, trusted_actors) = (
            webhook.id.clone(),
            asked(&webhook)?.checked(webhook.source)?,
        );
        store(tx, &permit, verb, webhook, &trusted_actors).await?;
        let (allow_all, warning) = (
            trusted_actors.allow_all,
            trusted_actors.warning(&webhook_id),
        );
        Ok(Trust {
            webhook_id,
            trusted_actors,
            allow_all,
            warning,
        })
    };
    node.db.legacy_write(replace).await
}

/// Changes the list of a webhook that is held.
pub(super) async fn store(
    tx: &Tx,
    permit: &Permit,
    verb: Verb,
    mut webhook: Webhook,
    new: &TrustedActors,
) -> Result<()> {
    let old = webhook.trust.replace(new.clone());
    if old == webhook.trust {
        return Ok(());
    }
    webhook.save(tx).await?;
    let [before, after] = [&old, &webhook.trust]
        .map(|trust| json!({"webhook_id": webhook.id, "trusted_actors": trust}));
    Entry::new(permit, verb)
        .before(&before)
        .after(&after)
        .record(tx)
        .await
}
