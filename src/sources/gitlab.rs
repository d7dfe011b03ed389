//! GitLab, whose payloads have a shape of their own.

use serde_json::Value;
use subtle::ConstantTimeEq;

use super::{
    Actors, Delivery, Issue, Reading, Source,
    delivery::Fields,
    forge::{self, Description, numbered, string, strings},
    signature, standard,
    title::{Title, phrase},
};
use crate::base::{Result, Secret, Time, sha256};

pub(super) const EVENT: &str = "X-Gitlab-Event";
const TOKEN: &str = "X-Gitlab-Token";

/// A hook may have both a secret token and a signing token, and we may hold either.
pub(super) fn verify(delivery: &Delivery, secret: &Secret, now: Time) -> Result<&'static str> {
    match delivery.header(TOKEN) {
        // Hashed first, so that not even the secret's length shows in the time taken.
        Some(token) if sha256(token).ct_eq(&secret.hash()).into() => Ok("secret token"),
        _ if delivery.header(standard::SIGNATURE).is_some() => {
            standard::verify(delivery, secret, now)
        }
        Some(_) => Err(signature::refusal(format!(
            "{TOKEN} does not match; give GitLab this webhook's secret"
        ))),
        None => Err(signature::missing(TOKEN)),
    }
}

pub(super) fn read<'a>(delivery: &Delivery<'a>) -> Reading<'a> {
    let payload = delivery.payload;
    let kind = payload
        .first_text(&["/object_kind", "/event_name"])
        .or(delivery.header(EVENT));
    let (what, detail) = kind.and_then(|kind| describe(kind, payload)).unzip();
    let place = payload.first_text(&[
        "/project/path_with_namespace",
        "/path_with_namespace",
        "/project_name",
    ]);
    // Not X-Gitlab-Event-UUID: different events share it when one hook sets off another.
    let id = delivery.first_header(&["Webhook-Id", "Idempotency-Key"]);
    Reading {
        id,
        kind,
        title: Title {
            what,
            place,
            detail: detail.flatten(),
        },
    }
}

fn describe<'a>(kind: &str, payload: &'a Value) -> Option<Description<'a>> {
    let object = &payload["object_attributes"];
    Some(match kind {
        "merge_request" | "issue" | "work_item" => (
            phrase([Some(&thread(kind, object)), action(payload)]),
            object.text("/title"),
        ),
        "note" => match ["merge_request", "issue"]
            .into_iter()
            .find(|key| payload[key].is_object())
        {
            Some(key) => (
                format!("Comment on {}", thread(key, &payload[key])),
                payload[key].text("/title"),
            ),
            None => ("Comment".into(), object.text("/note")),
        },
        "push" | "tag_push" => {
            let mut commits = payload["commits"].as_array().into_iter().flatten();
            let head = commits.find(|commit| commit["id"] == payload["after"]);
            (
                forge::push(payload)?,
                head.and_then(|head| head.text("/message"))
                    .and_then(forge::subject),
            )
        }
        "pipeline" => {
            let pipeline = numbered("Pipeline", '#', object.integer("/id"));
            let what = format!(
                "{pipeline} {} on {}",
                object.text("/status")?,
                object.text("/ref")?
            );
            (
                what,
                payload.text("/commit/message").and_then(forge::subject),
            )
        }
        "build" => {
            let (name, status) = (payload.text("/build_name")?, payload.text("/build_status")?);
            (
                format!("Job {name} {status} on {}", payload.text("/ref")?),
                None,
            )
        }
        "deployment" => {
            let what = format!(
                "Deployment to {} {}",
                payload.text("/environment")?,
                payload.text("/status")?
            );
            (what, payload.text("/commit_title"))
        }
        "release" => (
            phrase([Some("Release"), payload.text("/tag"), action(payload)]),
            payload.text("/name"),
        ),
        _ => return None,
    })
}

fn thread(kind: &str, object: &Value) -> String {
    let (noun, sign) = if kind == "merge_request" {
        ("MR", '!')
    } else {
        ("Issue", '#')
    };
    numbered(noun, sign, object.integer("/iid"))
}

/// The action in the other forges' words, so that one rule serves all three.
fn action(payload: &Value) -> Option<&str> {
    Some(
        match payload.first_text(&["/object_attributes/action", "/action"])? {
            "open" => "opened",
            "close" => "closed",
            "reopen" => "reopened",
            "merge" => "merged",
            "create" => "created",
            "delete" => "deleted",
            "update" if payload["changes"]["labels"].is_object() => "label_updated",
            "update" => "edited",
            other => other,
        },
    )
}

/// GitLab gives authors only as numbers, so one who is not the sender is named like `#42`.
pub(super) fn actors(payload: &Value) -> Actors {
    let sender = payload
        .name("/user/username")
        .or_else(|| payload.name("/user_username"));
    let other = |pointer| {
        payload
            .integer(pointer)
            .filter(|id| payload["user"]["id"] != *id)
            .map(|id| format!("#{id}"))
    };
    let thread_author = other("/issue/author_id").or_else(|| other("/merge_request/author_id"));
    let author = other("/object_attributes/author_id")
        .or_else(|| thread_author.as_ref().and(sender.clone()));
    Actors {
        sender,
        author,
        thread_author,
    }
}

pub(super) fn issue(payload: &Value) -> Option<Issue> {
    let issue = &payload["object_attributes"];
    if payload["object_kind"] != "issue" || !issue.is_object() {
        return None;
    }
    let action = action(payload).unwrap_or_default();
    let repo = string(&payload["project"]["path_with_namespace"]);
    let number = issue.integer("/iid").unwrap_or(0);
    let sender = string(&payload["user"]["username"]);
    let by_author = issue
        .integer("/author_id")
        .is_some_and(|id| payload["user"]["id"] == id);
    Some(Issue {
        provider: Source::Gitlab,
        action: action.into(),
        event_type: "issues".into(),
        number,
        title: string(&issue["title"]),
        url: string(&issue["url"]),
        state: if issue["state"] == "opened" {
            "open".into()
        } else {
            string(&issue["state"])
        },
        author: if by_author {
            sender.clone()
        } else {
            String::new()
        },
        sender,
        labels: strings(&payload["labels"], "title"),
        label: None,
        body_size: issue["description"].as_str().map_or(0, str::len),
        label_event: action == "label_updated",
        key: Issue::key(Source::Gitlab, &repo, number),
        repo,
    })
}
