//! No input is a fault of the server.

use reqwest::Method;

use crate::harness::*;

fn odd_values() -> Vec<Value> {
    let texts = [
        "",
        " ",
        "\0",
        "a\0b",
        "\u{1b}[2J\r\n",
        "%_'\"\\;--",
        "..",
        "é\u{202e}😀",
        &"é".repeat(3000),
    ]
    .map(Value::from);
    let others = [
        json!(-1),
        json!(0),
        json!(i64::MAX),
        json!(i64::MIN),
        json!(u64::MAX),
        json!(1e300),
        json!(0.5),
        json!(true),
    ];
    let nested = [
        Value::Null,
        json!([]),
        json!({}),
        json!(["\0"]),
        json!([null]),
        json!({"\0": "\0"}),
    ];
    texts.into_iter().chain(others).chain(nested).collect()
}

#[tokio::test]
async fn malformed_json_rpc_gets_a_clear_error() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let post = async |body: Vec<u8>| send(endpoint.request(Method::POST).body(body)).await;
    for body in [
        &b""[..],
        b"{",
        b"\xff\xfe",
        "[".repeat(100_000).as_bytes(),
        br#"{"jsonrpc":"2.0","id":1,"method":"\ud800"}"#,
    ] {
        post(body.into()).await.refused(400, "-32700");
    }
    for body in [
        "7",
        "null",
        "[]",
        "{}",
        r#"{"id":1,"method":"ping"}"#,
        r#"{"jsonrpc":"2.0","id":1,"method":7}"#,
    ] {
        post(body.into()).await.refused(400, "-32600");
    }
    post(vec![b' '; (1 << 20) + 1]).await.refused(413, "1 MiB");
    assert_eq!(
        endpoint.rpc("nothing/here", json!({})).await.json["error"]["code"],
        -32601
    );
    assert_eq!(
        endpoint
            .rpc("tools/call", json!({"name": "nothing"}))
            .await
            .json["error"]["code"],
        -32602
    );
    for params in odd_values() {
        let reply = endpoint.rpc("tools/call", params).await;
        assert!(
            reply.status < 500 && reply.json["error"]["message"].is_string(),
            "{reply:?}"
        );
    }
    assert!(
        endpoint
            .refused("list_todos", json!([1]), "invalid_argument")
            .await
            .contains("object")
    );
}

#[tokio::test]
async fn no_value_in_any_argument_of_a_default_verb_is_a_fault() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let listed = endpoint.rpc("tools/list", json!({})).await.ok();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        try_odd_arguments(&endpoint, tool).await;
    }
}

async fn try_odd_arguments(endpoint: &Endpoint, tool: &Value) {
    let verb = text(&tool["name"]);
    let properties = tool["inputSchema"]["properties"].as_object().unwrap();
    let only_reads = tool["annotations"]["readOnlyHint"] == true;
    let mut id = todo_for(endpoint, &verb).await;
    for field in properties.keys() {
        for value in odd_values() {
            let mut arguments = json!({});
            if properties.contains_key("id") {
                arguments["id"] = json!(id);
            }
            arguments[field] = value;
            match endpoint.call(&verb, arguments.clone()).await {
                Ok(_) if only_reads => {}
                Ok(_) => id = todo_for(endpoint, &verb).await,
                Err(refusal) => {
                    let codes = ["invalid", "not_found", "forbidden", "conflict"];
                    let is_clear = codes.iter().any(|code| refusal.starts_with(code));
                    assert!(is_clear, "{verb} {arguments}: {refusal}");
                }
            }
        }
    }
}

/// A todo that `verb` can work on, so that no call waits and each gets as far as it can.
async fn todo_for(endpoint: &Endpoint, verb: &str) -> String {
    let id = endpoint.deliver(json!({"a": [1]})).await;
    if !verb.starts_with("claim") {
        endpoint.ok("claim", json!({"id": id})).await;
    }
    id
}

#[tokio::test]
async fn no_value_in_any_field_of_a_vend_or_a_push_is_a_fault() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let document = server.get("/openapi.json").await;
    for (path, required) in [("/endpoints", "name"), ("/endpoints/{ref}/todos", "title")] {
        let schema = &document["paths"][format!("/api/v1{path}")]["post"]["requestBody"]["content"]
            ["application/json"]["schema"];
        let line = format!("POST {}", path.replace("{ref}", &endpoint.slug));
        for field in schema["properties"].as_object().unwrap().keys() {
            for value in odd_values() {
                let mut body = json!({required: "x"});
                body[field] = value;
                let reply = server.api(&line, body.clone()).await;
                assert!(
                    reply.status < 300 || reply.status < 500 && reply.json["error"].is_string(),
                    "{body}: {reply:?}"
                );
            }
        }
        send(server.request(&line).body("{"))
            .await
            .refused(400, "line 1");
        send(server.request(&line).body(vec![b' '; (1 << 20) + 1]))
            .await
            .refused(413, "too_large");
    }
    for path in [
        "/endpoints/%00",
        "/endpoints/%ff",
        "/todos/%00",
        "/history?limit=x",
        "/history?cursor=%00",
        "/history?other=1",
    ] {
        server
            .api(&format!("GET {path}"), Value::Null)
            .await
            .refused(400, "invalid_argument");
    }
}
