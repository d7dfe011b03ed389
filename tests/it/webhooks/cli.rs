use std::{fs, path::Path};

use super::*;

const RULES: &str = include_str!("../../../examples/github-rules.json");

/// Three endpoints on one webhook with the example's rules, made by commands.
const SET_UP: &str = r#"
for endpoint in triage build review; do
  switchboard endpoint vend "$endpoint" --queue "$endpoint" --one-per-subject --no-webhook \
    --env-file "$endpoint.env" --if-absent
done
switchboard webhook create triage --source github --trust ada,grace,acme-agent --if-absent
switchboard webhook rules set triage --file examples/forge-rules.json
switchboard webhook route add triage build
switchboard webhook route add triage review
"#;

const CHANGE_RULES: &str = "
switchboard webhook trust triage --match both
switchboard webhook rules test triage --file examples/forge-rules.json --event N
switchboard webhook rules set triage --file examples/forge-rules.json
";

/// Runs the shell blocks under one heading of the guide, with `event` for N.
async fn guide(server: &Server, heading: &str, event: &Value) -> String {
    let page = include_str!("../../../docs/guide.md");
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with(heading))
        .unwrap();
    let script: String = section
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap())
        .collect();
    shell(server, &script, event).await
}

async fn shell(server: &Server, script: &str, event: &Value) -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_switchboard"))
        .parent()
        .unwrap();
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell
        .env_clear()
        .env("PATH", folder)
        .env("SWITCHBOARD_DATA_DIR", server.home().join("data"));
    shell
        .current_dir(server.home())
        .arg("-ec")
        .arg(script.replace(" N\n", &format!(" {event}\n")));
    run(&mut shell, b"").await.ok()
}

