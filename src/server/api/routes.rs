//! Every route of the operator API.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Route, route};
use crate::{
    access::{self, OwnerPermit, Permit},
    accounts::{self, sessions, tokens},
    audit,
    base::{WebhookId, json::Nothing},
    endpoints::{self, Vended, doctor, reach, transfer, usage},
    hooks::{self, CreatedHook},
    todos::{self, manage, queues},
    webhooks::{
        self, Revealed, history, quarantine, replay, routes,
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

pub(super) fn all() -> Vec<Route> {
    vec![
        // Endpoints
        Route {
            created: Some(|output| {
                output
                    .downcast_ref::<Vended>()
                    .is_some_and(|vended| vended.reveal.is_some())
            }),
            ..route(
                "POST /endpoints",
                endpoints::vend,
                "Vend an endpoint, with its key and its webhook",
            )
        },
        route("GET /endpoints", endpoints::list, "List endpoints"),
        route(
            "GET /endpoints/{ref}",
            endpoints::get,
            "Show an endpoint, by slug, id or name",
        ),
        route(
            "PATCH /endpoints/{ref}",
            endpoints::edit,
            "Change an endpoint in place",
        ),
        route(
            "POST /endpoints/{ref}/revoke",
            endpoints::revoke,
            "End an endpoint and all its credentials",
        ),
        route(
            "POST /endpoints/{ref}/rotate",
            endpoints::rotate,
            "Replace an endpoint's key",
        ),
        route("GET /agents", endpoints::agents, "List agents"),
        route(
            "GET /verbs",
            async |_, _: OwnerPermit, _: Nothing| Ok(access::catalogue()),
            "List verbs, presets and the default grant",
        ),
        route(
            "GET /history",
            audit::history,
            "List changes and refused calls, newest first",
        ),
        route(
            "GET /audit",
            usage::audit,
            "Set verbs held against verbs used, and suggest smaller grants",
        ),
        route(
            "GET /endpoints/{ref}/reach",
            reach::reach,
            "Say what a thief with its key could do, and what outlasts the key",
        ),
        route(
            "POST /endpoints/{ref}/move",
            transfer::transfer,
            "Hand its webhooks and unfinished todos to another endpoint",
        ),
        // Todos and queues
        route(
            "POST /endpoints/{ref}/todos",
            todos::push,
            "Put a todo on an endpoint's queue",
        )
        .creates(),
        route(
            "GET /endpoints/{ref}/todos",
            todos::search,
            "List and search an endpoint's todos",
        ),
        route(
            "GET /todos/{id}",
            todos::get_todo,
            "Show a todo with its payload and attempts",
        ),
        route(
            "GET /queues",
            queues::list,
            "List queues, each with its depth and status",
        ),
        route(
            "POST /queues/{queue}/pause",
            queues::pause,
            "Stop claims on a queue; deliveries still arrive",
        ),
        route(
            "POST /queues/{queue}/resume",
            queues::resume,
            "Let a paused queue be claimed again",
        ),
        route(
            "GET /activity",
            queues::activity,
            "Count arrivals and completions by the hour",
        ),
        route(
            "GET /todos",
            manage::search_all,
            "Search the todos of all endpoints, newest first",
        ),
        route(
            "POST /todos/{id}/retry",
            manage::retry,
            "Give a done or failed todo fresh attempts",
        ),
        route(
            "POST /todos/{id}/release",
            manage::release,
            "End the lease on a todo, whoever holds it",
        ),
        route(
            "POST /todos/{id}/cancel",
            manage::cancel,
            "Make a todo done without working it",
        ),
        route(
            "POST /endpoints/{ref}/todos/bulk",
            manage::bulk,
            "Retry, release or cancel many todos",
        ),
        route(
            "GET /doctor",
            doctor::doctor,
            "List what needs attention, each with its fix",
        ),
        route(
            "POST /endpoints/{ref}/dismiss",
            doctor::dismiss,
            "Hide one kind of finding until it has a new cause",
        ),
        // Webhooks
        route(
            "GET /webhooks",
            webhooks::all_webhooks,
            "List webhooks, without their URLs",
        ),
        route(
            "GET /endpoints/{ref}/webhooks",
            webhooks::list_webhooks,
            "List an endpoint's webhooks and its ceiling",
        ),
        Route {
            created: Some(|output| {
                output
                    .downcast_ref::<Revealed>()
                    .is_some_and(|revealed| !revealed.existed)
            }),
            ..route(
                "POST /endpoints/{ref}/webhooks",
                webhooks::create_webhook,
                "Make a webhook, outside the ceiling",
            )
        },
        route(
            "GET /webhooks/{webhook_id}",
            webhooks::get_webhook,
            "Show a webhook",
        ),
        route(
            "DELETE /webhooks/{webhook_id}",
            webhooks::delete_webhook,
            "Delete a webhook; its events and todos stay",
        ),
        route(
            "POST /webhooks/{webhook_id}/rotate",
            webhooks::rotate_webhook,
            "Replace a webhook's URL and secret",
        ),
        route(
            "PUT /webhooks/{webhook_id}/secret",
            webhooks::set_secret,
            "Set the sender's signing secret",
        ),
        route(
            "PUT /webhooks/{webhook_id}/trusted-actors",
            |node,
             permit: Permit,
             PutTrustedActors {
                 webhook_id,
                 trusted_actors,
             }| {
                trust::set_trusted_actors(
                    node,
                    permit,
                    SetTrustedActors {
                        webhook_id,
                        trusted_actors,
                    },
                )
            },
            "Replace the list of trusted actors",
        ),
        route(
            "PATCH /webhooks/{webhook_id}/trusted-actors",
            trust::change,
            "Add and remove trusted actors",
        ),
        route(
            "DELETE /webhooks/{webhook_id}/trusted-actors",
            trust::clear_trusted_actors,
            "Trust nobody",
        ),
        route(
            "GET /webhooks/{webhook_id}/rules",
            rule_edits::list_webhook_rules,
            "List rules with their match counts",
        ),
        route(
            "PUT /webhooks/{webhook_id}/rules",
            |node, permit: Permit, file: RuleFile| {
                rule_edits::set_webhook_rules(node, permit, file.set)
            },
            "Replace the rules, after trying them on recent deliveries",
        ),
        route(
            "POST /webhooks/{webhook_id}/rules/test",
            tester::test_webhook_rules,
            "Try rules on an event or a sample",
        ),
        route(
            "GET /webhooks/{webhook_id}/routes",
            routes::list_webhook_routes,
            "List routes, oldest first",
        ),
        route(
            "POST /webhooks/{webhook_id}/routes",
            routes::add_webhook_route,
            "Feed another endpoint too",
        ),
        route(
            "DELETE /webhooks/{webhook_id}/routes/{target_endpoint_id}",
            routes::remove_webhook_route,
            "Remove a route",
        ),
        route(
            "GET /quarantine",
            quarantine::list,
            "List held deliveries, newest first",
        ),
        route(
            "POST /quarantine/{event_id}/release",
            quarantine::release,
            "Make a held delivery's todos",
        ),
        route(
            "POST /quarantine/{event_id}/trust",
            quarantine::trust,
            "Trust a held delivery's actor, and release it",
        ),
        route(
            "POST /quarantine/{event_id}/discard",
            quarantine::discard,
            "Drop a held delivery",
        ),
        // Events and notify hooks
        route::<OwnerPermit, _, _>(
            "GET /events",
            history::list_webhook_events,
            "List events, newest first",
        ),
        route::<OwnerPermit, _, _>(
            "GET /events/{id}",
            history::get_webhook_event,
            "Show an event, and where it went",
        ),
        route(
            "POST /events/{id}/replay",
            replay::replay_as_operator,
            "Send a stored delivery to a URL",
        ),
        route(
            "GET /hooks",
            hooks::list_all,
            "List every endpoint's notify hooks",
        ),
        route(
            "GET /endpoints/{ref}/hooks",
            hooks::list_notify_hooks,
            "List an endpoint's notify hooks",
        ),
        Route {
            created: Some(|output| {
                output
                    .downcast_ref::<CreatedHook>()
                    .is_some_and(|hook| hook.signing_secret.is_some())
            }),
            ..route(
                "POST /endpoints/{ref}/hooks",
                hooks::create_notify_hook,
                "Create a notify hook",
            )
        },
        route(
            "POST /hooks/{hook_id}/rotate",
            hooks::rotate_notify_hook,
            "Give a notify hook a new secret and enable it",
        ),
        route(
            "DELETE /hooks/{hook_id}",
            hooks::delete_notify_hook,
            "Delete a notify hook",
        ),
        // Logins
        route(
            "POST /tokens",
            tokens::create,
            "Make an operator token, for a script",
        )
        .creates(),
        route(
            "GET /tokens",
            tokens::list,
            "List operator tokens, local logins and OAuth logins",
        ),
        route(
            "DELETE /tokens/{id}",
            tokens::revoke,
            "End an operator token or login",
        ),
        route(
            "POST /login-links",
            sessions::login_link,
            "Make a link that signs one browser in, within 5 minutes",
        ),
        route(
            "GET /endpoints/{ref}/clients",
            accounts::connected_clients,
            "List an endpoint's OAuth clients",
        ),
        route(
            "DELETE /endpoints/{ref}/clients/{id}",
            accounts::disconnect_client,
            "End an OAuth client's access",
        ),
    ]
}
