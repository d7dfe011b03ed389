//! `webhook list` and `webhook show`.

use super::rules;
use crate::{
    base::{WebhookId, json::Nothing},
    cli::{
        Outcome,
        api::{Answer, Api},
        out::{self, or_blank, say},
    },
    events::TrustMode,
    webhooks::{AllWebhooks, WebhookRow, routes::Routes, rule_edits::Rules},
};

pub fn list(all: &AllWebhooks) {
    let row = |row: &WebhookRow| {
        [
            row.webhook_id.to_string(),
            row.endpoint_slug.clone(),
            row.source_type.to_string(),
            row.target_queue.clone(),
            row.rule_count.to_string(),
            row.quarantined.to_string(),
            row.refusals
                .iter()
                .map(|refused| refused.count)
                .sum::<i64>()
                .to_string(),
            last_delivery(row),
        ]
    };
    out::table(
        [
            "ID",
            "ENDPOINT",
            "SOURCE",
            "QUEUE",
            "RULES",
            "HELD",
            "REFUSED",
            "LAST DELIVERY",
        ],
        all.webhooks.iter().map(row),
        "No webhooks. Make one with `switchboard webhook create ENDPOINT --source SOURCE`.",
    );
}

fn last_delivery(row: &WebhookRow) -> String {
    row.last_delivery_at.map_or("never".into(), out::when)
}

/// What a sender needs, and what decides whether it is heard. `secret` is one that was just minted.
pub fn basics(row: &WebhookRow, secret: Option<&str>) -> [(&'static str, String); 6] {
    let secret = secret.unwrap_or(match (row.trust_mode, row.secret_set) {
        (TrustMode::Signed, true) => "set",
        (TrustMode::Signed, false) => "not set yet",
        _ => "none; the URL is the only proof",
    });
    [
        ("Endpoint", row.endpoint_slug.clone()),
        ("Source", row.source_type.to_string()),
        ("Queue", row.target_queue.clone()),
        (
            "Ingest URL",
            or_blank(row.ingest_url.as_ref().map(|url| url.expose())),
        ),
        ("Secret", secret.into()),
        ("Trusts", or_blank(row.trusted_actors.as_ref())),
    ]
}

pub async fn show(api: &Api, id: &WebhookId) -> Outcome {
    let row: Answer<WebhookRow> = api.get(&["webhooks", id], &Nothing {}).await?;
    let routes: Routes = api
        .get(&["webhooks", id, "routes"], &Nothing {})
        .await?
        .value;
    let rules: Rules = api
        .get(&["webhooks", id, "rules"], &Nothing {})
        .await?
        .value;
    row.value.warning.iter().for_each(out::warning);
    row.show(|row| {
        let routes: Vec<_> = routes
            .routes
            .iter()
            .map(|route| route.target_slug.as_str())
            .collect();
        let held = format!(
            "{}; see `switchboard quarantine list --webhook {id}`",
            row.quarantined
        );
        let state = [
            ("Routes to", routes.join(", ")),
            ("Rotated", or_blank(row.rotated_at.map(out::when))),
            ("Last delivery", last_delivery(row)),
            ("Held", or_blank((row.quarantined > 0).then_some(held))),
        ];
        let refusals = row.refusals.iter().map(|r| {
            (
                "Refused",
                format!("{} as {}, last {}", r.count, r.reason, out::when(r.last_at)),
            )
        });
        say!("Webhook {id}\n");
        out::facts(basics(row, None).into_iter().chain(state).chain(refusals));
        say!("");
        rules::table(&rules);
    })
}
