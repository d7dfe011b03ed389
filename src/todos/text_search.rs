//! Finding the newest todos that have some words in their title or id.
//!
//! If the other filters leave few todos, those are compared directly. Otherwise the index of
//! [`crate::events::search`] names the events whose todos may match.

use std::collections::BTreeSet;

use super::{
    life::State,
    store::{
        lists::{self, Filter},
        search::{self, Searchable},
    },
    todo::Todo,
};
use crate::{
    base::{Result, TodoId},
    db::Reader,
    events::search::{Candidates, Selection, Words, find_candidates},
};

/// Up to this many todos are read sooner than the index is.
const FEW: usize = 2000;

pub(super) struct TextSearch<'a> {
    pub words: &'a Words,
    pub endpoint_ids: BTreeSet<String>,
    pub states: &'a [State],
    pub filter: &'a Filter,
    /// How many of the newest matches are wanted.
    pub limit: usize,
}

impl TextSearch<'_> {
    /// Returns the matches, newest first and without their attempts.
    pub async fn run(&self, reader: &Reader) -> Result<Vec<Todo>> {
        let mut newest = BTreeSet::new();
        match self.read_all_if_few(reader).await? {
            Some(todos) => self.keep_matches(todos, &mut newest),
            None => self.ask_index(reader, &mut newest).await?,
        }
        let ids = newest.iter().map(TodoId::to_string).collect();
        lists::by_ids(reader, &ids).await
    }

    async fn read_all_if_few(&self, reader: &Reader) -> Result<Option<Vec<Searchable>>> {
        let endpoint_ids = self.endpoint_ids.iter().cloned().collect();
        let mut todos = Vec::new();
        for &state in self.states {
            let room = (FEW + 1 - todos.len()) as i64;
            todos.extend(search::some(reader, &endpoint_ids, state, self.filter, room).await?);
            if todos.len() > FEW {
                return Ok(None);
            }
        }
        Ok(Some(todos))
    }

    async fn ask_index(&self, reader: &Reader, newest: &mut BTreeSet<TodoId>) -> Result<()> {
        // These come first, because a todo loses its mark when the index gains it.
        self.keep_matches(search::late(reader).await?, newest);
        for candidates in find_candidates(reader, self.words).await? {
            if !self.can_reach_page(&candidates, newest) {
                continue;
            }
            for batch in candidates.batches() {
                let todos = match batch {
                    Selection::Range(ids) => search::of_events_in(reader, &ids).await?,
                    Selection::Listed(ids) => search::of_events(reader, &ids).await?,
                };
                self.keep_matches(todos, newest);
            }
        }
        Ok(())
    }

    /// Whether a segment may have a todo that is below the cursor, and newer than a match so far.
    fn can_reach_page(&self, candidates: &Candidates, newest: &BTreeSet<TodoId>) -> bool {
        let Some(segment) = &candidates.built else {
            return true;
        };
        let (Some(first), Some(last)) = (&segment.oldest_todo_id, &segment.newest_todo_id) else {
            return false;
        };
        let has_room = newest.len() < self.limit;
        **first < *self.filter.before && (has_room || Some(last) > newest.first())
    }

    fn keep_matches(&self, todos: Vec<Searchable>, newest: &mut BTreeSet<TodoId>) {
        for todo in todos {
            if self.passes_filters(&todo) && self.words.are_in(&[&todo.title, &todo.id]) {
                newest.insert(todo.id);
            }
            if newest.len() > self.limit {
                newest.pop_first();
            }
        }
    }

    fn passes_filters(&self, todo: &Searchable) -> bool {
        let filter = self.filter;
        *todo.id < *filter.before
            && self.endpoint_ids.contains(&*todo.endpoint_id)
            && self.states.contains(&todo.state)
            && filter.queue.as_ref().is_none_or(|name| *name == todo.queue)
            && (filter.subject.is_none() || filter.subject == todo.subject)
    }
}
