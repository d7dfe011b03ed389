//! `webhook list` and `webhook show`.

use super::{
    named::Named,
    print::{self, Fact},
};
use crate::{
    api::routes,
    base::json::Nothing,
    cli::{
        Outcome,
        api::Api,
        out::{self, say},
    },
    connections::store::polls::PollStatus,
    webhooks::{Route, WebhookRow},
};

pub async fn list(api: &Api) -> Outcome {
    let header = [
        "ID",
        "ENDPOINT",
        "SOURCE",
        "QUEUE",
        "RULES",
        "HELD",
        "REFUSED",
        "LAST DELIVERY",
        "NAME",
    ];
    let when_empty =
        "No webhooks. Make one with `switchboard webhook create ENDPOINT --source SOURCE`.";
    let answer = api.send(routes::LIST_WEBHOOKS, &Nothing {}).await?;
    answer.show(|all| out::table(header, all.webhooks.iter().map(table_row), when_empty))
}

fn table_row(row: &WebhookRow) -> [String; 9] {
    let refused: i64 = row.refusals.iter().map(|refusals| refusals.count).sum();
    [
        row.webhook_id.to_string(),
        row.endpoint_slug.clone(),
        row.source_type.to_string(),
        row.target_queue.clone(),
        row.rule_count.to_string(),
        row.quarantined.to_string(),
        refused.to_string(),
        last_delivery(row),
        out::or_blank(row.name.as_ref()),
    ]
}

fn last_delivery(row: &WebhookRow) -> String {
    match row.last_delivery_at {
        Some(at) => out::when(at),
        None => "never".to_owned(),
    }
}

pub async fn show(api: &Api, webhook: &Named) -> Outcome {
    let webhook = webhook.reference(api).await?;
    let answer = api.send(routes::GET_WEBHOOK, &webhook).await?;
    let routed = api.send(routes::LIST_WEBHOOK_ROUTES, &webhook).await?.value;
    let rules = api.send(routes::LIST_RULES, &webhook).await?.value;
    print::warning(&answer.value.warning);
    answer.show(|row| {
        say!("Webhook {}\n", row.webhook_id);
        out::facts(facts(row, &routed.routes));
        say!("");
        print::rule_table(&rules);
    })
}

fn facts(row: &WebhookRow, routes: &[Route]) -> Vec<Fact> {
    let mut facts = print::basics(row, None);
    let slugs: Vec<&str> = routes.iter().map(|route| &*route.target_slug).collect();
    facts.push(("Routes to", slugs.join(", ")));
    if let Some(at) = row.rotated_at {
        facts.push(("Rotated", out::when(at)));
    }
    if let Some(at) = row.grace_ends_at {
        facts.push(("Earlier URL ends", out::when(at)));
    }
    if let Some(list) = &row.earlier_trusted_actors {
        facts.push(("Trusted before", list.to_string()));
    }
    for status in &row.polling {
        facts.push(("Polling", poll_status(status)));
    }
    facts.push(("Last delivery", last_delivery(row)));
    if row.quarantined > 0 {
        let command = format!("switchboard quarantine list --webhook {}", row.webhook_id);
        facts.push(("Held", format!("{}; see `{command}`", row.quarantined)));
    }
    for refusals in &row.refusals {
        let last = out::when(refusals.last_at);
        let text = format!("{} as {}, last {last}", refusals.count, refusals.reason);
        facts.push(("Refused", text));
    }
    facts
}

fn poll_status(status: &PollStatus) -> String {
    let last_success = match status.succeeded_at {
        Some(at) => format!("last succeeded {}", out::when(at)),
        None => "has not succeeded yet".to_owned(),
    };
    match &status.problem {
        Some(problem) => format!("{} {last_success}; {problem}", status.repo),
        None => format!("{} {last_success}", status.repo),
    }
}