#[tokio::test]
async fn a_set_up_by_commands_can_run_twice_and_the_guides_commands_work_on_it() {
    let server = Server::start().await;
    fs::create_dir(server.home().join("examples")).unwrap();
    let rules = include_str!("../../../examples/forge-rules.json");
    fs::write(server.home().join("examples/forge-rules.json"), rules).unwrap();
    let printed = shell(&server, SET_UP, &Value::Null).await;
    let history = server.get("/history").await;
    assert!(
        !shell(&server, SET_UP, &Value::Null)
            .await
            .contains("whsec_")
    );
    assert_eq!(server.get("/history").await, history);

    let word = |part: &str| {
        printed
            .split_whitespace()
            .find(|word| word.contains(part))
            .unwrap()
    };
    let made = json!({"webhook_id": word("wh_").trim_end_matches('.'), "ingest_url": word("/webhooks/w/"), "signing_secret": word("whsec_")});
    let github = Webhook::of(&server, &made);
    let comment = |sender: &str| {
        let mut payload = issue("created", 1, sender, &[]);
        payload["comment"] = json!({"user": {"login": sender}});
        payload
    };
    let pull = |draft| json!({"action": "opened", "pull_request": {"number": 3, "draft": draft}, "sender": {"login": "acme-agent"}});
    let mut answers = Vec::new();
    for (kind, payload, field, expected) in [
        (
            "issues",
            issue("labeled", 1, "acme-agent", &["agent:build"]),
            "queue",
            json!("build"),
        ),
        (
            "issues",
            issue("opened", 2, "eve", &[]),
            "quarantined",
            json!(true),
        ),
        (
            "issues",
            issue("labeled", 1, "grace", &["bug", "agent:build"]),
            "repeat",
            json!(true),
        ),
        (
            "issues",
            issue("labeled", 2, "ada", &["agent:build", "spam"]),
            "dropped",
            json!(true),
        ),
        (
            "issues",
            issue("opened", 1, "ada", &[]),
            "queue",
            json!("triage"),
        ),
        ("issue_comment", comment("grace"), "queue", json!("triage")),
        (
            "issue_comment",
            comment("Acme-Agent"),
            "dropped",
            json!(true),
        ),
        (
            "workflow_run",
            json!({"sender": {"login": "github-actions[bot]"}}),
            "dropped",
            json!(true),
        ),
        (
            "star",
            json!({"sender": {"login": "eve"}}),
            "dropped",
            json!(true),
        ),
        ("pull_request", pull(true), "dropped", json!(true)),
        ("pull_request", pull(false), "queue", json!("review")),
    ] {
        let answer = github.deliver(kind, payload.clone()).await;
        assert_eq!(answer[field], expected, "{kind} {payload}");
        answers.push(answer);
    }

    let shown = guide(&server, "See where", &answers[0]["event_id"]).await;
    assert!(
        shown.contains("rule build") && shown.contains(&text(&answers[0]["id"])),
        "{shown}"
    );
    assert!(
        guide(&server, "Deal with strangers", &answers[1]["event_id"])
            .await
            .contains("Issue #2 opened in acme/app")
    );
    shell(&server, SET_UP, &Value::Null).await;
    assert!(
        shell(&server, CHANGE_RULES, &answers[0]["event_id"])
            .await
            .contains("routed to build-")
    );
    for (name, count) in [("triage", 3), ("build", 1), ("review", 1)] {
        let env: Vec<_> = dotenvy::from_path_iter(server.home().join(format!("{name}.env")))
            .unwrap()
            .flatten()
            .collect();
        let endpoint = Endpoint::of(&json!({"mcp_url": env[0].1, "token": env[1].1}), client());
        assert_eq!(
            (todos(&endpoint).await.len(), endpoint.tools().await.len()),
            (count, 10),
            "{name}"
        );
    }
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[tokio::test]
async fn rule_files_work_as_people_save_them_or_the_error_names_the_place() {
    let server = Server::start().await;
    server
        .vend(json!({"name": "a", "queues": ["triage", "build", "review"]}))
        .await;
    let set = async |file: &[u8]| {
        run(
            &mut server.command(&["webhook", "rules", "set", "a", "--file", "-"]),
            file,
        )
        .await
    };
    set(RULES.as_bytes()).await.ok();
    set(RULES
        .replace("\"default_action\"", "\"rules\": [], \"default_action\"")
        .as_bytes())
    .await
    .fails(1, "twice");
    set(br#"[{"expr": "true", "action": {"queue": "build", "queue": "review"}}]"#)
        .await
        .fails(1, "\"queue\" twice");
    let saved = server.cli("webhook rules get a").await.ok();
    let listed = server.cli("webhook rules get a --json").await.ok();
    for file in [
        format!("\u{feff}{}\r\n", RULES.replace('\n', "\r\n")).into_bytes(),
        utf16(RULES),
        saved.clone().into(),
        listed.into(),
    ] {
        set(b"[]").await.ok();
        set(&file).await.ok();
        assert_eq!(server.cli("webhook rules get a").await.ok(), saved);
    }
    for (file, words) in [
        ("{\"rules\": [\n],\n}", "trailing comma at line 3"),
        ("", "not JSON"),
        (
            r#"[{"name": "a\tb", "expr": "true", "action": {"drop": true}}]"#,
            "tab",
        ),
        (r#"{"rule": []}"#, "no list of rules"),
        (
            r#"{"rules": [], "default": {"drop": true}}"#,
            "did you mean default_action?",
        ),
        (r#"[{"expr": "true"}]"#, "rules[0].action is required"),
    ] {
        set(file.as_bytes()).await.fails(1, words);
    }
    assert_eq!(server.cli("webhook rules get a").await.ok(), saved);

    fs::write(
        server.home().join("issue.json"),
        issue("opened", 1, "ada", &[]).to_string(),
    )
    .unwrap();
    let tested = server
        .cli("webhook rules test a --payload issue.json --header 'X-GitHub-Event: issues'")
        .await
        .ok();
    assert!(tested.contains("rule triage matched"), "{tested}");
}

#[tokio::test]
async fn a_secret_file_works_however_it_was_saved() {
    let server = Server::start().await;
    server.vend(json!({"name": "a", "webhook": false})).await;
    let create = [
        "webhook",
        "create",
        "a",
        "--source",
        "GitHub",
        "--secret-file",
        "-",
        "--if-absent",
        "--json",
    ];
    let made = run(&mut server.command(&create), b"first\n").await.json();
    Webhook {
        secret: "first".into(),
        ..Webhook::of(&server, &made)
    }
    .deliver("ping", json!({}))
    .await;
    run(&mut server.command(&create), b"other\n")
        .await
        .fails(1, "not with this secret");

    let set = async |file: &[u8]| {
        run(
            &mut server.command(&["webhook", "secret", "a", "--secret-file", "-"]),
            file,
        )
        .await
    };
    for (secret, file) in [
        ("one", b"one\r\n".to_vec()),
        ("two", "\u{feff} two \n\n".into()),
        ("three", utf16("three\r\n")),
    ] {
        set(&file).await.ok();
        Webhook {
            secret: secret.into(),
            ..Webhook::of(&server, &made)
        }
        .deliver("ping", json!({}))
        .await;
    }
    set(b"\n").await.fails(1, "1 to 1024 bytes");
    set(b"# the secret\nabc\n").await.fails(1, "line break");
}

#[tokio::test]
async fn trust_and_deletion_from_the_command_line() {
    let server = Server::start().await;
    server.vend(json!({"name": "a", "webhook": false})).await;
    server
        .cli("webhook create a --source github --trust 'ada, @grace,' --trust bob")
        .await
        .ok();
    let trust = async |flags: &str| {
        server
            .cli(&format!("webhook trust a {flags} --json"))
            .await
            .json()["trusted_actors"]
            .take()
    };
    assert_eq!(
        trust("--add eve --remove BOB --match Both").await,
        json!({"logins": ["ada", "grace", "eve"], "match": "both"})
    );
    assert_eq!(
        trust("bob").await,
        json!({"logins": ["bob"], "match": "both"})
    );
    server
        .cli("webhook create a --source github --trust ada --if-absent")
        .await
        .fails(1, "exists but trusts bob");
    trust("--add mallory").await;
    tokio::join!(
        trust("--remove @Mallory"),
        trust("--add ada"),
        trust("--add grace"),
        trust("--remove bob")
    );
    let mut logins = texts(&trust("--match both").await["logins"], "");
    logins.sort();
    assert_eq!(logins, ["ada", "grace"]);
    assert_eq!(trust("--all").await, json!({"allow_all": true}));
    server
        .cli("webhook trust a --remove eve")
        .await
        .fails(1, "trusts everyone");
    server
        .cli("webhook create a --source stripe --trust ada")
        .await
        .fails(1, "names no actor");
    server
        .cli("webhook create a --source githbu")
        .await
        .fails(2, "not a source");
    server
        .cli("quarantine discard --reason rule_fault -y")
        .await
        .fails(2, "--webhook");
    server
        .cli("webhook route remove a nobody")
        .await
        .fails(1, "no endpoint");

    for command in ["rotate", "delete"] {
        server
            .cli(&format!("webhook {command} a"))
            .await
            .fails(2, "add -y");
        server.cli(&format!("webhook {command} a -y")).await.ok();
    }
    assert!(
        server
            .cli("webhook list")
            .await
            .ok()
            .starts_with("No webhooks")
    );
}

#[tokio::test]
async fn if_absent_names_each_difference_on_standard_error() {
    let server = Server::start().await;
    server.vend(json!({"name": "a", "webhook": false})).await;
    let create = "webhook create a --source github --trust ada --if-absent";
    server.cli(create).await.ok();
    assert_eq!(server.cli(create).await.stderr, "");

    let widen = "webhook trust a --add eve --match both";
    server.cli(widen).await.ok();
    let ran = server.cli(create).await;
    for difference in ["it also trusts eve", "its match is both, not sender"] {
        assert!(ran.stderr.contains(difference), "{}", ran.stderr);
    }
    assert!(ran.ok().contains("exists already"));
}

#[tokio::test]
async fn a_sample_that_is_broken_json_is_named_as_such() {
    let server = Server::start().await;
    server.vend(json!({"name": "a"})).await;
    let stderr_of = async |sample: &str, flags: &str| {
        fs::write(server.home().join("sample"), sample).unwrap();
        let line = format!("webhook rules test a --payload sample {flags}");
        server.cli(&line).await.stderr
    };
    let warning = stderr_of("{\n\"title\": 1,}", "").await;
    assert!(warning.contains("not valid JSON"), "{warning}");
    assert!(warning.contains("line 2"), "{warning}");

    assert_eq!(stderr_of(r#"{"title": 1}"#, "").await, "");
    assert_eq!(stderr_of(r#""a string""#, "").await, "");
    assert_eq!(stderr_of("{ text", "-H Content-Type:text/plain").await, "");
}
