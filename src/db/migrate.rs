//! Brings a database up to this build's format, in one transaction.

use super::{lock::Lock, tx::Tx};
use crate::base::{Error, Result};

/// The format version is the number of these that have run. Never edit one that has been released.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_queue.sql"),
    include_str!("../../migrations/0002_webhooks.sql"),
    include_str!("../../migrations/0003_hooks.sql"),
    include_str!("../../migrations/0004_accounts.sql"),
    include_str!("../../migrations/0005_subjects.sql"),
    include_str!("../../migrations/0006_connections.sql"),
    include_str!("../../migrations/0007_actions.sql"),
    include_str!("../../migrations/0008_runs.sql"),
    include_str!("../../migrations/0009_fleet.sql"),
    include_str!("../../migrations/0010_polling.sql"),
    include_str!("../../migrations/0011_teams.sql"),
];

/// `clock_shift` is added to the clock. Only tests set it, by writing to the database themselves.
const INSTALLATION: &str = "
    CREATE TABLE IF NOT EXISTS installation (format INTEGER NOT NULL, clock_shift INTEGER NOT NULL, key_check BLOB);
    INSERT INTO installation SELECT 0, 0, NULL WHERE NOT EXISTS (SELECT 1 FROM installation);";

pub const FORMAT: i64 = MIGRATIONS.len() as i64;

/// The script that makes every table of a format from nothing.
pub fn schema(format: i64) -> String {
    let migrations = &MIGRATIONS[..format as usize];
    format!("{INSTALLATION}\n{}", migrations.join("\n"))
}

pub fn refuse_newer(found: i64) -> Result<()> {
    if found > FORMAT {
        return Err(Error::conflict(format!(
            "the database was written by a newer Switchboard (format {found}; this one reads up to {FORMAT}); upgrade this binary"
        )));
    }
    Ok(())
}

pub async fn run(tx: &Tx) -> Result<()> {
    tx.lock("migrations", Lock::Exclusive);
    tx.script(INSTALLATION).await?;
    let found = tx.one("SELECT format FROM installation", &[]).await?;
    refuse_newer(found)?;
    if (1..FORMAT).contains(&found) {
        tracing::info!(
            "upgrading the database from format {found} to {FORMAT}, which takes a while if it is large; \
             older releases will not open it"
        );
    }
    for migration in MIGRATIONS.iter().skip(found as usize) {
        tx.script(migration).await?;
    }
    tx.execute(
        "UPDATE installation SET format = $1 WHERE format < $1",
        &[&FORMAT],
    )
    .await
    .map(drop)
}
