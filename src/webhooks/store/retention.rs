//! Taking old deliveries out of quarantine, so that their events can be forgotten.

use crate::{
    base::{EventId, Result},
    db::Tx,
};

/// Only a delivery from an untrusted actor leaves quarantine by growing old.
pub async fn forget_untrusted(tx: &Tx, events: Vec<EventId>) -> Result<()> {
    let forget = "DELETE FROM holds WHERE event_id IN numbers($1) AND reason = 'untrusted_actor'";
    tx.execute(forget, &[&events]).await?;
    Ok(())
}
