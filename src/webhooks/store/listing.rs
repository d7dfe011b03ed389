//! Webhooks with the details that a list shows beside them.

use crate::{
    base::{EndpointId, OwnerId, Result, Time, WebhookId},
    db::{Reader, record, sql},
    webhooks::routing::{trusted_actors::TrustedActors, webhook::Webhook},
};

record! {
    pub struct Details in "webhooks" {
        pub name: Option<String>,
        pub endpoint_slug: String = "endpoints.slug",
        pub sealed_token: Vec<u8> = "ingest_keys.sealed_token",
        pub has_secret: bool = "ingest_keys.sealed_secret IS NOT NULL",
        pub created_at: Time,
        pub rotated_at: Option<Time>,
        pub grace_ends_at: Option<Time> = "(
            SELECT max(earlier.expires_at) FROM ingest_keys earlier
            WHERE earlier.webhook_id = webhooks.id AND earlier.expires_at > now_ms()
        )",
        pub earlier_trust: Option<TrustedActors>,
        pub quarantined: i64 = "(SELECT count(*) FROM holds WHERE holds.webhook_id = webhooks.id)",
        /// `id + 0` selects the index `events_by_webhook`, in place of the primary key.
        pub last_delivery_at: Option<Time> = "(
            SELECT received_at FROM events
            WHERE events.webhook_id = webhooks.id
            ORDER BY events.id + 0 DESC
            LIMIT 1
        )",
    }
}

pub async fn by_id(reader: &Reader, id: &WebhookId) -> Result<Option<(Webhook, Details)>> {
    let statement = sql!(
        "SELECT {}, {} FROM webhooks
         JOIN endpoints ON endpoints.id = webhooks.endpoint_id
         JOIN ingest_keys ON ingest_keys.webhook_id = webhooks.id AND ingest_keys.expires_at IS NULL
         WHERE webhooks.id = $1",
        Webhook::COLUMNS,
        Details::COLUMNS
    );
    reader.optional(statement, &[id]).await
}

/// Newest first.
pub async fn of_endpoint(reader: &Reader, id: &EndpointId) -> Result<Vec<(Webhook, Details)>> {
    let statement = sql!(
        "SELECT {}, {} FROM webhooks
         JOIN endpoints ON endpoints.id = webhooks.endpoint_id
         JOIN ingest_keys ON ingest_keys.webhook_id = webhooks.id AND ingest_keys.expires_at IS NULL
         WHERE webhooks.endpoint_id = $1
         ORDER BY webhooks.id DESC",
        Webhook::COLUMNS,
        Details::COLUMNS
    );
    reader.all(statement, &[id]).await
}

/// Newest first.
pub async fn of_owner(reader: &Reader, id: &OwnerId) -> Result<Vec<(Webhook, Details)>> {
    let statement = sql!(
        "SELECT {}, {} FROM webhooks
         JOIN endpoints ON endpoints.id = webhooks.endpoint_id
         JOIN ingest_keys ON ingest_keys.webhook_id = webhooks.id AND ingest_keys.expires_at IS NULL
         WHERE webhooks.owner_id = $1
         ORDER BY webhooks.id DESC",
        Webhook::COLUMNS,
        Details::COLUMNS
    );
    reader.all(statement, &[id]).await
}

record! {
    /// What a webhook's title is made from.
    pub struct Named in "webhooks" {
        pub id: String,
        pub name: Option<String>,
        pub source: String,
        pub target_queue: String,
    }
}

pub async fn named(reader: &Reader, owner: &OwnerId, ids: &Vec<String>) -> Result<Vec<Named>> {
    let statement = sql!(
        "SELECT {} FROM webhooks WHERE id IN ids($1) AND owner_id = $2",
        Named::COLUMNS
    );
    reader.all(statement, &[ids, owner]).await
}
