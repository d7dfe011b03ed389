//! What the tests that kill the server have in common.

use std::ops::Range;

use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::Endpoint;

/// How often to kill the server: `usual`, unless `CRASH_KILLS` asks for a long run.
pub fn kills(usual: usize) -> usize {
    match std::env::var("CRASH_KILLS") {
        Ok(kills) => kills.parse().expect("CRASH_KILLS is a number"),
        Err(_) => usual,
    }
}

pub fn draw(range: Range<usize>, runner: &mut TestRunner) -> usize {
    range.new_tree(runner).unwrap().current()
}

/// The JSON of a success; `None` when the server died first.
pub async fn acknowledged(request: RequestBuilder) -> Option<Value> {
    let response = request.send().await.ok()?;
    assert!(response.status().is_success(), "{response:?}");
    response.json().await.ok()
}

/// The result of a verb that must not be refused; `None` when the server died first.
pub async fn tool(endpoint: &Endpoint, verb: &str, arguments: Value) -> Option<Value> {
    let params = json!({"name": verb, "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let mut answer = acknowledged(endpoint.request(Method::POST).json(&call)).await?;
    assert_eq!(answer["result"]["isError"], false, "{verb}: {answer}");
    Some(answer["result"]["structuredContent"].take())
}
