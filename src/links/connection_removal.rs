//! Removing a connection. The links to it go too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    link_removal::{lock_all_endpoints, unlink_all},
    list::ConnectionRow,
};
use crate::{
    access::{OwnerAuthority, OwnerMutation, OwnerPermit},
    audit::Entry,
    base::{ConnectionId, Result, WebhookId},
    connections::{Connection, store},
    db::{Lock, Tx},
    node::Node,
    todos,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionRemoval {
    /// The connection's name
    pub name: String,
    /// Refuse unless the connection of that name has this id
    pub if_id: Option<ConnectionId>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RemovedConnection {
    pub name: String,
    pub deleted: bool,
    /// The webhooks that were linked to it. They still take deliveries.
    pub unlinked: Vec<WebhookId>,
}

pub async fn remove_connection(
    node: Node,
    operator: OwnerPermit,
    args: ConnectionRemoval,
) -> Result<RemovedConnection> {
    operator.run(node, args).await
}

impl OwnerMutation for ConnectionRemoval {
    type Output = RemovedConnection;
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<Self::Output> {
        let connection = Connection::named(tx, authority.owner(), &self.name).await?;
        connection.require_id(self.if_id.as_ref())?;
        let before = ConnectionRow::of(tx, connection.clone()).await?;
        lock_all_endpoints(tx, authority).await?;
        unlink_all(tx, authority, &connection).await?;
        store::delete(tx, &connection.id).await?;
        todos::fail_severed(node, tx, authority.owner()).await?;

        let entry = Entry::by(authority, "remove_connection");
        entry.before(&before).record(tx).await?;
        Ok(RemovedConnection {
            name: before.name,
            deleted: true,
            unlinked: before.webhooks,
        })
    }
}
