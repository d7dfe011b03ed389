//! What people call webhooks.

use std::{collections::HashMap, fmt::Display};

use super::list::WebhookRow;
use crate::{access::OwnerPermit, base::Result, db::Reader, node::Node, webhooks::store};

/// Returns, by id, the name of each of these webhooks that the owner has.
pub async fn webhook_titles(
    node: Node,
    operator: OwnerPermit,
    ids: Vec<String>,
) -> Result<HashMap<String, String>> {
    let read =
        async move |reader: &Reader| store::listing::named(reader, operator.owner(), &ids).await;
    let mut titles = HashMap::new();
    for webhook in node.db.read(read).await? {
        let title = title(
            webhook.name.as_deref(),
            webhook.source,
            &webhook.target_queue,
        );
        titles.insert(webhook.id, title);
    }
    Ok(titles)
}

impl WebhookRow {
    pub fn title(&self) -> String {
        title(self.name.as_deref(), self.source_type, &self.target_queue)
    }
}

/// A webhook without a name is called by its source and its queue.
fn title(name: Option<&str>, source: impl Display, queue: &str) -> String {
    match name {
        Some(name) => name.into(),
        None => format!("{source} → {queue}"),
    }
}
