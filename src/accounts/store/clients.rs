//! `oauth_clients`: the clients that have registered.

use crate::{
    base::{ClientId, Result, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    #[derive(Debug, Clone)]
    pub struct Client in "oauth_clients" {
        pub id: ClientId,
        /// What the client calls itself.
        pub name: String,
        pub redirect_uris: Vec<String>,
    }
}

pub async fn insert(tx: &Tx, client: &Client, expires_at: Time) -> Result<()> {
    tx.execute(
        "INSERT INTO oauth_clients (id, name, redirect_uris, expires_at)
         VALUES ($1, $2, $3, $4)",
        &[&client.id, &client.name, &client.redirect_uris, &expires_at],
    )
    .await?;
    Ok(())
}

pub async fn find_live(reader: &Reader, id: &str) -> Result<Option<Client>> {
    let find = sql!(
        "SELECT {} FROM oauth_clients WHERE id = $1 AND expires_at > now_ms()",
        Client::COLUMNS
    );
    reader.optional(find, &[&id]).await
}

/// Returns false if the client has been forgotten.
pub async fn set_expiry(tx: &Tx, id: &ClientId, expires_at: Time) -> Result<bool> {
    let update = "UPDATE oauth_clients SET expires_at = $2 WHERE id = $1";
    Ok(tx.execute(update, &[id, &expires_at]).await? > 0)
}

/// Deletes expired clients that have no consent.
pub async fn forget_expired(tx: &Tx, limit: i64) -> Result<()> {
    tx.execute(
        "DELETE FROM oauth_clients
         WHERE id IN (
             SELECT id FROM oauth_clients
             WHERE expires_at <= now_ms()
               AND NOT EXISTS (SELECT 1 FROM consents WHERE client_id = oauth_clients.id)
             LIMIT $1 FOR UPDATE SKIP LOCKED
         )",
        &[&limit],
    )
    .await?;
    Ok(())
}
