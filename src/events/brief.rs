//! The brief view of a forge's payload: what a person working the item would read, at the same paths.
//!
//! It goes by shapes and not by event kinds, so a kind that does not exist yet is shortened too.

use serde_json::{Map, Value};

const BOOKKEEPING: &[&str] = &[
    "node_id",
    "gravatar_id",
    "_links",
    "reactions",
    "permissions",
    "verification",
    "tree_id",
    "color",
    "badge_url",
    "diff_url",
    "patch_url",
    "upload_url",
    "updated_at",
];
const USER: &[&str] = &["login"];
const REPOSITORY: &[&str] = &[
    "full_name",
    "path_with_namespace",
    "html_url",
    "web_url",
    "default_branch",
    "description",
    "homepage",
    "topics",
    "visibility",
];
const NESTED_REPOSITORY: &[&str] = &["full_name", "path_with_namespace"];
const APP: &[&str] = &["name"];

/// Whether GitHub, Gitea or GitLab wrote this, for a delivery that came without their headers.
pub fn is_forge_shaped(payload: &Value) -> bool {
    let has = |pointer| payload.pointer(pointer).is_some_and(Value::is_string);
    has("/sender/login") && has("/sender/avatar_url")
        || has("/repository/full_name") && has("/repository/html_url")
        || has("/object_kind") && has("/project/web_url")
        || has("/security_advisory/ghsa_id")
}

pub fn shorten(value: &mut Value, depth: usize) {
    match value {
        Value::Array(elements) => elements
            .iter_mut()
            .for_each(|element| shorten(element, depth + 1)),
        Value::Object(members) => {
            let essentials = essentials(members, depth);
            members.retain(|key, member| {
                essentials.is_none_or(|keep| keep.contains(&&**key)) && !is_noise(key, member)
            });
            // These hold what the event is about, or whatever its sender put there.
            let own = members.iter_mut().filter(|(key, _)| {
                !["changes", "client_payload", "inputs", "payload"].contains(&&***key)
            });
            own.for_each(|(_, member)| shorten(member, depth + 1));
        }
        _ => {}
    }
}

/// The few members worth keeping, if this is one of the bulky objects that forges repeat.
fn essentials(members: &Map<String, Value>, depth: usize) -> Option<&'static [&'static str]> {
    let has = |key| members.contains_key(key);
    match depth {
        0 => None,
        _ if has("login") && has("id") => Some(USER),
        1 if has("full_name") || has("path_with_namespace") => Some(REPOSITORY),
        _ if has("full_name") || has("path_with_namespace") => Some(NESTED_REPOSITORY),
        _ if has("slug") && has("permissions") => Some(APP),
        _ => None,
    }
}

fn is_noise(key: &str, member: &Value) -> bool {
    let is_link = key == "url"
        || key.ends_with("_url")
            && !["html_url", "web_url", "target_url", "details_url"].contains(&key);
    let is_api = |link: &str| {
        link.contains("://api.")
            || link
                .split("/api/v")
                .skip(1)
                .any(|rest| rest.starts_with(char::is_numeric))
    };
    member.is_null()
        || BOOKKEEPING.contains(&key)
        || key.ends_with("_node_id")
        || key.starts_with("avatar")
        || is_link && member.as_str().is_some_and(is_api)
}
