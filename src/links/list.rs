//! Connections as the operator sees them, which is without their secrets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::link_save::source_for;
use crate::{
    access::OwnerPermit,
    base::{ConnectionId, Result, Time, WebhookId, json::Nothing},
    connections::{self, Connection},
    db::Reader,
    forge::Kind,
    node::Node,
    sources::Source,
    webhooks::store::links,
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionRef {
    /// The connection's name
    pub name: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionRow {
    pub id: ConnectionId,
    pub name: String,
    pub kind: Kind,
    pub url: String,
    /// The name under which the forge shows what it does. Null until the forge has been asked.
    #[serialize_always]
    pub login: Option<String>,
    /// Set for a GitHub App.
    pub app_id: Option<i64>,
    pub created_at: Time,
    /// The webhooks that are linked to it.
    pub webhooks: Vec<WebhookId>,
}

impl ConnectionRow {
    pub fn can_link(&self, source: Source) -> bool {
        source == source_for(self.kind)
    }

    pub(super) async fn of(reader: &Reader, connection: Connection) -> Result<Self> {
        let linked = links::through(reader, &connection).await?;
        Ok(Self {
            id: connection.id,
            name: connection.name,
            kind: connection.kind,
            url: connection.url,
            login: connection.login,
            app_id: connection.app_id,
            created_at: connection.created_at,
            webhooks: linked.into_iter().map(|webhook| webhook.id).collect(),
        })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Connections {
    pub connections: Vec<ConnectionRow>,
}

pub async fn list_connections(
    node: Node,
    operator: OwnerPermit,
    _: Nothing,
) -> Result<Connections> {
    let list = async move |reader: &Reader| {
        let mut connections = Vec::new();
        for connection in connections::store::of_owner(reader, operator.owner()).await? {
            connections.push(ConnectionRow::of(reader, connection).await?);
        }
        Ok(Connections { connections })
    };
    node.db.read(list).await
}
