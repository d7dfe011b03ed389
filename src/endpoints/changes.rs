//! The terms that `vend` and `edit` both set. Vending is editing the standard terms.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{
    access::{Budget, Endpoint, Grant, Terms, Verb, View, queue_name},
    base::{
        Error, OwnerId, Result, Span, Time,
        json::{self, Patch},
        text::entries,
    },
    db::Reader,
    node::Node,
    outbound,
    sources::Source,
};

const MOST_QUEUES: usize = 64;
const MOST_TARGETS: usize = 16;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Changes {
    /// 60 to 86400; null for the server's default
    #[serde(
        deserialize_with = "json::patch",
        skip_serializing_if = "Option::is_none"
    )]
    pub default_lease_ttl_seconds: Patch<i64>,
    /// Lifetime from now, such as 7d; null or "never" for no end
    #[serde(
        deserialize_with = "json::patch",
        skip_serializing_if = "Option::is_none"
    )]
    pub ttl: Patch<String>,
    /// How many webhooks the endpoint may create itself; needs create_webhook
    pub webhook_max: Option<i64>,
    /// The sources that those webhooks may have
    pub source_types: Option<Vec<String>>,
    /// The only URLs that it may replay deliveries to
    pub replay_targets: Option<Vec<String>>,
    /// The endpoints that it may hand work to
    pub handoff_to: Option<Vec<String>>,
    /// Most todos claimed at once
    #[serde(
        deserialize_with = "json::patch",
        skip_serializing_if = "Option::is_none"
    )]
    pub max_in_flight: Patch<i64>,
    #[serde(
        deserialize_with = "json::patch",
        skip_serializing_if = "Option::is_none"
    )]
    pub claim_budget: Patch<Budget>,
    /// The view of a call that names none
    #[serde(
        deserialize_with = "json::patch",
        skip_serializing_if = "Option::is_none"
    )]
    pub payload_view: Patch<View>,
    /// Attempts before a dead letter; null for 5
    #[serde(
        deserialize_with = "json::patch",
        skip_serializing_if = "Option::is_none"
    )]
    pub max_attempts: Patch<i64>,
    /// How long a queue may complete nothing before it is stalled; null for 2 hours
    #[serde(
        deserialize_with = "json::patch",
        skip_serializing_if = "Option::is_none"
    )]
    pub stall_after_seconds: Patch<i64>,
}

impl Changes {
    /// Applies these, and the grant `verbs`, to `terms`.
    pub(super) async fn apply(
        &self,
        node: Node,
        reader: &Reader,
        owner: &OwnerId,
        terms: &mut Terms,
        verbs: Grant,
        now: Time,
    ) -> Result<()> {
        self.apply_grant(terms, verbs)?;
        if let Some(seconds) = self.default_lease_ttl_seconds {
            terms.set_default_lease(seconds)?;
        }
        if let Some(ttl) = &self.ttl {
            terms.expires_at = lifetime(ttl.as_deref())?.map(|span| now + span);
        }
        if let Some(urls) = &self.replay_targets {
            let checked = urls
                .iter()
                .map(|url| Ok(outbound::check_url(node, url)?.to_string()));
            terms.replay_targets = distinct(
                "replay_targets",
                checked.collect::<Result<_>>()?,
                MOST_TARGETS,
            )?;
        }
        if let Some(references) = &self.handoff_to {
            let mut slugs = Vec::new();
            for reference in distinct("handoff_to", references.clone(), MOST_TARGETS)? {
                let target = Endpoint::find(reader, owner, &reference)
                    .await
                    .map_err(|e| Error::invalid(e.message()).in_field("handoff_to"))?;
                target.require_active()?;
                slugs.push(target.slug);
            }
            terms.handoff_to = distinct("handoff_to", slugs, MOST_TARGETS)?;
        }
        terms.payload_view = self.payload_view.unwrap_or(terms.payload_view);
        terms.max_in_flight = self.max_in_flight.unwrap_or(terms.max_in_flight);
        terms.claim_budget = self.claim_budget.unwrap_or(terms.claim_budget);
        terms.max_attempts = self.max_attempts.unwrap_or(terms.max_attempts);
        terms.stall_after_seconds = self
            .stall_after_seconds
            .unwrap_or(terms.stall_after_seconds);
        let year = Span::days(366).0;
        for (field, value, min, max) in [
            ("webhook_max", Some(terms.webhook_max), 0, 1000),
            ("max_in_flight", terms.max_in_flight, 1, 100_000),
            (
                "claim_budget.claims",
                terms.claim_budget.map(|budget| budget.claims),
                1,
                1_000_000,
            ),
            (
                "claim_budget.window_seconds",
                terms.claim_budget.map(|budget| budget.window_seconds),
                1,
                year,
            ),
            ("max_attempts", terms.max_attempts, 1, 1000),
            ("stall_after_seconds", terms.stall_after_seconds, 1, year),
        ] {
            if let Some(value) = value.filter(|value| !(min..=max).contains(value)) {
                return Err(Error::invalid(format!(
                    "{field} must be from {min} to {max}, not {value}"
                )));
            }
        }
        Ok(())
    }

