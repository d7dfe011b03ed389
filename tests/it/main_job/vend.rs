use std::os::unix::fs::PermissionsExt;

use tokio::{io::AsyncReadExt, net::TcpListener};

use crate::harness::*;

const DEFAULT: [&str; 10] = [
    "list_todos",
    "get_todo",
    "claim",
    "claim_next",
    "complete",
    "fail",
    "release",
    "heartbeat",
    "get_default_lease",
    "set_default_lease",
];

/// The CLI, pointed at a listener of the test's own.
fn against(listener: &TcpListener, home: &std::path::Path, line: &str) -> tokio::process::Command {
    let mut cli = binary(home);
    cli.env(
        "SWITCHBOARD_URL",
        format!("http://{}", listener.local_addr().unwrap()),
    )
    .env("SWITCHBOARD_OPERATOR_TOKEN", "sbo_test");
    cli.args(shlex::split(line).unwrap());
    cli
}

#[tokio::test]
async fn a_bare_vend_sends_no_verbs_field() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let home = tempfile::tempdir().unwrap();
    let _cli = against(&listener, home.path(), "endpoint vend worker")
        .spawn()
        .unwrap();
    let mut socket = listener.accept().await.unwrap().0;
    let mut request = Vec::new();
    while !request.ends_with(b"}") {
        assert!(socket.read_buf(&mut request).await.unwrap() > 0);
    }
    assert!(
        request.ends_with(b"\r\n\r\n{\"name\":\"worker\"}"),
        "{}",
        String::from_utf8_lossy(&request)
    );
}

#[tokio::test]
async fn no_verbs_means_exactly_the_ten() {
    let server = Server::start().await;
    let vended = server.cli("endpoint vend 'Ünï côde!' --json").await.json();
    assert_eq!(
        (&vended["verbs"], &vended["webhook_max"], &vended["queues"]),
        (&json!(DEFAULT), &json!(0), &json!(["inbox"]))
    );
    assert!(text(&vended["slug"]).starts_with("n-c-de-"));
    assert_eq!(
        vended["mcp_json"]["mcpServers"]["switchboard"]["headers"]["Authorization"],
        format!("Bearer {}", text(&vended["token"]))
    );
    for body in [json!({}), json!({"verbs": null}), json!({"verbs": []})] {
        assert_eq!(server.vend(body).await.tools().await, DEFAULT);
    }
}

#[tokio::test]
async fn an_unknown_or_empty_verb_list_exits_2_before_any_request() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let home = tempfile::tempdir().unwrap();
    for (verbs, words) in [
        ("claim,complet", "did you mean complete?"),
        ("''", "names no verb"),
        (",", "names no verb"),
    ] {
        run(
            &mut against(
                &listener,
                home.path(),
                &format!("endpoint vend w --verbs {verbs}"),
            ),
            b"",
        )
        .await
        .fails(2, words);
    }
    assert_eq!(
        listener.into_std().unwrap().accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[tokio::test]
async fn a_refused_vend_mints_nothing() {
    let server = Server::start().await;
    for (body, words) in [
        (
            json!({"name": "w", "verbs": ["claim", "complet"]}),
            "did you mean complete?",
        ),
        (json!({"name": "w", "verbs": [""]}), "names no verb"),
        (
            json!({"name": "w", "verb": ["claim"]}),
            "did you mean verbs?",
        ),
        (json!({"name": "w", "webhook_max": 1}), "create_webhook"),
        (json!({"name": "w", "queue": "Quarantine"}), "reserved"),
        (json!({"name": "w", "queues": ["a b"]}), "not a queue name"),
        (
            json!({"name": "w", "default_lease_ttl_seconds": 59}),
            "from 60 to 86400",
        ),
        (json!({"name": "w", "ttl": "soon"}), "not a duration"),
        (json!({"name": "a\u{1b}[2J"}), "printable"),
        (json!({"name": "x".repeat(129)}), "128"),
        (json!({}), "name is required"),
    ] {
        server
            .api("POST /endpoints", body)
            .await
            .refused(400, words);
    }
    assert!(
        server
            .cli("endpoint vend w --dry-run")
            .await
            .ok()
            .contains("Nothing was made")
    );
    let dry_run = server.cli("endpoint vend w --dry-run --json").await.json();
    for secret in ["token", "mcp_json", "webhook"] {
        assert_eq!(dry_run.get(secret), None);
    }
    for path in ["missing/endpoint.env", "missing/", "-", &"x".repeat(300)] {
        server
            .cli(&format!("endpoint vend w --env-file {path}"))
            .await
            .fails(1, &format!("cannot write {path}"));
    }
    for table in [
        "agents",
        "endpoints",
        "webhooks",
        "history",
        "credentials WHERE kind = 'key'",
    ] {
        assert_eq!(server.db.count(table).await, 0, "{table}");
    }
}

#[tokio::test]
async fn the_warning_comes_with_any_admin_verb_and_never_otherwise() {
    let server = Server::start().await;
    for (flags, headline, admin, hook) in [
        ("", "10", false, false),
        ("--verbs todo", "8", false, false),
        ("--verbs all", "29 (19 webhook-admin)", true, false),
        (
            "--allow-webhook-admin",
            "29 (19 webhook-admin)",
            true,
            false,
        ),
        (
            "--verbs claim --allow-webhook-admin",
            "20 (19 webhook-admin)",
            true,
            false,
        ),
        (
            "--verbs ' TODO , ' --verbs List_Webhook_Events",
            "9 (1 webhook-admin)",
            true,
            false,
        ),
        (
            "--verbs todo,create_notify_hook",
            "9 (1 notify-hook)",
            false,
            true,
        ),
    ] {
        let name = unique();
        let ran = server.cli(&format!("endpoint vend {name} {flags}")).await;
        let all = format!("{}{}", ran.stdout, ran.stderr);
        let warned = |words| {
            all.lines()
                .filter(|line| line.starts_with("Warning") && line.contains(words))
                .count()
        };
        assert_eq!(
            (warned("webhooks, routing and event history"), warned("")),
            (admin.into(), usize::from(admin) + usize::from(hook)),
            "{all}"
        );
        let list = server.cli("endpoint list").await.ok();
        assert!(
            list.lines()
                .any(|line| line.contains(&name) && line.contains(&format!("  {headline}  "))),
            "{list}"
        );
    }
}

#[tokio::test]
async fn no_listing_shows_a_credential() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "worker"})).await;
    let ingest_token = endpoint.ingest_url.rsplit('/').next().unwrap();
    let mut shown = Vec::new();
    for line in [
        "endpoint list",
        "endpoint list -v",
        "endpoint list --json",
        "agent list",
        "agent list --json",
        "status",
        "status --json",
    ] {
        shown.push(server.cli(line).await.ok());
    }
    for path in ["/endpoints/worker", "/history"] {
        shown.push(server.get(path).await.to_string());
    }
    assert!(shown[1].contains(&DEFAULT.join(", ")) && shown[3].contains(&endpoint.slug));
    for secret in [&endpoint.token, ingest_token, &server.token] {
        assert!(shown.iter().all(|output| !output.contains(secret)));
    }
}

