//! What all of GitLab's events share: an action, a project, a sender and labels.

use std::collections::HashSet;

use serde_json::Value;

use crate::sources::{delivery::Lookup, forges::issue::strings_under};

/// Returns the action in the other forges' words, so that one rule serves them all.
pub fn action(payload: &Value) -> Option<&str> {
    let action = match payload.first_text(&["/object_attributes/action", "/action"])? {
        "open" => "opened",
        "close" => "closed",
        "reopen" => "reopened",
        "merge" => "merged",
        "create" => "created",
        "delete" => "deleted",
        "update" if payload["changes"]["labels"].is_object() => "label_updated",
        "update" => "edited",
        other => other,
    };
    Some(action)
}

/// Returns the sender's username, which a push gives in a place of its own.
pub fn sender(payload: &Value) -> Option<&str> {
    let pusher = match payload.get("group_access") {
        // In an event about a group's members, `user_username` is the member.
        Some(_) => None,
        None => payload.identifier("/user_username"),
    };
    payload.identifier("/user/username").or(pusher)
}

/// Returns the sender's username if this id is theirs.
pub fn sender_with_id(payload: &Value, user_id: i64) -> Option<&str> {
    if payload["user"]["id"] != user_id {
        return None;
    }
    sender(payload)
}

/// Returns the path of the project. An epic belongs to a group, which only its URL names.
pub fn path(payload: &Value) -> Option<&str> {
    if let Some(project) = payload.text("/project/path_with_namespace") {
        return Some(project);
    }
    let url = payload.text("/object_attributes/url")?;
    let (_, from_group) = url.split_once("/groups/")?;
    let (group, _) = from_group.split_once("/-/")?;
    Some(group)
}

/// Returns the names of the labels in `list` that are not in `other_list`.
pub fn labels_only_in(list: &Value, other_list: &Value) -> Vec<String> {
    let others: HashSet<String> = strings_under(other_list, "title").into_iter().collect();
    let mut names = strings_under(list, "title");
    names.retain(|name| !others.contains(name));
    names
}
