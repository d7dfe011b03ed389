//! Deliveries as their providers make them.

use std::{
    fs,
    net::TcpListener,
    os::unix::fs::{PermissionsExt, chown},
    process::Stdio,
};

use tokio::process::Command;

use super::*;

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

async fn with_secret(server: &Server, endpoint: &Endpoint, source: &str, secret: &str) -> Webhook {
    let made = Webhook::create(
        server,
        endpoint,
        json!({"source_type": source, "signing_secret": secret}),
    )
    .await;
    Webhook {
        secret: secret.into(),
        ..made
    }
}

#[tokio::test]
async fn what_the_providers_sdks_sign_verifies_and_anything_else_is_refused_and_counted() {
    let node = outside::script("sign.mjs");
    let python = outside::script("sign.py");
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let [secret, wrong] = [
        "whsec_c2lnbmluZyBzZWNyZXQgZm9yIHRlc3Rz",
        "whsec_YW5vdGhlciBzZWNyZXQgZW50aXJlbHk=",
    ];
    let body = r#"{"id": "evt_1", "event_id": "Ev1", "type": "invoice.paid", "note": "naïve ☃"}"#;
    let asked =
        json!({"body": body, "signings": [[secret, now()], [wrong, now()], [secret, now() - 400]]})
            .to_string();
    let mut signed = serde_json::Map::new();
    for mut signer in [node, python] {
        signed.extend(
            run(&mut signer, asked.as_bytes())
                .await
                .json()
                .as_object()
                .unwrap()
                .clone(),
        );
    }
    assert_eq!(
        signed.keys().collect::<Vec<_>>(),
        ["github", "stripe", "standard", "slack"]
    );

    for (source, headers) in &signed {
        let webhook = with_secret(&server, &endpoint, source, secret).await;
        let post = async |n: usize, body: &str| {
            let headers = headers[n]
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, value)| (&**name, value.as_str().unwrap()));
            webhook
                .post(&headers.collect::<Vec<_>>(), body.to_owned())
                .await
        };
        let mut refused = vec![
            post(0, &body.replace("paid", "laid")).await,
            post(1, body).await,
            webhook.post(&[], body).await,
        ];
        // GitHub signs no time.
        if source != "github" {
            refused.push(post(2, body).await);
        }
        refused
            .iter()
            .for_each(|reply| reply.refused(401, "unauthorized"));
        let row = webhook.get("").await;
        assert_eq!(
            (&row["refusals"][0]["reason"], &row["refusals"][0]["count"]),
            (&json!("unauthorized"), &json!(refused.len()))
        );
        assert!(row.get("last_delivery_at").is_none());

        assert_eq!(
            post(0, body).await.status,
            if source == "slack" { 200 } else { 202 }
        );
        let event = server.get("/events?limit=1").await["events"][0].take();
        assert_eq!(
            (&event["provider"], &event["verified"]),
            (&json!(source), &json!(true))
        );
    }
}

#[tokio::test]
async fn handshakes_make_no_todo_and_each_sender_gets_the_answer_it_wants() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let slack = with_secret(&server, &endpoint, "slack", "s3cret").await;
    let from_slack = async |body: &str| {
        let time = now().to_string();
        let signature = format!("v0={}", hmac_hex("s3cret", format!("v0:{time}:{body}")));
        slack
            .post(
                &[
                    ("x-slack-request-timestamp", &time),
                    ("x-slack-signature", &signature),
                ],
                body.to_owned(),
            )
            .await
    };
    let challenge = r#"{"type":"url_verification","challenge":"say this"}"#;
    slack
        .post(&[], challenge)
        .await
        .refused(401, "unauthorized");
    assert_eq!(
        from_slack(challenge).await.ok(),
        json!({"challenge": "say this"})
    );
    let check = slack
        .post(
            &[("content-type", "application/x-www-form-urlencoded")],
            "ssl_check=1&token=t",
        )
        .await;
    assert_eq!(
        (
            check.status,
            check.text.as_str(),
            server.db.count("events").await
        ),
        (200, "", 0)
    );

    let github = Webhook::github(&server, &endpoint).await;
    github
        .post(&[("x-github-event", "ping")], "{}")
        .await
        .refused(401, "unauthorized");
    assert_eq!(
        github
            .deliver("ping", json!({"sender": {"login": "eve"}}))
            .await["dropped"],
        true
    );
    assert!(todos(&endpoint).await.is_empty());

    let event = from_slack(r#"{"event_id":"Ev1","event":{"type":"app_mention"}}"#).await;
    assert_eq!((event.status, event.text.as_str()), (200, ""));
    let body = json!({"type": "Issue", "webhookTimestamp": now() * 1000}).to_string();
    let linear = with_secret(&server, &endpoint, "linear", "s3cret").await;
    let answer = linear
        .post(&[("linear-signature", &hmac_hex("s3cret", &body))], body)
        .await;
    assert_eq!(
        (
            answer.status,
            &answer.json["created"],
            todos(&endpoint).await.len()
        ),
        (200, &json!(1), 2)
    );
}

