//! What the holder of a lease does with it: renew, complete (perhaps handing on), fail or release.

use futures_util::future::join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    Handoff, Outcome, Row, Todo,
    claim::{caller, digest, lease_length},
    life::{Note, Proof},
};
use crate::{
    access::{Endpoint, Permit},
    base::{Code, Error, Result, Secret, Time, TodoId, json},
    db::{Lock, Tx},
    node::Node,
};

const LARGEST_RESULT: usize = 64 << 10;
pub const LONGEST_SUMMARY: usize = 2048;
const LONGEST_ARTIFACT: usize = 512;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The todo's id
    pub id: TodoId,
    /// What happened, for people and the next attempt
    pub summary: Option<String>,
    /// An https:// or mcp:// link to the work
    pub artifact: Option<String>,
    /// From the claim
    pub lease_token: Option<Secret>,
}

pub type Release = Report;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Fail {
    #[serde(flatten)]
    pub report: Report,
    /// Any JSON up to 64 KiB
    #[serde(default)]
    #[schemars(schema_with = "json::any")]
    pub result: Option<Value>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Complete {
    #[serde(flatten)]
    pub outcome: Fail,
    /// Hand the work on: make one todo on another endpoint
    pub next: Option<Handoff>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    /// The todo's id
    pub id: TodoId,
    /// New length from now; default: the claim's
    pub lease_ttl_seconds: Option<i64>,
    /// From the claim
    pub lease_token: Option<Secret>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Closed {
    #[serde(flatten)]
    pub row: Row,
    pub next_id: Option<TodoId>,
}

pub async fn heartbeat(node: Node, permit: Permit, args: Heartbeat) -> Result<Row> {
    let proof = proof(&permit, args.lease_token.as_ref())?;
    // A todo token renews by the length that its maker chose.
    let length = lease_length(args.lease_ttl_seconds).filter(|_| !proof.delegated);
    let renew = async move |tx: &Tx| {
        let (permit, mut todo, now) = lock_held(node, tx, &permit, &args.id).await?;
        todo.life.heartbeat(now, &proof, length)?;
        todo.save(node, tx, permit.endpoint(), None).await?;
        Ok(todo.row(permit.endpoint()))
    };
    node.db.legacy_write(renew).await
}

pub async fn complete(node: Node, permit: Permit, args: Complete) -> Result<Closed> {
    close(node, permit, Outcome::Completed, args).await
}

pub async fn fail(node: Node, permit: Permit, outcome: Fail) -> Result<Closed> {
    close(
        node,
        permit,
        Outcome::Failed,
        Complete {
            outcome,
            next: None,
        },
    )
    .await
}

pub async fn release(node: Node, permit: Permit, report: Release) -> Result<Closed> {
    close(
        node,
        permit,
        Outcome::Released,
        Complete {
            outcome: Fail {
                report,
                result: None,
            },
            next: None,
        },
    )
    .await
}

async fn close(node: Node, permit: Permit, outcome: Outcome, args: Complete) -> Result<Closed> {
    let Complete {
        outcome: Fail { report, result },
        next,
    } = args;
    let (proof, note) = (proof(&permit, report.lease_token.as_ref())?, report.note()?);
    if result
        .as_ref()
        .is_some_and(|result| json::text(result).len() > LARGEST_RESULT)
    {
        return Err(Error::invalid(
            "result is over 64 KiB; store it elsewhere and link to it with artifact",
        ));
    }
    // Each completion or failure replaces the result of the one before, with nothing if it has none.
    let result = (outcome != Outcome::Released).then(|| result.unwrap_or_default());
    let close = async move |tx: &Tx| {
        let mut target = None;
        if let Some(next) = &next {
            target = next.target(tx, permit.endpoint()).await?;
            Endpoint::lock_all(
                tx,
                target
                    .iter()
                    .chain([permit.endpoint()])
                    .map(|endpoint| &endpoint.id),
                Lock::Shared,
            );
        }
        let (permit, mut todo, now) = lock_held(node, tx, &permit, &report.id).await?;
        let endpoint = permit.endpoint();
        if todo.life.close(
            now,
            &proof,
            outcome,
            note,
            endpoint.terms.attempts_allowed(),
        )? {
            if let Some(next) = next {
                let next_id = next
                    .make(node, tx, endpoint, target, &todo)
                    .await
                    .inspect_err(|e| {
                        if e.code == Code::Forbidden {
                            permit.note_refusal(node);
                        }
                    })?;
                todo.life.amend_ending(|end| end.next_id = Some(next_id));
            }
            todo.save(node, tx, endpoint, result.as_ref()).await?;
        }
        Ok(Closed {
            row: todo.row(endpoint),
            next_id: todo.life.last_ending().and_then(|end| end.next_id.clone()),
        })
    };
    node.db.legacy_write(close).await
}

/// Holds the permit and locks the todo, in one round trip. A todo token is then checked again, since its attempt
/// may have ended while it waited for the todo's lock.
async fn lock_held(
    node: Node,
    tx: &Tx,
    permit: &Permit,
    id: &TodoId,
) -> Result<(crate::access::Authority, Todo, Time)> {
    // `join` starts them in order, so `hold` has asked for the endpoint's lock before the todo is read.
    let (held, locked) = join(
        permit.hold(tx, Lock::Shared),
        Todo::lock(node, tx, permit, id),
    )
    .await;
    let (permit, (todo, now)) = (held?, locked?);
    if caller(&permit)?.todo_id.is_some() {
        permit.hold(tx, Lock::Shared).await?;
    }
    Ok((permit, todo, now))
}

fn proof(permit: &Permit, lease_token: Option<&Secret>) -> Result<Proof> {
    let caller = caller(permit)?;
    let token = lease_token
        .map(|token| token.expose().trim())
        .filter(|token| !token.is_empty())
        .map(digest);
    Ok(Proof {
        token,
        session: caller.session.as_deref().map(digest),
        delegated: caller.todo_id.is_some(),
    })
}

impl Report {
    fn note(&self) -> Result<Note> {
        let artifact = self
            .artifact
            .as_deref()
            .map(str::trim)
            .filter(|link| !link.is_empty());
        let is_link = |link: &str| {
            link.len() <= LONGEST_ARTIFACT
                && !link.contains(|c: char| c.is_whitespace() || c.is_control())
                && link.contains("://")
                && url::Url::parse(link)
                    .is_ok_and(|url| matches!(url.scheme(), "https" | "mcp") && url.has_host())
        };
        if !artifact.is_none_or(is_link) {
            return Err(Code::Invalid.because(format!(
                "artifact must be an https:// or mcp:// URL of at most {LONGEST_ARTIFACT} bytes"
            )));
        }
        let summary = self.summary.as_deref();
        Ok(Note {
            summary: summary.map(|text| text[..text.floor_char_boundary(LONGEST_SUMMARY)].into()),
            summary_truncated: summary.is_some_and(|text| text.len() > LONGEST_SUMMARY),
            artifact: artifact.map(Into::into),
        })
    }
}
