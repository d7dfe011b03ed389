//! One JSON-RPC message from a client.

use std::collections::BTreeMap;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use rmcp::{
    ErrorData,
    model::{ClientJsonRpcMessage, ClientRequest},
};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{access::Verb, base::json};

pub struct Message {
    /// All but the arguments of a verb.
    envelope: Value,
    pub call: Option<Call>,
}

/// A `tools/call` that names a verb.
pub struct Call {
    pub verb: Verb,
    /// As they were written. A parsed tree can be many times the size, and may round numbers.
    pub arguments: Option<Box<RawValue>>,
}

impl Message {
    pub fn parse(body: &[u8]) -> Result<Self, ErrorData> {
        let not_json = |why| ErrorData::parse_error(format!("the body is not JSON: {why}"), None);
        let text = str::from_utf8(body).map_err(|error| not_json(error.to_string()))?;
        let mut envelope: Value = json::parse(text).map_err(not_json)?;
        let mut call = None;
        if let Some(verb) = verb_called(&envelope)
            && let Some(params) = envelope["params"].as_object_mut()
        {
            params.shift_remove("arguments");
            let arguments = member(text, "params").and_then(|raw| member(raw.get(), "arguments"));
            call = Some(Call {
                verb,
                arguments: arguments.map(RawValue::to_owned),
            });
        }
        Ok(Self { envelope, call })
    }

    pub fn envelope(&self) -> &Value {
        &self.envelope
    }

    pub fn method(&self) -> &str {
        self.envelope["method"].as_str().unwrap_or_default()
    }

    pub fn params(&self) -> &Value {
        &self.envelope["params"]
    }

    /// A member of the `_meta` that 2026-07-28 sends with each request.
    pub fn meta(&self, name: &str) -> &Value {
        &self.params()["_meta"][format!("io.modelcontextprotocol/{name}")]
    }

    /// The request's id, or null if it has none that is valid.
    pub fn id(&self) -> &Value {
        let id = &self.envelope["id"];
        if id.is_string() || id.is_i64() {
            id
        } else {
            &Value::Null
        }
    }

    pub fn is_request(&self) -> bool {
        self.envelope["jsonrpc"] == "2.0" && !self.id().is_null()
    }

    /// Refuses what `rmcp` cannot read. By itself, it would answer a method that it knows with
    /// "method not found" if the params are malformed.
    pub fn check(&self) -> Result<(), ErrorData> {
        let parsed = ClientJsonRpcMessage::deserialize(&self.envelope);
        let is_known_request = match &parsed {
            Ok(ClientJsonRpcMessage::Request(request)) => {
                !matches!(request.request, ClientRequest::CustomRequest(_))
            }
            _ => false,
        };
        let method = self.method();
        if self.is_request()
            && !is_known_request
            && let Some(params) = params_of(method)
        {
            let cause = format!("the params of {method} are malformed; send {params}");
            return Err(ErrorData::invalid_params(cause, None));
        }
        if parsed.is_err() {
            let cause = "send one JSON-RPC 2.0 message of MCP";
            return Err(ErrorData::invalid_request(cause, None));
        }
        Ok(())
    }
}

/// A JSON-RPC error in answer to the request with this id.
pub fn error_response(status: StatusCode, id: &Value, error: ErrorData) -> Response {
    let answer = json!({"jsonrpc": "2.0", "id": id, "error": error});
    (status, Json(answer)).into_response()
}

fn verb_called(message: &Value) -> Option<Verb> {
    if message["method"] != "tools/call" {
        return None;
    }
    message["params"]["name"].as_str()?.parse().ok()
}

fn member<'a>(object: &'a str, name: &str) -> Option<&'a RawValue> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(object).ok()?;
    members.get(name).copied()
}

/// What each method that this server has takes, in words.
fn params_of(method: &str) -> Option<&'static str> {
    match method {
        "initialize" => Some(
            "a string protocolVersion, an object capabilities, and a clientInfo with a string \
             name and version",
        ),
        "tools/call" => Some("a string name and an object arguments"),
        "subscriptions/listen" => Some("the objects _meta and notifications"),
        "ping" | "tools/list" | "server/discover" => Some("an object"),
        _ => None,
    }
}
