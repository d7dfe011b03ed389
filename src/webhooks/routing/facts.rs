//! What is known of a delivery, whether it has just arrived, was stored, or is a sample.

use serde::Serialize;

use super::{
    gate::{self, Actor, Assessment},
    headers,
    linked::{LinkFacts, LinkedDelivery},
    webhook::Webhook,
};
use crate::{
    base::{Result, Time, WebhookId},
    connections::{self, Echo},
    db::Reader,
    events::{Body, Event, Headers, Payload, TrustMode},
    node::{Node, Reservation},
    sources::{
        Artifact, Authorship, Delivery, ForgeEvent, Handshake, Identity, Issue, Source, Subject,
    },
};

/// Marks a polled delivery whose text or head may be newer than its event. It is stored with the
/// other headers, so the gate says the same when the delivery is judged again.
pub const ALTERED_HEADER: &str = "x-switchboard-altered";

#[derive(Debug)]
pub struct Facts {
    pub identity: Identity,
    pub trust_mode: TrustMode,
    /// As they are stored, with secrets redacted.
    pub headers: Headers,
    /// Of the body, in bytes.
    pub size: usize,
    pub payload: Payload,
    /// What the delivery is about, unless a rule says otherwise.
    pub subject: Option<Subject>,
    pub forge: Option<ForgeEvent>,
    pub issue: Option<Issue>,
    pub artifact: Option<Artifact>,
    /// `None` on a source that has no trust gate.
    pub authorship: Option<Authorship>,
    pub is_ping: bool,
    /// Set by [`Self::add_link`], on a linked webhook.
    pub link: Option<LinkFacts>,
    /// A stored body counts against the body budget for as long as its payload is in memory.
    reservation: Reservation,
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
    subject: Option<&'a str>,
    forge: Option<&'a ForgeEvent>,
    issue: Option<&'a Issue>,
    artifact: Option<&'a Artifact>,
    actor: Actor,
    release: Option<&'a Release>,
}

impl Facts {
    /// `delivery` has the outline of `payload`, and `headers` are its headers as they are stored.
    pub fn new(
        webhook: &Webhook,
        delivery: &Delivery,
        headers: Headers,
        payload: Payload,
        size: usize,
    ) -> Self {
        let source = webhook.source;
        Self {
            identity: webhook.protocol().identify(delivery),
            trust_mode: webhook.trust_mode(),
            subject: source.subject(delivery),
            forge: source.forge(delivery),
            issue: source.issue(delivery),
            artifact: source.artifact(delivery),
            authorship: source.authorship(delivery.payload),
            is_ping: source.handshake(delivery) == Some(Handshake::Ping),
            link: None,
            headers,
            size,
            payload,
            reservation: Reservation::default(),
        }
    }

    /// Reads a body and its redacted headers. This is heavy, so call it through `node.work`.
    pub fn parse(webhook: &Webhook, headers: Headers, body: &[u8]) -> Self {
        let header_map = headers::restore(&headers);
        let content_type = headers.get("content-type").map(String::as_str);
        let payload = Payload::read(body, content_type);
        let outline = payload.outline();
        let delivery = Delivery {
            headers: &header_map,
            raw: body,
            payload: &outline,
        };
        Self::new(webhook, &delivery, headers, payload, body.len())
    }

    /// Reads one of the webhook's events back. The work counts against the webhook's endpoint.
    pub async fn of_event(node: Node, webhook: &Webhook, event: &Event) -> Result<Self> {
        let share = &webhook.endpoint_id;
        let body = Body::read(node, share, event.id, event.payload_size).await?;
        let size = body.bytes.len();
        let parsed_by = webhook.clone();
        let parse = move || {
            let mut facts = Self::parse(&parsed_by, body.headers, &body.bytes);
            facts.reservation = body.reservation;
            facts
        };
        let mut facts = node.work.run(share, size, parse).await?;
        if event.trust_mode == TrustMode::Polled {
            facts.mark_polled();
        }
        facts.add_link(node, webhook, Some(event)).await?;
        Ok(facts)
    }

    /// Notes that the server made the delivery itself, from what the forge's API told it.
    pub fn mark_polled(&mut self) {
        self.trust_mode = TrustMode::Polled;
        if let Some(people) = &mut self.authorship {
            people.is_polled = true;
            people.is_altered = self.headers.contains_key(ALTERED_HEADER);
        }
    }

    /// Adds what the webhook's link says of the delivery, if it has a link. `stored` is the
    /// delivery's event, if it has one yet.
    pub async fn add_link(
        &mut self,
        node: Node,
        webhook: &Webhook,
        stored: Option<&Event>,
    ) -> Result<()> {
        let (Some(link), Some(event)) = (&webhook.link, &mut self.forge) else {
            return Ok(());
        };
        let people = self.authorship.as_ref();
        let delivery = LinkedDelivery {
            webhook_id: &webhook.id,
            link,
            sender: people.and_then(|people| people.sender.as_deref()),
            stored,
        };
        let read = async |reader: &Reader| {
            // A connection that has just gone has raised the webhook's version, so this starts again.
            match connections::store::find(reader, &webhook.owner_id, &link.connection).await? {
                Some(connection) => delivery.read(reader, connection, event).await.map(Some),
                None => Ok(None),
            }
        };
        self.link = node.db.read_by_key(read).await?;
        // A check on one of our commits has just been given its pull request.
        self.subject = event.subject();
        Ok(())
    }

    /// Set if the delivery reports one of our own actions.
    pub fn echo(&self) -> Option<&Echo> {
        self.link.as_ref()?.echo.as_ref()
    }

    /// What the trust gate makes of the delivery. `None` on a source that has no gate.
    pub fn assess(&self, webhook: &Webhook) -> Option<Assessment> {
        let list = webhook.trust.as_ref()?;
        let authorship = self.authorship.as_ref()?;
        Some(gate::assess(list, authorship, self.link.as_ref()))
    }

    pub fn actor(&self, webhook: &Webhook) -> Option<Actor> {
        self.assess(webhook).map(|assessment| assessment.actor)
    }

    pub fn default_subject(&self) -> Option<&str> {
        self.subject.as_ref().map(|subject| subject.name.as_str())
    }

    /// Names the issue or artifact that the delivery is about.
    pub fn issue_key(&self) -> Option<&str> {
        match &self.issue {
            Some(issue) => Some(&issue.key),
            None => self.artifact.as_ref()?.handle.as_deref(),
        }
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
            trust_mode: self.trust_mode,
            verified: webhook.is_signed(),
            content_type: self.headers.get("content-type"),
            size: self.size,
            headers: &self.headers,
            payload: &self.payload,
            subject: self.default_subject(),
            forge: self.forge.as_ref(),
            issue: self.issue.as_ref(),
            artifact: self.artifact.as_ref(),
            actor: self.actor(webhook).unwrap_or_default(),
            release,
        }
    }
}
