use futures_util::future::{join, join_all};

use super::*;

#[tokio::test]
async fn a_runaway_rule_holds_its_delivery_while_others_go_on() {
    let server = Server::start().await;
    let webhook = Webhook::vended(&server, &server.vend(json!({})).await);
    let runaways = [
        ("endless", "last(repeat(1))", &["timeout"][..]),
        (
            "exploding",
            r#"reduce range(64) as $_ ("xxxxxxxx"; . + .)"#,
            &["budget_exhausted", "timeout"],
        ),
        (
            "recursive",
            "def f: 1 + f; f",
            &["budget_exhausted", "timeout"],
        ),
        (
            "nested",
            ".payload | fromjson | error",
            &["budget_exhausted", "error"],
        ),
    ];
    let guarded = |(id, expr, _): &(&str, &str, _)| {
        rule(
            id,
            &format!(r#".kind == "{id}" and ({expr})"#),
            json!({"drop": true}),
        )
    };
    webhook
        .set_rules(runaways.iter().map(guarded).collect())
        .await;
    let neighbour = server.another_owner().await;
    let theirs = Webhook::vended(&neighbour, &neighbour.vend(json!({})).await);
    theirs
        .set_rules(json!([rule("r", "true", json!({"queue": "inbox"}))]))
        .await;

    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let faulting = join_all(
        runaways
            .iter()
            .map(async |(kind, ..)| webhook.signed(kind, kind, &deep).await.ok()),
    );
    let ordinary = join_all(
        [&theirs, &webhook]
            .repeat(4)
            .into_iter()
            .map(|to| to.deliver("push", json!({}))),
    );
    let (faulted, ordinary) = join(faulting, ordinary).await;
    assert!(
        ordinary.iter().all(|answer| answer["created"] == 1),
        "{ordinary:?}"
    );
    for (answer, (id, _, causes)) in faulted.iter().zip(runaways) {
        let event = webhook.event(answer).await;
        let trace = &event["routing"];
        assert_eq!(
            [
                &event["disposition"],
                &trace["stage"],
                &trace["faults"][0]["rule_id"]
            ],
            ["faulted", "fault", id]
        );
        assert!(
            answer["quarantined"] == true && causes.iter().any(|cause| trace["cause"] == *cause),
            "{trace}"
        );
    }

    webhook.set_rules(json!([])).await;
    server
        .cli(&format!(
            "quarantine release --webhook {} --reason rule_fault -y",
            webhook.id
        ))
        .await
        .ok();
    assert_eq!(
        server
            .db
            .count("events WHERE disposition <> 'routed'")
            .await,
        0
    );
}

/// The server's children.
#[cfg(target_os = "linux")]
pub(super) fn workers(server: &Server) -> Vec<i32> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", server.pid())).unwrap();
    let children = threads
        .filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("children")).ok());
    children
        .collect::<String>()
        .split_whitespace()
        .map(|pid| pid.parse().unwrap())
        .collect()
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_worker_has_none_of_the_servers_environment_and_one_that_is_killed_loses_no_delivery() {
    use rustix::process::{Pid, Signal, kill_process};

    let server = Server::start().await;
    let endpoint = server.vend(json!({})).await;
    let webhook = Webhook::vended(&server, &endpoint);
    webhook.deliver("push", json!({})).await;
    assert!(
        workers(&server).is_empty(),
        "without rules no worker is needed"
    );

    let rules = json!([rule("r", "true", json!({"queue": "inbox"}))]);
    webhook.set_rules(rules).await;
    for busy in [false, true] {
        let [worker] = workers(&server)[..] else {
            panic!("not one worker: {:?}", workers(&server))
        };
        assert_eq!(
            std::fs::read(format!("/proc/{worker}/environ")).unwrap(),
            b"MIMALLOC_ARENA_RESERVE=32MiB\0"
        );
        let signal = |signal| kill_process(Pid::from_raw(worker).unwrap(), signal).unwrap();
        // A stopped worker is handed the job and cannot finish it.
        signal(if busy { Signal::STOP } else { Signal::KILL });
        let has_stopped = || {
            let mut threads = std::fs::read_dir(format!("/proc/{worker}/task")).unwrap();
            threads.all(|thread| {
                std::fs::read_to_string(thread.unwrap().path().join("stat"))
                    .unwrap()
                    .contains(") T ")
            })
        };
        eventually("the worker stopped", async || {
            (!busy || has_stopped()).then_some(())
        })
        .await;
        let kill = async {
            if busy {
                let pipe = std::fs::File::open(format!("/proc/{worker}/fd/0")).unwrap();
                eventually("the job in the pipe", async || {
                    (rustix::io::ioctl_fionread(&pipe).unwrap() > 0).then_some(())
                })
                .await;
                drop(pipe);
                signal(Signal::KILL);
            }
        };
        let (answer, ()) = join(webhook.deliver("push", json!({})), kill).await;
        assert_eq!(webhook.event(&answer).await["routing"]["stage"], "rule");
        assert_ne!(workers(&server), [worker]);
    }
    assert_eq!(todos(&endpoint).await.len(), 3);
}
