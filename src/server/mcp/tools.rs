//! Each verb's operation, and how it is described to a client.

use std::sync::LazyLock;

use rmcp::model::{self, ToolAnnotations};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    access::{Caller, Permit, Verb},
    base::{Code, Error, Result},
    hooks,
    node::Node,
    server::{
        arguments::{Reading, conform, is_required, types},
        operation::{Function, Operation, Rendered},
    },
    todos,
    webhooks::{self, history, replay, routes, rule_edits, tester, trust},
};

/// What a call does to the world, which clients use to decide when to ask a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Effect {
    Reads,
    /// Each call does something more, and undoes nothing.
    Adds,
    /// A repeat changes nothing more, and nothing is lost.
    Settles,
    /// What was there is lost; a repeat changes nothing more.
    Replaces,
    /// What was there is lost, anew with each call.
    Renews,
    /// It makes the server call a URL.
    CallsOut,
}

struct Tool(Effect, Operation<Permit>);

fn tool<A, O>(effect: Effect, function: impl Function<Permit, A, O>) -> Tool
where
    A: DeserializeOwned + JsonSchema + 'static,
    O: Serialize + Send + 'static,
{
    Tool(effect, Operation::new(function))
}

fn of(verb: Verb) -> Tool {
    use Effect::*;
    match verb {
        Verb::ListTodos => tool(Reads, todos::list_todos),
        Verb::GetTodo => tool(Reads, todos::get_todo),
        Verb::Claim => tool(Adds, todos::claim),
        Verb::ClaimNext => tool(Adds, todos::claim_next),
        Verb::Complete => tool(Settles, todos::complete),
        Verb::Fail => tool(Settles, todos::fail),
        Verb::Release => tool(Settles, todos::release),
        Verb::Heartbeat => tool(Adds, todos::heartbeat),
        Verb::GetDefaultLease => tool(Reads, todos::get_default_lease),
        Verb::SetDefaultLease => tool(Replaces, todos::set_default_lease),
        Verb::CreateWebhook => tool(Adds, webhooks::create_webhook),
        Verb::ListWebhooks => tool(Reads, webhooks::list_webhooks),
        Verb::RotateWebhook => tool(Renews, webhooks::rotate_webhook),
        Verb::DeleteWebhook => tool(Replaces, webhooks::delete_webhook),
        Verb::SetTrustedActors => tool(Replaces, trust::set_trusted_actors),
        Verb::ClearTrustedActors => tool(Replaces, trust::clear_trusted_actors),
        Verb::AddWebhookRoute => tool(Settles, routes::add_webhook_route),
        Verb::ListWebhookRoutes => tool(Reads, routes::list_webhook_routes),
        Verb::RemoveWebhookRoute => tool(Replaces, routes::remove_webhook_route),
        Verb::ListWebhookRules => tool(Reads, rule_edits::list_webhook_rules),
        Verb::SetWebhookRules => tool(Replaces, rule_edits::set_webhook_rules),
        Verb::AddWebhookRule => tool(Adds, rule_edits::add_webhook_rule),
        Verb::UpdateWebhookRule => tool(Replaces, rule_edits::update_webhook_rule),
        Verb::MoveWebhookRule => tool(Settles, rule_edits::move_webhook_rule),
        Verb::RemoveWebhookRule => tool(Replaces, rule_edits::remove_webhook_rule),
        Verb::TestWebhookRules => tool(Reads, tester::test_webhook_rules),
        Verb::ListWebhookEvents => tool(Reads, history::list_webhook_events),
        Verb::GetWebhookEvent => tool(Reads, history::get_webhook_event),
        Verb::ReplayWebhookEvent => tool(CallsOut, replay::replay_webhook_event),
        Verb::CreateNotifyHook => tool(CallsOut, hooks::create_notify_hook),
        Verb::ListNotifyHooks => tool(Reads, hooks::list_notify_hooks),
        Verb::RotateNotifyHook => tool(Renews, hooks::rotate_notify_hook),
        Verb::DeleteNotifyHook => tool(Replaces, hooks::delete_notify_hook),
    }
}

/// In the order of [`Verb::ALL`].
static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| Verb::ALL.iter().copied().map(of).collect());

pub async fn call(node: Node, caller: &Caller, verb: Verb, arguments: Value) -> Result<Rendered> {
    let permit = caller.authorize(node, verb)?;
    let Tool(_, operation) = &TOOLS[verb as usize];
    let arguments = conform(
        operation.schema(),
        if arguments.is_null() {
            json!({})
        } else {
            arguments
        },
        Reading::Lenient,
        "",
    )?;
    operation
        .run(node, permit, arguments)
        .await
        .map_err(|e| match e.code {
            // The credential ended during the call. The next request gets the 401.
            Code::Unauthorized => Error::forbidden(e.message()),
            _ => e,
        })
}

pub fn list(caller: &Caller) -> Vec<model::Tool> {
    let describe = |verb: Verb| {
        let Tool(effect, operation) = &TOOLS[verb as usize];
        let mut schema = plain(operation.schema(), false);
        if let (Verb::Complete, Some(properties)) = (verb, schema["properties"].as_object_mut()) {
            match caller.endpoint().terms.handoff_to.as_slice() {
                [] => drop(properties.shift_remove("next")),
                endpoints => {
                    properties["next"]["properties"]["to"]["description"] =
                        format!("One of: {}", endpoints.join(", ")).into()
                }
            }
        }
        let annotations = ToolAnnotations::new()
            .read_only(*effect == Effect::Reads)
            .destructive(matches!(effect, Effect::Replaces | Effect::Renews))
            .idempotent(matches!(
                effect,
                Effect::Reads | Effect::Settles | Effect::Replaces
            ))
            .open_world(*effect == Effect::CallsOut);
        model::Tool::new(verb.name(), verb.summary(), model::object(schema))
            .with_annotations(annotations)
    };
    caller.verbs().iter().map(describe).collect()
}

/// The few keywords that every client takes. Null is named only where it is a value and not just "not given".
fn plain(schema: &Value, keep_null: bool) -> Value {
    let types: Vec<_> = types(schema)
        .into_iter()
        .filter(|name| keep_null || *name != "null")
        .collect();
    let mut kept = match types.as_slice() {
        [] => return json!({}),
        [one] => json!({"type": one}),
        several => json!({"type": several}),
    };
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        kept[keyword] = match (keyword.as_str(), value) {
            ("description" | "required", _) => value.clone(),
            ("enum", Value::Array(choices)) => choices
                .iter()
                .filter(|choice| !choice.is_null())
                .cloned()
                .collect(),
            ("items", _) => plain(value, false),
            ("properties", Value::Object(properties)) => properties
                .iter()
                .map(|(name, property)| (name, plain(property, is_required(schema, name))))
                .collect(),
            _ => continue,
        };
    }
    kept
}
