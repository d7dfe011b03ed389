//! All endpoints: which of them hold dangerous verbs, and whether they use them.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use askama::Template;

use super::{
    verbs::families,
    visit::{Page, Visit},
};
use crate::{
    access::{EndpointState, Family, Grant, Verb},
    api::routes,
    base::{Result, json::Nothing, text},
    endpoints::{
        EndpointRow,
        verb_use::{Audit, EndpointAudit},
    },
    todos::queues::ListQueues,
};

#[derive(Template)]
#[template(path = "endpoints.html")]
struct EndpointList<'a> {
    visit: &'a Visit,
    showing_ended: bool,
    totals: Totals,
    endpoints: Vec<ListedEndpoint>,
    next_cursor: Option<String>,
    /// The columns of the grid of verbs.
    columns: Vec<(Family, Grant)>,
}

/// Counts of all endpoints, and not only of those that the page lists.
#[derive(Default)]
struct Totals {
    active: usize,
    ended: usize,
    /// Active endpoints that hold a verb with a warning.
    risky: usize,
    /// Those of the risky ones that used no such verb.
    risky_and_idle: usize,
}

impl Totals {
    fn of(endpoints: &[ListedEndpoint]) -> Self {
        let mut totals = Self::default();
        for endpoint in endpoints {
            if !endpoint.is_active() {
                totals.ended += 1;
                continue;
            }
            totals.active += 1;
            if !endpoint.risky_verbs().is_empty() {
                totals.risky += 1;
                if endpoint.risky_verbs_used() == 0 {
                    totals.risky_and_idle += 1;
                }
            }
        }
        totals
    }
}

struct ListedEndpoint {
    row: EndpointRow,
    is_listening: bool,
    used: Grant,
    refused: Grant,
}

impl ListedEndpoint {
    fn is_active(&self) -> bool {
        self.row.state == EndpointState::Active
    }

    fn risky_verbs(&self) -> Grant {
        let held = self.row.terms.verbs.iter();
        held.filter(|verb| verb.family().warning().is_some())
            .collect()
    }

    fn risky_verbs_used(&self) -> u32 {
        (self.risky_verbs() & self.used).len()
    }

    /// The mark in a verb's cell of the grid, which is also its class in the stylesheet.
    fn mark(&self, verb: &Verb) -> Option<&'static str> {
        if self.refused.has(*verb) {
            Some("refused")
        } else if !self.row.terms.verbs.has(*verb) {
            None
        } else if self.used.has(*verb) {
            Some("used")
        } else {
            Some("unused")
        }
    }
}

pub async fn show(visit: Visit) -> Page {
    let mut endpoints = load(&visit).await?;
    let totals = Totals::of(&endpoints);

    let showing_ended = visit.field("ended").is_some();
    endpoints.retain(|endpoint| endpoint.is_active() != showing_ended);
    endpoints
        .retain(|endpoint| visit.matches_search(&[&endpoint.row.agent_name, &endpoint.row.slug]));
    // The most dangerous come first, then those that were refused a call, then the rest by slug.
    endpoints.sort_by_key(|endpoint| endpoint.row.slug.clone());
    endpoints.sort_by_key(|endpoint| {
        let danger = endpoint.risky_verbs().len();
        (Reverse(danger), endpoint.refused.is_empty())
    });
    let next_cursor = visit.keep_one_page(&mut endpoints);

    // The dangerous families come first, since a phone shows only the first columns.
    let mut columns = families(Verb::ALL.iter().copied().collect());
    columns.sort_by_key(|(family, _)| family.warning().is_none());
    visit.render(&EndpointList {
        visit: &visit,
        showing_ended,
        totals,
        endpoints,
        next_cursor,
        columns,
    })
}

async fn load(visit: &Visit) -> Result<Vec<ListedEndpoint>> {
    let rows = visit.call(routes::LIST_ENDPOINTS, Nothing {}).await?;
    let audited = visit
        .call(routes::AUDIT_ENDPOINTS, Audit::default())
        .await?;
    let listed = visit
        .call(routes::LIST_QUEUES, ListQueues::default())
        .await?;

    let audits = audited.endpoints.iter();
    let audit_by_slug: HashMap<&String, &EndpointAudit> =
        audits.map(|audit| (&audit.slug, audit)).collect();
    let attended_queues = listed.queues.iter().filter(|queue| queue.listening);
    let listening: HashSet<&String> = attended_queues.map(|queue| &queue.endpoint).collect();

    let mut endpoints = Vec::new();
    for row in rows {
        let verbs = match audit_by_slug.get(&row.slug) {
            Some(audit) => audit.verbs.as_slice(),
            None => &[],
        };
        let used = verbs.iter().filter(|row| row.calls > 0);
        let refused = verbs.iter().filter(|row| row.is_still_refused());
        endpoints.push(ListedEndpoint {
            is_listening: listening.contains(&row.slug),
            used: used.map(|row| row.verb).collect(),
            refused: refused.map(|row| row.verb).collect(),
            row,
        });
    }
    Ok(endpoints)
}
