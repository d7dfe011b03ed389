//! Single counts of a subject that lives on, such as the matches of one of a webhook's rules.

use crate::{base::Result, db::Tx, node::Stat};

/// Deletes one count, in all its periods.
pub async fn forget(tx: &Tx, subject: &str, stat: Stat, name: &str) -> Result<()> {
    let statement = "DELETE FROM counters WHERE subject = $1 AND stat = $2 AND name = $3";
    tx.execute(statement, &[&subject, &stat, &name]).await?;
    Ok(())
}
