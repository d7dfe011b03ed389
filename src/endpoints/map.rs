//! The map of a fleet: every way by which work gets to an endpoint, and from there to a repository.
//!
//! A rule's recipients come from the function that routes a delivery, and an endpoint's
//! repositories from the one that reports its exposure. So the map cannot differ from either.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, EndpointState, Family, Grant, OwnerPermit},
    audit::{self, Total},
    base::{EndpointId, OwnerId, Result, Span, WebhookId, json::Nothing},
    connections::Link,
    db::Reader,
    links::{Repositories, Repository},
    node::{Node, Stat},
    sources::Source,
    webhooks::{
        RuleAction, Webhook,
        store::{
            listing::{self, Details},
            routes,
        },
    },
};

/// How far back completions are counted. They are kept by the hour, so the oldest hour counts whole.
const COUNTED: Span = Span::days(1);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FleetMap {
    /// Oldest first.
    pub webhooks: Vec<MappedWebhook>,
    /// In any state.
    pub endpoints: Vec<MappedEndpoint>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MappedWebhook {
    pub webhook_id: WebhookId,
    pub name: Option<String>,
    pub source_type: Source,
    /// The slug of its own endpoint.
    pub endpoint: String,
    pub link: Option<Link>,
    /// Deliveries that it has ever stored.
    pub delivered: i64,
    /// How many of its deliveries are held now.
    pub quarantined: i64,
    pub rules: Vec<MappedRule>,
    /// For a delivery that matches no rule.
    pub otherwise: Consequence,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MappedRule {
    pub id: String,
    pub name: Option<String>,
    pub expr: String,
    /// Deliveries that it has ever decided.
    pub matches: i64,
    pub then: Consequence,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Consequence {
    pub action: RuleAction,
    /// The slugs of the endpoints that get a todo.
    pub recipients: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MappedEndpoint {
    pub slug: String,
    pub agent_name: String,
    pub state: EndpointState,
    pub verbs: Grant,
    pub handoff_to: Vec<String>,
    /// Where its forge verbs could act, beside any origin that the operator pushes.
    pub repositories: Vec<Repository>,
    /// Todos that it has completed in the last 24 hours.
    pub completed: i64,
}

pub async fn map(node: Node, operator: OwnerPermit, _: Nothing) -> Result<FleetMap> {
    audit::flush_for_report(node).await;
    let since = node.db.now().await? - COUNTED;
    let read = async move |reader: &Reader| {
        let owner = operator.owner();
        let endpoints = Endpoint::all(reader, owner).await?;
        let webhooks = map_webhooks(reader, owner, &endpoints).await?;

        let repositories = Repositories::load(reader, owner, &endpoints).await?;
        let completions = audit::totals_by_endpoint(reader, owner, Stat::Completed, since).await?;
        let completions = Counts::of(completions);
        let endpoints = endpoints
            .into_iter()
            .map(|endpoint| map_endpoint(endpoint, &repositories, &completions))
            .collect();
        Ok(FleetMap {
            webhooks,
            endpoints,
        })
    };
    node.db.read(read).await
}

async fn map_webhooks(
    reader: &Reader,
    owner: &OwnerId,
    endpoints: &[Endpoint],
) -> Result<Vec<MappedWebhook>> {
    let newest_first = listing::of_owner(reader, owner).await?;
    let deliveries = Counts::of(audit::totals_by_webhook(reader, owner, Stat::Delivered).await?);
    let matches = Counts::of(audit::totals_by_webhook(reader, owner, Stat::Matched).await?);
    let mut routes_of: HashMap<WebhookId, Vec<EndpointId>> = HashMap::new();
    for (webhook, target) in routes::of_owner(reader, owner).await? {
        routes_of.entry(webhook).or_default().push(target);
    }
    let by_id: HashMap<&EndpointId, &Endpoint> = endpoints
        .iter()
        .map(|endpoint| (&endpoint.id, endpoint))
        .collect();

    let mut webhooks = Vec::new();
    for (webhook, details) in newest_first.into_iter().rev() {
        // Routing sees the webhook's own endpoint first, and then those that it has routes to.
        let mut target_ids = vec![webhook.endpoint_id.clone()];
        target_ids.extend(routes_of.remove(&webhook.id).unwrap_or_default());
        let targets = target_ids.iter().filter_map(|id| by_id.get(id).copied());
        let targets: Vec<Endpoint> = targets.cloned().collect();
        webhooks.push(map_webhook(
            webhook,
            details,
            &targets,
            &deliveries,
            &matches,
        ));
    }
    Ok(webhooks)
}

fn map_webhook(
    webhook: Webhook,
    details: Details,
    targets: &[Endpoint],
    deliveries: &Counts,
    matches: &Counts,
) -> MappedWebhook {
    let otherwise = Consequence::of(webhook.default_action(), targets);
    let mut rules = Vec::new();
    for rule in webhook.rules.rules {
        rules.push(MappedRule {
            matches: matches.sum(&webhook.id, |name| name == rule.id),
            id: rule.id,
            name: rule.name,
            expr: rule.expr,
            then: Consequence::of(rule.action, targets),
        });
    }
    MappedWebhook {
        delivered: deliveries.sum(&webhook.id, |outcome| outcome != "duplicate"),
        webhook_id: webhook.id,
        name: details.name,
        source_type: webhook.source,
        endpoint: details.endpoint_slug,
        link: webhook.link,
        quarantined: details.quarantined,
        rules,
        otherwise,
    }
}

fn map_endpoint(endpoint: Endpoint, all: &Repositories, completions: &Counts) -> MappedEndpoint {
    let mut repositories = Vec::new();
    if endpoint.is_active() && endpoint.terms.verbs.has_any(Family::Forge) {
        repositories.extend(all.of(&endpoint.id).cloned());
    }
    MappedEndpoint {
        state: endpoint.state(),
        completed: completions.sum(&endpoint.id, |_| true),
        slug: endpoint.slug,
        agent_name: endpoint.agent_name,
        verbs: endpoint.terms.verbs,
        handoff_to: endpoint.terms.handoff_to,
        repositories,
    }
}

impl Consequence {
    fn of(action: RuleAction, targets: &[Endpoint]) -> Self {
        let recipients = action.recipients(targets).into_iter();
        Self {
            recipients: recipients.map(|target| target.slug.clone()).collect(),
            action,
        }
    }
}

/// The totals of one kind, by the id of what they count.
struct Counts(HashMap<String, Vec<Total>>);

impl Counts {
    fn of(totals: Vec<Total>) -> Self {
        let mut by_id: HashMap<String, Vec<Total>> = HashMap::new();
        for total in totals {
            by_id.entry(total.subject.clone()).or_default().push(total);
        }
        Self(by_id)
    }

    fn sum(&self, id: &str, is_wanted: impl Fn(&str) -> bool) -> i64 {
        let totals = self.0.get(id).into_iter().flatten();
        let wanted = totals.filter(|total| is_wanted(&total.name));
        wanted.map(|total| total.count).sum()
    }
}
