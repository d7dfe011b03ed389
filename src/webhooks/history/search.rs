//! Finding the newest events that have some words in their title.

use super::viewer::{EventViewer, list_visible};
use crate::{
    base::{EventId, Result},
    db::Reader,
    events::{
        Event,
        search::{Selection, Words, find_candidates, ids_of},
        store::{
            routing::{self, Filter},
            search,
        },
    },
};

/// This many of the newest events are compared directly. That often fills the page, or is all that
/// a subject or a quiet webhook has.
const FEW: i64 = 500;

/// Like [`list_visible`], of the events whose titles have `words`.
pub async fn search_visible(
    reader: &Reader,
    viewer: &impl EventViewer,
    filter: &Filter,
    words: &Words,
) -> Result<Vec<Event>> {
    let limit = filter.limit as usize;
    let mut rest = Filter {
        limit: FEW,
        ..filter.clone()
    };
    let mut found = list_visible(reader, viewer, &rest).await?;
    let last_compared = found.get(FEW as usize - 1).map(|event| event.id);
    found.retain(|event| words.are_in(&[&event.title]));

    if let Some(id) = last_compared
        && found.len() < limit
    {
        rest.before = id;
        rest.limit = (limit - found.len()) as i64;
        found.extend(ask_index(reader, viewer, &rest, words).await?);
    }
    found.truncate(limit);
    Ok(found)
}

async fn ask_index(
    reader: &Reader,
    viewer: &impl EventViewer,
    filter: &Filter,
    words: &Words,
) -> Result<Vec<Event>> {
    let mut found = Vec::new();
    for candidates in find_candidates(reader, words).await? {
        let ids = ids_of(candidates.segment);
        if *ids.start() >= filter.before || *ids.end() <= filter.after {
            continue;
        }
        for batch in candidates.batches() {
            let matches = matching_ids(reader, batch, filter, words).await?;
            if matches.is_empty() {
                continue;
            }
            for event in routing::list_among(reader, filter, &matches).await? {
                if is_in_scope(reader, viewer, &event).await? {
                    found.push(event);
                }
                if found.len() as i64 == filter.limit {
                    return Ok(found);
                }
            }
        }
    }
    Ok(found)
}

async fn matching_ids(
    reader: &Reader,
    events: Selection,
    filter: &Filter,
    words: &Words,
) -> Result<Vec<EventId>> {
    let mut titled = match events {
        Selection::Range(ids) => search::titles_in(reader, &ids).await?,
        Selection::Listed(ids) => search::titles_among(reader, &ids).await?,
    };
    titled.retain(|event| event.owner_id == filter.owner && words.are_in(&[&event.title]));
    Ok(titled.iter().map(|event| event.id).collect())
}

async fn is_in_scope(reader: &Reader, viewer: &impl EventViewer, event: &Event) -> Result<bool> {
    if viewer.scoped().is_none() {
        return Ok(true);
    }
    let only_this = Filter::one(event.owner_id.clone(), event.id);
    Ok(!list_visible(reader, viewer, &only_this).await?.is_empty())
}
