//! What all of GitLab's events share: an action, a sender, and users who are known by number.

use serde_json::Value;

use crate::sources::delivery::Lookup;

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
