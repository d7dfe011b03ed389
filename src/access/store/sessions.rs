//! The credentials of browsers: sessions, and the forms that they have sent.

use crate::{
    access::{OwnerAuthority, credential::Kind},
    base::{CredentialId, OwnerId, Result, sha256},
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

/// Records that a session has sent the form with this token. Returns false if it had before. The
/// row is the session's child, and so goes with it.
pub async fn insert_form_if_new(tx: &Tx, session: &OwnerAuthority, token: &str) -> Result<bool> {
    let session_id = session.credential_id();
    let hash = sha256(format!("{session_id} {token}"));
    let id = CredentialId::mint();
    let inserted = tx
        .execute(
            "INSERT INTO credentials (id, hash, kind, owner_id, parent_id, created_at)
             VALUES ($1, $2, $3, $4, $5, now_ms())
             ON CONFLICT DO NOTHING",
            &[&id, &hash, &Kind::Form, session.owner(), session_id],
        )
        .await?;
    Ok(inserted == 1)
}

/// Ends the owner's sessions that began at an issuer under any other name. Those that began with a
/// link have no name, and stay. The owner must be locked exclusively.
pub async fn delete_named_except(tx: &Tx, owner: &OwnerId, name: &str) -> Result<()> {
    let delete = "DELETE FROM credentials WHERE owner_id = $1 AND kind = 'browser' AND name <> $2";
    tx.execute(delete, &[owner, &name]).await?;
    Ok(())
}