    /// The ceiling comes and goes with `create_webhook`.
    fn apply_grant(&self, terms: &mut Terms, verbs: Grant) -> Result<()> {
        if verbs.is_empty() {
            return Err(Error::invalid(
                "that leaves no verb; to end an endpoint use `switchboard endpoint revoke`",
            ));
        }
        let creates = verbs.has(Verb::CreateWebhook);
        if creates != terms.verbs.has(Verb::CreateWebhook) {
            (terms.webhook_max, terms.source_types) = if creates {
                (1, vec![Source::Generic])
            } else {
                (0, Vec::new())
            };
        }
        terms.verbs = verbs;
        terms.webhook_max = self.webhook_max.unwrap_or(terms.webhook_max);
        if let Some(names) = &self.source_types {
            terms.source_types = distinct(
                "source_types",
                entries(names).map(str::parse).collect::<Result<_>>()?,
                usize::MAX,
            )?;
        }
        if !creates && (terms.webhook_max > 0 || !terms.source_types.is_empty()) {
            return Err(Error::invalid(
                "webhook_max and source_types need the verb create_webhook; grant it, or make the webhook with `switchboard webhook create`",
            ));
        }
        Ok(())
    }
}

fn lifetime(ttl: Option<&str>) -> Result<Option<Span>> {
    match ttl
        .filter(|ttl| !ttl.trim().eq_ignore_ascii_case("never"))
        .map(str::parse)
        .transpose()
    {
        Ok(Some(Span(0))) => Err(Error::invalid(
            "ttl must be above 0; for no end write never",
        )),
        parsed => parsed.map_err(|e| e.in_field("ttl")),
    }
}

/// Without repeats, in the order given.
fn distinct<T: PartialEq>(field: &str, items: Vec<T>, most: usize) -> Result<Vec<T>> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
        if kept.len() > most {
            return Err(Error::invalid(format!("{field} takes at most {most}")));
        }
    }
    Ok(kept)
}

pub(super) fn queue_names<'a>(
    written: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<String>> {
    distinct(
        "queues",
        written
            .into_iter()
            .map(|name| queue_name(name))
            .collect::<Result<_>>()?,
        MOST_QUEUES,
    )
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub field: String,
    pub before: Value,
    pub after: Value,
}

impl Change {
    pub(super) fn between(before: &Terms, after: &Terms) -> Vec<Self> {
        let (before, after) = (json::value(before), json::value(after));
        let fields = [&before, &after]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|terms| terms.keys());
        let fields: std::collections::BTreeSet<_> = fields
            .filter(|field| before[field] != after[field])
            .collect();
        fields
            .into_iter()
            .map(|field| Self {
                field: field.clone(),
                before: before[field].clone(),
                after: after[field].clone(),
            })
            .collect()
    }
}
