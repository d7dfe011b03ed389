//! Listing one endpoint's todos, newest first.
//!
//! A list selects by stored state, so it first settles what is due. When that cannot be written,
//! as on a full disk, the list reads the claimed and retrying todos too and settles them in memory.
//! Its rows are then still right, though a page may be short.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::VariantArray;

use super::{
    life::State,
    payload_filter::{PayloadFilter, PayloadOptions},
    store::lists::{self, Filter},
    sweep,
    text_search::TextSearch,
    todo::Todo,
    view::{FullRow, Row, ShownState},
};
use crate::{
    access::{Endpoint, Permit},
    base::{EndpointId, Result, page},
    db::Reader,
    events::{Payload, Shown, search::Words},
    node::Node,
};

/// A page ends before the body that would take the bytes read for it past this.
const BYTES_READ_PER_PAGE: i64 = 8 << 20;
/// A page ends once the fields that it shows have passed this.
const BYTES_SHOWN_PER_PAGE: usize = 1 << 20;
/// Sorts after every id.
const NO_CURSOR: &str = "~";

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListTodos {
    /// Only this queue
    pub queue: Option<String>,
    /// Only this subject
    pub subject: Option<String>,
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
    /// Words that are all in the title or id, in any order and letter case
    pub q: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TodoPage {
    pub next_cursor: Option<String>,
    pub paused_queues: Option<Vec<String>>,
    pub todos: Vec<FullRow>,
}

/// A [`Search`] that has been checked.
#[derive(Debug, Clone)]
pub(super) struct Query {
    wanted_states: Vec<State>,
    /// The stored states in which wanted todos may be found.
    pub stored_states: Vec<State>,
    pub filter: Filter,
    pub words: Option<Words>,
    pub limit: i64,
}

impl Query {
    pub fn parse(search: &Search) -> Result<Self> {
        let list = &search.list;
        let before = match list.cursor.as_deref() {
            None | Some("") => NO_CURSOR,
            Some(id) if id.starts_with("td_") => id,
            Some(_) => return Err(page::bad_cursor()),
        };
        let filter = Filter {
            queue: list.queue.as_deref().map(|name| name.trim().to_owned()),
            subject: list.subject.clone().filter(|subject| !subject.is_empty()),
            from: String::new(),
            before: before.to_owned(),
        };

        let mut states = State::VARIANTS.to_vec();
        if let Some(shown) = list.state {
            states.retain(|state| ShownState::from(*state) == shown);
        }
        if let Some(wants_dead) = search.dead {
            states.retain(|state| (*state == State::Dead) == wants_dead);
        }
        Ok(Self {
            wanted_states: states.clone(),
            stored_states: states,
            filter,
            words: search.q.as_deref().and_then(Words::parse),
            limit: page::limit(list.limit),
        })
    }

    /// Also reads the todos that settling would have made pending or dead.
    pub fn include_unsettled(&mut self) {
        if !self.wants(State::Pending) && !self.wants(State::Dead) {
            return;
        }
        for &state in State::VARIANTS {
            if state.is_timed() && !self.wants(state) {
                self.stored_states.push(state);
            }
        }
    }

    pub fn wants(&self, state: State) -> bool {
        self.wanted_states.contains(&state)
    }

    /// Finds the newest todos of these endpoints that have `words`, and one more than the limit.
    pub async fn find_words(
        &self,
        reader: &Reader,
        words: &Words,
        endpoints: &[EndpointId],
    ) -> Result<Vec<Todo>> {
        let search = TextSearch {
            words,
            endpoint_ids: endpoints.iter().map(EndpointId::to_string).collect(),
            states: &self.stored_states,
            filter: &self.filter,
            limit: self.limit as usize + 1,
        };
        search.run(reader).await
    }

    /// Merges the newest matches of one endpoint in one state into `todos`, which keeps one more
    /// than the limit so that the caller can tell whether another page follows.
    pub async fn merge_run(
        &self,
        reader: &Reader,
        endpoint: &EndpointId,
        state: State,
        todos: &mut Vec<Todo>,
    ) -> Result<()> {
        let kept = self.limit + 1;
        todos.extend(lists::newest(reader, endpoint, state, &self.filter, kept).await?);
        todos.sort_by(|left, right| right.head.id.cmp(&left.head.id));
        // A todo that changes its state between two statements is read twice.
        todos.dedup_by(|left, right| left.head.id == right.head.id);
        todos.truncate(kept as usize);
        Ok(())
    }
}

pub async fn list_todos(node: Node, permit: Permit, list: ListTodos) -> Result<TodoPage> {
    let args = Search {
        list,
        ..Search::default()
    };
    search(node, permit, args).await
}

pub async fn search(node: Node, permit: Permit, args: Search) -> Result<TodoPage> {
    let endpoint = permit.endpoint();
    let mut query = Query::parse(&args)?;
    if let Some(queue) = &query.filter.queue {
        endpoint.queue(Some(queue))?;
    }
    let mut payloads = PagePayloads::parse(args.list.payload_fields)?;
    if sweep::settle_all(node, &endpoint.id).await.is_err() {
        query.include_unsettled();
    }

    let mut todos = read_newest(node, endpoint.id.clone(), query.clone()).await?;
    let mut next_cursor = page::cut(&mut todos, query.limit, |todo| todo.head.id.to_string());
    let mut rows: Vec<FullRow> = Vec::new();
    for mut todo in todos {
        todo.settle(endpoint, endpoint.now);
        if !query.wants(todo.life.state) {
            continue;
        }
        let Some(shown) = payloads.show_next(node, endpoint, &todo).await? else {
            next_cursor = rows.last().map(|last| last.row.id.to_string());
            break;
        };
        let row = Row::of(&todo, endpoint);
        rows.push(FullRow { row, shown });
    }
    let paused_queues = if endpoint.pauses.is_empty() {
        None
    } else {
        Some(endpoint.pauses.keys().cloned().collect())
    };
    Ok(TodoPage {
        next_cursor,
        paused_queues,
        todos: rows,
    })
}

async fn read_newest(node: Node, endpoint: EndpointId, query: Query) -> Result<Vec<Todo>> {
    let read = async move |reader: &Reader| {
        if let Some(words) = &query.words {
            return query.find_words(reader, words, &[endpoint]).await;
        }
        let mut todos = Vec::new();
        for &state in &query.stored_states {
            query
                .merge_run(reader, &endpoint, state, &mut todos)
                .await?;
        }
        Ok(todos)
    };
    node.db.read(read).await
}

/// Shows the chosen fields of a page's payloads, for as long as the page has room.
pub(super) struct PagePayloads {
    filter: PayloadFilter,
    is_empty: bool,
    bytes_read: i64,
    bytes_shown: usize,
}

impl PagePayloads {
    pub fn parse(payload_fields: Option<Vec<String>>) -> Result<Self> {
        let options = PayloadOptions {
            payload_fields,
            payload_view: None,
        };
        Ok(Self {
            filter: PayloadFilter::parse(&options)?,
            is_empty: true,
            bytes_read: 0,
            bytes_shown: 0,
        })
    }

    /// Returns `None` once the page is full. There is always room for the first todo.
    pub async fn show_next(
        &mut self,
        node: Node,
        endpoint: &Endpoint,
        todo: &Todo,
    ) -> Result<Option<Shown>> {
        if !self.filter.has_fields() {
            return Ok(Some(Shown::default()));
        }
        self.bytes_read += todo.head.about.payload_size;
        let is_full =
            self.bytes_read > BYTES_READ_PER_PAGE || self.bytes_shown > BYTES_SHOWN_PER_PAGE;
        if is_full && !self.is_empty {
            return Ok(None);
        }
        let mut shown = self.filter.show(node, endpoint, todo, None).await?;
        shown.routing = None;
        self.is_empty = false;
        self.bytes_shown += shown.payload.as_ref().map_or(0, Payload::size);
        Ok(Some(shown))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored_states_when_unsettled(state: ShownState) -> Vec<State> {
        let mut search = Search::default();
        search.list.state = Some(state);
        let mut query = Query::parse(&search).unwrap();
        query.include_unsettled();
        query.stored_states
    }

    #[test]
    fn an_unsettled_list_also_reads_what_time_may_have_changed() {
        use State::{Claimed, Dead, Delayed, Done, Pending, Retrying, Waiting};
        for (shown, stored) in [
            (
                ShownState::Pending,
                vec![Pending, Delayed, Waiting, Claimed, Retrying],
            ),
            (ShownState::Failed, vec![Retrying, Dead, Claimed, Delayed]),
            (ShownState::Claimed, vec![Claimed]),
            (ShownState::Done, vec![Done]),
        ] {
            assert_eq!(stored_states_when_unsettled(shown), stored);
        }
    }
}
