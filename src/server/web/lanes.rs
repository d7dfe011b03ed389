//! All lanes: who holds dangerous verbs, and do they use them?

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
#[template(path = "lanes.html")]
struct Lanes<'a> {
    v: &'a Visit,
    lanes: Vec<Lane>,
    next: Option<String>,
    columns: Vec<(Family, Grant)>,
    active: usize,
    ended: usize,
    /// Active lanes that hold a verb with a warning, and those of them that used none.
    risky: usize,
    risky_and_idle: usize,
}

struct Lane {
    row: EndpointRow,
    listening: bool,
    used: Grant,
    refused: Grant,
}

impl Lane {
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
    let lane = |row: EndpointRow| {
        let (usage, listening) = (usage.get(&row.slug).copied(), listening.contains(&row.slug));
        Lane::of(row, usage, listening)
    };
    let (active, ended): (Vec<_>, Vec<_>) = rows.into_iter().map(lane).partition(Lane::is_active);
    let risky = || active.iter().filter(|lane| !lane.risky().is_empty());
    let mut page = Lanes {
        v: &v,
        lanes: Vec::new(),
        next: None,
        columns: families(Verb::ALL.iter().copied().collect()),
        active: active.len(),
        ended: ended.len(),
        risky: risky().count(),
        risky_and_idle: risky().filter(|lane| lane.risky_used() == 0).count(),
    };
    // A phone shows only the first columns.
    page.columns
        .sort_by_key(|(family, _)| family.warning().is_none());
    page.lanes = if v.given("ended").is_some() {
        ended
    } else {
        active
    };
    page.lanes
        .retain(|lane| v.finds(&[&lane.row.agent_name, &lane.row.slug]));
    page.lanes.sort_by_key(|lane| {
        (
            Reverse(lane.risky().len()),
            lane.refused.is_empty(),
            lane.row.slug.clone(),
        )
    });
    page.next = v.cut(&mut page.lanes);
    v.show(&page)
}
