//! The rows of history.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{
    base::{EndpointId, OwnerId, Result, Time, TodoId},
    db::{Reader, Tx, record, sql},
};

#[derive(Debug)]
pub struct NewRow {
    pub owner_id: OwnerId,
    pub endpoint_id: Option<EndpointId>,
    pub actor: String,
    pub actor_name: Option<String>,
    pub member_email: Option<String>,
    pub by_agent: bool,
    pub action: String,
    pub todo_id: Option<TodoId>,
    pub count: Option<i64>,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// Rows with one key become one row, which has the sum of their counts and the latest `after`.
    pub fold_key: Option<Vec<u8>>,
    /// `None` is the present time.
    pub at: Option<Time>,
}

impl NewRow {
    pub async fn insert(&self, tx: &Tx) -> Result<()> {
        let insert = "
            INSERT INTO history (
                owner_id, endpoint_id, actor, by_agent, action, todo_id, count,
                value_before, value_after, fold_key, at, actor_name, member_email)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, COALESCE($11, now_ms()), $12, $13)
            ON CONFLICT (fold_key) DO UPDATE SET
                count = history.count + excluded.count,
                value_after = excluded.value_after";
        tx.execute(
            insert,
            &[
                &self.owner_id,
                &self.endpoint_id,
                &self.actor,
                &self.by_agent,
                &self.action,
                &self.todo_id,
                &self.count,
                &self.before,
                &self.after,
                &self.fold_key,
                &self.at,
                &self.actor_name,
                &self.member_email,
            ],
        )
        .await?;
        Ok(())
    }

    /// How many of the latest `limit` rows with this endpoint and action were written since `since`.
    pub async fn count_alike(&self, reader: &Reader, since: Time, limit: i64) -> Result<i64> {
        let count = "
            SELECT count(*) FROM (
                SELECT at FROM history WHERE endpoint_id = $1 AND action = $2
                ORDER BY id DESC LIMIT $3
            ) AS latest
            WHERE at >= $4";
        reader
            .one(count, &[&self.endpoint_id, &self.action, &limit, &since])
            .await
    }
}

record! {
    #[skip_serializing_none]
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    pub struct HistoryEntry in "history" {
        pub id: i64,
        pub at: Time,
        pub actor: String,
        /// The person or the token, if the actor is an operator.
        pub actor_name: Option<String>,
        #[serialize_always]
        pub endpoint: Option<String> =
            "(SELECT slug FROM endpoints WHERE endpoints.id = history.endpoint_id)",
        pub action: String,
        pub todo_id: Option<TodoId>,
        pub count: Option<i64>,
        pub before: Option<Value> = "value_before",
        pub after: Option<Value> = "value_after",
        /// The SHA-256 of the fleet file whose apply made the change.
        pub file_hash: Option<String>,
    }
}

/// Whose history is read. Each has its own indexes, and so its own statements.
pub enum Scope {
    Owner(OwnerId),
    Endpoint(EndpointId),
}

impl Scope {
    fn id(&self) -> &str {
        match self {
            Self::Owner(id) => id,
            Self::Endpoint(id) => id,
        }
    }

    /// The newest entries below the id `before`.
    pub async fn newest(
        &self,
        reader: &Reader,
        before: i64,
        limit: i64,
    ) -> Result<Vec<HistoryEntry>> {
        let newest = match self {
            Self::Owner(_) => sql!(
                "SELECT {} FROM history WHERE owner_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
                HistoryEntry::COLUMNS
            ),
            Self::Endpoint(_) => sql!(
                "SELECT {} FROM history WHERE endpoint_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
                HistoryEntry::COLUMNS
            ),
        };
        reader.all(newest, &[&self.id(), &before, &limit]).await
    }

    /// Like [`Self::newest`], of one action.
    pub async fn newest_of_action(
        &self,
        reader: &Reader,
        action: &str,
        before: i64,
        limit: i64,
    ) -> Result<Vec<HistoryEntry>> {
        let newest = match self {
            Self::Owner(_) => sql!(
                "SELECT {} FROM history WHERE owner_id = $1 AND action = $2 AND id < $3
                 ORDER BY id DESC LIMIT $4",
                HistoryEntry::COLUMNS
            ),
            Self::Endpoint(_) => sql!(
                "SELECT {} FROM history WHERE endpoint_id = $1 AND action = $2 AND id < $3
                 ORDER BY id DESC LIMIT $4",
                HistoryEntry::COLUMNS
            ),
        };
        reader
            .all(newest, &[&self.id(), &action, &before, &limit])
            .await
    }

    /// The first action in history that is not before `from` in the alphabet.
    pub async fn first_action_from(&self, reader: &Reader, from: &str) -> Result<Option<String>> {
        let first = match self {
            Self::Owner(_) => {
                "SELECT action FROM history WHERE owner_id = $1 AND action >= $2
                 ORDER BY action LIMIT 1"
            }
            Self::Endpoint(_) => {
                "SELECT action FROM history WHERE endpoint_id = $1 AND action >= $2
                 ORDER BY action LIMIT 1"
            }
        };
        reader.optional(first, &[&self.id(), &from]).await
    }
}

/// All that a member has done with this action, in person or by their tokens, oldest first.
pub async fn entries_of_member(
    reader: &Reader,
    owner: &OwnerId,
    email: &str,
    action: &str,
) -> Result<Vec<HistoryEntry>> {
    let of_member = sql!(
        "SELECT {} FROM history WHERE owner_id = $1 AND member_email = $2 AND action = $3
         ORDER BY id",
        HistoryEntry::COLUMNS
    );
    reader.all(of_member, &[owner, &email, &action]).await
}

/// The newest entries about a todo. They leave out its push, which is thus spared an index entry.
pub async fn entries_of_todo(
    reader: &Reader,
    todo: &TodoId,
    limit: i64,
) -> Result<Vec<HistoryEntry>> {
    let of_todo = sql!(
        "SELECT {} FROM history WHERE todo_id = $1 AND action <> 'push' ORDER BY id DESC LIMIT $2",
        HistoryEntry::COLUMNS
    );
    reader.all(of_todo, &[todo, &limit]).await
}

/// The id of the owner's newest entry, or 0.
pub async fn last_entry_id(reader: &Reader, owner: &OwnerId) -> Result<i64> {
    let select = "SELECT id FROM history WHERE owner_id = $1 ORDER BY id DESC LIMIT 1";
    Ok(reader.optional(select, &[owner]).await?.unwrap_or(0))
}

/// Marks the actor's entries after `last_id` as made by a fleet file. The owner has been locked
/// exclusively since that id was read, so they are all this transaction's.
pub async fn set_file_hash(
    tx: &Tx,
    owner: &OwnerId,
    actor: &str,
    last_id: i64,
    hash: &str,
) -> Result<()> {
    let update = "UPDATE history SET file_hash = $4 WHERE owner_id = $1 AND actor = $2 AND id > $3";
    tx.defer(update, &[owner, &actor, &last_id, &hash]).await
}

/// Deletes up to `limit` entries that agents caused before `cutoff`, and returns how many. The
/// operator's entries are kept for ever.
pub async fn forget_old(tx: &Tx, cutoff: Time, limit: i64) -> Result<u64> {
    let delete = "
        DELETE FROM history WHERE id IN (
            SELECT id FROM history WHERE by_agent = 1 AND at < $1
            ORDER BY at LIMIT $2 FOR UPDATE SKIP LOCKED)";
    tx.execute(delete, &[&cutoff, &limit]).await
}