#[tokio::test]
async fn an_env_file_is_private_keeps_the_key_out_of_the_output_and_is_never_overwritten() {
    let server = Server::start().await;
    assert!(
        !server
            .cli("endpoint vend w --env-file endpoint.env --if-absent --json")
            .await
            .ok()
            .contains("sbk_")
    );
    let path = server.home().join("endpoint.env");
    let written = std::fs::read_to_string(&path).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(
        server.cli("todo next --env-file endpoint.env").await.code,
        3
    );

    assert!(
        server
            .cli("endpoint vend w --env-file endpoint.env --if-absent")
            .await
            .ok()
            .contains("already exists")
    );
    server
        .cli("endpoint vend w --env-file endpoint.env")
        .await
        .fails(1, "overwrites no file");
    server
        .cli("endpoint vend other --env-file endpoint.env --if-absent")
        .await
        .fails(1, "overwrites no file");
    server
        .cli("endpoint vend w --if-absent --verbs todo -q a")
        .await
        .fails(
            1,
            "has the queues inbox, not a and also holds get_default_lease",
        );
    assert_eq!(
        (
            std::fs::read_to_string(&path).unwrap(),
            server.db.count("endpoints").await
        ),
        (written, 1)
    );
}

#[tokio::test]
async fn scripts_that_race_with_if_absent_make_one_endpoint() {
    let server = Server::start().await;
    let vends =
        (0..8).map(|_| server.api("POST /endpoints", json!({"name": "w", "if_absent": true})));
    let mut statuses: Vec<_> = futures_util::future::join_all(vends)
        .await
        .iter()
        .map(|reply| reply.status)
        .collect();
    statuses.sort();
    assert_eq!(statuses, [200, 200, 200, 200, 200, 200, 200, 201]);
}

#[tokio::test]
async fn an_endpoint_ends_by_revocation_or_expiry_and_history_says_so() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "w"})).await;
    let brief = server.vend(json!({"name": "w", "ttl": "1h"})).await;
    server
        .cli("endpoint revoke w -y")
        .await
        .fails(1, &format!("{}, {}", endpoint.slug, brief.slug));
    server.advance(3600).await;
    brief.refused("list_todos", json!({}), "401").await;

    server.cli("endpoint edit w --lease-ttl 1h30m").await.ok();
    let id = endpoint.deliver(json!({})).await;
    assert_eq!(
        endpoint.ok("claim_next", json!({})).await["lease_ttl_seconds"],
        5400
    );
    server.cli("endpoint revoke w").await.fails(2, "add -y");
    server.cli("endpoint revoke w -y").await.ok();
    endpoint.refused("complete", json!({"id": id}), "401").await;
    server
        .api(
            &format!("POST /endpoints/{}/revoke", endpoint.id),
            Value::Null,
        )
        .await
        .refused(409, "already revoked");
    assert_eq!(
        server.get(&format!("/todos/{id}")).await["attempts"][0]["outcome"],
        "revoked"
    );
    assert_eq!(
        texts(&server.get("/endpoints").await, "state"),
        ["revoked", "expired"]
    );
    assert_eq!(
        texts(&server.get("/history").await["entries"], "action"),
        ["revoke", "edit", "vend", "vend"]
    );
}

#[tokio::test]
async fn a_stored_login_goes_only_to_its_own_server_and_workers_never_use_it() {
    let server = Server::start().await;
    run(
        server
            .command(&["endpoint", "list"])
            .env("SWITCHBOARD_URL", "http://127.0.0.1:1"),
        b"",
    )
    .await
    .fails(1, "no login for");
    server
        .cli("todo next")
        .await
        .fails(2, "SWITCHBOARD_MCP_URL");
    assert!(
        server
            .cli("completions bash")
            .await
            .ok()
            .contains("--allow-webhook-admin")
    );
    assert_eq!(
        server.cli("verbs --json").await.json(),
        server.get("/verbs").await
    );
    server.stop().await;
    server
        .cli("endpoint list")
        .await
        .fails(4, "is `switchboard serve` running");
}
