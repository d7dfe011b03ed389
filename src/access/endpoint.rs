//! An endpoint's record: one agent's endpoint.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Terms;
use crate::{
    base::{AgentId, EndpointId, Error, OwnerId, Result, Time, Version, text::quoted},
    db::{Lock, Reader, Signal, Tx, json_columns, record, sql},
};

/// Paused queues, each with the reason given.
pub type Pauses = BTreeMap<String, Option<String>>;

json_columns!(Pauses);

record! {
    #[derive(Debug, Clone)]
    pub struct Endpoint in "endpoints" {
        pub id: EndpointId,
        pub owner_id: OwnerId,
        pub agent_id: AgentId,
        pub agent_name: String,
        pub slug: String,
        pub terms: Terms,
        pub pauses: Pauses,
        pub version: Version,
        pub created_at: Time,
        pub revoked_at: Option<Time>,
        pub owner_suspended: bool = "(SELECT suspended FROM owners WHERE owners.id = endpoints.owner_id)",
        /// Spares every todo of an endpoint without notify hooks a statement.
        pub has_hooks: bool = "EXISTS (SELECT 1 FROM hooks WHERE hooks.endpoint_id = endpoints.id)",
        /// The time at which this was read.
        pub now: Time = "now_ms()",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EndpointState {
    Active,
    Revoked,
    Expired,
}

impl Endpoint {
    pub fn state(&self) -> EndpointState {
        match (self.revoked_at, self.terms.expires_at) {
            (Some(_), _) => EndpointState::Revoked,
            (None, Some(end)) if end <= self.now => EndpointState::Expired,
            _ => EndpointState::Active,
        }
    }

    pub fn is_active(&self) -> bool {
        self.state() == EndpointState::Active && !self.owner_suspended
    }

    /// Whether work that was begun on one of two readings of an active endpoint stands under the other.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.terms, &self.pauses, self.has_hooks)
            == (&other.terms, &other.pauses, other.has_hooks)
    }

    pub fn require_active(&self) -> Result<()> {
        if self.is_active() {
            return Ok(());
        }
        Err(Error::conflict(format!(
            "{} is {}; vend a new endpoint and use that",
            self.slug,
            self.state()
        )))
    }

    /// The trimmed name of one of this endpoint's queues; its first when none is named.
    pub fn queue(&self, named: Option<&str>) -> Result<String> {
        let queues = &self.terms.queues;
        let found = queues
            .iter()
            .find(|own| named.is_none_or(|name| *own == name.trim()));
        found.cloned().ok_or_else(|| {
            let (name, slug) = (quoted(named.unwrap_or_default()), &self.slug);
            Error::forbidden(format!(
                "{slug} has no queue {name}, only {}; the operator can add one with `switchboard endpoint edit {slug} --add-queue NAME`",
                queues.join(", ")
            ))
        })
    }

    pub async fn load(reader: &Reader, id: &EndpointId) -> Result<Self> {
        reader
            .one(
                sql!("SELECT {} FROM endpoints WHERE id = $1", Endpoint::COLUMNS),
                &[id],
            )
            .await
    }

    /// Loads it under its lock: shared to rely on it for the rest of the job, exclusive to change it.
    pub async fn lock_and_load(tx: &Tx, id: &EndpointId, lock: Lock) -> Result<Self> {
        tx.lock(id, lock);
        Self::load(tx, id).await
    }

    /// Locks several in the one order that cannot deadlock.
    pub fn lock_all<'a>(tx: &Tx, ids: impl IntoIterator<Item = &'a EndpointId>, lock: Lock) {
        ids.into_iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .for_each(|id| tx.lock(id, lock));
    }

    /// All of an owner's, oldest first.
    pub async fn all(reader: &Reader, owner: &OwnerId) -> Result<Vec<Self>> {
        reader
            .all(
                sql!(
                    "SELECT {} FROM endpoints WHERE owner_id = $1 ORDER BY id",
                    Endpoint::COLUMNS
                ),
                &[owner],
            )
            .await
    }

    /// An owner's endpoint by slug, id or agent name. Among namesakes, the one that is active.
    pub async fn find(reader: &Reader, owner: &OwnerId, reference: &str) -> Result<Self> {
        let reference = reference.trim();
        let by_key = sql!(
            "SELECT {} FROM endpoints WHERE (slug = $2 OR id = $2) AND owner_id || '' = $1",
            Endpoint::COLUMNS
        );
        if let Some(endpoint) = reader.optional(by_key, &[owner, &reference]).await? {
            return Ok(endpoint);
        }
        let mut named = Self::named(reader, owner, reference).await?;
        if named.iter().any(Self::is_active) {
            named.retain(Self::is_active);
        }
        match named.len() {
            0 => Err(Error::not_found(format!(
                "no endpoint {}; `switchboard endpoint list` shows them",
                quoted(reference)
            ))),
            1 => Ok(named.remove(0)),
            _ => {
                let slugs: Vec<_> = named.into_iter().map(|endpoint| endpoint.slug).collect();
                Err(Error::conflict(format!(
                    "several endpoints are named {}; use a slug: {}",
                    quoted(reference),
                    slugs.join(", ")
                )))
            }
        }
    }

    pub async fn named(reader: &Reader, owner: &OwnerId, name: &str) -> Result<Vec<Self>> {
        let named = sql!(
            "SELECT {} FROM endpoints WHERE owner_id = $1 AND agent_name = $2 ORDER BY id",
            Endpoint::COLUMNS
        );
        reader.all(named, &[owner, &name]).await
    }

    /// Stores a change made under the exclusive lock, and has open streams and waiting claims look again.
    pub async fn save(&self, tx: &Tx) -> Result<()> {
        tx.wake(Signal::Access(self.id.clone()));
        self.save_quietly(tx).await
    }

    /// For a change that matters to nobody who waits. An endpoint must not be able to wake all its waiters at will.
    pub async fn save_quietly(&self, tx: &Tx) -> Result<()> {
        let save = "UPDATE endpoints SET terms = $2, pauses = $3, revoked_at = $4, version = version + 1 WHERE id = $1";
        tx.execute(
            save,
            &[&self.id, &self.terms, &self.pauses, &self.revoked_at],
        )
        .await
        .map(drop)
    }
}