#[tokio::test]
async fn gitlab_and_cairn_deliveries_meet_the_gate_by_their_own_fields() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let create = |source, trust| {
        Webhook::create(
            &server,
            &endpoint,
            json!({"source_type": source, "trusted_actors": trust}),
        )
    };
    let (gitlab, cairn) = (
        create("gitlab", json!({"logins": ["ada"]})).await,
        create("cairn", json!({"actor_ids": ["ada"]})).await,
    );
    for (actor, by_login, by_id) in [("ada", 1, 1), ("ADA", 1, 0), ("eve", 0, 0)] {
        let push = json!({"object_kind": "push", "user_username": actor}).to_string();
        let answer = gitlab
            .post(&[("x-gitlab-token", &gitlab.secret)], push)
            .await
            .ok();
        assert_eq!(answer["created"], by_login, "{actor}");
        assert!(
            !gitlab
                .event(&answer)
                .await
                .to_string()
                .contains(&gitlab.secret)
        );

        let body =
            json!({"event_id": actor, "created_at": jiff::Timestamp::now(), "data": {"actor_id": actor}}).to_string();
        let signature = format!("sha256={}", hmac_hex(&cairn.secret, &body));
        assert_eq!(
            cairn
                .post(&[("x-cairn-signature", &signature)], body)
                .await
                .ok()["created"],
            by_id,
            "{actor}"
        );
    }
}

#[tokio::test]
async fn forged_deliveries_use_up_neither_the_senders_rate_nor_its_delivery_id() {
    let server = Server::with(&[("WEBHOOK_RATE_RPS", "1")]).await;
    let webhook = Webhook::github(&server, &server.vend(json!({})).await).await;
    let (forger, body) = (
        Webhook {
            secret: "guess".into(),
            ..webhook.clone()
        },
        issue("opened", 1, "ada", &[]).to_string(),
    );
    for _ in 0..20 {
        forger
            .signed("d", "issues", &body)
            .await
            .refused(401, "unauthorized");
    }
    assert_eq!(
        webhook.signed("d", "issues", &body).await.ok()["created"],
        1
    );
}

