//! Every term through the flags, and what is said when one is lifted or is not as asked.

use super::*;

const MAY_CALL_LOOPBACK: &[(&str, &str)] = &[("OUTBOUND_ALLOW_CIDRS", "127.0.0.0/8")];
/// It is only stored, and never called.
const TARGET: &str = "http://127.0.0.1:1/replay";

#[tokio::test]
async fn each_flag_sets_its_term_and_its_reset_word_unsets_it() {
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let next = server.vend(json!({"name": "next"})).await;
    let verbs = json!(["create_webhook"]);
    server
        .vend(json!({"name": "bot", "verbs": verbs, "webhook_max": 0, "source_types": []}))
        .await;
    let unset = server.get("/endpoints/bot").await;
    let budget = json!({"claims": 9, "window_seconds": 3600});
    for (flag, typed, reset, field, value) in [
        ("webhook-max", "3", "none", "webhook_max", json!(3)),
        (
            "source-types",
            "GitHub,slack",
            "none",
            "source_types",
            json!(["github", "slack"]),
        ),
        (
            "replay-target",
            TARGET,
            "none",
            "replay_targets",
            json!([TARGET]),
        ),
        (
            "handoff-to",
            "next",
            "none",
            "handoff_to",
            json!([next.slug]),
        ),
        (
            "lease-ttl",
            "10m",
            "default",
            "default_lease_ttl_seconds",
            json!(600),
        ),
        ("max-in-flight", "2", "none", "max_in_flight", json!(2)),
        ("budget", "9/h", "none", "claim_budget", budget),
        (
            "payload-view",
            "none",
            "default",
            "payload_view",
            json!("none"),
        ),
        ("max-attempts", "7", "default", "max_attempts", json!(7)),
        (
            "stall-after",
            "1d",
            "default",
            "stall_after_seconds",
            json!(86_400),
        ),
    ] {
        let edit = async |typed: &str| {
            let line = format!("endpoint edit bot --{flag} {typed} --json");
            server.cli(&line).await.json()[field].take()
        };
        assert_eq!(edit(typed).await, value, "{flag}");
        assert_eq!(edit(reset).await, unset[field], "{flag}");
    }
}

#[tokio::test]
async fn an_empty_list_of_replay_targets_is_said_everywhere_to_allow_any_url() {
    let server = Server::with(MAY_CALL_LOOPBACK).await;
    let help = server.cli("endpoint edit --help").await.ok();
    let help = Vec::from_iter(help.split_whitespace()).join(" ");
    assert_says(&help, &["`none` means any URL"]);

    let vend = format!("endpoint vend bot --verbs replay_webhook_event --replay-target {TARGET}");
    assert!(!server.cli(&vend).await.stderr.contains("any URL"));
    let lifted = server.cli("endpoint edit bot --replay-target none").await;
    assert_says(&lifted.stdout, &[&format!("{TARGET} → any URL")]);
    assert_says(&lifted.stderr, &["Warning", "to any URL"]);
    assert_says(
        &server.cli("endpoint show bot").await.ok(),
        &["Replays to", "  any URL"],
    );
    assert_says(
        &server.cli("endpoint history bot").await.ok(),
        &["→ any URL"],
    );

    let narrow = server
        .vend(json!({"replay_targets": [TARGET], "verbs": ["all"]}))
        .await;
    let emptied = edit(&server, &narrow, json!({"replay_targets": []}))
        .await
        .ok();
    assert_says(&text(&emptied["warning"]), &["any URL"]);

    server
        .cli("endpoint vend wide --verbs all")
        .await
        .fails(0, "to any URL");
    server.cli("endpoint vend later").await.ok();
    assert!(
        !server
            .cli("endpoint show later")
            .await
            .ok()
            .contains("any URL")
    );
    server
        .cli("endpoint edit later --add-verbs replay_webhook_event")
        .await
        .fails(0, "to any URL");
}

#[tokio::test]
async fn a_lifted_limit_says_what_holds_in_its_place() {
    let server = Server::start().await;
    let limits = "--ttl 1d --max-in-flight 1 --budget 5/1h --payload-view brief";
    server
        .cli(&format!("endpoint vend bot {limits}"))
        .await
        .ok();
    let lift = "--ttl never --max-in-flight none --budget none --payload-view default";
    assert_says(
        &server.cli(&format!("endpoint edit bot {lift}")).await.ok(),
        &[
            "Z → never",
            "1 → no limit",
            "5/1h → no limit",
            "brief → full (default)",
        ],
    );
}

#[tokio::test]
async fn a_lifetime_of_3m_in_capitals_is_ambiguous_and_one_of_a_year_is_taken() {
    let server = Server::start().await;
    server
        .cli("endpoint vend bot --ttl 3M")
        .await
        .fails(2, "ambiguous");
    let vended = server.cli("endpoint vend bot --ttl 1y --json").await.json();
    let time = |field: &str| text(&vended[field]).parse::<jiff::Timestamp>().unwrap();
    let lifetime = time("expires_at").duration_since(time("created_at"));
    assert_eq!(lifetime.as_hours(), 365 * 24);
}

#[tokio::test]
async fn if_absent_names_each_term_that_differs_and_changes_none() {
    let server = Server::start().await;
    let vend = async |flags: &str| {
        server
            .cli(&format!("endpoint vend bot --if-absent {flags}"))
            .await
    };
    vend("-q a -q b --ttl 7d --max-in-flight 5").await.ok();
    server.advance(60).await;
    let same = vend("-q b -q a --ttl 7d --max-in-flight 5").await;
    assert_eq!((same.code, same.stderr.as_str()), (0, ""));

    let other = vend("-q a -q b --ttl 1d --budget 10/1d").await;
    assert_eq!(
        (other.code, other.stderr.lines().count()),
        (0, 3),
        "{other:?}"
    );
    assert_says(
        &other.stderr,
        &[
            "max_in_flight is 5",
            "not no limit",
            "claim_budget is no limit",
            "not 10/1d",
            "--ttl",
        ],
    );
    assert_eq!(server.get("/endpoints/bot").await["max_in_flight"], 5);
}

#[tokio::test]
async fn an_edit_that_names_a_version_is_refused_once_the_endpoint_has_changed() {
    let server = Server::start().await;
    let endpoint = server.vend(json!({"name": "bot"})).await;
    let dry_run = server
        .cli("endpoint edit bot --max-attempts 2 --dry-run")
        .await;
    assert_says(&dry_run.ok(), &["--if-version 1"]);

    let request = json!({"max_attempts": 3, "if_version": 1});
    assert_eq!(edit(&server, &endpoint, request).await.ok()["version"], 2);
    server
        .cli("endpoint edit bot --max-attempts 2 --if-version 1")
        .await
        .fails(1, "changed since you looked");
    let stored = server.get("/endpoints/bot").await;
    assert_eq!(
        json!([stored["version"], stored["max_attempts"]]),
        json!([2, 3])
    );
}
