//! The call of a verb: authorizing it, running it, and writing its result.

use axum::{http::StatusCode, response::Response};
use bytes::Bytes;
use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{message::Call, tools::Tool};
use crate::{
    access::{Caller, Verb},
    base::{Code, Error, Result, Surface, json, sha256},
    db::Signal,
    node::{Node, Shares},
    server::{
        http::{json_response, name_request},
        operation::Rendered,
    },
};

/// A read builds its answer in memory, and nothing else limits how many an endpoint asks for.
const READS_AT_ONCE: usize = 8;

/// What a call's answer must carry beside the verb's output.
pub struct Envelope {
    pub id: Value,
    /// What the request's revision adds to every result.
    pub result_members: Map<String, Value>,
}

pub async fn answer(
    node: Node,
    caller: Caller,
    envelope: Envelope,
    call: Call,
) -> Result<Response> {
    let verb = call.verb;
    let outcome = tokio::select! {
        biased;
        () = cancelled(node, &caller, verb, &envelope.id) => {
            Err(Error::conflict("the client cancelled this call"))
        }
        outcome = run(node, &caller, call) => outcome,
    };
    let body = match outcome {
        Ok(output) => {
            let size = output.json().get().len();
            let write = move || envelope.around_output(output);
            node.work.run(&caller.endpoint().id, size, write).await?
        }
        Err(error) => envelope.around_error(error),
    };
    Ok(json_response(StatusCode::OK, body))
}

/// A write checks its credential again in its transaction. A read has none, and its caller can make
/// it wait behind other work, so it is checked again when it is done. Its answer then holds nothing
/// from after a revocation.
async fn run(node: Node, caller: &Caller, call: Call) -> Result<Rendered> {
    if !Tool::of(call.verb).only_reads() {
        return run_tool(node, caller, call).await;
    }
    let verb = call.verb;
    let _turn = take_turn_to_read(node, caller).await?;
    let outcome = run_tool(node, caller, call).await;
    caller.reauthorize(node, verb).await?;
    outcome
}

async fn run_tool(node: Node, caller: &Caller, call: Call) -> Result<Rendered> {
    let tool = Tool::of(call.verb);
    let permit = caller.authorize(node, call.verb)?;
    let text = call.arguments;
    let size = text.as_ref().map_or(0, |text| text.get().len());
    let read = move || tool.conform(parse_arguments(text.as_deref())?);
    let arguments = node.work.run(&caller.endpoint().id, size, read).await??;
    tool.run(node, permit, arguments).await
}

fn parse_arguments(text: Option<&RawValue>) -> Result<Value> {
    let text = text.map_or("null", RawValue::get);
    json::require_exact_numbers(text)?;
    match serde_json::from_str(text).map_err(Error::internal)? {
        Value::Null => Ok(json!({})),
        arguments => Ok(arguments),
    }
}

/// For each endpoint, a semaphore that lets [`READS_AT_ONCE`] reads run at a time.
#[derive(Default)]
struct ReadTurns(Shares<Semaphore>);

async fn take_turn_to_read(node: Node, caller: &Caller) -> Result<OwnedSemaphorePermit> {
    let ReadTurns(by_endpoint) = node.cache();
    let endpoint_id = &caller.endpoint().id;
    let turns = by_endpoint.get_or_create(endpoint_id, || Semaphore::new(READS_AT_ONCE));
    turns.acquire_owned().await.map_err(Error::internal)
}

/// Resolves if the client cancels a waiting claim. SDKs keep the connection open when they give
/// up on a call, and the claim must then take nothing.
async fn cancelled(node: Node, caller: &Caller, verb: Verb, request_id: &Value) {
    if verb == Verb::ClaimNext
        && let Some(name) = call_name(caller, request_id)
    {
        return node.waiters.cancelled(&name).await;
    }
    std::future::pending().await
}

/// Cancels the caller's waiting claim with this request id, on whichever node it waits.
pub async fn cancel(node: Node, caller: &Caller, request_id: &Value) -> Result<()> {
    let Some(name) = call_name(caller, request_id) else {
        return Ok(());
    };
    node.db.broadcast(Signal::Cancel(name)).await
}

/// The name by which every node knows a request. One outside a session has none, because clients
/// that share a key would share request ids too.
fn call_name(caller: &Caller, request_id: &Value) -> Option<String> {
    let session = caller.session.as_ref()?;
    let digest = sha256(format!("{session} {request_id}"));
    Some(hex::encode(&digest[..12]))
}

/// A result is written here and not by `rmcp`, which would parse the verb's output into a tree.
#[derive(Serialize)]
struct Answer<'a> {
    jsonrpc: &'static str,
    id: &'a Value,
    result: ToolResult<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult<'a> {
    #[serde(flatten)]
    members: &'a Map<String, Value>,
    content: [Content<'a>; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_content: Option<&'a RawValue>,
    is_error: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    Text { text: &'a str },
}

impl Envelope {
    fn around_output(&self, output: Rendered) -> Bytes {
        let answer = json::text(&self.answer(output.json().get(), Some(output.json())));
        output.into_bytes_within(answer)
    }

    fn around_error(&self, mut error: Error) -> Bytes {
        // The credential ended during the call. The next request gets the 401.
        if error.code == Code::Unauthorized {
            error.code = Code::Forbidden;
        }
        let error = name_request(error);
        let text = format!("{}: {}", error.code, error.wording(Surface::Agent));
        json::text(&self.answer(&text, None)).into()
    }

    /// An answer with no output is an error.
    fn answer<'a>(&'a self, text: &'a str, output: Option<&'a RawValue>) -> Answer<'a> {
        Answer {
            jsonrpc: "2.0",
            id: &self.id,
            result: ToolResult {
                members: &self.result_members,
                content: [Content::Text { text }],
                structured_content: output,
                is_error: output.is_none(),
            },
        }
    }
}
