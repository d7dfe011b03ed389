//! Any sender that can POST. The secret URL is the only proof.

use serde_json::Value;

use super::{
    Delivery, Reading, Source,
    delivery::{Fields, identifier},
    forge, gitea, github, gitlab,
    title::Title,
};

/// The forge whose event header is there. Gitea goes first because it sends GitHub's as well.
pub(super) fn forge(delivery: &Delivery) -> Option<Source> {
    [
        (Source::Gitea, gitea::EVENT),
        (Source::Github, &[github::EVENT]),
        (Source::Gitlab, &[gitlab::EVENT]),
    ]
    .into_iter()
    .find_map(|(source, headers)| delivery.first_header(headers).map(|_| source))
}

pub(super) fn delivery_id<'a>(delivery: &Delivery<'a>) -> Option<&'a str> {
    let headers = gitea::DELIVERY
        .iter()
        .chain(&["X-Delivery-Id", "Webhook-Id", "Idempotency-Key"]);
    headers
        .filter_map(|name| delivery.header(name))
        .find(|id| identifier(id).is_some())
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let place = forge::repository(payload);
    let title = match own_words(payload) {
        Some(words) => Title {
            what: Some(words.into()),
            ..Title::default()
        },
        None => alert(payload).unwrap_or(Title {
            place,
            ..Title::default()
        }),
    };
    Reading {
        id: delivery_id(delivery),
        kind: None,
        title,
    }
}

/// What an object of unknown shape says about itself.
pub(super) fn own_words(object: &Value) -> Option<&str> {
    object.first_text(&["/title", "/summary", "/message", "/text"])
}

/// Alertmanager's format, which Grafana shares.
fn alert(payload: &Value) -> Option<Title<'_>> {
    let status = payload.text("/status")?;
    let name = payload.first_text(&[
        "/commonLabels/alertname",
        "/groupLabels/alertname",
        "/alerts/0/labels/alertname",
    ])?;
    let detail = payload.first_text(&[
        "/commonAnnotations/summary",
        "/alerts/0/annotations/summary",
    ]);
    Some(Title {
        what: Some(format!("Alert {name} {status}")),
        place: None,
        detail,
    })
}