#[tokio::test]
async fn a_real_gitea_delivers_an_issue_as_json_and_as_a_form() {
    let program = outside::program("gitea");
    let (home, port) = (tempfile::tempdir().unwrap(), free_port());
    let (folder, config) = (home.path().display(), home.path().join("app.ini"));
    let settings = format!(
        "WORK_PATH = {folder}
        [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nDISABLE_SSH = true\nOFFLINE_MODE = true
        [database]\nDB_TYPE = sqlite3\nPATH = {folder}/gitea.db\nSQLITE_JOURNAL_MODE = WAL
        [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1
        [webhook]\nALLOWED_HOST_LIST = loopback
        [cron.update_checker]\nENABLED = false"
    );
    fs::write(
        &config,
        settings
            .lines()
            .map(|line| format!("{}\n", line.trim()))
            .collect::<String>(),
    )
    .unwrap();
    // Gitea refuses to run as root.
    let nobody = rustix::process::geteuid().is_root().then_some(65534);
    fs::set_permissions(home.path(), fs::Permissions::from_mode(0o755)).unwrap();
    [home.path(), &config]
        .iter()
        .for_each(|path| chown(path, nobody, nobody).unwrap());
    let gitea = |arguments: &str| {
        let mut command = Command::new(&program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", home.path())
            .env("USER", "gitea");
        command
            .current_dir(home.path())
            .args(arguments.split(' '))
            .arg("--config")
            .arg(&config)
            .kill_on_drop(true);
        if let Some(id) = nobody {
            command.uid(id).gid(id);
        }
        command
    };
    run(&mut gitea("migrate"), b"").await.ok();
    let user = "admin user create --username ada --password only-for-tests --email ada@example.com --must-change-password=false";
    run(&mut gitea(user), b"").await.ok();
    let mut running = gitea("web").stdout(Stdio::null()).spawn().unwrap();

    let (server, api) = (
        Server::start().await,
        format!("http://127.0.0.1:{port}/api/v1"),
    );
    eventually("Gitea listening", async || {
        server.http.get(format!("{api}/version")).send().await.ok()
    })
    .await;
    let call = async |path: &str, body: Value| {
        send(
            server
                .http
                .post(format!("{api}{path}"))
                .basic_auth("ada", Some("only-for-tests"))
                .json(&body),
        )
        .await
        .ok()
    };
    call("/user/repos", json!({"name": "app"})).await;
    let mut endpoints = Vec::new();
    for mode in ["json", "form"] {
        let endpoint = server.vend(json!({})).await;
        let webhook = Webhook::create(
            &server,
            &endpoint,
            json!({"source_type": "gitea", "trusted_actors": {"logins": ["ada"]}}),
        )
        .await;
        let config = json!({"url": webhook.url, "content_type": mode, "secret": webhook.secret});
        call(
            "/repos/ada/app/hooks",
            json!({"type": "gitea", "active": true, "events": ["issues"], "config": config}),
        )
        .await;
        endpoints.push(endpoint);
    }
    call(
        "/repos/ada/app/issues",
        json!({"title": "Sums & totals are 1% off", "body": "a+b = c"}),
    )
    .await;
    for endpoint in endpoints {
        let todo = endpoint.ok("claim_next", json!({"wait_seconds": 30})).await["todo"].take();
        assert_eq!(
            todo["title"],
            "Issue #1 opened in ada/app — Sums & totals are 1% off"
        );
        assert_eq!(todo["payload"]["issue"]["body"], "a+b = c");
    }
    assert_eq!(
        server
            .db
            .count("events WHERE content_type = 'application/x-www-form-urlencoded'")
            .await,
        1
    );
    running.kill().await.unwrap();
}

#[tokio::test]
async fn a_real_alertmanager_delivers_an_alert() {
    let program = outside::program("prometheus-alertmanager");
    let (server, port) = (Server::start().await, free_port());
    let endpoint = server.vend(json!({})).await;
    let config = json!({
        "route": {"receiver": "switchboard", "group_wait": "0s"},
        "receivers": [{"name": "switchboard", "webhook_configs": [{"url": endpoint.ingest_url}]}],
    });
    fs::write(server.home().join("alerts.yml"), config.to_string()).unwrap();
    let mut command = Command::new(program);
    command.args([
        "--config.file=alerts.yml",
        "--storage.path=alerts",
        "--cluster.listen-address=",
    ]);
    command
        .arg(format!("--web.listen-address=127.0.0.1:{port}"))
        .env_clear()
        .current_dir(server.home());
    let mut running = command
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    let alerts = json!([{"labels": {"alertname": "DiskFull"}, "annotations": {"summary": "db-1 has 2% left"}}]);
    let fire = async || {
        server
            .http
            .post(format!("http://127.0.0.1:{port}/api/v2/alerts"))
            .json(&alerts)
            .send()
            .await
            .ok()
    };
    assert_eq!(
        eventually("Alertmanager listening", fire).await.status(),
        200
    );
    assert_eq!(
        endpoint.ok("claim_next", json!({"wait_seconds": 30})).await["todo"]["title"],
        "Alert DiskFull firing — db-1 has 2% left"
    );
    running.kill().await.unwrap();
}
