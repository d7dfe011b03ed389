//! Whose text each forge's events carry. The sender is always sam.

use serde_json::value::to_raw_value;

use super::*;

/// Lists everyone who must be trusted under `--match author`, and then any doubt.
fn required(source: Source, payload: &Value) -> String {
    let outline = Outline::of(&to_raw_value(payload).unwrap());
    let authorship = source.authorship(&outline).unwrap();
    let mut names: Vec<String> = authorship.author.into_iter().collect();
    names.extend(authorship.other_authors);
    if authorship.sender_wrote {
        names.push("+sender".into());
    }
    names.extend(authorship.doubt.map(|doubt| format!("{doubt:?}")));
    names.join(" ")
}

#[track_caller]
fn assert_github(source: Source, cases: &[(Value, &str)]) {
    for (payload, expected) in cases {
        let mut payload = payload.clone();
        payload["sender"] = account("sam");
        payload["repository"] = json!({"full_name": "acme/app", "owner": account("acme")});
        assert_eq!(required(source, &payload), *expected, "{payload}");
    }
}

#[track_caller]
fn assert_gitlab(cases: &[(Value, &str)]) {
    for (payload, expected) in cases {
        let mut payload = payload.clone();
        payload["user"] = json!({"id": 1, "username": "sam"});
        assert_eq!(required(Source::Gitlab, &payload), *expected, "{payload}");
    }
}

fn account(login: &str) -> Value {
    json!({"login": login, "id": 9, "full_name": "As Gitea gives it"})
}

fn post(login: &str) -> Value {
    json!({"body": "words", "user": account(login)})
}

#[test]
#[rustfmt::skip]
fn every_author_is_found_wherever_the_text_stands() {
    let ada = post("ada");
    let eve = post("eve");
    assert_github(Source::Github, &[
        (json!({"action": "created", "issue": eve, "comment": ada}), "ada eve"),
        (json!({"action": "answered", "answer": eve, "discussion": ada}), "ada eve"),
        (json!({"action": "unanswered", "old_answer": eve, "discussion": ada}), "ada eve"),
        (json!({"action": "resolved", "thread": {"comments": [ada, eve]}, "pull_request": ada}), "ada eve"),
        (json!({"action": "completed", "workflow_run": {"actor": account("eve"), "triggering_actor": account("ada")}}),
            "eve ada +sender"),
        (json!({"action": "completed", "workflow_run": {"actor": account("ada"),
            "head_repository": {"full_name": "eve/app", "owner": account("eve")}}}), "ada eve +sender"),
        (json!({"action": "opened", "pull_request": {"user": account("ada"),
            "head": {"repo": {"full_name": "eve/app", "owner": account("eve")}}}}), "ada eve"),
        (json!({"action": "created", "personal_access_token_request": {"owner": account("eve")}}), "eve +sender"),
        (json!({"action": "completed", "workflow_job": {}, "deployment": {"creator": account("ada")}}), "ada +sender"),
        (json!({"action": "sub_issue_added", "parent_issue": ada, "sub_issue": eve}), "ada eve +sender"),
        (json!({"action": "blocked_by_added", "blocked_issue": ada, "blocking_issue": eve}), "ada eve +sender"),
        (json!({"action": "transferred", "issue": ada, "changes": {"new_issue": eve}}), "ada eve"),
        (json!({"action": "requested", "pull_requests": [eve]}), "eve +sender"),
        (json!({"action": "published", "release": {"author": account("ada"), "assets": [{"uploader": account("eve")}]}}),
            "ada eve +sender"),
        (json!({"action": "closed", "milestone": {"creator": account("eve")}}), "eve +sender"),
        (json!({"action": "dismissed", "alert": {"dismissed_by": account("eve"), "dismissed_comment": "words"}}), "eve +sender"),
        (json!({"action": "created", "not_yet_invented": {"drafted_by": account("eve")}}), "eve +sender"),
    ]);
}

