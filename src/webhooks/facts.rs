//! What is known of a delivery, whether it has just come, was stored, or is a sample.

use axum::http::HeaderMap;
use serde::Serialize;

use super::{record::Webhook, trust::Actor};
use crate::{
    base::{Result, Time, WebhookId},
    events::{Body, Event, Headers, Payload, TrustMode},
    node::{BodyBudget, Node, Reservation},
    sources::{Actors, Artifact, Delivery, Handshake, Identity, Issue, Source},
};

#[derive(Debug)]
pub struct Facts {
    pub identity: Identity,
    pub headers: Headers,
    pub size: usize,
    pub payload: Payload,
    pub issue: Option<Issue>,
    pub artifact: Option<Artifact>,
    pub actors: Option<Actors>,
    pub is_ping: bool,
    _room: Reservation,
}

/// Who let a delivery out of quarantine, and when.
#[derive(Debug, Clone, Serialize)]
pub struct Release {
    pub by: String,
    pub at: Time,
}

/// The input of a rule.
#[derive(Serialize)]
pub struct Envelope<'a> {
    source: Source,
    kind: Option<&'a str>,
    webhook_id: &'a WebhookId,
    trust_mode: TrustMode,
    verified: bool,
    content_type: Option<&'a String>,
    size: usize,
    headers: &'a Headers,
    payload: &'a Payload,
    issue: Option<&'a Issue>,
    artifact: Option<&'a Artifact>,
    actor: Actor,
    release: Option<&'a Release>,
}

impl Facts {
    /// `delivery` holds the outline of `payload`, and `headers` are its headers as they are stored.
    pub fn new(
        source: Source,
        delivery: &Delivery,
        headers: Headers,
        payload: Payload,
        size: usize,
    ) -> Self {
        Self {
            identity: source.identify(delivery),
            issue: source.issue(delivery),
            artifact: source.artifact(delivery),
            actors: source.actors(delivery.payload),
            is_ping: source.handshake(delivery) == Some(Handshake::Ping),
            headers,
            size,
            payload,
            _room: Reservation::default(),
        }
    }

    /// From headers that have been redacted. It parses `body`, so call it inside [`BodyBudget::work`].
    pub fn of(source: Source, headers: Headers, body: &[u8]) -> Self {
        let sent: HeaderMap = headers
            .iter()
            .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)))
            .collect();
        let payload = Payload::read(body, headers.get("content-type").map(String::as_str));
        Self::new(
            source,
            &Delivery {
                headers: &sent,
                raw: body,
                payload: &payload.outline(),
            },
            headers,
            payload,
            body.len(),
        )
    }

    pub async fn stored(node: Node, source: Source, event: &Event) -> Result<Self> {
        let Body {
            headers,
            bytes,
            room,
            ..
        } = Body::read(node, &event.owner_id, event.id, event.payload_size).await?;
        BodyBudget::work(bytes.len(), move || Self {
            _room: room,
            ..Self::of(source, headers, &bytes)
        })
        .await
    }

    /// `None` on a source that has no trust gate.
    pub fn actor(&self, webhook: &Webhook) -> Option<Actor> {
        Some(webhook.trust.as_ref()?.assess(self.actors.as_ref()?))
    }

    pub fn envelope<'a>(
        &'a self,
        webhook: &'a Webhook,
        release: Option<&'a Release>,
    ) -> Envelope<'a> {
        Envelope {
            source: webhook.source,
            kind: self.identity.kind.as_deref(),
            webhook_id: &webhook.id,
            trust_mode: webhook.trust_mode(),
            verified: webhook.is_signed(),
            content_type: self.headers.get("content-type"),
            size: self.size,
            headers: &self.headers,
            payload: &self.payload,
            issue: self.issue.as_ref(),
            artifact: self.artifact.as_ref(),
            actor: self.actor(webhook).unwrap_or_default(),
            release,
        }
    }
}
