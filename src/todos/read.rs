//! Looking at todos without changing them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use strum::VariantArray;

use super::{AttemptRow, FullRow, ShownState, State, Todo, settle};
use crate::{
    access::{Endpoint, Permit, View},
    base::{EndpointId, EventId, Result, TodoId, page},
    db::{Reader, sql},
    events::{self, Body, Fields, Payload, Showing, Shown},
    node::Node,
};

/// A page ends early once the fields that it shows pass this many bytes.
const PAYLOADS_PER_PAGE: usize = 1 << 20;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PayloadOptions {
    /// Only these payload paths, e.g. issue.title, commits[].id
    pub payload_fields: Option<Vec<String>>,
    /// brief drops a forge's boilerplate
    pub payload_view: Option<View>,
}

/// [`PayloadOptions`] that have been checked.
pub(super) struct Sight {
    fields: Option<Fields>,
    view: Option<View>,
}

impl PayloadOptions {
    pub(super) fn sight(&self) -> Result<Sight> {
        Ok(Sight {
            fields: Fields::parse(self.payload_fields.as_deref().unwrap_or_default())?,
            view: self.payload_view,
        })
    }
}

impl Sight {
    pub async fn full_row(
        &self,
        node: Node,
        endpoint: &Endpoint,
        todo: &Todo,
        body: Option<Body>,
    ) -> Result<FullRow> {
        let about = &todo.head.about;
        let showing = Showing {
            allowed: about
                .payload_fields
                .as_deref()
                .map(Fields::parse)
                .transpose()?
                .map(Option::unwrap_or_default),
            fields: self.fields.clone(),
            view: self
                .view
                .or(endpoint.terms.payload_view)
                .unwrap_or_default(),
            any_size: self.view == Some(View::Full),
            // A generic delivery has an event kind only when it came with a forge's header.
            from_forge: about.event_kind.is_some()
                && ["github", "gitea", "gitlab", "generic"].contains(&&*about.source),
        };
        Ok(FullRow {
            row: todo.row(endpoint),
            shown: events::show(
                node,
                &endpoint.id,
                todo.head.event_id,
                about.payload_size,
                body,
                showing,
            )
            .await?,
        })
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GetTodo {
    /// The todo's id
    pub id: TodoId,
    /// Default 20, at most 50
    pub attempts_limit: Option<i64>,
    #[serde(flatten)]
    pub payload: PayloadOptions,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Detail {
    #[serde(flatten)]
    pub todo: FullRow,
    pub endpoint_id: EndpointId,
    pub event_id: EventId,
    pub result: Option<Value>,
    pub attempts: Vec<AttemptRow>,
    pub attempts_total: i64,
    pub attempts_pruned: i64,
}

pub async fn get_todo(node: Node, permit: Permit, args: GetTodo) -> Result<Detail> {
    let (sight, endpoint, id) = (args.payload.sight()?, permit.endpoint(), &args.id);
    Todo::within_reach(node, &permit, id)?;
    let found = node
        .db
        .lookup::<(Todo, Option<Value>)>(
            sql!(
                "SELECT {}, result FROM todos WHERE id = $1",
                Todo::columns()
            ),
            &[id],
        )
        .await?;
    let own = found.filter(|(todo, _)| todo.head.endpoint_id == endpoint.id);
    let (mut todo, result) = own.ok_or_else(|| Todo::missing(id))?;
    todo.life
        .settle(endpoint.now, endpoint.terms.attempts_allowed());
    Ok(Detail {
        todo: sight.full_row(node, endpoint, &todo, None).await?,
        endpoint_id: endpoint.id.clone(),
        event_id: todo.head.event_id,
        result: result.filter(|result| !result.is_null()),
        attempts: todo
            .attempt_rows()
            .take(args.attempts_limit.unwrap_or(20).max(0) as usize)
            .collect(),
        attempts_total: todo.life.attempts_total,
        attempts_pruned: todo.life.attempts_total - todo.life.attempts.len() as i64,
    })
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListTodos {
    /// Only this queue
    pub queue: Option<String>,
    /// Only this state
    pub state: Option<ShownState>,
    /// Default 50, at most 200
    pub limit: Option<i64>,
    /// next_cursor of the page before
    pub cursor: Option<String>,
    /// Also show these payload paths, e.g. issue.number
    pub payload_fields: Option<Vec<String>>,
}

/// The operator's listing.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    #[serde(flatten)]
    pub list: ListTodos,
    /// Only dead letters, or none of them
    pub dead: Option<bool>,
    /// Text in the title, or a todo's id
    pub q: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TodoPage {
    pub todos: Vec<FullRow>,
    pub next_cursor: Option<String>,
    pub paused_queues: Option<Vec<String>>,
}

pub async fn list_todos(node: Node, permit: Permit, list: ListTodos) -> Result<TodoPage> {
    search(
        node,
        permit,
        Search {
            list,
            ..Search::default()
        },
    )
    .await
}

pub async fn search(node: Node, permit: Permit, mut args: Search) -> Result<TodoPage> {
    let endpoint = permit.endpoint();
    let sight = PayloadOptions {
        payload_fields: args.list.payload_fields.clone(),
        payload_view: None,
    }
    .sight()?;
    args.list.queue = args
        .list
        .queue
        .map(|name| endpoint.queue(Some(&name)))
        .transpose()?;
    settle(node, &endpoint.id).await?;
    let id = endpoint.id.clone();
    let (found, mut next_cursor) = node
        .db
        .read(async move |tx| args.page(tx, &id).await)
        .await?;

    let (mut todos, mut shown_bytes) = (Vec::<FullRow>::new(), 0);
    for todo in &found {
        shown_bytes += todos
            .last()
            .and_then(|row| row.shown.payload.as_ref())
            .map_or(0, Payload::size);
        if shown_bytes > PAYLOADS_PER_PAGE {
            next_cursor = todos.last().map(|last| last.row.id.to_string());
            break;
        }
        todos.push(match sight.fields {
            Some(_) => sight
                .full_row(node, endpoint, todo, None)
                .await
                .map(|mut full| {
                    full.shown.routing = None;
                    full
                })?,
            None => FullRow {
                row: todo.row(endpoint),
                shown: Shown::default(),
            },
        });
    }
    let paused_queues = Some(endpoint.pauses.keys().cloned().collect())
        .filter(|paused: &Vec<_>| !paused.is_empty());
    Ok(TodoPage {
        todos,
        next_cursor,
        paused_queues,
    })
}

/// A [`Search`] in SQL, with one state, `before`, the queue and `pattern` as $2 to $5.
pub(super) const MATCHES: &str = "state = $2 AND todos.id < $3 AND (CAST($4 AS TEXT) IS NULL OR queue = $4)
    AND (CAST($5 AS TEXT) IS NULL OR lower(title) LIKE $5 ESCAPE '!' OR todos.id LIKE $5 ESCAPE '!')";

impl Search {
    /// The stored states that it asks for.
    pub fn states(&self) -> impl Iterator<Item = State> {
        State::VARIANTS.iter().copied().filter(|&state| {
            self.list.state.is_none_or(|shown| shown == state.into())
                && self.dead.is_none_or(|dead| dead == (state == State::Dead))
        })
    }

    /// The id below which this page starts.
    pub fn before(&self) -> Result<&str> {
        match self.list.cursor.as_deref() {
            None | Some("") => Ok("~"),
            Some(id) if id.starts_with("td_") => Ok(id),
            Some(_) => Err(page::bad_cursor()),
        }
    }

    /// `q` as a pattern for `LIKE … ESCAPE '!'`. Both databases fold only ASCII letters.
    pub fn pattern(&self) -> Option<String> {
        let text = self
            .q
            .as_deref()
            .map(str::trim)
            .filter(|text| !text.is_empty())?;
        Some(format!(
            "%{}%",
            text.to_ascii_lowercase()
                .replace('!', "!!")
                .replace('%', "!%")
                .replace('_', "!_")
        ))
    }

    /// Takes the newest of each state from the index and merges them.
    async fn page(
        &self,
        reader: &Reader,
        endpoint: &EndpointId,
    ) -> Result<(Vec<Todo>, Option<String>)> {
        let newest = sql!(
            "SELECT {} FROM todos WHERE endpoint_id = $1 AND {MATCHES} ORDER BY id DESC LIMIT $6",
            Todo::columns()
        );
        let (limit, before, pattern) =
            (page::limit(self.list.limit), self.before()?, self.pattern());
        let mut todos: Vec<Todo> = Vec::new();
        for state in self.states().collect::<Vec<_>>() {
            todos.extend(
                reader
                    .all(
                        newest,
                        &[
                            endpoint,
                            &state,
                            &before,
                            &self.list.queue,
                            &pattern,
                            &(limit + 1),
                        ],
                    )
                    .await?,
            );
        }
        todos.sort_by(|a, b| b.head.id.cmp(&a.head.id));
        todos.dedup_by(|a, b| a.head.id == b.head.id);
        let next_cursor = page::cut(&mut todos, limit, |todo| todo.head.id.to_string());
        Ok((todos, next_cursor))
    }
}
