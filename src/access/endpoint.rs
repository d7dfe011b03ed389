//! An endpoint's record.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::terms::Terms;
use crate::{
    base::{AgentId, EndpointId, Error, Fix, OwnerId, Result, Time, Version, text::quoted},
    db::{json_columns, record},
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
        /// Read here so that a todo on an endpoint without notify hooks needs no lookup of them.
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

    pub fn require_active(&self) -> Result<()> {
        let slug = &self.slug;
        match self.state() {
            EndpointState::Active => Ok(()),
            EndpointState::Revoked => Err(Error::conflict(format!(
                "{slug} is revoked; vend a new endpoint and use that"
            ))),
            EndpointState::Expired => {
                Err(Error::conflict(format!("{slug} is expired")).with_fix(self.renewal()))
            }
        }
    }

    /// The way to bring an expired endpoint back.
    pub fn renewal(&self) -> Fix {
        let slug = &self.slug;
        Fix::new("give it a new lifetime")
            .command(format!("endpoint edit {slug} --ttl 30d"))
            .page(format!("/endpoints/{slug}/edit"))
    }

    /// Returns the queue with this name, or the first queue if none is named.
    pub fn queue(&self, named: Option<&str>) -> Result<String> {
        let queues = &self.terms.queues;
        let found = match named {
            Some(name) => queues.iter().find(|queue| *queue == name.trim()),
            None => queues.first(),
        };
        if let Some(queue) = found {
            return Ok(queue.clone());
        }

        let slug = &self.slug;
        let name = quoted(named.unwrap_or_default());
        let cause = format!("{slug} has no queue {name}, only {}", queues.join(", "));
        let fix = Fix::new("add one")
            .command(format!("endpoint edit {slug} --add-queue NAME"))
            .page(format!("/endpoints/{slug}/edit"));
        Err(Error::forbidden(cause).with_fix(fix))
    }
}
