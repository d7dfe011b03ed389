//! Searching all of an owner's todos, newest first.
//!
//! Todos are indexed in *runs*, one for each endpoint and state, because an index over all of them
//! would cost every claim a write. So a search asks each run for its newest match, and then merges
//! runs, newest first, until the rest cannot reach the page. A search for words goes by
//! `text_search` instead.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, OwnerPermit},
    base::{EndpointId, OwnerId, Result, TodoId, page},
    db::Reader,
    events::Shown,
    node::Node,
    todos::{
        life::State,
        list::{PagePayloads, Query, Search},
        store::lists,
        sweep,
        todo::Todo,
        view::Row,
    },
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SearchAll {
    /// Only this endpoint's
    pub endpoint: Option<String>,
    #[serde(flatten)]
    pub search: Search,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// The endpoint's slug.
    pub endpoint: String,
    #[serde(flatten)]
    pub row: Row,
    #[serde(flatten)]
    pub shown: Shown,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FoundPage {
    pub todos: Vec<Found>,
    pub next_cursor: Option<String>,
}

pub async fn search_all(node: Node, operator: OwnerPermit, args: SearchAll) -> Result<FoundPage> {
    let mut query = Query::parse(&args.search)?;
    let mut payloads = PagePayloads::parse(args.search.list.payload_fields)?;
    let mut only_endpoint = None;
    if let Some(reference) = &args.endpoint {
        let permit = operator.for_endpoint(node, reference).await?;
        only_endpoint = Some(permit.endpoint().id.clone());
    }
    if sweep::sweep(node).await.is_err() {
        query.include_unsettled();
    }

    let owner = operator.owner().clone();
    let (mut todos, endpoints) = read_newest(node, owner, only_endpoint, query.clone()).await?;
    let mut next_cursor = page::cut(&mut todos, query.limit, |todo| todo.head.id.to_string());
    let mut found: Vec<Found> = Vec::new();
    for mut todo in todos {
        let endpoint = &endpoints[&todo.head.endpoint_id];
        todo.settle(endpoint, endpoint.now);
        if !query.wants(todo.life.state) {
            continue;
        }
        let Some(shown) = payloads.show_next(node, endpoint, &todo).await? else {
            next_cursor = found.last().map(|last| last.row.id.to_string());
            break;
        };
        found.push(Found {
            endpoint: endpoint.slug.clone(),
            row: Row::of(&todo, endpoint),
            shown,
        });
    }
    Ok(FoundPage {
        todos: found,
        next_cursor,
    })
}

/// Reads the newest matches, and the endpoints that they are on.
async fn read_newest(
    node: Node,
    owner: OwnerId,
    only_endpoint: Option<EndpointId>,
    query: Query,
) -> Result<(Vec<Todo>, HashMap<EndpointId, Endpoint>)> {
    let read = async move |reader: &Reader| {
        let todos = if let Some(words) = &query.words {
            let endpoint_ids = match only_endpoint {
                Some(endpoint_id) => vec![endpoint_id],
                None => lists::endpoint_ids(reader, &owner).await?,
            };
            query.find_words(reader, words, &endpoint_ids).await?
        } else {
            let runs = match only_endpoint {
                Some(endpoint_id) => runs_of_endpoint(&endpoint_id, &query),
                None => runs_of_owner(reader, &owner, &query).await?,
            };
            merge(reader, query, runs).await?
        };
        let mut endpoints = HashMap::new();
        for todo in &todos {
            let id = &todo.head.endpoint_id;
            if !endpoints.contains_key(id) {
                endpoints.insert(id.clone(), Endpoint::load(reader, id).await?);
            }
        }
        Ok((todos, endpoints))
    };
    node.db.read(read).await
}

struct Run {
    endpoint_id: EndpointId,
    state: State,
    /// The id of the run's newest match, if that has been looked up.
    newest: Option<TodoId>,
}

fn runs_of_endpoint(endpoint_id: &EndpointId, query: &Query) -> Vec<Run> {
    let run = |&state| Run {
        endpoint_id: endpoint_id.clone(),
        state,
        newest: None,
    };
    query.stored_states.iter().map(run).collect()
}

/// The runs that have a match, the one with the newest first.
async fn runs_of_owner(reader: &Reader, owner: &OwnerId, query: &Query) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for &state in &query.stored_states {
        let newest_ids = lists::newest_id_by_endpoint(reader, owner, state, &query.filter).await?;
        for (endpoint_id, newest) in newest_ids {
            if newest.is_some() {
                runs.push(Run {
                    endpoint_id,
                    state,
                    newest,
                });
            }
        }
    }
    runs.sort_by(|left, right| right.newest.cmp(&left.newest));
    Ok(runs)
}

async fn merge(reader: &Reader, mut query: Query, runs: Vec<Run>) -> Result<Vec<Todo>> {
    let page_size = query.limit as usize;
    // Each run has a match, so nothing older than the newest of this one can reach the page.
    if let Some(Run {
        newest: Some(id), ..
    }) = runs.get(page_size)
    {
        query.filter.from = id.to_string();
    }
    let mut todos = Vec::new();
    for run in runs {
        if run
            .newest
            .is_some_and(|newest| *newest < *query.filter.from)
        {
            break;
        }
        query
            .merge_run(reader, &run.endpoint_id, run.state, &mut todos)
            .await?;
        if let Some(first_of_next_page) = todos.get(page_size) {
            query.filter.from = first_of_next_page.head.id.to_string();
        }
    }
    Ok(todos)
}
