//! What `work` makes of each kind of child.

use super::*;

#[tokio::test]
async fn a_child_gets_the_claim_without_its_tokens_and_completes_by_exiting_zero() {
    let fixture = Fixture::new().await;
    let id = fixture
        .endpoint
        .deliver(json!({"title": "$(touch injected)", "keep": 1, "drop": 2}))
        .await;
    let script =
        r#"cat > input; echo "$SWITCHBOARD_TODO_ID $#"; ls -l "$SWITCHBOARD_MCP_CONFIG" > mode"#;
    assert_eq!(
        fixture
            .run(
                "--once --fields keep --claimant night --lease-ttl 2m",
                script
            )
            .await
            .ok(),
        format!("{id} 0\n")
    );

    let input: Value = serde_json::from_str(&fixture.read("input")).unwrap();
    assert_eq!(input["todo"]["payload"], json!({"keep": 1}));
    assert_eq!(input["lease_ttl_seconds"], 120);
    assert!(!fixture.read("input").contains("token"));
    assert!(fixture.read("mode").starts_with("-rw-------") && fixture.has_cleaned_up(&[]));
    let attempt = &fixture.todo(&id).await["attempts"][0];
    assert_eq!(
        ["outcome", "claimant", "summary"].map(|field| text(&attempt[field])),
        ["completed", "night", &format!("{id} 0")]
    );
    fixture
        .run("--once", "true")
        .await
        .fails(3, "No todo is ready");
}

#[tokio::test]
async fn the_input_is_one_line_and_keeps_every_digit_of_a_long_id() {
    let fixture = Fixture::new().await;
    let body = format!("{{\n\"n\": {LONG_NUMBER}}}");
    send(
        fixture
            .server
            .http
            .post(&fixture.endpoint.ingest_url)
            .header("content-type", "application/json")
            .body(body),
    )
    .await
    .ok();
    let input = fixture.run("--once", "cat").await.ok();
    assert!(
        input.contains(LONG_NUMBER) && input.lines().count() == 1,
        "{input}"
    );
}

#[tokio::test]
async fn the_way_a_child_ends_decides_the_todo() {
    let fixture = Fixture::new().await;
    for (script, outcome, attempts_spent, summary) in [
        ("echo no quota >&2; exit 3", "failed", 1, "no quota"),
        ("exit 4", "failed", 1, "(exit code 4)"),
        (
            "echo so far; kill -9 $$",
            "failed",
            1,
            "so far\n(ended by signal 9)",
        ),
        (
            "$SB todo complete $SWITCHBOARD_TODO_ID --summary mine; exit 1",
            "completed",
            1,
            "mine",
        ),
        (
            "$SB todo fail $SWITCHBOARD_TODO_ID --summary mine",
            "failed",
            1,
            "mine",
        ),
        ("echo later; exit 75", "released", 0, "later"),
    ] {
        let id = fixture.add_todo().await;
        fixture.run("--once", script).await.ok();
        let todo = fixture.todo(&id).await;
        assert_eq!(fixture.outcomes(&id).await, [outcome], "{script}");
        assert_eq!(todo["attempt"], attempts_spent, "{script}");
        assert_eq!(todo["attempts"][0]["summary"], summary);
    }
}

#[tokio::test]
async fn a_child_that_hangs_is_ended_and_fails() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    fixture.run("--once --timeout 1s", HANG).await.ok();
    assert!(fixture.has_cleaned_up(&fixture.pids(2).await));
    assert_eq!(fixture.outcomes(&id).await, ["failed"]);
    assert_eq!(
        fixture.todo(&id).await["attempts"][0]["summary"],
        "(timed out after 1s)"
    );
}

#[tokio::test]
async fn a_flood_is_shown_whole_as_plain_text_and_its_end_is_the_summary() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    let script = r"yes € | tr -d '\n' | head -c 900000; printf '\n\033[31mred\033]0;title\007\r\0 %s the end' $SWITCHBOARD_ENDPOINT_TOKEN";
    let shown = fixture.run("--once", script).await.ok();
    assert_eq!(shown.matches('€').count(), 300_000);
    assert!(shown.lines().all(|line| !line.contains(char::is_control)));
    let summary = text(&fixture.todo(&id).await["attempts"][0]["summary"]);
    assert!(
        summary.ends_with("€\nred ]0;title    [todo token] the end") && summary.len() > 2000,
        "{summary}"
    );
}

#[tokio::test]
async fn a_child_may_ignore_an_input_that_no_pipe_could_hold() {
    let fixture = Fixture::new().await;
    let id = fixture
        .endpoint
        .deliver(json!({"log": "x".repeat(600_000)}))
        .await;
    fixture.run("--once --view full", "true").await.ok();
    assert_eq!(fixture.outcomes(&id).await, ["completed"]);
}

#[tokio::test]
async fn a_child_outlives_its_first_lease() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    let work = fixture.start("--once --lease-ttl 2s", AWAIT_GO);
    eventually("a heartbeat after the first lease's end", async || {
        let attempt = &fixture.todo(&id).await["attempts"][0];
        (seconds_between(&attempt["claimed_at"], &attempt["last_heartbeat_at"])? > 2.0)
            .then_some(())
    })
    .await;
    fixture.write("go", "");
    assert_eq!(exit_code(work).await, Some(0));
    assert_eq!(fixture.outcomes(&id).await, ["completed"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_grandchild_is_left_even_if_it_leaves_the_group_and_ignores_sigterm() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    let script = r#"sleep 300 & echo $! >> pids
        setsid sh -c 'trap "" TERM; sleep 300 & echo $! >> pids; echo $$ >> pids; touch ready; wait' &
        until [ -e ready ]; do sleep 0.02; done"#;
    fixture.run("--once", script).await.ok();
    assert!(fixture.has_cleaned_up(&fixture.pids(3).await));
    assert_eq!(fixture.outcomes(&id).await, ["completed"]);
}

#[tokio::test]
async fn a_command_that_cannot_start_costs_the_todo_nothing() {
    let fixture = Fixture::new().await;
    let id = fixture.add_todo().await;
    fixture
        .server
        .cli("work --env-file endpoint.env -- no-such-agent -p")
        .await
        .fails(1, "cannot start no-such-agent");
    assert_eq!(fixture.outcomes(&id).await, ["released"]);
    assert_eq!(fixture.todo(&id).await["attempt"], 0);
}

#[tokio::test]
async fn a_long_line_of_output_stays_one_line() {
    let fixture = Fixture::new().await;
    for length in [65_537, 1_500_000] {
        let id = fixture.add_todo().await;
        let script =
            format!(r"line() {{ head -c {length} /dev/zero | tr '\0' x; echo; }}; line; line >&2");
        let ran = fixture.run("--once", &script).await;
        let line = "x".repeat(length);
        assert!(ran.stderr.contains(&format!("\n{id} | {line}\n")));
        assert!(ran.ok() == line + "\n");
    }
}

#[tokio::test]
async fn the_reaper_answers_to_its_former_name_and_only_to_work() {
    let fixture = Fixture::new().await;
    for name in ["work-reaper", "work-keeper"] {
        let ran = fixture.server.cli(&format!("{name} -- true")).await;
        ran.fails(1, "only `switchboard work` can run this");
    }
}
