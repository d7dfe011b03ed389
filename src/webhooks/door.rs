//! The webhook that an ingest token opens.

use std::sync::Arc;

use futures_util::future::{try_join, try_join_all};

use super::record::Webhook;
use crate::{
    access::Endpoint,
    base::{Code, EndpointId, Error, Result, Secret, Time, WebhookId},
    db::{Lock, Reader, Tx, Undecoded, sql},
    node::{Guesses, Node, Stat, clocks_agree},
    sources::{Delivery, Source},
};

static GUESSES: Guesses<Arc<Behind>> = Guesses::new();

#[derive(Debug)]
struct Behind {
    webhook: Webhook,
    /// The webhook's own endpoint, then those that it has a route to.
    targets: Vec<EndpointId>,
    sealed_secret: Option<Vec<u8>>,
    /// What the above was decoded from. Comparing this spares each delivery parsing the rules.
    row: Undecoded,
}

#[derive(Debug, Clone)]
pub struct Door {
    behind: Arc<Behind>,
    pub(super) token: Secret,
    pub(super) is_guess: bool,
    now: Time,
}

/// The webhook's own endpoint, and the columns of [`Behind`].
async fn look_behind(reader: &Reader, token: &Secret) -> Result<Option<(Endpoint, Undecoded)>> {
    let by_token = sql!(
        "SELECT ingest_keys.expires_at, {}, {}, sealed_secret,
            (SELECT string_agg(routes.endpoint_id, ' ' ORDER BY routes.id) FROM routes WHERE routes.webhook_id = webhooks.id)
         FROM ingest_keys JOIN webhooks ON webhooks.id = ingest_keys.webhook_id
         JOIN endpoints ON endpoints.id = webhooks.endpoint_id WHERE token_hash = $1",
        Endpoint::COLUMNS,
        Webhook::COLUMNS
    );
    let found: Option<(Option<Time>, Endpoint, _)> =
        reader.optional(by_token, &[&token.hash()]).await?;
    Ok(found
        .filter(|(end, own, _)| end.is_none_or(|end| end > own.now))
        .map(|(_, own, row)| (own, row)))
}

impl Door {
    pub async fn open(node: Node, token: Secret) -> Result<Self> {
        let found = node
            .db
            .read_by_key(async |tx| look_behind(tx, &token).await)
            .await?;
        let (own, row) = found.ok_or_else(|| {
            Error::not_found("no webhook has this URL; check it with the operator")
        })?;
        let (webhook, sealed_secret, routes): (_, _, Option<String>) = row.decode()?;
        let routes = routes
            .iter()
            .flat_map(|ids| ids.split(' '))
            .map(|id| id.to_owned().into());
        let behind = Behind {
            webhook,
            targets: [own.id].into_iter().chain(routes).collect(),
            sealed_secret,
            row,
        };
        Ok(Self {
            behind: Arc::new(behind),
            token,
            is_guess: false,
            now: own.now,
        })
    }

    /// The door as it was for the last delivery that came through it. Only `receive` can make use of it.
    pub fn guess(token: &Secret) -> Option<Self> {
        GUESSES.get(token).map(|(behind, now)| Self {
            behind,
            token: token.clone(),
            is_guess: true,
            now,
        })
    }

    /// The targets under their shared locks, active or not; `None` if the door is no longer as this has it.
    pub(super) async fn hold(&self, tx: &Tx) -> Result<Option<Vec<Endpoint>>> {
        Endpoint::lock_all(tx, self.targets(), Lock::Shared);
        let routed = try_join_all(self.targets()[1..].iter().map(|id| Endpoint::load(tx, id)));
        let (found, routed) = try_join(look_behind(tx, &self.token), routed).await?;
        let same = found.filter(|(own, row)| {
            *row == self.behind.row && (!self.is_guess || clocks_agree(own.now))
        });
        Ok(same.map(|(own, _)| [own].into_iter().chain(routed).collect()))
    }

    pub(super) fn remember(&self) {
        GUESSES.keep(
            &self.token,
            self.behind.clone(),
            2 * self.behind.row.size(),
            self.now,
        );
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
            node.counters
                .add(Stat::Rejected, self.id(), &error.code.to_string(), self.now);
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

/// TRANSITIONAL: the new names, on the old type.
pub type IngestTarget = Door;

impl Door {
    pub async fn find_by_token(node: Node, token: Secret) -> Result<Self> {
        Self::open(node, token).await
    }

    pub fn webhook_id(&self) -> &WebhookId {
        self.id()
    }

    pub fn endpoint_id(&self) -> &EndpointId {
        &self.webhook().endpoint_id
    }

    pub async fn record_refusal(&self, node: Node, error: &Error) {
        self.note_refusal(node, error);
    }
}
