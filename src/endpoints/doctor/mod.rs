//! What a person should act on, each thing with one command that ends the finding.
//!
//! A fix gets pasted unread, so none adds a verb, passes the trust gate or throws work away.
//! Where the real remedy is such a decision, the message names it and the fix dismisses the finding
//! until it happens again. The board asks every few seconds: no check makes a query for each endpoint.

mod access;
mod deliveries;
mod queues;

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, OwnerPermit, Permit},
    audit::Entry,
    base::{Error, OwnerId, Result, Span, Time, WebhookId},
    db::{Lock, Reader, Tx},
    node::Node,
    todos::queues::{Survey, marks},
};

/// How long a refusal is reported, and how long a verb or a rule gets to prove itself.
const WEEK: Span = Span::days(7);

// The most urgent first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Stalled,
    NobodyListening,
    StrandedTodos,
    RefusedDeliveries,
    RefusedVerbs,
    ExpiringKey,
    DeadLetters,
    HeldDeliveries,
    DisabledHook,
    UnusedAdminVerbs,
    UnmatchedRules,
}

impl Kind {
    pub const DISMISSIBLE: [Self; 5] = [
        Self::RefusedDeliveries,
        Self::RefusedVerbs,
        Self::HeldDeliveries,
        Self::UnusedAdminVerbs,
        Self::UnmatchedRules,
    ];

    fn mark(self) -> String {
        format!("dismissed {self}")
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The endpoint's slug.
    pub endpoint: String,
    pub kind: Kind,
    pub message: String,
    /// A shell command, after which the finding is gone.
    pub fix: String,
    pub queue: Option<String>,
    pub webhook_id: Option<WebhookId>,
}

impl Finding {
    /// Slugs, ids and queue names need no quoting in `fix`.
    fn new(endpoint: &Endpoint, kind: Kind, message: String, fix: String) -> Self {
        Self {
            endpoint: endpoint.slug.clone(),
            kind,
            message,
            fix,
            queue: None,
            webhook_id: None,
        }
    }

    fn dismissible(endpoint: &Endpoint, kind: Kind, message: String) -> Self {
        Self::new(
            endpoint,
            kind,
            message,
            format!("switchboard doctor {} --dismiss {kind}", endpoint.slug),
        )
    }
}

/// The endpoints under examination.
struct Fleet {
    owner: OwnerId,
    /// By id.
    endpoints: HashMap<String, Endpoint>,
    survey: Survey,
    now: Time,
}

impl Fleet {
    fn active(&self, id: &str) -> Option<&Endpoint> {
        self.endpoints
            .get(id)
            .filter(|endpoint| endpoint.is_active())
    }

    /// Whether what happened `at` is news to the operator.
    fn is_news(&self, endpoint: &Endpoint, kind: Kind, at: Time) -> bool {
        self.survey
            .marks
            .get(&endpoint.id, &kind.mark())
            .is_none_or(|dismissed| at > dismissed)
    }

    fn ago(&self, at: Time) -> String {
        format!("{} ago", self.now.since(at).rounded())
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Examine {
    /// Only this endpoint
    pub endpoint: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    /// The most urgent first.
    pub findings: Vec<Finding>,
}

pub async fn doctor(node: Node, operator: OwnerPermit, args: Examine) -> Result<Findings> {
    let (endpoints, survey) = Survey::for_owner(node, &operator, args.endpoint.as_deref()).await?;
    let examine = async move |tx: &Reader| {
        let endpoints = endpoints
            .into_iter()
            .map(|endpoint| (endpoint.id.to_string(), endpoint))
            .collect();
        let fleet = Fleet {
            owner: operator.owner().clone(),
            endpoints,
            survey,
            now: tx.now().await?,
        };
        let mut findings = queues::examine(tx, &fleet).await?;
        findings.extend(access::examine(tx, &fleet).await?);
        findings.extend(deliveries::examine(tx, &fleet).await?);
        findings.sort_by(|a, b| {
            (a.kind, &a.endpoint, &a.message).cmp(&(b.kind, &b.endpoint, &b.message))
        });
        Ok(Findings { findings })
    };
    node.db.read(examine).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dismiss {
    /// refused_deliveries, refused_verbs, held_deliveries, unused_admin_verbs or unmatched_rules
    pub kind: Kind,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dismissed {
    pub endpoint: String,
    pub kind: Kind,
}

/// Says that the operator has seen an endpoint's findings of one kind. They return with the next cause.
pub async fn dismiss(node: Node, permit: Permit, Dismiss { kind }: Dismiss) -> Result<Dismissed> {
    if !Kind::DISMISSIBLE.contains(&kind) {
        return Err(Error::invalid(format!(
            "{kind} cannot be dismissed; it goes when its cause does"
        )));
    }
    let dismiss = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Shared).await?;
        let endpoint = permit.endpoint();
        marks::set(tx, &endpoint.id, &kind.mark(), endpoint.now).await?;
        Entry::new(&permit, "dismiss")
            .after(&json!({"kind": kind}))
            .record(tx)
            .await?;
        Ok(Dismissed {
            endpoint: endpoint.slug.clone(),
            kind,
        })
    };
    node.db.legacy_write(dismiss).await
}
