//! The append-only record of who changed what. It never holds a secret.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{
    access::{OwnerPermit, Permit},
    base::{EndpointId, OwnerId, Result, Time, TodoId, json, page, sha256},
    db::{Tx, record, sql},
    node::{Node, Refusal},
};

/// An entry being written: `Entry::new(&permit, "edit").before(&old).after(&new).record(tx)`.
#[must_use]
pub struct Entry {
    owner_id: OwnerId,
    endpoint_id: Option<EndpointId>,
    actor: String,
    action: String,
    todo_id: Option<TodoId>,
    count: Option<i64>,
    before: Option<Value>,
    after: Option<Value>,
    fold_key: Option<Vec<u8>>,
}

impl Entry {
    pub fn new(permit: &Permit, action: impl ToString) -> Self {
        let endpoint = permit.endpoint();
        Self::of(
            &endpoint.owner_id,
            Some(&endpoint.id),
            permit.actor(),
            action.to_string(),
        )
    }

    /// For what concerns no one endpoint.
    pub fn by(operator: &OwnerPermit, action: impl ToString) -> Self {
        Self::of(operator.owner(), None, operator.actor(), action.to_string())
    }

    /// For what the server does by itself, or a program that holds no permit.
    pub fn of(
        owner: &OwnerId,
        endpoint: Option<&EndpointId>,
        actor: String,
        action: String,
    ) -> Self {
        let (owner_id, endpoint_id) = (owner.clone(), endpoint.cloned());
        Self {
            owner_id,
            endpoint_id,
            actor,
            action,
            todo_id: None,
            count: None,
            before: None,
            after: None,
            fold_key: None,
        }
    }

    pub fn todo(self, id: &TodoId) -> Self {
        Self {
            todo_id: Some(id.clone()),
            ..self
        }
    }

    pub fn count(self, count: i64) -> Self {
        Self {
            count: Some(count),
            ..self
        }
    }

    /// Entries with one key share a row: the first stands, and later ones add their count to it.
    pub fn fold(self, key: &str) -> Self {
        Self {
            fold_key: Some(sha256(key)),
            ..self
        }
    }

    pub fn before(self, value: &impl Serialize) -> Self {
        Self {
            before: Some(json::value(value)),
            ..self
        }
    }

    pub fn after(self, value: &impl Serialize) -> Self {
        Self {
            after: Some(json::value(value)),
            ..self
        }
    }

    /// In the transaction of the change itself, so that neither exists without the other.
    pub async fn record(self, tx: &Tx) -> Result<()> {
        self.insert(tx, None).await
    }

    async fn insert(self, tx: &Tx, at: Option<Time>) -> Result<()> {
        tx.execute(
            "INSERT INTO history (owner_id, endpoint_id, actor, action, todo_id, count, value_before, value_after, fold_key, at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, COALESCE($10, now_ms()))
             ON CONFLICT (fold_key) DO UPDATE SET count = history.count + $6",
            &[
                &self.owner_id,
                &self.endpoint_id,
                &self.actor,
                &self.action,
                &self.todo_id,
                &self.count,
                &self.before,
                &self.after,
                &self.fold_key,
                &at,
            ],
        )
        .await
        .map(drop)
    }
}

/// One credential's refusals of one verb share a row for each hour, so a flood cannot bury the rest.
/// All the tokens of one todo count as one credential, since a key can mint any number of them.
pub(super) async fn record_refusal(tx: &Tx, refusal: &Refusal, count: i64, at: Time) -> Result<()> {
    let Refusal {
        owner_id,
        endpoint_id,
        actor,
        verb,
        todo_id,
    } = refusal;
    let key = format!(
        "{endpoint_id} {} {verb} {}",
        todo_id.as_deref().unwrap_or(actor),
        at.0 / 3_600_000
    );
    let entry = Entry::of(
        owner_id,
        Some(endpoint_id),
        actor.clone(),
        format!("refused:{verb}"),
    );
    Entry {
        todo_id: todo_id.clone(),
        ..entry
    }
    .count(count)
    .fold(&key)
    .insert(tx, Some(at))
    .await
}

#[skip_serializing_none]
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListHistory {
    /// Only this endpoint's entries
    pub endpoint: Option<String>,
    /// Only actions that start like this, such as refused
    pub action: Option<String>,
    /// Default 50, at most 200
    pub limit: Option<i64>,
    /// next_cursor of the page before
    pub cursor: Option<String>,
}

record! {
    #[skip_serializing_none]
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    pub struct HistoryEntry in "history" {
        pub id: i64,
        pub at: Time,
        pub actor: String,
        #[serialize_always]
        pub endpoint: Option<String> = "(SELECT slug FROM endpoints WHERE endpoints.id = history.endpoint_id)",
        pub action: String,
        pub todo_id: Option<TodoId>,
        pub count: Option<i64>,
        pub before: Option<Value> = "value_before",
        pub after: Option<Value> = "value_after",
    }
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HistoryPage {
    pub entries: Vec<HistoryEntry>,
    pub next_cursor: Option<String>,
}

pub async fn history(node: Node, operator: OwnerPermit, args: ListHistory) -> Result<HistoryPage> {
    let (limit, before) = (
        page::limit(args.limit),
        page::numeric_cursor(args.cursor.as_deref())?,
    );
    let (query, subject) = match &args.endpoint {
        Some(reference) => (
            sql!("{}", newest_by("endpoint_id")),
            operator
                .for_endpoint(node, reference)
                .await?
                .endpoint()
                .id
                .to_string(),
        ),
        None => (
            sql!("{}", newest_by("owner_id")),
            operator.owner().to_string(),
        ),
    };
    let action = args.action.unwrap_or_default().trim().to_ascii_lowercase();
    super::flush(node).await?;
    let mut entries: Vec<HistoryEntry> = node
        .db
        .read(async move |tx| {
            tx.all(query, &[&subject, &before, &action, &(limit + 1)])
                .await
        })
        .await?;
    let next_cursor = page::cut(&mut entries, limit, |entry| entry.id.to_string());
    Ok(HistoryPage {
        entries,
        next_cursor,
    })
}

fn newest_by(column: &str) -> String {
    format!(
        "SELECT {} FROM history WHERE {column} = $1 AND id < $2 AND substr(action, 1, length(CAST($3 AS TEXT))) = $3
         ORDER BY id DESC LIMIT $4",
        HistoryEntry::COLUMNS
    )
}
