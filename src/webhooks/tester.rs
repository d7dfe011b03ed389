//! Trying rules on a stored delivery or a sample. It stores nothing.

use std::collections::BTreeMap;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    decide::{Decided, judge},
    facts::Facts,
    headers,
    record::Webhook,
    routes,
    rule_set::{Action, Draft, Params},
    trust::Actor,
};
use crate::{
    access::Permit,
    base::{
        Error, EventId, Result, WebhookId,
        json::{self, is_false},
        text::quoted,
    },
    db::{Reader, sql},
    events::{Event, Payload},
    node::{BodyBudget, Node},
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TestRules {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// A stored delivery of this webhook; give this or payload
    pub event_id: Option<EventId>,
    /// A sample: JSON, or a body as a string
    #[serde(default)]
    #[schemars(schema_with = "json::any")]
    pub payload: Option<Value>,
    /// The sample's headers, such as X-GitHub-Event
    pub headers: Option<BTreeMap<String, String>>,
    /// Try these in place of the saved rules and default action
    pub rules: Option<Vec<Draft>>,
    /// Try this default action
    pub default_action: Option<Action>,
    /// Try this value of $params
    pub params: Option<Params>,
    /// Leave the rules' input out of the answer
    #[serde(default, skip_serializing_if = "is_false")]
    pub omit_envelope: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Tested {
    #[serde(flatten)]
    pub decided: Decided,
    pub once_key: Option<String>,
    /// Another delivery has taken the once key, so this one would make no todo.
    #[serde(default, skip_serializing_if = "is_false")]
    pub repeat: bool,
    pub work_order: Option<Value>,
    /// The rules' input.
    pub envelope: Option<Payload>,
    pub actor: Option<Actor>,
    /// The trust gate would hold it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub held: bool,
    pub rules_would: Option<Decided>,
}

pub async fn test_webhook_rules(node: Node, permit: Permit, args: TestRules) -> Result<Tested> {
    let mut webhook = Webhook::read(node, &permit, &args.webhook_id).await?;
    let mut rules = webhook.rules.clone();
    if let Some(drafts) = &args.rules {
        rules.replace(drafts, None, None)?;
    }
    rules.default_action = args.default_action.or(rules.default_action);
    rules.params = args.params.unwrap_or(rules.params);
    webhook.rules = rules.checked(node, &permit, &webhook).await?;

    let facts = match (args.event_id, args.payload, args.headers) {
        (Some(id), None, None) => stored(node, &webhook, id).await?,
        (None, Some(payload), headers) => {
            sample(&webhook, payload, headers.unwrap_or_default()).await?
        }
        _ => {
            return Err(Error::invalid(
                "give either event_id, or a payload and its headers",
            ));
        }
    };
    let ruling = judge(node, &webhook, &facts, None).await;
    let envelope = (!args.omit_envelope).then(|| Payload::of(&facts.envelope(&webhook, None)));
    let answer = async move |tx: &Reader| {
        let targets = routes::targets(tx, &webhook.id).await?;
        let taken_by = tx
            .optional(
                "SELECT event_id FROM once_keys WHERE hash = $1",
                &[&ruling.once_hash],
            )
            .await?;
        Ok(Tested {
            decided: ruling.decide(&targets),
            repeat: taken_by.is_some() && taken_by != args.event_id,
            held: ruling.overridden.is_some(),
            rules_would: ruling.overridden.map(|rules| rules.decide(&targets)),
            once_key: ruling.trace.once_key,
            work_order: ruling.work_order,
            actor: ruling.trace.actor,
            envelope,
        })
    };
    node.db.read(answer).await
}

async fn stored(node: Node, webhook: &Webhook, id: EventId) -> Result<Facts> {
    let own = sql!(
        "SELECT {} FROM events WHERE id = $1 AND webhook_id = $2",
        Event::COLUMNS
    );
    let event = node.db.lookup(own, &[&id, &webhook.id]).await?;
    let event =
        event.ok_or_else(|| Error::not_found(format!("{} has no event {id}", webhook.id)))?;
    Facts::stored(node, webhook.source, &event).await
}

async fn sample(
    webhook: &Webhook,
    payload: Value,
    given: BTreeMap<String, String>,
) -> Result<Facts> {
    let mut sent = HeaderMap::new();
    for (name, value) in given {
        let header = name
            .trim()
            .parse::<HeaderName>()
            .ok()
            .zip(value.trim().parse::<HeaderValue>().ok());
        header
            .and_then(|(name, value)| sent.try_append(name, value).ok())
            .ok_or_else(|| {
                Error::invalid(format!(
                    "headers: {} cannot be sent over HTTP; check its name and value",
                    quoted(&name)
                ))
            })?;
    }
    sent.entry("content-type")
        .or_insert(HeaderValue::from_static("application/json"));
    let body = if let Value::String(body) = payload {
        body
    } else {
        payload.to_string()
    };
    let source = webhook.source;
    BodyBudget::work(body.len(), move || {
        Facts::of(source, headers::redact(&sent, None), body.as_bytes())
    })
    .await
}
