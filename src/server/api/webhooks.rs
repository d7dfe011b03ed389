use schemars::JsonSchema;
use serde::Deserialize;

use super::{Route, route};
use crate::{
    access::Permit,
    base::WebhookId,
    webhooks::{
        self, Revealed, quarantine, routes,
        rule_edits::{self, RuleFile},
        tester,
        trust::{self, SetTrustedActors, TrustedActors},
    },
};

/// The verb's arguments, with the list as the whole body.
#[derive(Deserialize, JsonSchema)]
struct PutTrustedActors {
    webhook_id: WebhookId,
    #[serde(flatten)]
    trusted_actors: TrustedActors,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("GET /webhooks", webhooks::all_webhooks, "List webhooks, without their URLs"),
        route("GET /endpoints/{ref}/webhooks", webhooks::list_webhooks, "List an endpoint's webhooks and its ceiling"),
        Route {
            created: Some(|output| output.downcast_ref::<Revealed>().is_some_and(|revealed| !revealed.existed)),
            ..route("POST /endpoints/{ref}/webhooks", webhooks::create_webhook, "Make a webhook, outside the ceiling")
        },
        route("GET /webhooks/{webhook_id}", webhooks::get_webhook, "Show a webhook"),
        route("DELETE /webhooks/{webhook_id}", webhooks::delete_webhook, "Delete a webhook; its events and todos stay"),
        route("POST /webhooks/{webhook_id}/rotate", webhooks::rotate_webhook, "Replace a webhook's URL and secret"),
        route("PUT /webhooks/{webhook_id}/secret", webhooks::set_secret, "Set the sender's signing secret"),
        route(
            "PUT /webhooks/{webhook_id}/trusted-actors",
            |node, permit: Permit, PutTrustedActors { webhook_id, trusted_actors }| {
                trust::set_trusted_actors(node, permit, SetTrustedActors { webhook_id, trusted_actors })
            },
            "Replace the list of trusted actors",
        ),
        route("DELETE /webhooks/{webhook_id}/trusted-actors", trust::clear_trusted_actors, "Trust nobody"),
        route("GET /webhooks/{webhook_id}/rules", rule_edits::list_webhook_rules, "List rules with their match counts"),
        route(
            "PUT /webhooks/{webhook_id}/rules",
            |node, permit: Permit, file: RuleFile| rule_edits::set_webhook_rules(node, permit, file.set),
            "Replace the rules, after trying them on recent deliveries",
        ),
        route(
            "POST /webhooks/{webhook_id}/rules/test",
            tester::test_webhook_rules,
            "Try rules on an event or a sample",
        ),
        route("GET /webhooks/{webhook_id}/routes", routes::list_webhook_routes, "List routes, oldest first"),
        route("POST /webhooks/{webhook_id}/routes", routes::add_webhook_route, "Feed another endpoint too"),
        route(
            "DELETE /webhooks/{webhook_id}/routes/{target_endpoint_id}",
            routes::remove_webhook_route,
            "Remove a route",
        ),
        route("GET /quarantine", quarantine::list, "List held deliveries, newest first"),
        route("POST /quarantine/{event_id}/release", quarantine::release, "Make a held delivery's todos"),
        route("POST /quarantine/{event_id}/trust", quarantine::trust, "Trust a held delivery's actor, and release it"),
        route("POST /quarantine/{event_id}/discard", quarantine::discard, "Drop a held delivery"),
    ]
}
