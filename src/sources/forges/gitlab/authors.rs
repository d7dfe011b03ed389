//! Whose text a payload of GitLab carries.
//!
//! GitLab marks whatever someone wrote with an `author_id`, so the whole payload is searched for
//! those. It gives no names with them: an author other than the sender is named like `#42`. A post
//! without an author is a [`Doubt`]. The sender is an author too, unless the event is known to
//! leave the text as it was.

use serde_json::Value;

use super::common::{sender, sender_with_id};
use crate::{
    base::json::Outline,
    sources::{
        authorship::{Authorship, Doubt},
        delivery::Lookup,
    },
};

/// The names of things that someone wrote, both as kinds of event and as top-level keys. The first
/// that an event has gives its main author.
const POSTS: &[&str] = &[
    "note",
    "issue",
    "work_item",
    "merge_request",
    "snippet",
    "project_snippet",
];

/// The top-level keys under which an event may point at a user.
const USER_KEYS: &[&str] = &["user", "user_id", "user_name", "user_username"];

/// Keys that may hold long lists, and never hold an author.
const LISTS_WITHOUT_AUTHORS: &[&str] = &["commits", "builds"];

/// Actions that bring no text but that of the authors whom the payload names.
const ACTIONS_WITHOUT_EDITS: &[&str] = &[
    "approval",
    "approved",
    "award",
    "close",
    "create",
    "merge",
    "open",
    "reopen",
    "revoke",
    "unapproval",
    "unapproved",
];

/// What an `update` can change without touching any text.
const CHANGES_WITHOUT_TEXT: &[&str] = &[
    "assignees",
    "closed_at",
    "confidential",
    "discussion_locked",
    "due_date",
    "health_status",
    "labels",
    "merge_status",
    "milestone_id",
    "relative_position",
    "reviewers",
    "severity",
    "state_id",
    "time_change",
    "time_estimate",
    "total_time_spent",
    "updated_at",
    "updated_by_id",
    "weight",
];

pub fn authorship(payload: &Outline) -> Authorship {
    let mut found = Authorship {
        sender: sender(payload).map(String::from),
        ..Authorship::default()
    };
    let Some(members) = payload.as_object() else {
        found.add_doubt(Doubt::UnknownFormat);
        return found;
    };
    if !payload.is_complete_apart_from(LISTS_WITHOUT_AUTHORS) {
        found.add_doubt(Doubt::TooLarge);
    }

    // An event that points at someone, but not as its sender, must not pass as naming nobody.
    let mentions_user = USER_KEYS.iter().any(|key| !payload[key].is_null());
    if found.sender.is_none() && mentions_user {
        found.add_doubt(Doubt::UnnamedAuthor);
    }

    let kind = payload.text("/object_kind").unwrap_or_default();
    if POSTS.contains(&kind) {
        add_author_of_post(&mut found, &payload["object_attributes"], payload);
    }
    for key in POSTS {
        let post = &payload[key];
        if post.is_object() && !is_own_branch_of_pipeline(kind, post) {
            add_author_of_post(&mut found, post, payload);
        }
    }
    for (key, member) in members {
        // `changes` repeats fields of the event's object, each as its old and its new value.
        if key != "changes" {
            search(&mut found, member, payload);
        }
    }
    found.sender_wrote = found.author.is_none() || may_change_text(payload);
    found
}

/// A pipeline gives its merge request's title and no author. Only a project's members can open one
/// from a branch of the project itself, so that pipeline goes by its sender.
fn is_own_branch_of_pipeline(kind: &str, merge_request: &Value) -> bool {
    let source_project = merge_request.integer("/source_project_id");
    kind == "pipeline"
        && source_project.is_some()
        && source_project == merge_request.integer("/target_project_id")
}

fn add_author_of_post(found: &mut Authorship, post: &Value, payload: &Value) {
    match post.get("author_id") {
        Some(author_id) => add_author(found, author_id, payload),
        None => found.add_doubt(Doubt::UnnamedAuthor),
    }
}

/// Finds the authors in `value`, at any depth.
fn search(found: &mut Authorship, value: &Value, payload: &Value) {
    match value {
        Value::Array(elements) => {
            for element in elements {
                search(found, element, payload);
            }
        }
        Value::Object(members) => {
            if let Some(author_id) = members.get("author_id") {
                add_author(found, author_id, payload);
            }
            for member in members.values() {
                search(found, member, payload);
            }
        }
        _ => {}
    }
}

fn add_author(found: &mut Authorship, author_id: &Value, payload: &Value) {
    let Some(id) = author_id.as_i64() else {
        let doubt = if author_id.is_null() {
            Doubt::DeletedAuthor
        } else {
            Doubt::UnnamedAuthor
        };
        found.add_doubt(doubt);
        return;
    };
    match sender_with_id(payload, id) {
        Some(username) => found.add_author(username),
        None => found.add_author(&format!("#{id}")),
    }
}

fn may_change_text(payload: &Value) -> bool {
    let object = &payload["object_attributes"];
    let action = object.text("/action").unwrap_or_default();
    if action != "update" {
        return !ACTIONS_WITHOUT_EDITS.contains(&action);
    }
    // A push to a merge request has `oldrev`, and the edit of a comment lists no changes.
    let has_new_commits = !object["oldrev"].is_null();
    let Some(changes) = payload["changes"].as_object() else {
        return true;
    };
    let is_harmless = |field: &String| CHANGES_WITHOUT_TEXT.contains(&field.as_str());
    has_new_commits || changes.is_empty() || !changes.keys().all(is_harmless)
}
