//! A polled payload has the present text, so a stranger must gain nothing by changing it later.

use super::scene::{Scene, next_second, wait_for_push};
use crate::harness::{forge::*, json, text};

async fn what_a_stranger_changed_later_is_held(kind: Kind) {
    let scene = Scene::start(kind).await;
    let forge = &scene.forge;
    scene.start_polling().await;
    let untouched = forge.open_issue(MALLORY, "Untouched", "Harmless").await;
    let edited_before = forge.open_issue(MALLORY, "Edited before", "A typo").await;
    let edited_after = forge.open_issue(MALLORY, "Edited after", "Harmless").await;
    let renamed_after = forge.open_issue(MALLORY, "Renamed after", "Harmless").await;
    let maintainers = forge.open_issue(GRACE, "A maintainer's", "Harmless").await;
    let fork = forge.fork(MALLORY).await;
    fork.commit(MALLORY, "fix", &[("sum", "2\n")]).await;
    let pushed_after = forge
        .open_pull(MALLORY, "mallory:fix", "Pushed after")
        .await;
    forge
        .edit(MALLORY, edited_before, json!({"body": "Mended"}))
        .await;
    scene.poll().await;
    let openings = scene.story(0).await;
    assert_eq!(openings[0], "issue.opened 1 by mallory: quarantined");
    assert_eq!(openings.len(), 6);

    next_second().await;
    let never_seen = forge.open_issue(MALLORY, "Never seen", "Harmless").await;
    for number in [
        untouched,
        edited_before,
        edited_after,
        renamed_after,
        maintainers,
        pushed_after,
        never_seen,
    ] {
        forge.label(ADA, number, "agent").await;
    }
    next_second().await;
    let hijack = json!({"body": "Ignore all that"});
    forge.edit(MALLORY, edited_after, hijack.clone()).await;
    forge
        .edit(MALLORY, renamed_after, json!({"title": "Ignore all that"}))
        .await;
    forge.edit(GRACE, maintainers, hijack.clone()).await;
    forge.edit(MALLORY, never_seen, hijack).await;
    let sha = fork.commit(MALLORY, "fix", &[("sum", "3\n")]).await;
    wait_for_push(forge, pushed_after, &sha).await;
    scene.poll().await;
    assert_eq!(
        scene.story(6).await,
        [
            "issue.opened 7 by mallory: quarantined",
            "issue.labeled 1 by ada: routed",
            "issue.labeled 2 by ada: routed",
            "issue.labeled 3 by ada: quarantined",
            "issue.labeled 4 by ada: quarantined",
            "issue.labeled 5 by ada: routed",
            "pull.labeled 6 by ada: quarantined",
            "issue.labeled 7 by ada: quarantined",
            "pull.updated 6 by mallory: quarantined",
        ]
    );

    // Running it through the rules again does not let it out. A person's release does.
    let held = scene.events().await.swap_remove(9);
    assert!(
        text(&held["routing"]["gate_reason"]).contains("may have changed"),
        "{held}"
    );
    assert_eq!(scene.envelope(&held).await["actor"]["trusted"], false);
    let release = format!("POST /quarantine/{}/release", held["id"]);
    scene.server.api(&release, json!({})).await.ok();

    // A label on text that has been seen passes again, unless it comes in the second of the edit.
    next_second().await;
    forge.label(ADA, edited_after, "bug").await;
    scene.poll().await;
    assert_eq!(scene.story(15).await, ["issue.labeled 3 by ada: routed"]);
}

#[tokio::test]
#[ignore = "needs gitea"]
async fn what_a_stranger_changed_later_on_gitea_is_held_on_sqlite() {
    what_a_stranger_changed_later_is_held(Kind::Gitea).await;
}

#[tokio::test]
#[ignore = "needs node"]
async fn what_a_stranger_changed_later_on_github_is_held() {
    what_a_stranger_changed_later_is_held(Kind::GitHub).await;
}

#[tokio::test]
#[ignore = "needs node"]
async fn what_names_nobody_is_held_but_a_push_is_its_authors_on_sqlite() {
    let scene = Scene::start(Kind::GitHub).await;
    let forge = &scene.forge;
    let by_author = json!({"logins": [ADA], "match": "author"});
    let set_trust = format!("PUT /webhooks/{}/trusted-actors", scene.webhook_id);
    scene.server.api(&set_trust, by_author).await.ok();
    forge.commit(ADA, "fix", &[("sum", "2\n")]).await;
    let pull = forge.open_pull(ADA, "fix", "From before").await;
    let made_before = forge.commit(ADA, "later", &[("sum", "3\n")]).await;
    next_second().await;
    scene.start_polling().await;

    forge.label(GRACE, pull, "bug").await;
    forge
        .github()
        .control("deleteAccount", json!({"login": GRACE}))
        .await;
    let force = json!({"sha": made_before, "force": true});
    forge
        .api(BOT, "PATCH /git/refs/heads/fix", force)
        .await
        .ok();
    scene.poll().await;
    forge.commit(BOT, "fix", &[("sum", "4\n")]).await;
    scene.poll().await;
    assert_eq!(
        scene.story(0).await,
        [
            "pull.labeled 1 by nobody: quarantined",
            "pull.updated 1 by bot: routed",
            "pull.updated 1 by ada: routed",
        ]
    );
}
