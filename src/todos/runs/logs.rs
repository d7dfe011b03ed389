//! Showing the operator an attempt's log.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::log_storage;
use crate::{
    access::Permit,
    base::{Error, Result, Span, Time, TodoId},
    db::Reader,
    node::Node,
    todos::{
        change,
        life::{Attempt, Life},
        store::{logs::AttemptLog, rows},
    },
};

/// A command that closes its own todo may print on. Its last report is expected for this long.
const LAST_REPORT_WAIT: Span = Span::minutes(1);
/// A run that has reported nothing by this long after its end is taken to send no reports.
const FIRST_REPORT_WAIT: Span = Span(3);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GetLogs {
    /// The todo's id
    pub id: TodoId,
    /// The attempt's seq; default: the latest
    pub attempt: Option<i64>,
    /// next_offset of an earlier answer, to get only what has come since
    pub offset: Option<i64>,
    /// Only this many bytes from the end
    pub tail: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Logs {
    /// The attempt's seq. Null if the todo has never been claimed.
    pub attempt: Option<i64>,
    /// No more output is expected.
    pub finished: bool,
    pub next_offset: i64,
    pub text: String,
}

pub async fn logs(node: Node, permit: Permit, args: GetLogs) -> Result<Logs> {
    let offset = args.offset.unwrap_or(0);
    if offset < 0 {
        return Err(Error::invalid("must be 0 or more").in_field("offset"));
    }
    if args.tail.is_some_and(|tail| tail < 0) {
        return Err(Error::invalid("must be 0 or more").in_field("tail"));
    }
    let read = async move |reader: &Reader| {
        let endpoint = permit.endpoint();
        // The todo is read before its log, so a log that is called finished is complete.
        let found = rows::find(reader, &args.id).await?;
        let (mut todo, _) = found
            .filter(|(todo, _)| todo.head.endpoint_id == endpoint.id)
            .ok_or_else(|| change::not_found(&args.id))?;
        todo.settle(endpoint, endpoint.now);

        let Some(attempt) = choose_attempt(&todo.life, args.attempt)? else {
            return Ok(Logs {
                attempt: None,
                finished: !todo.life.is_live(),
                next_offset: 0,
                text: String::new(),
            });
        };
        let log = AttemptLog {
            todo_id: args.id,
            seq: attempt.seq,
        };
        let start = match args.tail {
            Some(tail) => offset.max(log.end(reader).await? - tail),
            None => offset,
        };
        let excerpt = log_storage::read(reader, &log, start).await?;
        Ok(Logs {
            attempt: Some(attempt.seq),
            finished: is_finished(attempt, endpoint.now),
            next_offset: excerpt.next_offset,
            text: excerpt.text,
        })
    };
    node.db.read(read).await
}

fn choose_attempt(life: &Life, seq: Option<i64>) -> Result<Option<&Attempt>> {
    let Some(seq) = seq else {
        return Ok(life.attempts.last());
    };
    if let Some(attempt) = life.attempts.iter().find(|attempt| attempt.seq == seq) {
        return Ok(Some(attempt));
    }
    let kept = match life.attempts.first() {
        Some(first) => format!("it has attempts {} to {}", first.seq, life.attempts_total),
        None => "it has never been claimed".to_owned(),
    };
    Err(Error::not_found(format!(
        "the todo has no attempt {seq}; {kept}"
    )))
}

fn is_finished(attempt: &Attempt, now: Time) -> bool {
    let wait = match &attempt.run {
        Some(run) if run.is_finished => return true,
        Some(_) => LAST_REPORT_WAIT,
        None => FIRST_REPORT_WAIT,
    };
    let ending = attempt.ending.as_ref();
    ending.is_some_and(|ending| Time(ending.at) + wait <= now)
}
