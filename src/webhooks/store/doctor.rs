//! What `doctor` asks about all of an owner's webhooks at once.

use crate::{
    base::{EndpointId, OwnerId, Result, Time, WebhookId},
    db::{Reader, record, sql},
    webhooks::{QuarantineReason, RuleSet},
};

record! {
    /// One webhook's refusals for one reason.
    pub struct Refusals in "webhooks" {
        pub webhook_id: WebhookId = "webhooks.id",
        pub endpoint_id: EndpointId,
        pub reason: String = "counters.name",
        pub last_at: Time = "max(counters.last_at)",
        pub last_accepted_at: Option<Time> = "(
            SELECT max(last_at) FROM counters WHERE subject = webhooks.id AND stat = 'delivered'
        )",
    }
}

pub async fn refusals(reader: &Reader, owner: &OwnerId, since: Time) -> Result<Vec<Refusals>> {
    // CROSS JOIN has SQLite start from the few webhooks, and not from the many counters.
    let select = sql!(
        "SELECT {}
         FROM webhooks CROSS JOIN counters
         WHERE webhooks.owner_id = $1
           AND counters.subject = webhooks.id
           AND counters.stat = 'rejected'
           AND counters.last_at >= $2
         GROUP BY webhooks.id, webhooks.endpoint_id, counters.name",
        Refusals::COLUMNS
    );
    reader.all(select, &[owner, &since]).await
}

record! {
    /// One webhook's quarantined deliveries for one reason. The webhook may have been deleted.
    pub struct Quarantined in "grouped" {
        pub webhook_id: WebhookId,
        pub endpoint_id: Option<EndpointId> = "COALESCE(webhooks.endpoint_id, grouped.endpoint_id)",
        pub reason: QuarantineReason,
        pub count: i64 = "grouped.total",
        pub last_at: Time = "(SELECT received_at FROM events WHERE id = grouped.newest)",
        pub rules_saved_at: Option<Time> = "webhooks.rules_saved_at",
    }
}

/// Counts the quarantine of every owner, since the deliveries of a deleted webhook name only an
/// endpoint.
pub async fn quarantined(reader: &Reader) -> Result<Vec<Quarantined>> {
    let select = sql!(
        "SELECT {}
         FROM (
             SELECT webhook_id, endpoint_id, reason, count(*) AS total, max(event_id) AS newest
             FROM holds
             GROUP BY webhook_id, endpoint_id, reason
         ) AS grouped
         LEFT JOIN webhooks ON webhooks.id = grouped.webhook_id",
        Quarantined::COLUMNS
    );
    reader.all(select, &[]).await
}

record! {
    pub struct SettledRules in "webhooks" {
        pub id: WebhookId,
        pub endpoint_id: EndpointId,
        pub rules: RuleSet,
        pub saved_at: Time = "COALESCE(webhooks.rules_saved_at, webhooks.created_at)",
    }
}

/// Lists the webhooks whose rules were last saved by `saved_before`, and have since seen at least
/// `deliveries` deliveries. `id + 0` selects the index `events_by_webhook`.
pub async fn settled_rules(
    reader: &Reader,
    owner: &OwnerId,
    saved_before: Time,
    deliveries: i64,
) -> Result<Vec<SettledRules>> {
    let select = sql!(
        "SELECT {}
         FROM webhooks
         WHERE owner_id = $1
           AND COALESCE(rules_saved_at, created_at) <= $2
           AND COALESCE(rules_saved_at, created_at) <= (
               SELECT received_at
               FROM events
               WHERE events.webhook_id = webhooks.id
               ORDER BY events.id + 0 DESC
               LIMIT 1 OFFSET $3
           )",
        SettledRules::COLUMNS
    );
    reader
        .all(select, &[owner, &saved_before, &(deliveries - 1)])
        .await
}
