//! Renewing a lease.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{change, lease, life::Proof, store::rows::Locked, view::Row};
use crate::{
    access::{Authority, Mutation, Permit},
    base::{Result, Secret, Span, TodoId},
    db::{Lock, Tx},
    node::Node,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    /// The todo's id
    pub id: TodoId,
    /// New length from now; default: the claim's
    pub lease_ttl_seconds: Option<i64>,
    /// From the claim
    pub lease_token: Option<Secret>,
}

pub async fn heartbeat(node: Node, permit: Permit, args: Heartbeat) -> Result<Row> {
    let proof = lease::proof(&permit, args.lease_token.as_ref())?;
    // A todo token always renews by the length that its maker chose.
    let length = if proof.has_todo_token {
        None
    } else {
        args.lease_ttl_seconds.map(lease::clamp_length)
    };
    let renewal = Renewal {
        id: args.id,
        proof,
        length,
    };
    permit.run(node, renewal).await
}

struct Renewal {
    id: TodoId,
    proof: Proof,
    length: Option<Span>,
}

impl Mutation for Renewal {
    type Output = Row;
    const LOCK: Lock = Lock::Shared;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Row> {
        let endpoint = authority.endpoint();
        let Locked { mut todo, now } = change::lock(node, tx, authority, &self.id).await?;
        todo.life.heartbeat(now, &self.proof, self.length)?;
        change::save(node, tx, endpoint, &mut todo).await?;
        Ok(Row::of(&todo, endpoint))
    }
}
