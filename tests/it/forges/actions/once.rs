//! Exactly once: through lost answers, `kill -9` and a second node.

use std::time::Duration;

use futures_util::future::join_all;
use proptest::test_runner::TestRunner;

use super::desk::{Desk, one_file};
use crate::harness::{crash::draw, forge::*, *};

fn posts(desk: &Desk) -> usize {
    desk.proxy
        .requests()
        .iter()
        .filter(|line| line.starts_with("POST"))
        .count()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs node"]
async fn two_hundred_todos_leave_two_hundred_comments_through_kills_and_lost_answers() {
    let desk = Desk::start(Kind::GitHub).await;
    let endpoint = desk.vend(json!({})).await;
    // SQLite has one node.
    let other_node = match postgres_url() {
        Some(_) => Some(desk.server.another_node().await),
        None => None,
    };
    let nodes: Vec<&Server> = other_node.iter().chain([&desk.server]).collect();
    let mut faults = TestRunner::deterministic();
    desk.proxy.script(move |line| {
        if !line.starts_with("POST") {
            return None;
        }
        match draw(0..11, &mut faults) {
            0 | 1 => Some(Fault::DropAnswer),
            2 => Some(Fault::DropRequest),
            _ => None,
        }
    });

    // Each round kills the nodes a random time after a random number of calls to the forge.
    let mut moments = TestRunner::deterministic();
    for round in 0..8 {
        let stage = async |number| {
            let held = desk.claim(&endpoint, desk.issue).await;
            held.comment(&format!("{round}.{number:02}")).await;
            held
        };
        let held = join_all((0..25).map(stage)).await;
        let goal = posts(&desk) + draw(0..20, &mut moments);
        join_all(held.iter().map(|held| held.complete())).await;
        eventually("calls to the forge", async || {
            (posts(&desk) >= goal).then_some(())
        })
        .await;
        let delay = draw(0..20_000, &mut moments) as u64;
        tokio::time::sleep(Duration::from_micros(delay)).await;
        join_all(nodes.iter().map(|node| node.kill())).await;
        desk.server.advance(25).await;
        join_all(nodes.iter().map(|node| node.resume())).await;
    }

    let mut comments = desk.final_comments().await;
    comments.sort();
    let expected: Vec<_> = (0..200)
        .map(|n| format!("{}.{:02}", n / 25, n % 25))
        .collect();
    assert_eq!(comments, expected);
    assert_eq!(
        desk.server.db.count("actions WHERE state = 'sent'").await,
        200
    );
}

#[tokio::test]
#[ignore = "needs node"]
async fn a_restart_finds_its_own_comment_and_not_a_strangers_copy_of_the_marker() {
    let desk = Desk::start(Kind::GitHub).await;
    let endpoint = desk.vend(json!({})).await;
    desk.proxy.once("POST /comments", Fault::HangAfter);
    let action = desk.comment(&endpoint, "a").await;
    let posted = eventually("the comment", async || {
        desk.forge.comments(desk.issue).await.pop()
    })
    .await;
    desk.server.kill().await;
    desk.server.advance(21).await;
    desk.server.resume().await;
    assert_eq!(
        desk.ends_as(&action, "sent").await["url"],
        posted["html_url"]
    );

    desk.proxy.once(
        "POST /comments",
        Fault::answer(503, &[("retry-after", "60")], ""),
    );
    let action = desk.comment(&endpoint, "b").await;
    desk.trouble_of(&action).await;
    let guessed = "<!-- switchboard:guessed -->";
    let set_marker = format!("UPDATE actions SET marker = '{guessed}' WHERE id = '{action}'");
    desk.server.db.execute(&set_marker).await;
    desk.forge
        .comment(MALLORY, desk.issue, &format!("copy\n\n{guessed}"))
        .await;
    desk.server.advance(61).await;
    assert_eq!(desk.final_comments().await, ["a", "copy", "b"]);
}

#[tokio::test]
#[ignore = "needs gitea"]
async fn a_proposal_and_a_review_that_are_cut_at_any_step_end_as_one_at_gitea_on_sqlite() {
    cut_at_any_step(Kind::Gitea).await;
}

#[tokio::test]
#[ignore = "needs node"]
async fn a_proposal_and_a_review_that_are_cut_at_any_step_end_as_one_at_github_on_sqlite() {
    cut_at_any_step(Kind::GitHub).await;
}

/// Sends an action, and drops the answer to its write number `step`. Returns false if it had fewer.
async fn send_and_cut(
    desk: &Desk,
    endpoint: &Endpoint,
    number: i64,
    call: (&str, Value),
    step: usize,
) -> bool {
    let held = desk.claim(endpoint, number).await;
    let action = held.stage(call.0, call.1).await;
    let writes = || {
        desk.proxy
            .requests()
            .iter()
            .filter(|line| !line.starts_with("GET"))
            .count()
    };
    let writes_before = writes();
    let mut seen = 0;
    desk.proxy.clear();
    desk.proxy.script(move |line| {
        seen += usize::from(!line.starts_with("GET"));
        (seen == step && !line.starts_with("GET")).then_some(Fault::DropAnswer)
    });
    held.complete().await;
    desk.ends_as(&action, "sent").await;
    writes() - writes_before >= step
}

async fn cut_at_any_step(kind: Kind) {
    let desk = Desk::start(kind).await;
    let forge = &desk.forge;
    let endpoint = desk.vend(json!({})).await;
    let base_commits = forge.commits("main").await.len();
    let proposal = |content| ("propose_change", one_file("a.txt", content));
    let mut step = 1;
    while send_and_cut(&desk, &endpoint, desk.issue, proposal("a\n"), step).await {
        step += 1;
    }
    assert!(
        step > 2,
        "a proposal is at least a commit and a pull request"
    );
    let pulls = forge.pulls().await;
    assert_eq!(pulls.len(), step);
    assert_eq!(forge.branches().await.len(), step + 1);
    for pull in &pulls {
        assert_eq!(
            forge.commits(&text(&pull["head"]["ref"])).await.len(),
            base_commits + 1
        );
    }

    let number = pulls[0]["number"].as_i64().unwrap();
    let review = json!({"comments": [{"path": "a.txt", "line": 1, "body": "Why?"}]});
    assert!(send_and_cut(&desk, &endpoint, number, ("add_review", review), 1).await);
    assert_eq!(forge.reviews(number).await.len(), 1);
    assert_eq!(forge.review_comments(number).await.len(), 1);

    let last_write = step - 2;
    send_and_cut(&desk, &endpoint, number, proposal("b\n"), last_write).await;
    assert_eq!(
        forge.commits(&text(&pulls[0]["head"]["ref"])).await.len(),
        base_commits + 2
    );
}

#[tokio::test]
#[ignore = "needs node"]
async fn a_proposal_resumes_after_a_kill_at_any_write_on_sqlite() {
    let desk = Desk::start(Kind::GitHub).await;
    let endpoint = desk.vend(json!({})).await;
    let writes = ["/git/trees", "/git/commits", "/git/refs", "/pulls"];
    for (earlier, write) in writes.into_iter().enumerate() {
        let held = desk.claim(&endpoint, desk.issue).await;
        let action = held.stage("propose_change", one_file("a.txt", "a")).await;
        let goal = posts(&desk) + earlier + 1;
        desk.proxy.once(&format!("POST {write}"), Fault::HangAfter);
        held.complete().await;
        eventually(write, async || (posts(&desk) >= goal).then_some(())).await;
        desk.server.kill().await;
        desk.server.advance(21).await;
        desk.server.resume().await;

        desk.ends_as(&action, "sent").await;
        assert_eq!(desk.forge.pulls().await.len(), earlier + 1, "{write}");
        assert_eq!(desk.forge.branches().await.len(), earlier + 2, "{write}");
    }
}
