//! The action `cancel`: a delivery ends the unfinished todos of its subject.

use crate::{
    base::{EndpointId, Result, TodoId},
    db::{Reader, Tx},
    node::Node,
    todos,
    webhooks::{
        routing::{ruling::Ruling, webhook::Webhook},
        store,
    },
};

/// The endpoints whose todos the ruling would cancel. A hand-off can have taken a todo beyond the
/// webhook's targets, and the job must lock all its endpoints at once, so they are read beforehand.
pub async fn affected_endpoints(
    node: Node,
    webhook: &Webhook,
    ruling: &Ruling,
) -> Result<Vec<EndpointId>> {
    let Some(subject) = ruling.subject_to_cancel() else {
        return Ok(Vec::new());
    };
    let webhook_id = webhook.id.clone();
    let subject = subject.to_owned();
    let find = async move |reader: &Reader| {
        todos::store::endpoints_with_subject(reader, &webhook_id, &subject).await
    };
    node.db.read(find).await
}

/// Cancels the todos of `subject` that stem from the webhook, and frees their `"once": "subject"`.
pub async fn cancel(
    node: Node,
    tx: &Tx,
    webhook: &Webhook,
    subject: &str,
    queues: Option<&[String]>,
) -> Result<Vec<TodoId>> {
    let owner = &webhook.owner_id;
    let canceled = todos::cancel_subject(node, tx, owner, &webhook.id, subject, queues).await?;
    for id in &canceled {
        if let Some(event_id) = todos::store::lineage::first_event(tx, id).await? {
            store::once_keys::free_subject_of(tx, event_id).await?;
        }
    }
    Ok(canceled)
}
