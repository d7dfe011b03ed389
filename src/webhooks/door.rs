//! The webhook that an ingest token opens.

use std::sync::Arc;

use super::record::Webhook;
use crate::{
    base::{Code, EndpointId, Error, Result, Secret, Time, WebhookId, json},
    db::{Tx, sql},
    node::{Guesses, Node, Stat, clocks_agree},
    sources::{Delivery, Source},
};

static GUESSES: Guesses<Arc<Behind>> = Guesses::new();

#[derive(Debug, PartialEq)]
struct Behind {
    webhook: Webhook,
    targets: Vec<EndpointId>,
    sealed_secret: Option<Vec<u8>>,
}

#[derive(Debug, Clone)]
pub struct Door {
    behind: Arc<Behind>,
    pub(super) token: Secret,
    pub(super) is_guess: bool,
    now: Time,
}

pub(super) fn unknown_url() -> Error {
    Error::not_found("no webhook has this URL; check it with the operator")
}

impl Door {
    pub async fn open(node: Node, token: Secret) -> Result<Self> {
        node.db.probe(async |tx| Self::read(tx, token).await).await?.ok_or_else(unknown_url)
    }

    /// The door as it was for the last delivery that came through it. Only `receive` can make use of it.
    pub fn guess(token: &Secret) -> Option<Self> {
        GUESSES.get(token).map(|(behind, now)| Self { behind, token: token.clone(), is_guess: true, now })
    }

    async fn read(tx: &Tx, token: Secret) -> Result<Option<Self>> {
        let by_token = sql!(
            "SELECT {}, (SELECT string_agg(routes.endpoint_id, ' ') FROM routes WHERE routes.webhook_id = webhooks.id),
                sealed_secret, expires_at, now_ms() FROM ingest_keys JOIN webhooks ON webhooks.id = ingest_keys.webhook_id
             WHERE token_hash = $1",
            Webhook::COLUMNS
        );
        let found: Option<(Webhook, Option<String>, _, Option<Time>, _)> =
            tx.optional(by_token, &[&token.hash()]).await?;
        Ok(found.filter(|(.., end, now)| end.is_none_or(|end| end > *now)).map(
            |(webhook, routes, sealed_secret, _, now)| {
                let routes = routes.iter().flat_map(|ids| ids.split(' ')).map(|id| id.to_owned().into());
                let targets = routes.chain([webhook.endpoint_id.clone()]).collect();
                Self { behind: Arc::new(Behind { webhook, targets, sealed_secret }), token, is_guess: false, now }
            },
        ))
    }

    /// False for a guess that was wrong.
    pub(super) async fn is_right(&self, tx: &Tx) -> Result<bool> {
        let is_guessed = |found: Self| found.behind == self.behind && clocks_agree(found.now);
        Ok(!self.is_guess || Self::read(tx, self.token.clone()).await?.is_some_and(is_guessed))
    }

    pub(super) fn remember(&self) {
        if !self.is_guess {
            let Webhook { rules, trust, .. } = self.webhook();
            GUESSES.keep(&self.token, self.behind.clone(), json::text(&(rules, trust)).len(), self.now);
        }
    }

    pub(super) async fn reopen(&mut self, node: Node) -> Result<()> {
        GUESSES.forget(&self.token);
        *self = Self::open(node, self.token.clone()).await?;
        Ok(())
    }

    pub(super) fn webhook(&self) -> &Webhook {
        &self.behind.webhook
    }

    pub(super) fn targets(&self) -> &[EndpointId] {
        &self.behind.targets
    }

    pub fn id(&self) -> &WebhookId {
        &self.webhook().id
    }

    pub fn source(&self) -> Source {
        self.webhook().source
    }

    /// Counts a refusal for the operator to see. One at a door that has turned out to be gone is nobody's.
    pub fn note_refusal(&self, node: Node, error: &Error) {
        if error.code != Code::NotFound {
            node.tally.add(Stat::Rejected, self.id(), &error.code.to_string(), self.now);
        }
    }

    /// Says how the signature was checked, if the source has one.
    pub(super) fn verify(&self, node: Node, delivery: &Delivery) -> Result<Option<&'static str>> {
        match &self.behind.sealed_secret {
            Some(sealed) => self.source().verify(delivery, &node.vault.open(sealed)?, self.now).map(Some),
            None if self.webhook().is_signed() => Err(Code::Unavailable.because(
                "this webhook has no signing secret yet; the operator sets it with `switchboard webhook secret`",
            )),
            None => Ok(None),
        }
    }
}
