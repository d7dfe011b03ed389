//! Searching all of an owner's todos, newest first.
//!
//! Todos are indexed by endpoint and state, and an index over all of them would cost every claim a
//! write. So this probes each such run for its newest match, and merges the few that can reach the page.

use std::collections::{HashMap, hash_map::Entry};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    access::{Endpoint, OwnerPermit},
    base::{EndpointId, Error, Result, TodoId, page},
    db::{Reader, sql},
    node::Node,
    todos::{Row, Search, State, Todo, read::MATCHES},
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
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FoundPage {
    pub todos: Vec<Found>,
    pub next_cursor: Option<String>,
}

pub async fn search_all(node: Node, operator: OwnerPermit, args: SearchAll) -> Result<FoundPage> {
    let SearchAll { endpoint, search } = args;
    if search.list.payload_fields.is_some() {
        return Err(Error::invalid(
            "payload_fields is for one endpoint's list: GET /endpoints/{ref}/todos",
        ));
    }
    let only = match endpoint {
        Some(reference) => Some(
            operator
                .for_endpoint(node, &reference)
                .await?
                .endpoint()
                .id
                .clone(),
        ),
        None => None,
    };
    let read = async move |tx: &Reader| {
        let (limit, before, pattern) = (
            page::limit(search.list.limit),
            search.before()?,
            search.pattern(),
        );
        let queue = search.list.queue.as_deref().map(str::trim);
        let heads = sql!(
            "SELECT (SELECT todos.id FROM todos WHERE endpoint_id = endpoints.id AND {MATCHES} ORDER BY todos.id DESC LIMIT 1), id
             FROM endpoints WHERE owner_id = $1 AND (CAST($6 AS TEXT) IS NULL OR id = $6)"
        );
        let mut runs: Vec<(TodoId, EndpointId, State)> = Vec::new();
        for state in search.states().collect::<Vec<_>>() {
            let found: Vec<(Option<TodoId>, EndpointId)> = tx
                .all(
                    heads,
                    &[operator.owner(), &state, &before, &queue, &pattern, &only],
                )
                .await?;
            runs.extend(
                found
                    .into_iter()
                    .filter_map(|(head, id)| Some((head?, id, state))),
            );
        }
        runs.sort_by(|a, b| b.0.cmp(&a.0));

        let newest = sql!(
            "SELECT {} FROM todos WHERE endpoint_id = $1 AND {MATCHES} AND id >= $6 ORDER BY id DESC LIMIT $7",
            Todo::columns()
        );
        let (mut todos, mut endpoints) = (Vec::<Todo>::new(), HashMap::new());
        // Nothing older than this can reach the page.
        let mut floor = runs.get(limit as usize).map(|(head, ..)| head.clone());
        for (head, id, state) in runs {
            if floor.as_ref().is_some_and(|floor| head < *floor) {
                break;
            }
            let from = floor.as_deref().unwrap_or_default();
            todos.extend(
                tx.all(
                    newest,
                    &[&id, &state, &before, &queue, &pattern, &from, &(limit + 1)],
                )
                .await?,
            );
            todos.sort_by(|a, b| b.head.id.cmp(&a.head.id));
            todos.dedup_by(|a, b| a.head.id == b.head.id);
            todos.truncate(limit as usize + 1);
            floor = floor.max(todos.get(limit as usize).map(|last| last.head.id.clone()));
            if let Entry::Vacant(place) = endpoints.entry(id.clone()) {
                place.insert(Endpoint::load(tx, &id).await?);
            }
        }
        let next_cursor = page::cut(&mut todos, limit, |todo| todo.head.id.to_string());
        let found = |todo: &Todo| {
            let endpoint = &endpoints[&todo.head.endpoint_id];
            Found {
                endpoint: endpoint.slug.clone(),
                row: todo.row(endpoint),
            }
        };
        Ok(FoundPage {
            todos: todos.iter().map(found).collect(),
            next_cursor,
        })
    };
    node.db.read(read).await
}
