//! Verbs held against verbs used, and the smaller grant that would have done.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::store;
use crate::{
    access::{Endpoint, EndpointState, Grant, OwnerPermit, Verb},
    audit::{self, Total},
    base::{Error, OwnerId, Result, Span, Time, Version, json::is_false},
    db::Reader,
    node::{Node, Stat},
};

const STANDARD_WINDOW: Span = Span::days(30);

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    /// Only this endpoint, in any state; default: every active one
    pub endpoint: Option<String>,
    /// How far back to look, such as 7d; default 30d
    pub since: Option<Span>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Audited {
    pub endpoints: Vec<EndpointAudit>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Usage")] // The OpenAPI document was released with this name.
pub struct EndpointAudit {
    pub slug: String,
    pub state: EndpointState,
    /// The start of the window, or the endpoint's own if that is later.
    pub observed_since: Time,
    /// Every verb that is held, was called or was refused, in canonical order.
    pub verbs: Vec<VerbUse>,
    /// Never more than the grant.
    pub suggested_verbs: Grant,
    /// Why nothing is suggested, when there was nothing to go by.
    pub note: Option<String>,
    /// The version of the endpoint that was audited, for an edit's `if_version`.
    pub version: Version,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct VerbUse {
    pub verb: Verb,
    pub granted: bool,
    /// Counted by the day, so the window's first day counts whole.
    pub calls: i64,
    pub refused: i64,
    pub last_used_at: Option<Time>,
    pub last_refused_at: Option<Time>,
    /// The verb was refused, and the endpoint has been granted it since.
    #[serde(default, skip_serializing_if = "is_false")]
    pub granted_since: bool,
    /// Grants a refused verb. Absent if the endpoint holds it: a narrower credential was refused.
    pub add_command: Option<String>,
}

impl EndpointAudit {
    pub fn granted(&self) -> Grant {
        self.verbs
            .iter()
            .filter(|verb_use| verb_use.granted)
            .map(|verb_use| verb_use.verb)
            .collect()
    }

    /// The verbs that the suggestion drops.
    pub fn surplus(&self) -> Grant {
        self.granted() - self.suggested_verbs
    }

    pub fn refusals(&self) -> impl Iterator<Item = &VerbUse> {
        self.verbs.iter().filter(|verb_use| verb_use.refused > 0)
    }

    fn of(
        endpoint: &Endpoint,
        since: Time,
        granted_at: Time,
        calls: &[Total],
        refusals: &[Total],
    ) -> Self {
        let mut verbs = Vec::new();
        let mut used = Vec::new();
        for &verb in Verb::ALL {
            let verb_use = VerbUse::of(endpoint, verb, granted_at, calls, refusals);
            if verb_use.calls > 0 {
                used.push(verb);
            }
            if verb_use.granted || verb_use.calls > 0 || verb_use.refused > 0 {
                verbs.push(verb_use);
            }
        }

        let mut audit = Self {
            slug: endpoint.slug.clone(),
            state: endpoint.state(),
            observed_since: since.max(endpoint.created_at),
            verbs,
            suggested_verbs: endpoint.terms.verbs,
            note: None,
            version: endpoint.version,
        };
        if audit.state != EndpointState::Active {
            audit.note = Some(format!("it is {}, so no change is suggested", audit.state));
        } else if let Some(suggested) = suggest(endpoint.terms.verbs, used.into()) {
            audit.suggested_verbs = suggested;
        } else {
            let note = "none of its verbs was used in this window, so no change is suggested";
            audit.note = Some(note.into());
        }
        audit
    }
}

impl VerbUse {
    /// Whether it has been refused, and no wider grant has answered that.
    pub fn is_still_refused(&self) -> bool {
        self.refused > 0 && !self.granted_since
    }

    /// `granted_at` is when the endpoint's grant last gained a verb.
    fn of(
        endpoint: &Endpoint,
        verb: Verb,
        granted_at: Time,
        calls: &[Total],
        refusals: &[Total],
    ) -> Self {
        let called = calls.iter().find(|total| total.name == verb.name());
        let refused = refusals.iter().find(|total| total.name == verb.name());
        let granted = endpoint.terms.verbs.has(verb);
        let mut add_command = None;
        if refused.is_some() && !granted && endpoint.is_active() {
            let slug = &endpoint.slug;
            add_command = Some(format!(
                "switchboard endpoint edit {slug} --add-verbs {verb}"
            ));
        }
        Self {
            verb,
            granted,
            calls: called.map_or(0, |total| total.count),
            refused: refused.map_or(0, |total| total.count),
            last_used_at: called.map(|total| total.last_at),
            last_refused_at: refused.map(|total| total.last_at),
            granted_since: granted && refused.is_some_and(|total| total.last_at <= granted_at),
            add_command,
        }
    }
}

/// Returns the part of a grant that is worth keeping, or `None` if none of it was used.
///
/// Refused calls have no say: an injected agent could otherwise ask its way to a wider grant.
fn suggest(granted: Grant, used: Grant) -> Option<Grant> {
    if (granted & used).is_empty() {
        return None;
    }
    // The standard verbs stay, used or not: they reach only the endpoint's own queues, and a quiet
    // month does not mean that no todo will come.
    Some(granted & (used | Grant::standard()))
}

pub async fn audit(node: Node, operator: OwnerPermit, args: Audit) -> Result<Audited> {
    let window = args.since.unwrap_or(STANDARD_WINDOW);
    if window == Span(0) {
        let cause = "must be above 0; write how far back to look, such as 30d";
        return Err(Error::invalid(cause).in_field("since"));
    }
    audit::flush_for_report(node).await;
    let report = async move |reader: &Reader| {
        let owner = operator.owner();
        let since = reader.now().await? - window;
        let endpoints = match &args.endpoint {
            Some(reference) => vec![Endpoint::find(reader, owner, reference).await?],
            None => {
                let mut all = Endpoint::all(reader, owner).await?;
                all.retain(Endpoint::is_active);
                all
            }
        };
        let mut calls = totals_by_id(reader, owner, Stat::Called, since).await?;
        let mut refusals = totals_by_id(reader, owner, Stat::Refused, since).await?;

        let widenings = store::grant_widenings(reader, owner).await?;
        let widened_at: HashMap<_, _> = widenings
            .into_iter()
            .map(|widening| (widening.endpoint_id, widening.widened_at))
            .collect();

        let mut audits = Vec::new();
        for endpoint in endpoints {
            let own_calls = calls.remove(&*endpoint.id).unwrap_or_default();
            let own_refusals = refusals.remove(&*endpoint.id).unwrap_or_default();
            let granted_at = widened_at.get(&endpoint.id).unwrap_or(&endpoint.created_at);
            audits.push(EndpointAudit::of(
                &endpoint,
                since,
                *granted_at,
                &own_calls,
                &own_refusals,
            ));
        }
        Ok(Audited { endpoints: audits })
    };
    node.db.read(report).await
}

/// Reads the counts of all of an owner's endpoints, grouped by the endpoint's id.
pub(super) async fn totals_by_id(
    reader: &Reader,
    owner: &OwnerId,
    stat: Stat,
    since: Time,
) -> Result<HashMap<String, Vec<Total>>> {
    let mut grouped: HashMap<String, Vec<Total>> = HashMap::new();
    for total in audit::totals_by_endpoint(reader, owner, stat, since).await? {
        grouped
            .entry(total.subject.clone())
            .or_default()
            .push(total);
    }
    Ok(grouped)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grant(list: &str) -> Grant {
        Grant::resolve(&[list]).unwrap()
    }

    #[test]
    fn a_worker_keeps_the_standard_verbs_and_the_admin_verbs_that_it_used() {
        let suggested = suggest(grant("all"), grant("claim,list_webhooks"));
        assert_eq!(suggested, Some(Grant::standard() | grant("list_webhooks")));
    }

    #[test]
    fn an_endpoint_that_has_had_no_todo_yet_keeps_its_todo_verbs() {
        let suggested = suggest(grant("all"), grant("get_default_lease"));
        assert_eq!(suggested, Some(Grant::standard()));
    }

    #[test]
    fn a_suggestion_never_adds_a_verb_and_is_never_empty() {
        assert_eq!(
            suggest(grant("claim"), grant("claim,fail")),
            Some(grant("claim"))
        );
        assert_eq!(suggest(grant("all"), Grant::default()), None);
    }
}
