//! Who changed what, and which calls were refused.

use askama::{Template, filters::HtmlSafe};
use serde_json::Value;

use super::{
    format,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    audit::{HistoryEntry, HistoryPage, ListHistory},
    base::Result,
};

const ENTRIES_OF_AN_ENDPOINT: i64 = 10;

/// One page of entries, as the contents of a panel.
#[derive(Template)]
#[template(path = "history_entries.html")]
pub struct Entries<'a> {
    visit: &'a Visit,
    /// Whether these are the entries of the whole fleet, so that each must name its endpoint.
    is_of_fleet: bool,
    page: HistoryPage,
}

impl HtmlSafe for Entries<'_> {}

impl<'a> Entries<'a> {
    pub async fn of_endpoint(visit: &'a Visit, slug: &str) -> Result<Self> {
        let filter = ListHistory {
            endpoint: Some(slug.into()),
            limit: Some(ENTRIES_OF_AN_ENDPOINT),
            ..ListHistory::default()
        };
        Self::load(visit, filter).await
    }

    async fn load(visit: &'a Visit, mut filter: ListHistory) -> Result<Self> {
        filter.cursor = visit.field("cursor");
        Ok(Self {
            visit,
            is_of_fleet: filter.endpoint.is_none(),
            page: visit.call(routes::LIST_HISTORY, filter).await?,
        })
    }

    /// The person or the token, or else the first part of an actor such as `key:cr_…`.
    fn actor(&self, entry: &HistoryEntry) -> String {
        if let Some(name) = &entry.actor_name {
            return name.clone();
        }
        let kind = entry.actor.split(':').next().unwrap_or_default();
        kind.replace('_', " ")
    }

    /// The values that an entry has from before and after its change, with their headings.
    fn sides<'e>(&self, entry: &'e HistoryEntry) -> Vec<(&'static str, &'e Value)> {
        let mut sides = Vec::new();
        if let Some(before) = &entry.before {
            sides.push(("Before", before));
        }
        if let Some(after) = &entry.after {
            sides.push(("After", after));
        }
        sides
    }
}

#[derive(Template)]
#[template(path = "history.html")]
struct FleetHistory<'a> {
    visit: &'a Visit,
    entries: Entries<'a>,
}

pub async fn show(visit: Visit) -> Page {
    let filter = ListHistory {
        action: visit.field("q"),
        ..ListHistory::default()
    };
    let entries = Entries::load(&visit, filter).await?;
    visit.render(&FleetHistory {
        visit: &visit,
        entries,
    })
}
