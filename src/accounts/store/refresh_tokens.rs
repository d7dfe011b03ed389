//! `refresh_tokens`. A token is kept after its use, so that a replay is recognised.

use crate::{
    base::{CredentialId, Result, Secret, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    pub struct RefreshToken in "refresh_tokens" {
        pub consent_id: CredentialId,
        /// When it was first used.
        pub used_at: Option<Time>,
    }
}

pub async fn insert(
    tx: &Tx,
    token: &Secret,
    consent_id: &CredentialId,
    expires_at: Time,
) -> Result<()> {
    let insert = "INSERT INTO refresh_tokens (hash, consent_id, expires_at) VALUES ($1, $2, $3)";
    tx.execute(insert, &[&token.hash(), consent_id, &expires_at])
        .await?;
    Ok(())
}

pub async fn find_live(reader: &Reader, token: &Secret) -> Result<Option<RefreshToken>> {
    let find = sql!(
        "SELECT {} FROM refresh_tokens WHERE hash = $1 AND expires_at > now_ms()",
        RefreshToken::COLUMNS
    );
    reader.optional(find, &[&token.hash()]).await
}

pub async fn note_first_use(tx: &Tx, token: &Secret, now: Time) -> Result<()> {
    let update = "UPDATE refresh_tokens SET used_at = $2 WHERE hash = $1 AND used_at IS NULL";
    tx.execute(update, &[&token.hash(), &now]).await?;
    Ok(())
}

pub async fn forget_expired(tx: &Tx, consent_id: &CredentialId, now: Time) -> Result<()> {
    let delete = "DELETE FROM refresh_tokens WHERE consent_id = $1 AND expires_at <= $2";
    tx.execute(delete, &[consent_id, &now]).await?;
    Ok(())
}
