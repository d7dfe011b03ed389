//! `sign_ins`: browsers that are away at the OpenID Connect issuer.

use crate::{
    base::{Result, Time},
    db::Tx,
};

pub async fn insert(tx: &Tx, hash: Vec<u8>, return_to: &str, expires_at: Time) -> Result<()> {
    let insert = "INSERT INTO sign_ins (hash, return_to, expires_at) VALUES ($1, $2, $3)";
    tx.execute(insert, &[&hash, &return_to, &expires_at])
        .await?;
    Ok(())
}

/// Deletes a sign-in that has not expired, and returns the path that it leads to.
pub async fn take(tx: &Tx, hash: Vec<u8>) -> Result<Option<String>> {
    let take = "DELETE FROM sign_ins WHERE hash = $1 AND expires_at > now_ms() RETURNING return_to";
    tx.optional(take, &[&hash]).await
}

pub async fn forget_expired(tx: &Tx) -> Result<()> {
    tx.execute(
        "DELETE FROM sign_ins
         WHERE hash IN (
             SELECT hash FROM sign_ins WHERE expires_at <= now_ms() FOR UPDATE SKIP LOCKED
         )",
        &[],
    )
    .await?;
    Ok(())
}
