//! `sent_forms`: the forms that browsers have sent, with their answers.

use crate::{
    base::{Result, Time},
    db::{Reader, Tx, record, sql},
};

record! {
    pub struct SentForm in "sent_forms" {
        pub settled_at: Option<Time>,
        pub location: Option<String>,
    }
}

/// Returns false if the form has been sent before.
pub async fn insert_if_new(tx: &Tx, hash: &[u8], expires_at: Time) -> Result<bool> {
    let insert = "INSERT INTO sent_forms (hash, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    Ok(tx.execute(insert, &[&hash.to_vec(), &expires_at]).await? == 1)
}

pub async fn find(reader: &Reader, hash: &[u8]) -> Result<Option<SentForm>> {
    let find = sql!(
        "SELECT {} FROM sent_forms WHERE hash = $1",
        SentForm::COLUMNS
    );
    reader.optional(find, &[&hash.to_vec()]).await
}

pub async fn settle(tx: &Tx, hash: &[u8], location: &Option<String>) -> Result<()> {
    let update = "UPDATE sent_forms SET settled_at = now_ms(), location = $2 WHERE hash = $1";
    tx.defer(update, &[&hash.to_vec(), location]).await
}

pub async fn delete(tx: &Tx, hash: &[u8]) -> Result<()> {
    let delete = "DELETE FROM sent_forms WHERE hash = $1";
    tx.defer(delete, &[&hash.to_vec()]).await
}

pub async fn forget_expired(tx: &Tx) -> Result<()> {
    let delete = "
        DELETE FROM sent_forms
        WHERE hash IN (
            SELECT hash FROM sent_forms WHERE expires_at <= now_ms() FOR UPDATE SKIP LOCKED
        )";
    tx.defer(delete, &[]).await
}
