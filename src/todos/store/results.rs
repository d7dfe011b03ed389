//! The result of each attempt.

use serde_json::Value;

use crate::{
    base::{Result, TodoId},
    db::{Reader, Tx, record, sql},
};

record! {
    pub struct AttemptResult in "attempt_results" {
        pub seq: i64,
        pub result: Value,
    }
}

pub async fn insert(tx: &Tx, todo: &TodoId, seq: i64, result: &Value) -> Result<()> {
    let insert = "INSERT INTO attempt_results (todo_id, seq, result) VALUES ($1, $2, $3)";
    tx.defer(insert, &[todo, &seq, result]).await
}

/// Deletes the results of the attempts up to and including `seq`.
pub async fn forget_up_to(tx: &Tx, todo: &TodoId, seq: i64) -> Result<()> {
    let forget = "DELETE FROM attempt_results WHERE todo_id = $1 AND seq <= $2";
    tx.defer(forget, &[todo, &seq]).await
}

pub async fn of_attempts(
    reader: &Reader,
    todo: &TodoId,
    seqs: Vec<i64>,
) -> Result<Vec<AttemptResult>> {
    let of_attempts = sql!(
        "SELECT {} FROM attempt_results WHERE seq IN numbers($1) AND todo_id = $2",
        AttemptResult::COLUMNS
    );
    reader.all(of_attempts, &[&seqs, todo]).await
}
