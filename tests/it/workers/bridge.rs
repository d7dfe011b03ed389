//! `switchboard bridge`, as a stdio client sees it.

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout},
};

use super::*;

const RING: &str = "notifications/claude/channel";
const LIST_CHANGED: &str = "notifications/tools/list_changed";

struct Client {
    process: Child,
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    unread: Vec<Value>,
}

impl Client {
    fn start(fixture: &Fixture) -> Self {
        let stderr = File::create(fixture.server.home().join("stderr")).unwrap();
        let mut command = fixture
            .server
            .command(&["bridge", "--env-file", "endpoint.env"]);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .unwrap();
        let input = process.stdin.take().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        Self {
            process,
            input,
            output,
            unread: Vec::new(),
        }
    }

    async fn connect(fixture: &Fixture) -> Self {
        let mut client = Self::start(fixture);
        client.ask("initialize", hello("2025-06-18")).await;
        client
            .send(json!({"method": "notifications/initialized"}))
            .await;
        client
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.input
            .write_all(format!("{message}\r\n").as_bytes())
            .await
            .unwrap();
    }

    /// The first message whose `field` is `value`. Every line must be protocol.
    async fn receive(&mut self, field: &str, value: Value) -> Value {
        loop {
            if let Some(at) = self
                .unread
                .iter()
                .position(|message| message.get(field) == Some(&value))
            {
                return self.unread.remove(at);
            }
            let line = tokio::time::timeout(PATIENCE, self.output.next_line())
                .await
                .expect("the bridge stayed silent");
            let message: Value =
                serde_json::from_str(&line.unwrap().expect("the bridge ended")).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            self.unread.push(message);
        }
    }

    async fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = json!(unique());
        self.send(json!({"id": id, "method": method, "params": params}))
            .await;
        self.receive("id", id).await
    }

    async fn call(&mut self, verb: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": verb, "arguments": arguments}))
            .await["result"]
            .take()
    }

    /// Waits for this todo's ring, and claims it.
    async fn answer_ring(&mut self, id: &str) {
        while self.receive("method", RING.into()).await["params"]["meta"]["todo_id"] != id {}
        assert_eq!(
            self.call("claim", json!({"id": id})).await["structuredContent"]["state"],
            "claimed"
        );
    }

    /// Starts a claim that waits, and sees a later request overtake it.
    async fn wait_for_todo(&mut self, id: i64) {
        let params = json!({"name": "claim_next", "arguments": {"wait_seconds": 50}});
        self.send(json!({"id": id, "method": "tools/call", "params": params}))
            .await;
        assert_eq!(self.ask("ping", json!({})).await["result"], json!({}));
        assert_eq!(self.call("list_todos", json!({})).await["isError"], false);
    }
}

fn hello(revision: &str) -> Value {
    json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

#[tokio::test]
async fn only_handshake_revisions_are_offered_and_a_bad_line_gets_an_error() {
    let fixture = Fixture::new().await;
    let mut client = Client::start(&fixture);
    let stateless = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    for method in ["server/discover", "tools/list"] {
        let error = client.ask(method, stateless.clone()).await["error"].take();
        let supported = texts(&error["data"]["supported"], "");
        assert_eq!(error["code"], -32022);
        assert_eq!(supported.iter().max().unwrap(), "2025-11-25");
    }
    let agreed = client.ask("initialize", hello("2026-07-28")).await["result"].take();
    assert_eq!(agreed["protocolVersion"], "2025-11-25");
    assert_eq!(
        agreed["capabilities"]["experimental"],
        json!({"claude/channel": {}})
    );

    for (line, code) in [
        ("\n{oops\n".into(), -32700),
        ("[]\n".into(), -32600),
        ("x".repeat(9 << 20) + "\n", -32700),
    ] {
        client
            .input
            .write_all(String::as_bytes(&line))
            .await
            .unwrap();
        assert_eq!(
            client.receive("id", Value::Null).await["error"]["code"],
            code
        );
    }
    assert_eq!(
        texts(
            &client.ask("tools/list", json!({})).await["result"]["tools"],
            "name"
        ),
        fixture.endpoint.tools().await
    );
    assert_eq!(client.unread, [Value::Null; 0]);
}

#[tokio::test]
async fn a_waiting_claim_blocks_nothing_and_takes_nothing_once_cancelled_or_abandoned() {
    let fixture = Fixture::new().await;
    let mut client = Client::connect(&fixture).await;
    client.wait_for_todo(1).await;
    client
        .send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}))
        .await;
    client.wait_for_todo(2).await;
    let id = fixture.add_todo().await;
    assert_eq!(
        client.receive("id", 2.into()).await["result"]["structuredContent"]["todo"]["id"],
        id
    );
    assert!(client.unread.iter().all(|message| message["id"] != 1));

    client.wait_for_todo(3).await;
    drop(client.input);
    assert_eq!(exit_code(client.process).await, Some(0));
    fixture
        .endpoint
        .ok("claim", json!({"id": fixture.add_todo().await}))
        .await;
}

