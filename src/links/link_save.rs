//! Giving a webhook a link, in place of any that it has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use super::account::connection_name;
use crate::{
    access::{Authority, Mutation},
    audit::Entry,
    base::{Error, Fix, Result, Span, WebhookId, json::is_false, text},
    connections::{Connection, Link, RepoPattern, store::polls},
    db::{Lock, Reader, Tx},
    forge::Kind,
    node::Node,
    sources::Source,
    todos,
    webhooks::{self, Webhook, store::links},
};

const MOST_REPOS: usize = 100;
const LONGEST_POLL: Span = Span::days(1);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PutLink {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// The connection's name
    pub connection: String,
    /// Each as owner/name, or owner/* for all of an owner's
    pub repos: Vec<String>,
    /// Also make or update the hook on each named repository
    #[serde(default, skip_serializing_if = "is_false")]
    pub install: bool,
    /// Ask the forge this often what has happened, in place of being called by it
    pub poll_seconds: Option<i64>,
}

/// The source of the webhooks that can be linked to this kind of forge.
pub(super) fn source_for(kind: Kind) -> Source {
    match kind {
        Kind::Github => Source::Github,
        Kind::Gitea => Source::Gitea,
    }
}

/// The owner and all its endpoints must be locked exclusively.
pub struct LinkSave {
    webhook_id: WebhookId,
    link: Link,
}

impl LinkSave {
    /// Checks the arguments, and calls no forge.
    pub fn prepare(args: PutLink) -> Result<Self> {
        let connection = connection_name(&args.connection);
        let link = Link {
            connection: connection
                .map_err(|error| Error::invalid(error.cause).in_field("connection"))?,
            repos: parse_repos(&args.repos).map_err(|error| error.in_field("repos"))?,
            install: args.install,
            poll_seconds: args.poll_seconds,
        };
        check_polling(&link).map_err(|error| error.in_field("poll_seconds"))?;
        Ok(Self {
            webhook_id: args.webhook_id,
            link,
        })
    }

    /// The link as it will be stored.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// The link's connection, if `webhook` may be linked to it.
    pub(super) async fn connection_for(
        &self,
        reader: &Reader,
        webhook: &Webhook,
    ) -> Result<Connection> {
        let connection =
            Connection::chosen(reader, &webhook.owner_id, &self.link.connection).await?;
        let needed = source_for(connection.kind);
        if webhook.source != needed || !webhook.is_signed() {
            let cause = format!(
                "{} is a {} webhook, and a link to {} needs a signed {needed} one",
                webhook.id, webhook.source, connection.name
            );
            let fix = Fix::new("make one")
                .command(format!("webhook create REF --source {needed}"))
                .page(format!("/webhooks/new?source={needed}"));
            return Err(Error::invalid(cause).with_fix(fix));
        }
        Ok(connection)
    }
}

fn parse_repos(lists: &[String]) -> Result<Vec<RepoPattern>> {
    let mut repos: Vec<RepoPattern> = Vec::new();
    for typed in text::entries(lists) {
        let pattern = RepoPattern::parse(typed)?;
        if repos.iter().any(|earlier| earlier.is_same_as(&pattern)) {
            continue;
        }
        if repos.len() == MOST_REPOS {
            return Err(Error::invalid(format!(
                "a link takes {MOST_REPOS} at most; write owner/* for all of an owner's"
            )));
        }
        repos.push(pattern);
    }
    if repos.is_empty() {
        return Err(Error::invalid(
            "name at least one, as owner/name or owner/*",
        ));
    }
    Ok(repos)
}

fn check_polling(link: &Link) -> Result<()> {
    let Some(seconds) = link.poll_seconds else {
        return Ok(());
    };
    if !(1..=LONGEST_POLL.0).contains(&seconds) {
        let cause = format!("must be from 1 to {} ({LONGEST_POLL})", LONGEST_POLL.0);
        return Err(Error::invalid(cause));
    }
    if link.install {
        return Err(Error::invalid(
            "a link that polls takes no deliveries, so it installs no hook; choose one of the two",
        ));
    }
    match link.repos.iter().find(|pattern| pattern.exact().is_none()) {
        Some(pattern) => Err(Error::invalid(format!(
            "{pattern} cannot be polled; name each repository"
        ))),
        None => Ok(()),
    }
}

impl Mutation for LinkSave {
    type Output = Link;
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Link> {
        let webhook = webhooks::lock_webhook(tx, authority, &self.webhook_id).await?;
        let connection = self.connection_for(tx, &webhook).await?;
        let old = webhook.link.as_ref();
        if old == Some(&self.link) {
            return Ok(self.link);
        }

        links::set(tx, &webhook.id, Some(&self.link)).await?;
        polls::follow(tx, &webhook.id, &connection.id, &self.link).await?;
        let mut entry = Entry::new(authority, "link_webhook");
        if let Some(old) = old {
            entry = entry.before(&json!({"webhook_id": webhook.id, "link": old}));
            todos::fail_severed(node, tx, &webhook.owner_id).await?;
        }
        let after = json!({"webhook_id": webhook.id, "link": self.link});
        entry.after(&after).record(tx).await?;
        Ok(self.link)
    }
}
