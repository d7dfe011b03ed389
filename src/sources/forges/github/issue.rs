//! An issue event of GitHub or Gitea.

use serde_json::Value;

use crate::sources::{
    delivery::Lookup,
    forges::issue::{Issue, string_or_empty, strings_under},
    source::Source,
};

pub const LABEL_ACTIONS: &[&str] = &["labeled", "unlabeled", "label_updated", "label_cleared"];

pub fn issue(provider: Source, event_type: &str, payload: &Value) -> Option<Issue> {
    let issue = &payload["issue"];
    let is_pull_request = !issue["pull_request"].is_null();
    if !issue.is_object() || is_pull_request {
        return None;
    }
    let action = string_or_empty(&payload["action"]);
    let repo = string_or_empty(&payload["repository"]["full_name"]);
    let number = issue.integer("/number").or(payload.integer("/number"));
    let number = number.unwrap_or(0);
    Some(Issue {
        provider,
        event_type: event_type.into(),
        number,
        title: string_or_empty(&issue["title"]),
        url: string_or_empty(&issue["html_url"]),
        state: string_or_empty(&issue["state"]),
        author: string_or_empty(&issue["user"]["login"]),
        sender: string_or_empty(&payload["sender"]["login"]),
        labels: strings_under(&issue["labels"], "name"),
        label: payload["label"]["name"].as_str().map(String::from),
        body_size: issue["body"].as_str().map_or(0, str::len),
        label_event: LABEL_ACTIONS.contains(&action.as_str()),
        key: Issue::key(provider, &repo, number),
        action,
        repo,
    })
}
