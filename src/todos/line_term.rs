//! Turning the term `one_per_subject` on and off for the todos that exist already.

use super::{queues, store::subjects};
use crate::{
    access::{Authority, Endpoint},
    base::Result,
    db::Tx,
};

/// Brings the todos in step with an edit of the authority's endpoint, which is locked exclusively.
pub async fn apply_one_per_subject(
    tx: &Tx,
    authority: &Authority,
    edited: &Endpoint,
) -> Result<()> {
    if edited.terms.one_per_subject == authority.endpoint().terms.one_per_subject {
        return Ok(());
    }
    if edited.terms.one_per_subject {
        return subjects::form_lines(tx, &edited.id).await;
    }
    if subjects::dissolve_lines(tx, &edited.id, edited.now).await? > 0 {
        for queue in &edited.terms.queues {
            queues::reopen(tx, edited, queue).await?;
        }
    }
    Ok(())
}
