//! Sends a stored delivery to a URL.
//!
//! A replay is approved and written to history in a transaction, and sent only after that has
//! committed. So no body leaves without a record, or after its credential was revoked. The body is
//! read first, since that can wait for memory, and nothing may wait between approval and sending.

use std::time::Instant;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use url::Url;

use super::viewer::{EventViewer, find_visible};
use crate::{
    access::{
        Authority, Endpoint, Mutation, OwnerAuthority, OwnerMutation, OwnerPermit, Permit, Verb,
    },
    audit::Entry,
    base::{Code, Error, EventId, Fix, Result},
    db::{Lock, Reader, Tx},
    events::{Body, Event, Headers},
    node::Node,
    outbound::{self, Failure},
    webhooks::{routing::headers::REDACTED, store},
};

/// Headers about the connection that brought the delivery. The stored body is no longer compressed.
const HOP_BY_HOP_HEADERS: [&str; 12] = [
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
    /// Default: the endpoint's first replay target. With targets, only those URLs; with none, any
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

/// An endpoint replays any event that it may read, within its own replay targets.
pub async fn replay_webhook_event(node: Node, permit: Permit, args: Replay) -> Result<Replayed> {
    let event = find_event(node, &permit, args.id).await?;
    let body = Body::read(node, permit.share(), event.id, event.payload_size).await?;
    let url = permit.run(node, Approval(args)).await?;
    send(node, event.id, &body, url).await
}

/// The operator is bound by the replay targets of the endpoint that has the event's webhook, and by
/// none if the event has no webhook.
pub async fn replay_as_operator(
    node: Node,
    operator: OwnerPermit,
    args: Replay,
) -> Result<Replayed> {
    let event = find_event(node, &operator, args.id).await?;
    let body = Body::read(node, operator.share(), event.id, event.payload_size).await?;
    let endpoint = endpoint_of_webhook(node, &event).await?;
    let url = match endpoint.and_then(|endpoint| operator.permit(endpoint)) {
        Some(permit) => permit.run(node, Approval(args)).await?,
        None => operator.run(node, Approval(args)).await?,
    };
    send(node, event.id, &body, url).await
}

async fn find_event(node: Node, viewer: &impl EventViewer, id: EventId) -> Result<Event> {
    let find = async |reader: &Reader| find_visible(reader, viewer, id).await;
    node.db.read_by_key(find).await
}

async fn endpoint_of_webhook(node: Node, event: &Event) -> Result<Option<Endpoint>> {
    let Some(webhook_id) = &event.webhook_id else {
        return Ok(None);
    };
    let find = async |reader: &Reader| store::routes::targets(reader, webhook_id).await;
    let targets = node.db.read_by_key(find).await?;
    Ok(targets.into_iter().next())
}

/// Chooses and checks the URL of a replay, and records the replay in history.
struct Approval(Replay);

impl Mutation for Approval {
    type Output = Url;
    const LOCK: Lock = Lock::Shared;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Url> {
        // The scope may have been narrowed while the body was being read.
        if authority.has_admin_scope() {
            let permit: &Permit = authority;
            find_visible(tx, permit, self.0.id).await?;
        }
        let url = self.choose_url(node, Some(authority))?;
        node.rates.replays.check(authority.share())?;
        let entry = Entry::new(authority, Verb::ReplayWebhookEvent);
        self.record(tx, entry, &url).await?;
        Ok(url)
    }
}

impl OwnerMutation for Approval {
    type Output = Url;

    async fn apply(self, node: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<Url> {
        let url = self.choose_url(node, None)?;
        node.rates.replays.check(authority.share())?;
        let entry = Entry::by(authority, Verb::ReplayWebhookEvent);
        self.record(tx, entry, &url).await?;
        Ok(url)
    }
}

impl Approval {
    fn choose_url(&self, node: Node, authority: Option<&Authority>) -> Result<Url> {
        let endpoint = authority.map(|authority| authority.endpoint());
        let asked = self.0.target_url.as_deref();
        let asked = asked.filter(|url| !url.trim().is_empty());
        let bound = endpoint.filter(|endpoint| !endpoint.terms.replay_targets.is_empty());
        let Some(bound) = bound else {
            let asked = asked.ok_or_else(|| no_url_given(self.0.id, authority))?;
            return outbound::check_url(node, asked);
        };

        let targets = &bound.terms.replay_targets;
        let url = outbound::check_url(node, asked.unwrap_or(&targets[0]))?;
        if !targets.iter().any(|target| target == url.as_str()) {
            let cause = format!(
                "this URL at {} is not one of the endpoint's replay targets; leave it out to use \
                 the first",
                outbound::origin(&url)
            );
            let fix = set_targets("allow it by listing it with the others", bound);
            return Err(Error::forbidden(cause).with_fix(fix));
        }
        Ok(url)
    }

    /// History gets only the URL's origin, because its path or query may be a secret.
    async fn record(&self, tx: &Tx, entry: Entry, url: &Url) -> Result<()> {
        let after = json!({"event_id": self.0.id, "origin": outbound::origin(url)});
        entry.after(&after).record(tx).await
    }
}

fn no_url_given(id: EventId, authority: Option<&Authority>) -> Error {
    let mut cause = "say where to send it with target_url".to_owned();
    let mut fix = Fix::new("name a URL").command(format!("event replay {id} --to URL"));
    if let Some(authority) = authority {
        cause.push_str("; an endpoint with no replay targets may use any URL, and has no default");
        if authority.caller().is_some() {
            fix = set_targets("limit it to a default", authority.endpoint());
        }
    }
    let error = Code::ReplayTargetRequired.because(cause).with_fix(fix);
    error.on_page("there is no replay target to send it to")
}

fn set_targets(advice: &str, endpoint: &Endpoint) -> Fix {
    let slug = &endpoint.slug;
    Fix::new(advice)
        .command(format!("endpoint edit {slug} --replay-target URL"))
        .page(format!("/endpoints/{slug}/edit"))
}

async fn send(node: Node, id: EventId, body: &Body, url: Url) -> Result<Replayed> {
    let headers = forwarded_headers(&body.headers);
    let started = Instant::now();
    let answer = match outbound::post(node, url.as_str(), headers, body.bytes.clone()).await {
        Ok(answer) => answer,
        Err(Failure::Refused(error)) => return Err(error),
        Err(Failure::Unanswered(why)) => {
            return Err(Code::ReplayFailed.because(format!("{why}; check the URL and its server")));
        }
    };
    Ok(Replayed {
        id,
        target_url: url.into(),
        delivered: true,
        response_status: answer.status.as_u16(),
        response_ms: started.elapsed().as_millis() as u64,
    })
}

/// The stored headers, less the redacted ones and those about the first connection.
fn forwarded_headers(stored: &Headers) -> HeaderMap {
    let mut hop_by_hop = HOP_BY_HOP_HEADERS.to_vec();
    if let Some(named) = stored.get("connection") {
        hop_by_hop.extend(named.split(',').map(str::trim));
    }
    let mut forwarded = HeaderMap::new();
    for (name, value) in stored {
        let is_hop_by_hop = hop_by_hop.iter().any(|hop| hop.eq_ignore_ascii_case(name));
        if is_hop_by_hop || value.contains(REDACTED) {
            continue;
        }
        if let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::try_from(value)
        {
            forwarded.append(name, value);
        }
    }
    forwarded
}