#[test]
#[rustfmt::skip]
fn text_without_a_known_author_is_a_doubt() {
    let ada = post("ada");
    let long_thread = vec![post("ada"); 5000];
    assert_github(Source::Github, &[
        (json!({"action": "created", "comment": ada, "issue": {"user": null}}), "ada DeletedAuthor"),
        (json!({"action": "created", "comment": post("ghost"), "issue": ada}), "ada DeletedAuthor"),
        (json!({"action": "submitted", "review": {"user": null}, "pull_request": ada}), "ada DeletedAuthor"),
        (json!({"action": "completed", "workflow_run": {"actor": null}}), "+sender DeletedAuthor"),
        (json!({"action": "created", "comment": ada, "issue": {"title": "words"}}), "ada UnnamedAuthor"),
        (json!({"action": "created", "comment": ada, "issue": {"user": "ada"}}), "ada UnnamedAuthor"),
        (json!({"action": "created", "comment": ada, "issue": post("a\u{202e}da")}), "ada UnnamedAuthor"),
        (json!({"action": "created", "not_yet_invented": [{"body": "words"}]}), "+sender UnnamedAuthor"),
        (json!({"action": "completed", "workflow_run": {"event": "issue_comment", "actor": account("ada")}}),
            "ada +sender UnnamedAuthor"),
        (json!({"workflow_run": {"event": "pull_request_review", "pull_requests": [],
            "head_repository": {"full_name": "acme/app"}}}), "+sender UnnamedAuthor"),
        (json!({"workflow_run": {"event": "pull_request_target", "head_repository": null}}), "+sender DeletedAuthor"),
        (json!({"action": "opened", "issue": "words"}), "+sender UnknownFormat"),
        (json!({"action": "resolved", "pull_request": ada, "thread": {"comments": long_thread}}), "ada TooLarge"),
    ]);
    for source in [Source::Github, Source::Gitlab] {
        assert_eq!(required(source, &json!("not JSON")), "UnknownFormat");
    }
}

#[test]
#[rustfmt::skip]
fn the_sender_is_an_author_of_edits_pushes_and_events_without_one() {
    let ada = post("ada");
    let commit = json!({"author": {"name": "Ada", "username": "ada"}, "committer": {"username": "web-flow"}});
    assert_github(Source::Github, &[
        (json!({"action": "labeled", "issue": ada}), "ada"),
        (json!({"action": "edited", "issue": ada, "changes": {"body": {"from": "words"}}}), "ada +sender"),
        (json!({"action": "synchronize", "pull_request": ada}), "ada +sender"),
        (json!({"action": "not_yet_invented", "pull_request": ada}), "ada +sender"),
        (json!({"action": "created", "starred_at": "2026-03-02T10:00:00Z"}), "+sender"),
        (json!({"commits": [commit], "head_commit": commit, "pusher": {"name": "sam"}}), "ada +sender"),
        (json!({"commits": [{"author": {"name": "No account"}}]}), "+sender"),
        (json!({"commits": vec![&commit; 5000]}), "+sender"),
        (json!({"state": "success", "commit": {"author": null}}), "+sender"),
        (json!({"action": "deploy", "client_payload": {"user": null, "body": "words"}}), "+sender"),
    ]);
}

#[test]
#[rustfmt::skip]
fn people_who_are_only_mentioned_are_no_authors() {
    let eve = account("eve");
    let milestone = json!({"number": 1, "title": "v1", "creator": eve});
    let pull_request = json!({
        "user": account("ada"), "assignee": null, "assignees": [eve], "requested_reviewers": [eve], "merged_by": eve,
        "milestone": milestone, "labels": [{"name": "bug"}], "auto_merge": {"enabled_by": eve, "commit_message": null},
        "base": {"user": account("acme")}, "performed_via_github_app": {"owner": eve},
    });
    assert_github(Source::Github, &[
        (json!({"action": "milestoned", "pull_request": pull_request, "milestone": milestone}), "ada"),
        (json!({"action": "review_requested", "pull_request": pull_request, "requested_reviewer": eve}), "ada"),
        (json!({"action": "published", "package": {"owner": eve}, "comment": "the sender's"}), "+sender"),
        (json!({"action": "added", "member": eve, "organization": account("acme")}), "+sender"),
    ]);
}

