//! Sentry's integration platform.

use serde_json::Value;

use crate::{
    base::{Result, Secret},
    sources::{
        delivery::{Delivery, Lookup},
        identity::Description,
        signature::HexSignature,
        title::{Title, phrase},
    },
};

const SIGNATURE: HexSignature = HexSignature {
    header: "Sentry-Hook-Signature",
    prefix: "",
};
const PROJECT_FIELDS: &[&str] = &[
    "/issue/project/slug",
    "/project_slug",
    "/metric_alert/projects/0",
];
const ISSUE_ID_FIELDS: &[&str] = &[
    "/issue/id",
    "/event/issue_id",
    "/error/issue_id",
    "/issue_id",
    "/issue/shortId",
];
const DETAIL_FIELDS: &[&str] = &[
    "/issue/title",
    "/event/title",
    "/error/title",
    "/description_title",
    "/comment",
];

/// `Sentry-Hook-Timestamp` is not signed, so checking it would prove nothing.
pub fn verify(delivery: &Delivery, secret: &Secret) -> Result<&'static str> {
    SIGNATURE.check(delivery, secret, &[delivery.raw])?;
    Ok("hmac-sha256 of the body")
}

pub fn describe<'a>(delivery: &Delivery<'a>) -> Description<'a> {
    let kind = delivery.header("Sentry-Hook-Resource");
    let action = delivery.payload.text("/action");
    let data = &delivery.payload["data"];
    let issue = data.text("/issue/shortId");
    Description {
        // Sentry's `Request-ID` names the attempt, and not the event.
        id: None,
        kind,
        title: Title {
            what: kind.map(|kind| phrase([Some("sentry"), Some(kind), issue, action])),
            place: data.first_text(PROJECT_FIELDS),
            detail: data.first_text(DETAIL_FIELDS),
        },
    }
}

/// Returns the id of the issue. Its short id, such as `API-3`, is not in alerts or comments.
pub fn subject(payload: &Value) -> Option<String> {
    let data = &payload["data"];
    ISSUE_ID_FIELDS
        .iter()
        .find_map(|field| match data.integer(field) {
            Some(number) => Some(number.to_string()),
            None => data.text(field).map(String::from),
        })
}
