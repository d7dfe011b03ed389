//! Sealing secrets on a running node, whose key may have been replaced since it started.

use std::time::Duration;

use tokio::time::timeout;

use super::store::{self, KeyCheck};
use crate::{
    base::{Code, Fix, Result, Secret, Vault},
    db::{Lock, Tx},
    node::Node,
};

const CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Encrypts a secret that `tx` is about to store. The key cannot change until `tx` ends.
pub async fn seal(vault: &Vault, tx: &Tx, secret: &Secret) -> Result<Vec<u8>> {
    let stored = store::lock_key_check(tx, Lock::Shared).await?;
    if stored != Some(KeyCheck::of(vault)) {
        return Err(Code::Unavailable
            .because("the encryption key was changed after this server started")
            .with_fix(Fix::new("restart the server with the new key")));
    }
    Ok(vault.seal(secret))
}

/// Stops the node once the database has another key, since it can then open no stored secret.
///
/// A rekey refuses while a node is connected, so this is for a node that was cut off at the time.
/// A SQLite database needs no watching: its server holds the file's lock for as long as it runs.
pub async fn stop_when_key_changes(node: Node) {
    if node.db.file().is_some() {
        return;
    }
    let ours = KeyCheck::of(&node.vault);
    while timeout(CHECK_INTERVAL, node.stopping()).await.is_err() {
        // A failed read has been logged, and the next round tries again.
        if let Ok(Some(stored)) = node.db.read_by_key(store::key_check).await
            && stored != ours
        {
            tracing::warn!(
                "stopping, because the encryption key was changed; start again with the new one"
            );
            node.stop();
        }
    }
}
