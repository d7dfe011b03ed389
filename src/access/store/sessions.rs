//! The credentials of browsers' sessions.

use crate::{
    base::{CredentialId, Result},
    db::Tx,
};

/// Locks the row of a credential that is about to become a session's parent, so that retention
/// cannot delete it meanwhile. Returns false if it no longer works.
pub async fn lock_parent_if_live(tx: &Tx, id: &CredentialId) -> Result<bool> {
    let lock = "
        SELECT id
        FROM credentials
        WHERE id = $1
          AND (expires_at IS NULL OR expires_at > now_ms())
          AND owner_id IN (SELECT id FROM owners WHERE suspended = 0)
        FOR UPDATE";
    let locked: Option<CredentialId> = tx.optional(lock, &[id]).await?;
    Ok(locked.is_some())
}
