//! The one setting that an endpoint may change for itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    access::{Authority, Mutation, Permit, Terms, Verb},
    audit::Entry,
    base::{Result, json::Nothing},
    db::{Lock, Tx},
    node::Node,
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("required" = ["default_lease_ttl_seconds"]))]
pub struct SetDefaultLease {
    /// 60 to 86400, or null for the server's default
    pub default_lease_ttl_seconds: Option<i64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct DefaultLease {
    default_lease_ttl_seconds: Option<i64>,
    effective_lease_ttl_seconds: i64,
    server_default_lease_ttl_seconds: i64,
    min_default_lease_ttl_seconds: i64,
    max_lease_ttl_seconds: i64,
}

impl DefaultLease {
    fn of(terms: &Terms) -> Self {
        Self {
            default_lease_ttl_seconds: terms.default_lease_ttl_seconds,
            effective_lease_ttl_seconds: terms.lease().0,
            server_default_lease_ttl_seconds: Terms::STANDARD_LEASE.0,
            min_default_lease_ttl_seconds: Terms::SHORTEST_DEFAULT_LEASE.0,
            max_lease_ttl_seconds: Terms::LONGEST_LEASE.0,
        }
    }
}

pub async fn get_default_lease(_: Node, permit: Permit, _: Nothing) -> Result<DefaultLease> {
    Ok(DefaultLease::of(&permit.endpoint().terms))
}

pub async fn set_default_lease(
    node: Node,
    permit: Permit,
    args: SetDefaultLease,
) -> Result<DefaultLease> {
    permit.run(node, args).await
}

impl Mutation for SetDefaultLease {
    type Output = DefaultLease;
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, _: Node, tx: &Tx, authority: &Authority) -> Result<DefaultLease> {
        let mut endpoint = authority.endpoint().clone();
        let before = Self {
            default_lease_ttl_seconds: endpoint.terms.default_lease_ttl_seconds,
        };
        let seconds = self.default_lease_ttl_seconds;
        if seconds != before.default_lease_ttl_seconds {
            endpoint.terms.set_default_lease(seconds)?;
            endpoint.save_quietly(tx).await?;
            let entry = Entry::new(authority, Verb::SetDefaultLease);
            entry.before(&before).after(&self).record(tx).await?;
        }
        Ok(DefaultLease::of(&endpoint.terms))
    }
}
