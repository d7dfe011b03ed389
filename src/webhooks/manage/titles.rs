//! What people call webhooks.

use std::collections::HashMap;

use crate::{access::OwnerPermit, base::Result, db::Reader, node::Node, webhooks::store};

/// Returns, by id, the name of each of these webhooks that the owner has. One without a name is
/// called by its source and its queue.
pub async fn webhook_titles(
    node: Node,
    operator: OwnerPermit,
    ids: Vec<String>,
) -> Result<HashMap<String, String>> {
    let read =
        async move |reader: &Reader| store::listing::named(reader, operator.owner(), &ids).await;
    let mut titles = HashMap::new();
    for webhook in node.db.read(read).await? {
        let unnamed = format!("{} → {}", webhook.source, webhook.target_queue);
        titles.insert(webhook.id, webhook.name.unwrap_or(unnamed));
    }
    Ok(titles)
}
