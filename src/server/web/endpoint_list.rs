//! All endpoints: who holds dangerous verbs, and do they use them?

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
    base::{json::Nothing, text},
    endpoints::{
        self, EndpointRow,
        usage::{self, Audit, Usage},
    },
    todos::queues::{self, ListQueues},
};

#[derive(Template)]
#[template(path = "endpoints.html")]
struct Endpoints<'a> {
    v: &'a Visit,
    endpoints: Vec<Listed>,
    next: Option<String>,
    columns: Vec<(Family, Grant)>,
    active: usize,
    ended: usize,
    /// Active endpoints that hold a verb with a warning, and those of them that used none.
    risky: usize,
    risky_and_idle: usize,
}

struct Listed {
    row: EndpointRow,
    listening: bool,
    used: Grant,
    refused: Grant,
}

impl Listed {
    fn of(row: EndpointRow, usage: Option<&Usage>, listening: bool) -> Self {
        let verbs = || usage.into_iter().flat_map(|usage| &usage.verbs);
        let used = verbs()
            .filter(|verb| verb.calls > 0)
            .map(|verb| verb.verb)
            .collect();
        let refused = verbs()
            .filter(|verb| verb.refused > 0)
            .map(|verb| verb.verb)
            .collect();
        Self {
            row,
            listening,
            used,
            refused,
        }
    }

    fn is_active(&self) -> bool {
        self.row.state == EndpointState::Active
    }

    fn risky(&self) -> Grant {
        self.row
            .terms
            .verbs
            .iter()
            .filter(|verb| verb.family().warning().is_some())
            .collect()
    }

    fn risky_used(&self) -> u32 {
        (self.risky() & self.used).len()
    }

    fn mark(&self, verb: &Verb) -> Option<&'static str> {
        match (
            self.refused.has(*verb),
            self.row.terms.verbs.has(*verb),
            self.used.has(*verb),
        ) {
            (true, ..) => Some("refused"),
            (_, true, true) => Some("used"),
            (_, true, false) => Some("unused"),
            _ => None,
        }
    }
}

pub async fn show(v: Visit) -> Page {
    let (rows, audited, queues) = tokio::try_join!(
        endpoints::list(v.node, v.operator(), Nothing {}),
        usage::audit(v.node, v.operator(), Audit::default()),
        queues::list(v.node, v.operator(), ListQueues::default()),
    )?;
    let usage: HashMap<_, _> = audited
        .endpoints
        .iter()
        .map(|usage| (&usage.slug, usage))
        .collect();
    let listening: HashSet<_> = queues
        .queues
        .iter()
        .filter(|row| row.listening)
        .map(|row| &row.endpoint)
        .collect();
    let endpoint = |row: EndpointRow| {
        let (usage, listening) = (usage.get(&row.slug).copied(), listening.contains(&row.slug));
        Listed::of(row, usage, listening)
    };
    let (active, ended): (Vec<_>, Vec<_>) =
        rows.into_iter().map(endpoint).partition(Listed::is_active);
    let risky = || {
        active
            .iter()
            .filter(|endpoint| !endpoint.risky().is_empty())
    };
    let mut page = Endpoints {
        v: &v,
        endpoints: Vec::new(),
        next: None,
        columns: families(Verb::ALL.iter().copied().collect()),
        active: active.len(),
        ended: ended.len(),
        risky: risky().count(),
        risky_and_idle: risky()
            .filter(|endpoint| endpoint.risky_used() == 0)
            .count(),
    };
    // A phone shows only the first columns.
    page.columns
        .sort_by_key(|(family, _)| family.warning().is_none());
    page.endpoints = if v.given("ended").is_some() {
        ended
    } else {
        active
    };
    page.endpoints
        .retain(|endpoint| v.finds(&[&endpoint.row.agent_name, &endpoint.row.slug]));
    page.endpoints.sort_by_key(|endpoint| {
        (
            Reverse(endpoint.risky().len()),
            endpoint.refused.is_empty(),
            endpoint.row.slug.clone(),
        )
    });
    page.next = v.cut(&mut page.endpoints);
    v.show(&page)
}
