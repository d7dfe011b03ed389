//! The credentials that stand for OAuth consents.

use crate::{
    base::{CredentialId, Result, Time},
    db::Tx,
};

pub async fn lock_row(tx: &Tx, id: &CredentialId) -> Result<()> {
    let lock = "SELECT id FROM credentials WHERE id = $1 FOR UPDATE";
    tx.optional::<CredentialId>(lock, &[id]).await?;
    Ok(())
}

pub async fn set_expiry(tx: &Tx, id: &CredentialId, expires_at: Time) -> Result<()> {
    let update = "UPDATE credentials SET expires_at = $2 WHERE id = $1";
    tx.execute(update, &[id, &expires_at]).await?;
    Ok(())
}

/// Deletes consents whose clients never came back, with their tokens.
pub async fn forget_lapsed(tx: &Tx, limit: i64) -> Result<()> {
    tx.execute(
        "DELETE FROM credentials
         WHERE id IN (
             SELECT id FROM credentials
             WHERE id IN (SELECT id FROM consents WHERE lapses_at <= now_ms())
             LIMIT $1 FOR UPDATE SKIP LOCKED
         )",
        &[&limit],
    )
    .await?;
    Ok(())
}
