//! `login_links`: one-time links that sign a browser in.

use crate::{
    base::{CredentialId, OwnerId, Result, Secret, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    pub struct StoredLink in "login_links" {
        /// The credential that asked for the link.
        pub credential_id: CredentialId,
        pub owner_id: OwnerId = "credentials.owner_id",
    }
}

/// An OAuth access token lasts only an hour, so a link that one asks for is tied to its consent.
pub async fn insert(
    tx: &Tx,
    token: &Secret,
    asked_by: &CredentialId,
    expires_at: Time,
) -> Result<()> {
    tx.execute(
        "INSERT INTO login_links (hash, credential_id, expires_at)
         VALUES ($1, COALESCE((SELECT parent_id FROM credentials WHERE id = $2), $2), $3)",
        &[&token.hash(), asked_by, &expires_at],
    )
    .await?;
    Ok(())
}

/// Returns `None` also when the credential that asked for the link has been revoked.
pub async fn find(reader: &Reader, token: &Secret) -> Result<Option<StoredLink>> {
    let find = sql!(
        "SELECT {}
         FROM login_links
         JOIN credentials ON credentials.id = login_links.credential_id
         WHERE login_links.hash = $1",
        StoredLink::COLUMNS
    );
    reader.optional(find, &[&token.hash()]).await
}

/// Deletes a link. Returns false if it has been used or has expired.
pub async fn spend(tx: &Tx, token: &Secret) -> Result<bool> {
    let spend = "DELETE FROM login_links WHERE hash = $1 AND expires_at > now_ms()";
    Ok(tx.execute(spend, &[&token.hash()]).await? > 0)
}

pub async fn forget_expired(tx: &Tx) -> Result<()> {
    tx.execute(
        "DELETE FROM login_links
         WHERE hash IN (
             SELECT hash FROM login_links WHERE expires_at <= now_ms() FOR UPDATE SKIP LOCKED
         )",
        &[],
    )
    .await?;
    Ok(())
}
