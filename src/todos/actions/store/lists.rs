//! Lists and counts of actions.
//!
//! Each list spells the id as its own index does, so that no other index can serve its order.

use crate::{
    base::{EndpointId, OwnerId, Result, Time},
    db::{Reader, record, sql},
    todos::actions::{record::Action, state::ActionState},
};

/// An owner's newest actions in one state whose ids are below `before`.
pub async fn of_owner(
    reader: &Reader,
    owner: &OwnerId,
    state: ActionState,
    before: &str,
    limit: i64,
) -> Result<Vec<Action>> {
    let list = sql!(
        "SELECT {} FROM actions WHERE state = $2 AND owner_id = $1 AND id || '' < $3
         ORDER BY id || '' DESC LIMIT $4",
        Action::COLUMNS
    );
    reader.all(list, &[owner, &state, &before, &limit]).await
}

/// Like [`of_owner`], for one endpoint.
pub async fn of_endpoint(
    reader: &Reader,
    endpoint: &EndpointId,
    state: ActionState,
    before: &str,
    limit: i64,
) -> Result<Vec<Action>> {
    let list = sql!(
        "SELECT {} FROM actions WHERE endpoint_id = $1 AND state = $2 AND '' || id < $3
         ORDER BY '' || id DESC LIMIT $4",
        Action::COLUMNS
    );
    reader.all(list, &[endpoint, &state, &before, &limit]).await
}

pub async fn count(reader: &Reader, owner: &OwnerId, state: ActionState) -> Result<i64> {
    let count = "SELECT count(*) FROM actions WHERE state = $2 AND owner_id = $1";
    reader.one(count, &[owner, &state]).await
}

record! {
    /// An endpoint's actions in one state.
    pub struct Backlog in "actions" {
        pub endpoint_id: EndpointId,
        pub state: ActionState,
        pub count: i64 = "count(*)",
        pub first_changed_at: Time = "min(actions.changed_at)",
        pub last_changed_at: Time = "max(actions.changed_at)",
        /// One of their errors, if any has one.
        pub error: Option<String> = "max(actions.error)",
    }
}

/// Counts the actions that are unsent or have failed, of one owner or of all.
pub async fn backlogs(reader: &Reader, owner: Option<&OwnerId>) -> Result<Vec<Backlog>> {
    let backlogs = sql!(
        "SELECT {} FROM actions
         WHERE state IN ('queued', 'awaiting_approval', 'failed')
           AND (CAST($1 AS TEXT) IS NULL OR owner_id = $1)
         GROUP BY endpoint_id, state",
        Backlog::COLUMNS
    );
    reader.all(backlogs, &[&owner]).await
}
