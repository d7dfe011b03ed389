//! Lists quarantined deliveries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::OwnerPermit,
    base::{EventId, Result, Time, WebhookId, page},
    db::Reader,
    node::Node,
    webhooks::{
        routing::{gate::Actor, trace::QuarantineReason},
        store::{
            self,
            quarantine::{Filter, Listed},
        },
    },
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ListHeld")]
pub struct ListQuarantined {
    /// Only this webhook's
    pub webhook_id: Option<WebhookId>,
    /// Only those held for this reason
    pub reason: Option<QuarantineReason>,
    /// Default 50, at most 200
    pub limit: Option<i64>,
    /// next_cursor of the page before
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "HeldItem")]
pub struct QuarantinedDelivery {
    pub event_id: EventId,
    pub webhook_id: WebhookId,
    pub reason: QuarantineReason,
    pub title: String,
    pub actor: Option<Actor>,
    pub received_at: Time,
    /// The reason in words.
    pub why: String,
    /// The same reason, with a rule's title in place of its id.
    #[serde(skip)]
    pub page_why: String,
}

impl From<Listed> for QuarantinedDelivery {
    fn from(row: Listed) -> Self {
        Self {
            event_id: row.event_id,
            webhook_id: row.webhook_id,
            reason: row.reason,
            title: row.title,
            received_at: row.received_at,
            why: row.trace.to_string(),
            page_why: row.trace.page_sentence(),
            actor: row.trace.actor,
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "HeldPage")]
pub struct QuarantinePage {
    pub items: Vec<QuarantinedDelivery>,
    pub next_cursor: Option<String>,
}

/// Newest first.
pub async fn list_quarantined(
    node: Node,
    operator: OwnerPermit,
    args: ListQuarantined,
) -> Result<QuarantinePage> {
    let limit = page::limit(args.limit);
    let filter = Filter {
        owner: operator.owner().clone(),
        webhook: args.webhook_id,
        reason: args.reason,
        before: page::numeric_cursor(args.cursor.as_deref())?,
        limit: limit + 1,
    };
    let list = async move |reader: &Reader| store::quarantine::list(reader, &filter).await;
    let mut rows = node.db.read(list).await?;
    let next_cursor = page::cut(&mut rows, limit, |row| row.event_id.to_string());
    Ok(QuarantinePage {
        items: rows.into_iter().map(QuarantinedDelivery::from).collect(),
        next_cursor,
    })
}