#[tokio::test]
async fn the_session_keeps_a_client_from_closing_the_next_holders_attempt() {
    let fixture = Fixture::new().await;
    let mut client = Client::connect(&fixture).await;
    let id = fixture.add_todo().await;
    client.answer_ring(&id).await;
    fixture.server.advance(301).await;
    fixture.endpoint.ok("claim", json!({"id": id})).await;
    assert!(
        text(&client.call("complete", json!({"id": id})).await["content"][0]["text"])
            .starts_with("conflict")
    );
}

#[tokio::test]
async fn the_doorbell_outlasts_a_restart_a_new_grant_a_new_key_and_a_new_endpoint() {
    let mut fixture = Fixture::new().await;
    fixture.server.stop().await;
    let (mut client, _) = tokio::join!(Client::connect(&fixture), async {
        fixture.wait_for_stderr("Will keep trying").await;
        fixture.server.resume().await
    });
    client.answer_ring(&fixture.add_todo().await).await;

    fixture
        .server
        .api(
            &format!("PATCH /endpoints/{}", fixture.endpoint.slug),
            json!({"drop_verbs": ["fail"]}),
        )
        .await
        .ok();
    client.receive("method", LIST_CHANGED.into()).await;

    fixture.server.kill().await;
    assert_eq!(client.ask("ping", json!({})).await["result"], json!({}));
    fixture.server.resume().await;
    client.answer_ring(&fixture.add_todo().await).await;

    fixture.rotate().await;
    let refused = client.ask("tools/list", json!({})).await;
    assert!(
        text(&refused["error"]["message"]).starts_with("unauthorized"),
        "{refused}"
    );
    fixture.save_key();
    client.answer_ring(&fixture.add_todo().await).await;

    fixture
        .server
        .api(
            &format!("POST /endpoints/{}/revoke", fixture.endpoint.slug),
            json!({}),
        )
        .await
        .ok();
    fixture.endpoint = fixture.server.vend(json!({})).await;
    fixture.save_key();
    client.answer_ring(&fixture.add_todo().await).await;
}

#[tokio::test]
#[ignore = "needs node"]
async fn the_official_sdks_hear_a_doorbell_after_the_server_was_away_for_fifteen_seconds() {
    let hears = async |sdk: &str| {
        let mut script = outside::script("bridge.mjs");
        let fixture = Fixture::new().await;
        script
            .args([sdk, env!("CARGO_BIN_EXE_switchboard")])
            .arg(fixture.server.home().join("endpoint.env"));
        let mut client = script.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(client.stdout.take().unwrap()).lines();
        let mut completes_a_todo = async || {
            let id = fixture.add_todo().await;
            assert_eq!(
                lines.next_line().await.unwrap(),
                Some(format!("completed {id}"))
            );
        };
        completes_a_todo().await;
        fixture.server.kill().await;
        // The length of the outage is the point: the SDKs' own HTTP transport gives up sooner.
        tokio::time::sleep(std::time::Duration::from_secs(15)).await;
        fixture.server.resume().await;
        completes_a_todo().await;
        assert_eq!(exit_code(client).await, Some(0));
    };
    tokio::join!(hears("1"), hears("2"));
}

#[tokio::test]
async fn a_request_that_the_server_cannot_read_is_answered_under_its_own_id() {
    let fixture = Fixture::new().await;
    let mut deep = json!(1);
    for _ in 0..70 {
        deep = json!([deep]);
    }
    let call = json!({"name": "complete", "arguments": {"id": "td_1", "result": deep}});
    let answer = Client::connect(&fixture)
        .await
        .ask("tools/call", call)
        .await;
    assert!(
        answer.to_string().contains("nested over 64 deep"),
        "{answer}"
    );
}

#[tokio::test]
async fn a_number_that_would_be_rounded_is_refused_and_the_todo_stays_claimed() {
    let fixture = Fixture::new().await;
    let mut client = Client::connect(&fixture).await;
    let id = fixture.add_todo().await;
    client.answer_ring(&id).await;

    let call = json!({"name": "complete", "arguments": {"id": id, "result": ["NUMBER"]}});
    let message = json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": call});
    let line = format!("{message}\n").replace("\"NUMBER\"", LONG_NUMBER);
    client.input.write_all(line.as_bytes()).await.unwrap();

    let answer = client.receive("id", json!(7)).await.to_string();
    assert!(answer.contains("send it as a string"), "{answer}");
    assert_eq!(fixture.todo(&id).await["state"], "claimed");
}
