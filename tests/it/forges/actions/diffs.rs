//! A proposal as a diff.

use super::desk::Desk;
use crate::harness::{forge::*, *};

async fn a_diff_is_against_the_pinned_commit_and_leaves_nothing_out(kind: Kind) {
    let desk = Desk::start(kind).await;
    let old_files = [("src/a.txt", "one\ntwo\n"), ("old.txt", "old\n")];
    desk.forge.commit(ADA, "main", &old_files).await;
    let endpoint = desk
        .vend(json!({"needs_approval": ["propose_change"]}))
        .await;
    let held = desk.claim(&endpoint, desk.issue).await;
    let files = json!([
        {"path": "src/a.txt", "content": "one\n2\u{202e}\n"},
        {"path": "old.txt", "delete": true},
        {"path": "text", "content_base64": "aGkK"},
        {"path": "binary", "content_base64": "//4="},
    ]);
    let action = held
        .stage(
            "propose_change",
            json!({"title": "Mend it", "files": files}),
        )
        .await;
    held.complete().await;
    desk.forge.commit(ADA, "main", &[("text", "later\n")]).await;

    let file = async |path: &str| {
        let route = format!("/actions/{action}/diff?path={path}");
        desk.server.get(&route).await["files"][0].take()
    };
    for (path, change, patch) in [
        (
            "src/a.txt",
            "changed",
            "@@ -1,2 +1,2 @@\n one\n-two\n+2\u{202e}\n",
        ),
        ("old.txt", "deleted", "@@ -1,1 +0,0 @@\n-old\n"),
        ("text", "added", "@@ -0,0 +1,1 @@\n+hi\n"),
    ] {
        let diff = file(path).await;
        assert_eq!([&diff["change"], &diff["patch"]], [change, patch], "{diff}");
    }
    assert_eq!(file("binary").await["binary_bytes"], 2);
    let printed = desk.server.cli(&format!("action diff {action}")).await.ok();
    assert!(printed.contains(r"+2\u{202e}"), "{printed}");

    desk.server
        .api("DELETE /connections/forge", Value::Null)
        .await
        .ok();
    let uncompared = file("src/a.txt").await;
    assert!(uncompared["not_compared"].is_string(), "{uncompared}");
    assert_eq!(uncompared["patch"], "@@ -0,0 +1,2 @@\n+one\n+2\u{202e}\n");
}

#[tokio::test]
#[ignore = "needs node"]
async fn a_diff_is_read_from_github() {
    a_diff_is_against_the_pinned_commit_and_leaves_nothing_out(Kind::GitHub).await;
}

#[tokio::test]
#[ignore = "needs gitea"]
async fn a_diff_is_read_from_gitea_on_sqlite() {
    a_diff_is_against_the_pinned_commit_and_leaves_nothing_out(Kind::Gitea).await;
}
