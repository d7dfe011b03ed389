//! Following a chain of hand-offs back to its start.

use super::rows;
use crate::{
    base::{EventId, Result, TodoId},
    db::Reader,
};

/// The event of the todo that began this todo's chain of hand-offs, which may be the todo itself.
/// Returns `None` if retention has removed a part of the chain.
pub async fn first_event(reader: &Reader, id: &TodoId) -> Result<Option<EventId>> {
    let mut id = id.clone();
    while let Some((todo, _result)) = rows::find(reader, &id).await? {
        match todo.head.about.parent_id {
            Some(parent_id) => id = parent_id,
            None => return Ok(Some(todo.head.event_id)),
        }
    }
    Ok(None)
}
