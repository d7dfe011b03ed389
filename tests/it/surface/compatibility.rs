//! What programs are written against.

use std::fs;

use super::captures;
use crate::harness::{outside::checkout, *};

/// One entry to a line, so that a change is a diff of the entries that it touches.
fn lines(entries: impl IntoIterator<Item = (String, Value)>) -> String {
    entries
        .into_iter()
        .map(|(name, value)| format!("{name} {value}\n"))
        .collect()
}

#[tokio::test]
async fn tool_schemas_and_the_openapi_document_are_as_committed() {
    let server = Server::start().await;
    server.vend(json!({"name": "next"})).await;
    let endpoint = server
        .vend(json!({"verbs": texts(&server.get("/verbs").await["verbs"], "name"), "handoff_to": ["next"]}))
        .await;
    let tools = endpoint.rpc("tools/list", json!({})).await.ok()["result"]["tools"].take();
    let tools = lines(
        tools
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| (text(&tool["name"]), tool.clone())),
    );
    insta::assert_snapshot!(
        "tools",
        tools.replace(&text(&server.get("/endpoints/next").await["slug"]), "SLUG")
    );

    let document = server.get("/openapi.json").await;
    let members = |value: &Value| value.as_object().unwrap().clone().into_iter();
    let routes = members(&document["paths"]).flat_map(|(path, methods)| {
        members(&methods).map(move |(method, route)| (format!("{method} {path}"), route))
    });
    insta::assert_snapshot!(
        "openapi",
        lines(routes.chain(members(&document["components"]["schemas"])))
    );
}

#[tokio::test]
async fn the_help_of_every_command_is_as_committed() {
    let mut waiting = vec![Vec::<String>::new()];
    let mut all = String::new();
    while let Some(command) = waiting.pop() {
        let help = run(binary(checkout()).args(&command).arg("-h"), b"")
            .await
            .ok();
        let listed = captures(r"(?s)Commands:\n(.*?)\n\n", &help).concat();
        let inner = captures(r"(?m)^  (\S+)", &listed)
            .into_iter()
            .rev()
            .filter(|name| name != "help");
        waiting.extend(inner.map(|name| [command.clone(), vec![name]].concat()));
        all += &format!("$ switchboard {}\n{help}\n", command.join(" "));
    }
    insta::assert_snapshot!("help", all);
}

#[tokio::test]
#[ignore = "needs schemathesis"]
async fn schemathesis_finds_no_fault_and_no_mismatch() {
    let schemathesis = outside::program("schemathesis");
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "known"})).await;
    let todo = endpoint.deliver(json!({"title": "Known"})).await;
    // Hooks and replays would call whatever URL is made up; revoking and deleting would end the run's own footing.
    let settings = format!(
        "[parameters]\nref = \"known\"\nwebhook_id = \"{}\"\n\"path.id\" = \"{todo}\"\n",
        endpoint.webhook_id
    );
    fs::write(server.home().join("schemathesis.toml"), settings).unwrap();
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth";
    let mut command = tokio::process::Command::new(schemathesis);
    command.current_dir(server.home()).args([
        "run",
        &format!("{}/api/v1/openapi.json", server.url),
        "--checks",
        checks,
    ]);
    command.args([
        "--exclude-path-regex",
        "/hooks|/replay|/revoke",
        "--exclude-method",
        "DELETE",
        "--phases",
        "fuzzing",
    ]);
    command.args([
        "--max-examples",
        "15",
        "--seed",
        "1",
        "--suppress-health-check",
        "all",
        "--header",
    ]);
    run(
        command.arg(format!("Authorization: Bearer {}", server.token)),
        b"",
    )
    .await
    .ok();
}

#[tokio::test]
async fn the_cli_of_release_0_1_is_given_only_the_kinds_that_it_can_read() {
    let server = Server::start().await;
    server.vend(json!({"ttl": "1h"})).await;
    server.cli("token create nightly --ttl 1h").await.ok();
    let kinds_for = async |user_agent: &str| {
        let request = server.request("GET /doctor");
        let answer = send(request.header("user-agent", user_agent)).await.ok();
        texts(&answer["findings"], "kind")
    };

    assert_eq!(kinds_for("switchboard/0.1.0").await, ["expiring_key"]);
    assert_eq!(
        kinds_for("switchboard/0.10.0").await,
        ["expiring_key", "expiring_token"]
    );
}
