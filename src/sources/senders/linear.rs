//! Linear.

use serde_json::Value;

use crate::{
    base::{Result, Secret, Span, Time},
    sources::{
        delivery::{Delivery, Lookup},
        identity::Description,
        signature::{HexSignature, check_time},
        title::{Title, phrase},
    },
};

const SIGNATURE: HexSignature = HexSignature {
    header: "Linear-Signature",
    prefix: "",
};
/// Linear retries after a minute, an hour and six hours, each time with the first timestamp.
const TIME_WINDOW: Span = Span::hours(8);

pub fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    SIGNATURE.check(delivery, secret, &[delivery.raw])?;
    let sent = delivery.payload.integer("/webhookTimestamp").map(Time);
    check_time("webhookTimestamp", sent, now, TIME_WINDOW)?;
    Ok("hmac-sha256 of the body, which holds the time")
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let payload = delivery.payload;
    Description {
        id: delivery.header("Linear-Delivery"),
        kind: payload.text("/type"),
        title: title(payload),
    }
}

/// Returns the identifier of the issue, such as `ENG-4`.
pub fn subject(payload: &Value) -> Option<&str> {
    object(payload).first_text(&["/issue/identifier", "/identifier"])
}

/// Most events have their object under `data`, but those for agents and apps do not.
fn object(payload: &Value) -> &Value {
    let keys = ["data", "agentSession", "notification", "issueData"];
    let object = keys.into_iter().find_map(|key| payload.get(key));
    object.unwrap_or(&Value::Null)
}

fn title(payload: &Value) -> Title<'_> {
    let noun = match payload.text("/type") {
        Some("AgentSessionEvent") => Some("Agent session"),
        kind => kind,
    };
    let object = object(payload);
    let on_issue = object
        .text("/issue/identifier")
        .map(|issue| format!("on {issue}"));
    let what = noun.map(|noun| {
        phrase([
            Some(noun),
            object.text("/identifier"),
            action(payload),
            on_issue.as_deref(),
        ])
    });
    let detail = object
        .first_text(&["/title", "/issue/title", "/name", "/body", "/comment/body"])
        .or_else(|| payload.text("/agentActivity/content/body"));
    Title {
        what,
        place: object.first_text(&["/team/name", "/issue/team/name"]),
        detail,
    }
}

fn action(payload: &Value) -> Option<&str> {
    let past_tense = match payload.text("/action")? {
        "create" => "created",
        "update" => "updated",
        "remove" => "removed",
        other => other,
    };
    Some(past_tense)
}
