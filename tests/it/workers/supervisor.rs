//! `work` itself: signals, outages, keys and pace.

use super::*;

#[tokio::test]
async fn sigterm_and_sigint_end_the_children_and_release_their_todos() {
    let shop = Shop::open().await;
    let ids = [shop.add().await, shop.add().await];
    for (round, stop) in [Signal::TERM, Signal::INT].into_iter().enumerate() {
        shop.write("pids", "");
        let work = shop.start("--concurrency 3", &format!("trap 'exit 0' TERM; {HANG}"));
        let pids = shop.pids(4).await;
        signal(&work, stop);
        assert_eq!(exit_code(work).await, Some(0));
        assert!(shop.is_clear_of(&pids));
        for id in &ids {
            assert_eq!(shop.outcomes(id).await, vec!["released"; round + 1]);
            assert_eq!(shop.todo(id).await["attempt"], 0);
        }
    }
}

#[tokio::test]
async fn sigkill_leaves_no_process_and_the_todo_comes_back() {
    let shop = Shop::open().await;
    let id = shop.add().await;
    let work = shop.start("", HANG);
    let pids = shop.pids(2).await;
    signal(&work, Signal::KILL);
    eventually("the children gone", async || {
        shop.is_clear_of(&pids).then_some(())
    })
    .await;
    shop.server.advance(301).await;
    shop.run("--once", "true").await.ok();
    assert_eq!(shop.outcomes(&id).await, ["lease_expired", "completed"]);
}

#[tokio::test]
async fn a_lost_lease_ends_the_child() {
    let shop = Shop::open().await;
    let id = shop.add().await;
    let work = shop.start("--once --lease-ttl 2s", HANG);
    let pids = shop.pids(2).await;
    shop.server.advance(60).await;
    shop.endpoint.ok("claim", json!({"id": id})).await;
    assert_eq!(exit_code(work).await, Some(0));
    assert!(shop.is_clear_of(&pids));
    assert_eq!(shop.outcomes(&id).await, ["lease_expired", "open"]);
}

#[tokio::test]
async fn a_lease_that_runs_out_while_the_server_is_away_ends_the_child() {
    let shop = Shop::open().await;
    shop.add().await;
    let work = shop.start("--once --lease-ttl 1s", HANG);
    let pids = shop.pids(2).await;
    shop.server.kill().await;
    assert_eq!(exit_code(work).await, Some(0));
    assert!(shop.is_clear_of(&pids));
    shop.run("--drain", "true")
        .await
        .fails(4, "no answer from Switchboard");
}

#[tokio::test]
async fn work_done_during_a_restart_is_kept_and_work_goes_on() {
    let shop = Shop::open().await;
    let first = shop.add().await;
    let _work = shop.start("", AWAIT_GO);
    shop.pids(1).await;
    shop.server.kill().await;
    shop.write("go", "");
    shop.hear("Will keep trying").await;
    shop.server.resume().await;
    shop.until_done(&first).await;
    assert_eq!(shop.outcomes(&first).await, ["completed"]);

    shop.server.stop().await;
    shop.server.resume().await;
    shop.until_done(&shop.add().await).await;
}

#[tokio::test]
async fn a_rotated_key_is_read_from_the_file_and_a_dead_one_ends_work() {
    let mut shop = Shop::open().await;
    let work = shop.start("", "true");
    shop.until_done(&shop.add().await).await;
    shop.rotate().await;
    shop.save_key();
    shop.until_done(&shop.add().await).await;

    shop.rotate().await;
    assert_eq!(exit_code(work).await, Some(1));
    assert!(shop.read("said").contains("unauthorized") && !shop.read("said").contains("sbk_"));
}

#[tokio::test]
async fn a_key_in_its_grace_is_not_used_for_new_claims() {
    let shop = Shop::open().await;
    let (first, second) = (
        shop.add().await,
        shop.endpoint.deliver(json!({"n": 2})).await,
    );
    let work = shop.start("--drain", AWAIT_GO);
    shop.pids(1).await;
    shop.server
        .cli(&format!(
            "endpoint rotate {} --env-file endpoint.env --grace 1h -y",
            shop.endpoint.slug
        ))
        .await
        .ok();
    shop.write("go", "");
    assert_eq!(exit_code(work).await, Some(0));
    let key_of = async |id| text(&shop.todo(id).await["attempts"][0]["credential_id"]);
    assert_ne!(key_of(&first).await, key_of(&second).await);
}

#[tokio::test]
async fn after_a_release_nothing_runs_for_five_seconds_though_a_claim_was_waiting() {
    let shop = Shop::open().await;
    let id = shop.add().await;
    let _work = shop.start(
        "--concurrency 2",
        "[ -e tried ] || { touch tried; exit 75; }",
    );
    shop.until_done(&id).await;
    let todo = shop.todo(&id).await;
    let attempts = todo["attempts"].as_array().unwrap();
    assert!(
        seconds_between(
            &attempts.last().unwrap()["claimed_at"],
            &attempts[0]["claimed_at"]
        )
        .unwrap()
            >= 5.0
    );
    assert!(attempts.len() <= 3 && todo["attempt"] == 1, "{todo}");
}

#[tokio::test]
async fn the_third_failure_in_a_row_spares_the_rest_of_the_backlog() {
    let shop = Shop::open().await;
    for _ in 0..5 {
        shop.add().await;
    }
    let work = shop.start("--drain", "exit 1");
    shop.hear("Waiting 5s").await;
    signal(&work, Signal::TERM);
    assert_eq!(exit_code(work).await, Some(0));
    let todos = shop.endpoint.ok("list_todos", json!({})).await;
    assert_eq!(
        texts(&todos["todos"], "state"),
        ["pending", "pending", "failed", "failed", "failed"]
    );
}

#[tokio::test]
async fn drain_works_one_queue_so_many_at_a_time() {
    let shop = Shop::with(json!({"queue": "inbox", "queues": ["later"]})).await;
    let push = format!("POST /endpoints/{}/todos", shop.endpoint.slug);
    shop.server
        .api(&push, json!({"title": "Not now", "queue": "later"}))
        .await
        .ok();
    for _ in 0..7 {
        shop.add().await;
    }
    let count = async |state| {
        texts(
            &shop
                .endpoint
                .ok("list_todos", json!({"state": state}))
                .await["todos"],
            "id",
        )
        .len()
    };
    let work = shop.start("--drain -q inbox --concurrency 3", AWAIT_GO);
    shop.pids(3).await;
    assert_eq!(count("claimed").await, 3);
    shop.write("go", "");
    assert_eq!(exit_code(work).await, Some(0));
    assert_eq!((count("done").await, count("pending").await), (7, 1));
}

#[tokio::test]
async fn a_grant_that_is_too_narrow_is_refused_before_any_claim_with_the_command_that_mends_it() {
    let shop = Shop::with(json!({"verbs": ["list_todos", "claim_next", "complete", "fail"]})).await;
    shop.add().await;
    let mend = format!(
        "endpoint edit {} --add-verbs release,heartbeat",
        shop.endpoint.slug
    );
    shop.run("", "true").await.fails(1, &mend);
    assert_eq!(
        shop.endpoint.ok("list_todos", json!({})).await["todos"][0]["attempt"],
        0
    );
    shop.server.cli(&mend).await.ok();
    shop.run("--once", "true").await.ok();
    shop.run("-q elsewhere", "true").await.fails(1, "elsewhere");
}
