//! Titles for GitLab's events.

use serde_json::Value;

use super::common::action;
use crate::sources::{
    delivery::Lookup,
    forges::phrases::{self, commit_summary, numbered},
    title::{Title, phrase},
};

pub fn title<'a>(kind: Option<&str>, payload: &'a Value) -> Title<'a> {
    let known_title = kind.and_then(|kind| title_of_kind(kind, payload));
    let place = payload.first_text(&[
        "/project/path_with_namespace",
        "/path_with_namespace",
        "/project_name",
    ]);
    Title {
        place,
        ..known_title.unwrap_or_default()
    }
}

fn title_of_kind<'a>(kind: &str, payload: &'a Value) -> Option<Title<'a>> {
    let object = &payload["object_attributes"];
    match kind {
        "merge_request" | "issue" | "work_item" => {
            let what = phrase([Some(&thread_name(kind, object)), action(payload)]);
            Some(Title::new(what, object.text("/title")))
        }
        "note" => Some(comment(payload)),
        "push" | "tag_push" => push(payload),
        "pipeline" => {
            let name = numbered("Pipeline", '#', object.integer("/id"));
            let status = object.text("/status")?;
            let branch = object.text("/ref")?;
            let summary = commit_summary(&payload["commit"]);
            Some(Title::new(format!("{name} {status} on {branch}"), summary))
        }
        "build" => {
            let name = payload.text("/build_name")?;
            let status = payload.text("/build_status")?;
            let branch = payload.text("/ref")?;
            Some(Title::new(format!("Job {name} {status} on {branch}"), None))
        }
        "deployment" => {
            let environment = payload.text("/environment")?;
            let status = payload.text("/status")?;
            let what = format!("Deployment to {environment} {status}");
            Some(Title::new(what, payload.text("/commit_title")))
        }
        "release" => {
            let what = phrase([Some("Release"), payload.text("/tag"), action(payload)]);
            Some(Title::new(what, payload.text("/name")))
        }
        _ => None,
    }
}

fn thread_name(kind: &str, thread: &Value) -> String {
    let number = thread.integer("/iid");
    match kind {
        "merge_request" => numbered("MR", '!', number),
        _ => numbered("Issue", '#', number),
    }
}

fn comment(payload: &Value) -> Title<'_> {
    for kind in ["merge_request", "issue", "work_item"] {
        let thread = &payload[kind];
        if thread.is_object() {
            let what = format!("Comment on {}", thread_name(kind, thread));
            return Title::new(what, thread.text("/title"));
        }
    }
    Title::new("Comment", payload.text("/object_attributes/note"))
}

fn push(payload: &Value) -> Option<Title<'_>> {
    let mut commits = payload["commits"].as_array().into_iter().flatten();
    let head = commits.find(|commit| commit["id"] == payload["after"]);
    Some(Title::new(
        phrases::push(payload)?,
        head.and_then(commit_summary),
    ))
}
