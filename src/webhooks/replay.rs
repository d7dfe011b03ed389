//! Sending a stored delivery to a URL again.

use std::time::Instant;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use url::Url;

use super::{headers::REDACTED, history::EventViewer};
use crate::{
    access::{Endpoint, OwnerPermit, Permit, Verb},
    audit::Entry,
    base::{Code, EndpointId, Error, EventId, Result},
    db::{Lock, Reader, Tx},
    events::{Body, Event, Headers},
    node::Node,
    outbound::{self, Failure},
};

/// Headers about the connection that brought the delivery. The stored body is no longer compressed.
const OF_THE_HOP: [&str; 12] = [
    "connection",
    "content-encoding",
    "content-length",
    "expect",
    "host",
    "http2-settings",
    "keep-alive",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Replay {
    /// The event's id
    pub id: EventId,
    /// Default: the endpoint's first replay target. An endpoint that has targets may use no other URL
    pub target_url: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Replayed {
    pub id: EventId,
    pub target_url: String,
    pub delivered: bool,
    pub response_status: u16,
    pub response_ms: u64,
}

/// An endpoint replays any of its owner's events, within its own replay targets.
pub async fn replay_webhook_event(node: Node, permit: Permit, args: Replay) -> Result<Replayed> {
    let (owner, id) = (permit.endpoint().owner_id.clone(), args.id);
    let event = node
        .db
        .read(async move |tx| Event::find(tx, &owner, id).await)
        .await?;
    replay(node, By::Endpoint(permit), event, args.target_url).await
}

/// The operator acts for the endpoint of the event's webhook, when it still has one.
pub async fn replay_as_operator(
    node: Node,
    operator: OwnerPermit,
    args: Replay,
) -> Result<Replayed> {
    let id = args.id;
    let find = async move |tx: &Reader| {
        let event = Event::find(tx, operator.owner(), id).await?;
        let holder = "SELECT endpoint_id FROM webhooks WHERE id = $1";
        let permit = match tx
            .optional::<EndpointId>(holder, &[&event.webhook_id])
            .await?
        {
            Some(id) => operator.permit(Endpoint::load(tx, &id).await?),
            None => None,
        };
        Ok((permit.map_or(By::Owner(operator), By::Endpoint), event))
    };
    let (by, event) = node.db.read(find).await?;
    replay(node, by, event, args.target_url).await
}

enum By {
    Endpoint(Permit),
    Owner(OwnerPermit),
}

async fn replay(node: Node, by: By, event: Event, asked: Option<String>) -> Result<Replayed> {
    let (id, action) = (event.id, Verb::ReplayWebhookEvent.name());
    // History is written first, so that no body leaves without a record.
    let approve = async move |tx: &Tx| {
        let (entry, url, payer) = match by {
            By::Endpoint(permit) => {
                let permit = permit.hold(tx, Lock::Shared).await?;
                let url = target(
                    node,
                    &permit.endpoint().terms.replay_targets,
                    asked.as_deref(),
                )?;
                (Entry::new(&permit, action), url, permit.payer().to_owned())
            }
            By::Owner(operator) => (
                Entry::by(&operator, action),
                target(node, &[], asked.as_deref())?,
                operator.payer().to_owned(),
            ),
        };
        node.rates.replays.check(&payer)?;
        entry
            .after(&json!({"event_id": id, "origin": outbound::origin(&url)}))
            .record(tx)
            .await?;
        Ok((url, payer))
    };
    let (url, payer) = node.db.legacy_write(approve).await?;
    let body = Body::read(node, &payer, id, event.payload_size).await?;
    let started = Instant::now();
    let answer = outbound::post(
        node,
        url.as_str(),
        forwarded(&body.headers),
        body.bytes.clone(),
    )
    .await;
    let answer = answer.map_err(|failure| match failure {
        Failure::Refused(error) => error,
        Failure::Unanswered(why) => {
            Code::ReplayFailed.because(format!("{why}; check the URL and its server"))
        }
    })?;
    let (response_status, response_ms) =
        (answer.status.as_u16(), started.elapsed().as_millis() as u64);
    Ok(Replayed {
        id,
        target_url: url.into(),
        delivered: true,
        response_status,
        response_ms,
    })
}

fn target(node: Node, targets: &[String], asked: Option<&str>) -> Result<Url> {
    let chosen = asked.filter(|url| !url.trim().is_empty()).or(targets.first().map(String::as_str)).ok_or_else(|| {
        Code::ReplayTargetRequired.because(
            "say where to send it with target_url (--to URL), or set a default with `switchboard endpoint edit REF --replay-target URL`",
        )
    })?;
    let url = outbound::check_url(node, chosen)?;
    if targets.is_empty() || targets.iter().any(|target| target == url.as_str()) {
        return Ok(url);
    }
    Err(Error::forbidden(format!(
        "this URL at {} is not one of the endpoint's replay targets; leave it out, or have the operator allow it with --replay-target",
        outbound::origin(&url)
    )))
}

fn forwarded(stored: &Headers) -> HeaderMap {
    let named_by_connection = stored
        .get("connection")
        .into_iter()
        .flat_map(|names| names.split(','))
        .map(str::trim);
    let of_the_hop: Vec<_> = named_by_connection.chain(OF_THE_HOP).collect();
    stored
        .iter()
        .filter(|(name, value)| {
            !value.contains(REDACTED)
                && !of_the_hop.iter().any(|hop| hop.eq_ignore_ascii_case(name))
        })
        .filter_map(|(name, value)| {
            Some((
                HeaderName::try_from(name).ok()?,
                HeaderValue::try_from(value).ok()?,
            ))
        })
        .collect()
}
