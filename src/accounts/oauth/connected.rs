//! The OAuth clients of an endpoint, as its operator sees them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use crate::{
    access::{Grant, Permit, credential},
    audit::Entry,
    base::{ClientId, CredentialId, Error, Result, Time, json::Nothing, text::quoted},
    db::{Lock, Reader, Tx, record, sql},
    node::Node,
};

record! {
    #[skip_serializing_none]
    #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
    pub struct ConnectedClient in "consents" {
        pub id: CredentialId,
        pub client_id: ClientId,
        /// What the client calls itself. Nobody has checked it.
        pub client_name: String = "credentials.name",
        /// What was approved. The client holds those of them that the endpoint still has.
        pub verbs: Grant = "credentials.verb_limit",
        /// Absent for a device.
        pub redirect_uri: Option<String>,
        pub approved_at: Time = "credentials.created_at",
        /// When it last fetched a token.
        pub refreshed_at: Option<Time>,
        /// Set once the endpoint has been rotated with a grace period.
        pub expires_at: Option<Time> = "credentials.expires_at",
    }
}

async fn live(reader: &Reader, permit: &Permit) -> Result<Vec<ConnectedClient>> {
    let live = sql!(
        "SELECT {} FROM consents JOIN credentials ON credentials.id = consents.id
         WHERE endpoint_id = $1 AND kind = 'consent' AND lapses_at > now_ms()
            AND (expires_at IS NULL OR expires_at > now_ms())
         ORDER BY consents.id",
        ConnectedClient::COLUMNS
    );
    if permit.endpoint().is_active() {
        reader.all(live, &[&permit.endpoint().id]).await
    } else {
        Ok(Vec::new())
    }
}

pub async fn connected_clients(
    node: Node,
    permit: Permit,
    _: Nothing,
) -> Result<Vec<ConnectedClient>> {
    node.db.read(async move |tx| live(tx, &permit).await).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DisconnectClient {
    /// The id from the endpoint's list of clients
    pub id: String,
}

pub async fn disconnect_client(
    node: Node,
    permit: Permit,
    args: DisconnectClient,
) -> Result<ConnectedClient> {
    let disconnect = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Exclusive).await?;
        let found = live(tx, &permit)
            .await?
            .into_iter()
            .find(|client| *client.id == *args.id.trim());
        let client = found.ok_or_else(|| {
            let (id, slug) = (quoted(&args.id), &permit.endpoint().slug);
            Error::not_found(format!(
                "{slug} has no client {id}; `switchboard client list {slug}` shows them"
            ))
        })?;
        credential::revoke(tx, &permit.endpoint().owner_id, &client.id).await?;
        let before =
            json!({"id": client.id, "client_name": client.client_name, "verbs": client.verbs});
        Entry::new(&permit, "disconnect_client")
            .before(&before)
            .record(tx)
            .await?;
        Ok(client)
    };
    node.db.legacy_write(disconnect).await
}