#[test]
#[rustfmt::skip]
fn gitea_differs_in_its_reviews_and_its_imports() {
    let ada = post("ada");
    let imported = json!({"user": account("ada"), "original_author": "eve"});
    assert_github(Source::Gitea, &[
        (json!({"action": "reviewed", "review": {"content": "words"}, "pull_request": ada}), "sam ada +sender"),
        (json!({"action": "opened", "review": null, "requested_reviewer": null, "pull_request": ada}), "ada"),
        (json!({"action": "synchronized", "pull_request": ada}), "ada +sender"),
        (json!({"action": "closed", "issue": post("Ghost")}), "+sender DeletedAuthor"),
        (json!({"action": "closed", "issue": imported}), "ada UnnamedAuthor"),
    ]);
}

#[test]
#[rustfmt::skip]
fn gitlab_authors_are_found_by_their_ids() {
    let emoji = json!({"user_id": 1, "action": "award"});
    let by = |id: i64| json!({"author_id": id});
    let pipeline = |source_project: i64| json!({
        "object_kind": "pipeline", "merge_request": {"source_project_id": source_project, "target_project_id": 1},
    });
    assert_gitlab(&[
        (json!({"object_kind": "note", "object_attributes": {"author_id": 1, "action": "create"}, "snippet": by(7)}),
            "sam #7"),
        (json!({"object_kind": "emoji", "object_attributes": emoji, "issue": by(1), "note": by(7)}), "#7 sam"),
        (json!({"object_kind": "emoji", "object_attributes": emoji, "project_snippet": by(7)}), "#7"),
        (json!({"object_kind": "not_yet_invented", "things": [by(7)]}), "#7 +sender"),
        (json!({"object_kind": "emoji", "note": {"author_id": null}}), "+sender DeletedAuthor"),
        (json!({"object_kind": "issue", "object_attributes": {"title": "words"}}), "+sender UnnamedAuthor"),
        (json!({"object_kind": "wiki_page", "object_attributes": {"action": "create"}}), "+sender"),
        (pipeline(1), "+sender"),
        (pipeline(2), "+sender UnnamedAuthor"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_gitlab_update_is_an_edit_unless_its_changes_hold_no_text() {
    let update = |changes: Value, oldrev: Value| json!({
        "object_kind": "merge_request", "changes": changes,
        "object_attributes": {"author_id": 7, "action": "update", "oldrev": oldrev},
    });
    assert_gitlab(&[
        (update(json!({"labels": {}, "updated_at": {}}), Value::Null), "#7"),
        (update(json!({"labels": {}, "description": {}}), Value::Null), "#7 +sender"),
        (update(json!({"updated_at": {}}), json!("0123abc")), "#7 +sender"),
        (update(Value::Null, Value::Null), "#7 +sender"),
    ]);
}

#[test]
fn a_sender_is_named_exactly_or_not_at_all() {
    for (source, payload, sender) in [
        (
            Source::Github,
            json!({"sender": {"login": "sam "}}),
            Some("sam "),
        ),
        (Source::Github, json!({"sender": {"login": ["sam"]}}), None),
        (Source::Gitlab, json!({"user_username": "sam"}), Some("sam")),
        (
            Source::Gitlab,
            json!({"user_username": "sam", "group_access": "Guest"}),
            None,
        ),
        (Source::Gitlab, json!({"object_kind": "release"}), None),
        (
            Source::Cairn,
            json!({"data": {"actor_id": "sam", "on_behalf_of": "pat"}}),
            Some("sam"),
        ),
    ] {
        let authorship = source.authorship(&payload.into()).unwrap();
        assert_eq!(authorship.sender.as_deref(), sender);
    }
}

#[test]
fn an_event_that_points_at_a_user_does_not_name_nobody() {
    for (payload, names_nobody) in [
        (json!({"object_kind": "release"}), true),
        (json!({"object_kind": "build", "user": {"id": 7}}), false),
        (
            json!({"user_username": "eve", "group_access": "Guest"}),
            false,
        ),
    ] {
        let authorship = Source::Gitlab.authorship(&payload.into()).unwrap();
        assert_eq!(authorship.names_nobody(), names_nobody);
    }
}

#[test]
fn exactly_the_sources_with_a_gate_have_authors() {
    for source in Source::VARIANTS {
        assert_eq!(
            source.authorship(&Outline::default()).is_some(),
            source.has_gate()
        );
    }
}
