//! Forgetting what has expired.

use crate::{
    access::store::consent_credentials,
    accounts::store::{clients, device_requests},
    base::{Result, Span},
    db::Tx,
    node::Node,
};

/// The most rows that one call deletes from each table.
const BATCH: i64 = 100;
/// A device that is still polling hears `expired_token` for this long.
const EXPIRED_DEVICES_KEPT: Span = Span::hours(1);

/// Runs before whatever adds a client, a consent or a device, so the tables do not outgrow their use.
///
/// It needs no owner's or endpoint's lock, because every token of a lapsed consent has expired.
pub async fn forget_expired(node: Node) -> Result<()> {
    let forget = async |tx: &Tx| {
        consent_credentials::forget_lapsed(tx, BATCH).await?;
        clients::forget_expired(tx, BATCH).await?;
        let cutoff = tx.now().await? - EXPIRED_DEVICES_KEPT;
        device_requests::forget_expired_before(tx, cutoff, BATCH).await
    };
    node.db.write_without_authority(forget).await
}
