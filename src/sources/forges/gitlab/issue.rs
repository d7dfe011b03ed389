//! An event about an issue, or about another work item such as a task, in GitHub's words.

use serde_json::Value;

use super::common::{action, labels_only_in, path, sender_with_id};
use crate::sources::{
    delivery::Lookup,
    forges::issue::{Issue, string_or_empty, strings_under},
    source::Source,
};

pub fn issue(payload: &Value) -> Option<Issue> {
    let issue = &payload["object_attributes"];
    let is_issue = matches!(payload.text("/object_kind"), Some("issue" | "work_item"));
    if !is_issue || !issue.is_object() {
        return None;
    }
    let action = action(payload).unwrap_or_default();
    let repo = path(payload).unwrap_or_default();
    let number = issue.integer("/iid").unwrap_or(0);
    let state = match issue["state"].as_str().unwrap_or_default() {
        "opened" => "open",
        other => other,
    };
    let labels = payload.get("labels").unwrap_or(&issue["labels"]);
    Some(Issue {
        provider: Source::Gitlab,
        action: action.into(),
        event_type: "issues".into(),
        repo: repo.into(),
        number,
        title: string_or_empty(&issue["title"]),
        url: string_or_empty(&issue["url"]),
        state: state.into(),
        author: author(payload).unwrap_or_default().into(),
        sender: string_or_empty(&payload["user"]["username"]),
        labels: strings_under(labels, "title"),
        label: changed_label(&payload["changes"]["labels"]),
        body_size: issue["description"].as_str().map_or(0, str::len),
        label_event: action == "label_updated",
        key: Issue::key(Source::Gitlab, repo, number),
    })
}

/// Returns the author's username, which the payload has if the author is the sender or an assignee.
fn author(payload: &Value) -> Option<&str> {
    let id = payload.integer("/object_attributes/author_id")?;
    if let Some(username) = sender_with_id(payload, id) {
        return Some(username);
    }
    let assignees = payload["assignees"].as_array()?;
    let author = assignees.iter().find(|assignee| assignee["id"] == id)?;
    author.identifier("/username")
}

/// Returns the first label that was added, or else the first that was removed.
fn changed_label(change: &Value) -> Option<String> {
    let added = labels_only_in(&change["current"], &change["previous"]);
    let removed = labels_only_in(&change["previous"], &change["current"]);
    added.into_iter().chain(removed).next()
}
