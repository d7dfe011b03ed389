//! Each attempt's own result: storing it, and showing it with the attempt.

use serde_json::Value;

use super::{
    life::{ATTEMPTS_KEPT, Attempt},
    store::results,
    todo::Todo,
    view::AttemptRow,
};
use crate::{
    base::{Result, TodoId},
    db::{Reader, Tx},
    node::Node,
};

/// Stores the result of the todo's latest attempt.
pub async fn record(tx: &Tx, todo: &Todo, result: &Value) -> Result<()> {
    let id = &todo.head.id;
    let seq = todo.life.attempts_total;
    results::insert(tx, id, seq, result).await?;

    let attempts_pruned = seq - ATTEMPTS_KEPT as i64;
    if attempts_pruned > 0 {
        results::forget_up_to(tx, id, attempts_pruned).await?;
    }
    Ok(())
}

/// Shows `attempts` newest first, with as many of their results as fit in `most_bytes`.
pub async fn show_attempts(
    node: Node,
    todo: &TodoId,
    attempts: &[Attempt],
    most_bytes: usize,
) -> Result<Vec<AttemptRow>> {
    let mut rows = without_results(attempts);
    let seqs = seqs_whose_results_fit(attempts, most_bytes);
    if seqs.is_empty() {
        return Ok(rows);
    }
    let todo = todo.clone();
    let read = async move |reader: &Reader| results::of_attempts(reader, &todo, seqs).await;
    for stored in node.db.read(read).await? {
        if let Some(row) = rows.iter_mut().find(|row| row.seq == stored.seq) {
            row.result = Some(stored.result);
            row.result_omitted = false;
        }
    }
    Ok(rows)
}

/// Shows `attempts` newest first, and reads nothing.
pub fn without_results(attempts: &[Attempt]) -> Vec<AttemptRow> {
    attempts.iter().rev().map(AttemptRow::of).collect()
}

fn seqs_whose_results_fit(attempts: &[Attempt], most_bytes: usize) -> Vec<i64> {
    let mut bytes_left = most_bytes;
    let mut seqs = Vec::new();
    for attempt in attempts.iter().rev() {
        if let Some(bytes) = attempt.result_bytes()
            && bytes <= bytes_left
        {
            bytes_left -= bytes;
            seqs.push(attempt.seq);
        }
    }
    seqs
}
