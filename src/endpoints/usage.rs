//! Verbs held against verbs used, and the smaller grant that would have done.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, EndpointState, Family, Grant, OwnerPermit, Verb},
    audit::{self, Total},
    base::{Error, Result, Span, Time},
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
    pub endpoints: Vec<Usage>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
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
    /// Grants a refused verb. Absent if the endpoint holds it: a narrower credential was refused.
    pub add_command: Option<String>,
}

impl Usage {
    pub fn held(&self) -> Grant {
        self.verbs
            .iter()
            .filter(|used| used.granted)
            .map(|used| used.verb)
            .collect()
    }

    /// What the suggestion drops.
    pub fn surplus(&self) -> Grant {
        self.held() - self.suggested_verbs
    }

    pub fn refusals(&self) -> impl Iterator<Item = &VerbUse> {
        self.verbs.iter().filter(|used| used.refused > 0)
    }

    fn of(endpoint: &Endpoint, since: Time, called: &[Total], refused: &[Total]) -> Self {
        let (slug, held) = (&endpoint.slug, endpoint.terms.verbs);
        let each = |&verb: &Verb| {
            let [called, refused] =
                [called, refused].map(|totals| totals.iter().find(|t| t.name == verb.name()));
            let lacking = refused.is_some() && !held.has(verb) && endpoint.is_active();
            (held.has(verb) || called.or(refused).is_some()).then(|| VerbUse {
                verb,
                granted: held.has(verb),
                calls: called.map_or(0, |total| total.count),
                refused: refused.map_or(0, |total| total.count),
                last_used_at: called.map(|total| total.last_at),
                last_refused_at: refused.map(|total| total.last_at),
                add_command: lacking
                    .then(|| format!("switchboard endpoint edit {slug} --add-verbs {verb}")),
            })
        };
        let verbs: Vec<_> = Verb::ALL.iter().filter_map(each).collect();
        let suggested = match endpoint.state() {
            EndpointState::Active => suggest(
                held,
                verbs
                    .iter()
                    .filter(|v| v.calls > 0)
                    .map(|v| v.verb)
                    .collect(),
            )
            .ok_or(
                "none of its verbs was used in this window, so no change is suggested".to_owned(),
            ),
            ended => Err(format!("it is {ended}, so no change is suggested")),
        };
        Self {
            slug: slug.clone(),
            state: endpoint.state(),
            observed_since: since.max(endpoint.created_at),
            verbs,
            suggested_verbs: *suggested.as_ref().unwrap_or(&held),
            note: suggested.err(),
        }
    }
}

/// Refusals have no say: an injected agent could otherwise ask its way to a wider grant.
fn suggest(held: Grant, used: Grant) -> Option<Grant> {
    // An endpoint that has not failed yet still needs `fail`.
    let needed = if used.has_any(Family::Todo) {
        used | Grant::standard()
    } else {
        used
    };
    Some(held & needed).filter(|kept| !kept.is_empty())
}

pub async fn audit(node: Node, operator: OwnerPermit, args: Audit) -> Result<Audited> {
    let window = args.since.unwrap_or(STANDARD_WINDOW);
    if window == Span(0) {
        return Err(Error::invalid(
            "since must be above 0; write how far back to look, such as 30d",
        ));
    }
    audit::flush(node).await?;
    let audit = async move |tx: &Reader| {
        let (owner, since) = (operator.owner(), tx.now().await? - window);
        let endpoints = match &args.endpoint {
            Some(reference) => vec![Endpoint::find(tx, owner, reference).await?],
            None => Endpoint::all(tx, owner)
                .await?
                .into_iter()
                .filter(Endpoint::is_active)
                .collect(),
        };
        let mut called =
            by_subject(audit::totals_by_endpoint(tx, owner, Stat::Called, since).await?);
        let mut refused =
            by_subject(audit::totals_by_endpoint(tx, owner, Stat::Refused, since).await?);
        let usage = |endpoint: &Endpoint| {
            let [called, refused] = [&mut called, &mut refused]
                .map(|all| all.remove(&*endpoint.id).unwrap_or_default());
            Usage::of(endpoint, since, &called, &refused)
        };
        Ok(Audited {
            endpoints: endpoints.iter().map(usage).collect(),
        })
    };
    node.db.read(audit).await
}

fn by_subject(totals: Vec<Total>) -> HashMap<String, Vec<Total>> {
    let mut grouped: HashMap<_, Vec<_>> = HashMap::new();
    for total in totals {
        grouped
            .entry(total.subject.clone())
            .or_default()
            .push(total);
    }
    grouped
}
