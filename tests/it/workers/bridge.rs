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
    fn start(shop: &Shop) -> Self {
        let said = File::create(shop.server.home().join("said")).unwrap();
        let mut command = shop
            .server
            .command(&["bridge", "--env-file", "endpoint.env"]);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(said)
            .spawn()
            .unwrap();
        let (input, output) = (
            process.stdin.take().unwrap(),
            BufReader::new(process.stdout.take().unwrap()).lines(),
        );
        Self {
            process,
            input,
            output,
            unread: Vec::new(),
        }
    }

    async fn connect(shop: &Shop) -> Self {
        let mut client = Self::start(shop);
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
    let shop = Shop::open().await;
    let mut client = Client::start(&shop);
    let stateless = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    for method in ["server/discover", "tools/list"] {
        let error = client.ask(method, stateless.clone()).await["error"].take();
        let supported = texts(&error["data"]["supported"], "");
        assert_eq!(
            (&error["code"], supported.iter().max().unwrap().as_str()),
            (&json!(-32022), "2025-11-25")
        );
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
        shop.endpoint.tools().await
    );
    assert_eq!(client.unread, [Value::Null; 0]);
}

#[tokio::test]
async fn a_waiting_claim_blocks_nothing_and_takes_nothing_once_cancelled_or_abandoned() {
    let shop = Shop::open().await;
    let mut client = Client::connect(&shop).await;
    client.wait_for_todo(1).await;
    client
        .send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}))
        .await;
    client.wait_for_todo(2).await;
    let id = shop.add().await;
    assert_eq!(
        client.receive("id", 2.into()).await["result"]["structuredContent"]["todo"]["id"],
        id
    );
    assert!(client.unread.iter().all(|message| message["id"] != 1));

    client.wait_for_todo(3).await;
    drop(client.input);
    assert_eq!(exit_code(client.process).await, Some(0));
    shop.endpoint
        .ok("claim", json!({"id": shop.add().await}))
        .await;
}

#[tokio::test]
async fn the_session_keeps_a_client_from_closing_the_next_holders_attempt() {
    let shop = Shop::open().await;
    let (mut client, id) = (Client::connect(&shop).await, shop.add().await);
    client.answer_ring(&id).await;
    shop.server.advance(301).await;
    shop.endpoint.ok("claim", json!({"id": id})).await;
    assert!(
        text(&client.call("complete", json!({"id": id})).await["content"][0]["text"])
            .starts_with("conflict")
    );
}

#[tokio::test]
async fn the_doorbell_outlasts_a_restart_a_new_grant_a_new_key_and_a_new_endpoint() {
    let mut shop = Shop::open().await;
    shop.server.stop().await;
    let (mut client, _) = tokio::join!(Client::connect(&shop), async {
        shop.hear("Will keep trying").await;
        shop.server.resume().await
    });
    client.answer_ring(&shop.add().await).await;

    shop.server
        .api(
            &format!("PATCH /endpoints/{}", shop.endpoint.slug),
            json!({"drop_verbs": ["fail"]}),
        )
        .await
        .ok();
    client.receive("method", LIST_CHANGED.into()).await;

    shop.server.kill().await;
    assert_eq!(client.ask("ping", json!({})).await["result"], json!({}));
    shop.server.resume().await;
    client.answer_ring(&shop.add().await).await;

    shop.rotate().await;
    let refused = client.ask("tools/list", json!({})).await;
    assert!(
        text(&refused["error"]["message"]).starts_with("unauthorized"),
        "{refused}"
    );
    shop.save_key();
    client.answer_ring(&shop.add().await).await;

    shop.server
        .api(
            &format!("POST /endpoints/{}/revoke", shop.endpoint.slug),
            json!({}),
        )
        .await
        .ok();
    shop.endpoint = shop.server.vend(json!({})).await;
    shop.save_key();
    client.answer_ring(&shop.add().await).await;
}

#[tokio::test]
async fn the_official_sdks_hear_a_doorbell_after_the_server_was_away_for_fifteen_seconds() {
    let hears = async |sdk: &str| {
        let mut script = outside::script("bridge.mjs");
        let shop = Shop::open().await;
        script
            .args([sdk, env!("CARGO_BIN_EXE_switchboard")])
            .arg(shop.server.home().join("endpoint.env"));
        let mut client = script.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(client.stdout.take().unwrap()).lines();
        let mut completes_a_todo = async || {
            let id = shop.add().await;
            assert_eq!(
                lines.next_line().await.unwrap(),
                Some(format!("completed {id}"))
            );
        };
        completes_a_todo().await;
        shop.server.kill().await;
        // The length of the outage is the point: the SDKs' own HTTP transport gives up sooner.
        tokio::time::sleep(std::time::Duration::from_secs(15)).await;
        shop.server.resume().await;
        completes_a_todo().await;
        assert_eq!(exit_code(client).await, Some(0));
    };
    tokio::join!(hears("1"), hears("2"));
}

#[tokio::test]
async fn a_request_that_the_server_cannot_read_is_answered_under_its_own_id() {
    let shop = Shop::open().await;
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    let call = json!({"name": "complete", "arguments": {"id": "td_1", "result": deep}});
    let answer = Client::connect(&shop).await.ask("tools/call", call).await;
    assert!(
        answer.to_string().contains("nested over 64 deep"),
        "{answer}"
    );
}
