//! The brief view of a forge's payload: what a person working the item would read, at the same paths.
//!
//! It goes by the shapes of objects and not by kinds of event, so a kind that does not exist yet is
//! shortened too. It copies from text to text and builds no tree.

use serde_json::value::RawValue;

use super::payload::Payload;
use crate::base::json;

/// Each level reads its text again, so this bounds the time. Forges nest less deeply.
const MAX_DEPTH: usize = 8;

const BOOKKEEPING_KEYS: &[&str] = &[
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
/// These hold what the event is about, or whatever its sender put there, so they are kept whole.
const VERBATIM_KEYS: &[&str] = &["changes", "client_payload", "inputs", "payload"];
/// Links that a person would follow, even if they lead into an API.
const PAGE_LINK_KEYS: &[&str] = &["html_url", "web_url", "target_url", "details_url"];

// What is kept of the bulky objects that forges repeat.
const USER_KEYS: &[&str] = &["login"];
const APP_KEYS: &[&str] = &["name"];
const NESTED_REPOSITORY_KEYS: &[&str] = &["full_name", "path_with_namespace"];
const REPOSITORY_KEYS: &[&str] = &[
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

/// Whether GitHub, Gitea or GitLab wrote this, for a delivery that came without their headers.
pub fn is_forge_shaped(payload: &Payload) -> bool {
    let telling_keys = [
        "sender",
        "repository",
        "object_kind",
        "project",
        "security_advisory",
    ];
    let members = json::members(payload.raw(), |key| telling_keys.contains(&key));
    let has_strings = |key: &str, inner_keys: &[&str]| {
        let Some(object) = members.get(key) else {
            return false;
        };
        let found = json::members(object, |key| inner_keys.contains(&key));
        found.len() == inner_keys.len() && found.values().all(|value| is_string(value))
    };
    let has_object_kind = members
        .get("object_kind")
        .is_some_and(|kind| is_string(kind));

    has_strings("sender", &["login", "avatar_url"])
        || has_strings("repository", &["full_name", "html_url"])
        || has_strings("security_advisory", &["ghsa_id"])
        || (has_object_kind && has_strings("project", &["web_url"]))
}

fn is_string(value: &RawValue) -> bool {
    value.get().starts_with('"')
}

pub fn shorten(payload: &Payload) -> Payload {
    let mut brief = String::new();
    write_value(&mut brief, payload.raw(), 0);
    Payload::from_compact(brief)
}

fn write_value(brief: &mut String, value: &RawValue, depth: usize) {
    let text = value.get();
    if depth < MAX_DEPTH && text.starts_with('{') {
        write_object(brief, value, depth);
    } else if depth < MAX_DEPTH && text.starts_with('[') {
        write_array(brief, value, depth);
    } else {
        brief.push_str(text);
    }
}

fn write_array(brief: &mut String, array: &RawValue, depth: usize) {
    brief.push('[');
    json::walk(array, |_, element| {
        write_separator(brief);
        write_value(brief, element, depth + 1);
    });
    brief.push(']');
}

fn write_object(brief: &mut String, object: &RawValue, depth: usize) {
    let essential_keys = essential_keys(object, depth);
    brief.push('{');
    json::walk(object, |key, member| {
        let key = key.unwrap_or_default();
        let is_essential = essential_keys.is_none_or(|keys| keys.contains(&key.as_str()));
        if !is_essential || is_noise(&key, member) {
            return;
        }
        write_separator(brief);
        brief.push_str(&json::text(&key));
        brief.push(':');
        if VERBATIM_KEYS.contains(&key.as_str()) {
            brief.push_str(member.get());
        } else {
            write_value(brief, member, depth + 1);
        }
    });
    brief.push('}');
}

/// Writes a comma, unless the next part is the first of its array or object.
fn write_separator(brief: &mut String) {
    if !brief.ends_with(['[', '{']) {
        brief.push(',');
    }
}

/// Returns the few keys worth keeping, if this is a user, a repository or an app.
fn essential_keys(object: &RawValue, depth: usize) -> Option<&'static [&'static str]> {
    if depth == 0 {
        return None;
    }
    let telling_keys = [
        "login",
        "id",
        "full_name",
        "path_with_namespace",
        "slug",
        "permissions",
    ];
    let members = json::members(object, |key| telling_keys.contains(&key));
    let has = |key: &str| members.contains_key(key);
    let is_repository = has("full_name") || has("path_with_namespace");

    if has("login") && has("id") {
        Some(USER_KEYS)
    } else if is_repository && depth == 1 {
        Some(REPOSITORY_KEYS)
    } else if is_repository {
        Some(NESTED_REPOSITORY_KEYS)
    } else if has("slug") && has("permissions") {
        Some(APP_KEYS)
    } else {
        None
    }
}

fn is_noise(key: &str, member: &RawValue) -> bool {
    member.get() == "null"
        || BOOKKEEPING_KEYS.contains(&key)
        || key.ends_with("_node_id")
        || key.starts_with("avatar")
        || is_api_link(key, member)
}

fn is_api_link(key: &str, member: &RawValue) -> bool {
    let is_link = key == "url" || key.ends_with("_url");
    if !is_link || PAGE_LINK_KEYS.contains(&key) {
        return false;
    }
    let Ok(link) = serde_json::from_str::<String>(member.get()) else {
        return false;
    };
    let mut after_api_paths = link.split("/api/v").skip(1);
    link.contains("://api.") || after_api_paths.any(|rest| rest.starts_with(char::is_numeric))
}
