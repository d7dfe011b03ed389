//! Ending an attempt: complete, perhaps with a hand-off, fail or release.
//!
//! Only a hand-off asks for room on the disk. Finishing work is what the disk's reserve is for.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use url::Url;

use super::{
    actions, change,
    handling::check_delay_within,
    handoff::{Handoff, PreparedHandoff},
    lease,
    life::{Acceptance, Closing, NextTry, Note, Outcome, Proof},
    line, results,
    store::rows::{self, Locked},
    todo::Todo,
    view::Row,
};
use crate::{
    access::{Authority, BatchMutation, Endpoint, Mutation, Permit},
    base::{Code, EndpointId, Error, Result, Secret, Span, TodoId, json},
    db::{Lock, Tx},
    node::Node,
};

pub const LONGEST_SUMMARY: usize = 2048;
const LONGEST_ARTIFACT: usize = 512;
const LARGEST_RESULT: usize = 64 << 10;
const LONGEST_RELEASE_DELAY: Span = Span::days(1);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The todo's id
    pub id: TodoId,
    /// What happened, for people and the next attempt
    pub summary: Option<String>,
    /// An http(s):// or mcp:// link to the work
    pub artifact: Option<String>,
    /// From the claim
    pub lease_token: Option<Secret>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Fail {
    #[serde(flatten)]
    pub report: Report,
    /// Any JSON up to 64 KiB
    #[serde(default)]
    #[schemars(schema_with = "json::any")]
    pub result: Option<Value>,
    /// false: a dead letter at once
    pub retry: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Release {
    #[serde(flatten)]
    pub report: Report,
    /// Not ready for this long, at most 86400
    pub delay_seconds: Option<i64>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Complete {
    #[serde(flatten)]
    pub report: Report,
    /// Any JSON up to 64 KiB
    #[serde(default)]
    #[schemars(schema_with = "json::any")]
    pub result: Option<Value>,
    /// Hand the work on: make one todo on another endpoint
    pub next: Option<Handoff>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Closed {
    #[serde(flatten)]
    pub row: Row,
    pub next_id: Option<TodoId>,
}

impl Closed {
    fn of(todo: &Todo, endpoint: &Endpoint) -> Self {
        let ending = todo.life.last_ending();
        Self {
            row: Row::of(todo, endpoint),
            next_id: ending.and_then(|ending| ending.next_id.clone()),
        }
    }
}

pub async fn complete(node: Node, permit: Permit, args: Complete) -> Result<Closed> {
    let mut end = AttemptEnd::prepare(&permit, Outcome::Completed, args.report, args.result)?;
    if let Some(next) = args.next {
        end.handoff = Some(PreparedHandoff::prepare(node, &permit, next).await?);
    }
    permit.run_batched(node, end).await
}

pub async fn fail(node: Node, permit: Permit, args: Fail) -> Result<Closed> {
    let mut end = AttemptEnd::prepare(&permit, Outcome::Failed, args.report, args.result)?;
    if args.retry == Some(false) {
        end.closing.next_try = NextTry::Never;
    }
    permit.run_batched(node, end).await
}

pub async fn release(node: Node, permit: Permit, args: Release) -> Result<Closed> {
    let mut end = AttemptEnd::prepare(&permit, Outcome::Released, args.report, None)?;
    if let Some(delay) = args.delay_seconds.map(Span) {
        check_delay_within(delay, LONGEST_RELEASE_DELAY)
            .map_err(|error| error.in_field("delay_seconds"))?;
        end.closing.next_try = NextTry::After(delay);
    }
    permit.run_batched(node, end).await
}

#[derive(Clone)]
struct AttemptEnd {
    id: TodoId,
    proof: Proof,
    closing: Closing,
    result: Option<Value>,
    handoff: Option<PreparedHandoff>,
}

impl AttemptEnd {
    fn prepare(
        permit: &Permit,
        outcome: Outcome,
        report: Report,
        result: Option<Value>,
    ) -> Result<Self> {
        let proof = lease::proof(permit, report.lease_token.as_ref())?;
        let closing = Closing {
            outcome,
            note: parse_note(&report)?,
            result_bytes: result.as_ref().map(measure_result).transpose()?,
            next_try: NextTry::AsUsual,
        };
        Ok(Self {
            id: report.id,
            proof,
            closing,
            result,
            handoff: None,
        })
    }
}

impl Mutation for AttemptEnd {
    type Output = Closed;
    const LOCK: Lock = Lock::Shared;

    fn other_endpoints(&self) -> Vec<EndpointId> {
        match &self.handoff {
            Some(handoff) => handoff.other_endpoints(),
            None => Vec::new(),
        }
    }

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Closed> {
        let endpoint = authority.endpoint();
        if self.needs_subject(endpoint) {
            line::lock_subject_of(tx, endpoint, &self.id).await?;
        }
        let locked = change::lock(node, tx, authority, &self.id).await?;
        self.close(node, tx, authority, locked).await
    }
}

impl BatchMutation for AttemptEnd {
    type Rows = Vec<Locked>;

    fn batch_name<'a>(&'a self, endpoint: &'a Endpoint) -> Option<&'a str> {
        if self.needs_subject(endpoint) {
            return None;
        }
        Some("any todo")
    }

    async fn lock_rows(
        batch: &[Self],
        _name: &str,
        tx: &Tx,
        endpoint_id: &EndpointId,
    ) -> Result<Vec<Locked>> {
        let ids = batch.iter().map(|end| end.id.to_string()).collect();
        rows::try_lock_all(tx, endpoint_id, ids).await
    }

    async fn apply_all(
        batch: Vec<Self>,
        _name: &str,
        todos: Vec<Locked>,
        node: Node,
        tx: &Tx,
        authority: &Authority,
    ) -> Result<Vec<Option<Closed>>> {
        let endpoint = authority.endpoint();
        let mut by_id = HashMap::new();
        for mut locked in todos {
            locked.todo.settle(endpoint, locked.now);
            // Queueing staged actions locks further rows.
            if locked.todo.life.staged_seq.is_none() {
                by_id.insert(locked.todo.head.id.clone(), locked);
            }
        }

        let mut outputs = Vec::new();
        for end in batch {
            let closed = match by_id.remove(&end.id) {
                Some(locked) => Some(end.close(node, tx, authority, locked).await?),
                None => None,
            };
            outputs.push(closed);
        }
        Ok(outputs)
    }
}

impl AttemptEnd {
    /// A hand-off locks the subject so that a cancel sees either the parent or the new todo.
    fn needs_subject(&self, endpoint: &Endpoint) -> bool {
        endpoint.terms.one_per_subject || self.handoff.is_some()
    }

    /// Ends the attempt of a todo that is locked and settled.
    async fn close(
        self,
        node: Node,
        tx: &Tx,
        authority: &Authority,
        locked: Locked,
    ) -> Result<Closed> {
        let Locked { mut todo, now } = locked;
        let endpoint = authority.endpoint();
        let outcome = self.closing.outcome;
        let max_attempts = endpoint.terms.attempts_allowed();
        let acceptance = todo
            .life
            .close(now, &self.proof, self.closing, max_attempts)?;
        if acceptance == Acceptance::Repeat {
            return Ok(Closed::of(&todo, endpoint));
        }

        if let Some(handoff) = self.handoff {
            // The next todo must know whether there are actions to wait for.
            actions::close_staged(node, tx, endpoint, &mut todo).await?;
            let next_id = handoff.apply(node, tx, authority, &todo).await?;
            todo.life.record_handoff(next_id);
        }
        if let Some(result) = &self.result {
            results::record(tx, &todo, result).await?;
        }
        // The todo's own result is that of its latest completion or failure, even if that had none.
        if outcome != Outcome::Released {
            todo.new_result = Some(self.result.unwrap_or(Value::Null));
        }
        change::save(node, tx, endpoint, &mut todo).await?;
        Ok(Closed::of(&todo, endpoint))
    }
}

/// Returns the size of a result, or refuses one that is too large.
fn measure_result(result: &Value) -> Result<usize> {
    let bytes = json::text(result).len();
    if bytes > LARGEST_RESULT {
        let cause = "is over 64 KiB; store it elsewhere and link to it with artifact";
        return Err(Error::invalid(cause).in_field("result"));
    }
    Ok(bytes)
}

/// A summary that is too long is cut, so that no finished work is refused for it.
fn parse_note(report: &Report) -> Result<Note> {
    let mut note = Note::default();
    if let Some(summary) = &report.summary {
        let end = summary.floor_char_boundary(LONGEST_SUMMARY);
        note.summary = Some(summary[..end].to_owned());
        note.summary_truncated = end < summary.len();
    }
    let artifact = report.artifact.as_deref().unwrap_or_default().trim();
    if artifact.is_empty() {
        return Ok(note);
    }
    if !is_link(artifact) {
        let cause = format!(
            "must be an https://, http:// or mcp:// URL of at most {LONGEST_ARTIFACT} bytes"
        );
        return Err(Code::Invalid.because(cause).in_field("artifact"));
    }
    note.artifact = Some(artifact.to_owned());
    Ok(note)
}

fn is_link(text: &str) -> bool {
    // The parser forgives blanks and missing slashes, but the text is stored as it was written.
    let has_blank = text.contains(|c: char| c.is_whitespace() || c.is_control());
    if text.len() > LONGEST_ARTIFACT || has_blank || !text.contains("://") {
        return false;
    }
    let Ok(url) = Url::parse(text) else {
        return false;
    };
    url.has_host() && matches!(url.scheme(), "https" | "http" | "mcp")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_artifact_is_a_web_or_mcp_link() {
        for link in [
            "https://example.com/pull/1",
            "http://forge.lan:3000/acme/app/pulls/7",
            "mcp://files/report",
        ] {
            assert!(is_link(link), "{link}");
        }
        let too_long = format!("https://example.com/{}", "a".repeat(LONGEST_ARTIFACT));
        for text in [
            "javascript://example.com/%0Aalert(1)",
            "file:///tmp/report",
            "http:example.com",
            "https://example.com/a b",
            "mcp://",
            &too_long,
        ] {
            assert!(!is_link(text), "{text}");
        }
    }
}
