//! Any sender that can POST. Its format is not known, so its id and title are looked for in the
//! places where well-known senders put them.

use serde_json::Value;

use super::{gitea, github, gitlab};
use crate::sources::{
    delivery::{Delivery, Lookup, is_identifier},
    identity::Description,
    source::Source,
    title::{Title, phrase},
};

/// Headers whose value is the same on a retry, and differs between events. A header that does not
/// differ between events would lose deliveries, so one that is in doubt stays off this list.
const ID_HEADERS: &[&str] = &[
    "X-Gitea-Delivery",
    "X-Forgejo-Delivery",
    "X-GitHub-Delivery",
    "X-Delivery-Id",
    "Webhook-Id",
    "Idempotency-Key",
    "Svix-Id",
    "X-Shopify-Webhook-Id",
    "Shopify-Webhook-Id",
    "X-Amz-Sns-Message-Id",
    "X-Atlassian-Webhook-Identifier",
    "Linear-Delivery",
    "Twitch-Eventsub-Message-Id",
    "I-Twilio-Idempotency-Token",
    "X-PandaDoc-Webhook-Event-Id",
    "X-Lago-Unique-Key",
];

/// Returns the source in whose format to read a delivery. A forge's event header chooses the
/// format, but never which signature or trust gate applies.
pub fn format_of(source: Source, delivery: &Delivery) -> Source {
    if !source.is_catch_all() {
        return source;
    }
    // Gitea comes first, because it sends GitHub's header as well.
    if delivery.first_header(gitea::EVENT_HEADERS).is_some() {
        Source::Gitea
    } else if delivery.header(github::EVENT_HEADER).is_some() {
        Source::Github
    } else if delivery.header(gitlab::EVENT_HEADER).is_some() {
        Source::Gitlab
    } else {
        source
    }
}

pub fn delivery_id<'a>(delivery: &Delivery<'a>) -> Option<&'a str> {
    let mut ids = ID_HEADERS.iter().filter_map(|name| delivery.header(name));
    ids.find(|id| is_identifier(id))
        .or_else(|| pagerduty_id(delivery))
}

/// Returns the id of a CloudEvent in binary mode, which is unique only together with its source.
pub fn cloud_event_id(delivery: &Delivery) -> Option<String> {
    let source = delivery.header("Ce-Source")?;
    let id = delivery.header("Ce-Id")?;
    Some(format!("{source} {id}"))
}

/// PagerDuty's `X-Webhook-Id` names a delivery. Other senders use that header for the subscription,
/// which all their deliveries share.
fn pagerduty_id<'a>(delivery: &Delivery<'a>) -> Option<&'a str> {
    let user_agent = delivery.header("User-Agent").unwrap_or_default();
    if user_agent.starts_with("PagerDuty") || delivery.header("X-PagerDuty-Signature").is_some() {
        return delivery.header("X-Webhook-Id");
    }
    None
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    Description {
        id: delivery_id(delivery),
        kind: None,
        title: title(delivery.payload),
    }
}

/// Returns the key of a group of alerts, as Alertmanager and Grafana send it.
pub fn subject(payload: &Value) -> Option<&str> {
    payload.text("/groupKey")
}

fn title(payload: &Value) -> Title<'_> {
    let own_title = payload.first_text(&["/title", "/summary", "/message", "/text"]);
    if let Some(own_title) = own_title {
        return Title::new(own_title, None);
    }
    let recognized = alertmanager_title(payload)
        .or_else(|| pagerduty_title(payload))
        .or_else(|| jira_title(payload));
    recognized.unwrap_or_else(|| Title {
        place: payload.text("/repository/full_name"),
        ..Title::default()
    })
}

/// Grafana shares this format.
fn alertmanager_title(payload: &Value) -> Option<Title<'_>> {
    let status = payload.text("/status")?;
    let name = payload.first_text(&[
        "/commonLabels/alertname",
        "/groupLabels/alertname",
        "/alerts/0/labels/alertname",
    ])?;
    let summary = payload.first_text(&[
        "/commonAnnotations/summary",
        "/alerts/0/annotations/summary",
    ]);
    Some(Title::new(format!("Alert {name} {status}"), summary))
}

fn pagerduty_title(payload: &Value) -> Option<Title<'_>> {
    let event = &payload["event"];
    // An event about a note or a responder refers to its incident.
    let incident = event.first_text(&["/data/title", "/data/incident/summary"])?;
    let Some(event_type) = event.text("/event_type") else {
        return Some(Title::new(incident, None));
    };
    Some(Title {
        place: event.text("/data/service/summary"),
        ..Title::new(event_type, Some(incident))
    })
}

fn jira_title(payload: &Value) -> Option<Title<'_>> {
    let event_type = payload.text("/webhookEvent")?;
    let what = phrase([Some(event_type), payload.text("/issue/key")]);
    Some(Title::new(what, payload.text("/issue/fields/summary")))
}
