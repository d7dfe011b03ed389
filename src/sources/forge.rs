//! The payload format that GitHub defined and Gitea follows.

use serde::Serialize;
use serde_json::Value;

use super::{
    Actors, Source,
    delivery::Fields,
    title::{Title, phrase},
};

/// An issue event, in the same words whichever forge sent it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Issue {
    pub provider: Source,
    pub action: String,
    pub event_type: String,
    pub repo: String,
    pub number: i64,
    pub title: String,
    pub url: String,
    pub state: String,
    pub author: String,
    pub sender: String,
    pub labels: Vec<String>,
    /// The label that changed, where the forge says.
    pub label: Option<String>,
    pub body_size: usize,
    pub label_event: bool,
    /// Names the issue across all of its events.
    pub key: String,
}

impl Issue {
    pub(super) fn key(provider: Source, repo: &str, number: i64) -> String {
        format!("{provider}:{repo}#{number}")
    }
}

pub(super) fn issue(provider: Source, event_type: &str, payload: &Value) -> Option<Issue> {
    let issue = &payload["issue"];
    if !issue.is_object() || !issue["pull_request"].is_null() {
        return None;
    }
    let action = string(&payload["action"]);
    let repo = string(&payload["repository"]["full_name"]);
    let number = issue
        .integer("/number")
        .or(payload.integer("/number"))
        .unwrap_or(0);
    Some(Issue {
        provider,
        event_type: event_type.into(),
        number,
        title: string(&issue["title"]),
        url: string(&issue["html_url"]),
        state: string(&issue["state"]),
        author: string(&issue["user"]["login"]),
        sender: string(&payload["sender"]["login"]),
        labels: strings(&issue["labels"], "name"),
        label: payload["label"]["name"].as_str().map(String::from),
        body_size: issue["body"].as_str().map_or(0, str::len),
        label_event: matches!(
            action.as_str(),
            "labeled" | "unlabeled" | "label_updated" | "label_cleared"
        ),
        key: Issue::key(provider, &repo, number),
        action,
        repo,
    })
}

pub(super) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// The string under `key` in each object of a list.
pub(super) fn strings(list: &Value, key: &str) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(|item| item[key].as_str())
        .map(String::from)
        .collect()
}

pub(super) fn actors(payload: &Value) -> Actors {
    let writer = |parts: &[&str]| {
        parts
            .iter()
            .find_map(|part| payload[part].name("/user/login"))
    };
    let thread_author = writer(&["pull_request", "issue", "discussion"]);
    let author = writer(&["comment", "review"]).or_else(|| thread_author.clone());
    Actors {
        sender: payload.name("/sender/login"),
        author,
        thread_author,
    }
}

pub(super) fn repository(payload: &Value) -> Option<&str> {
    payload.text("/repository/full_name")
}

pub(super) fn title<'a>(kind: Option<&str>, payload: &'a Value) -> Title<'a> {
    let place = repository(payload)
        .or_else(|| payload.first_text(&["/organization/login", "/installation/account/login"]));
    let (what, detail) = kind.and_then(|kind| describe(kind, payload)).unzip();
    Title {
        what,
        place,
        detail: detail.flatten(),
    }
}

/// What happened, and the words of whoever did it.
pub(super) type Description<'a> = (String, Option<&'a str>);

fn describe<'a>(kind: &str, payload: &'a Value) -> Option<Description<'a>> {
    let action = payload.text("/action");
    let event = &payload[kind];
    Some(match kind {
        "issues" | "pull_request" | "discussion" => {
            let (thread, title) = thread(payload)?;
            let merged = action == Some("closed") && event["merged"] == true;
            (
                phrase([Some(&thread), if merged { Some("merged") } else { action }]),
                title,
            )
        }
        "issue_comment" | "discussion_comment" => remark("Comment", action, payload)?,
        "pull_request_review_comment" => remark("Review comment", action, payload)?,
        "pull_request_review" if action == Some("submitted") => {
            remark("Review", payload.text("/review/state").or(action), payload)?
        }
        "pull_request_review" => remark("Review", action, payload)?,
        "pull_request_review_thread" => remark("Review thread", action, payload)?,
        // Gitea has one event for each verdict.
        "pull_request_approved" => remark("Review", Some("approved"), payload)?,
        "pull_request_rejected" => remark("Review", Some("changes_requested"), payload)?,
        "pull_request_comment" => remark("Review", Some("commented"), payload)?,
        "commit_comment" => {
            let commit = short(payload.text("/comment/commit_id")?);
            (
                format!("Comment on commit {commit}"),
                payload.text("/comment/body"),
            )
        }
        "push" => (
            push(payload)?,
            payload.text("/head_commit/message").and_then(subject),
        ),
        "create" | "delete" => {
            let noun = if payload["ref_type"] == "tag" {
                "Tag"
            } else {
                "Branch"
            };
            (format!("{noun} {} {kind}d", payload.text("/ref")?), None)
        }
        "release" => (
            phrase([Some("Release"), Some(event.text("/tag_name")?), action]),
            event.text("/name"),
        ),
        "workflow_run" => run(
            "Workflow",
            event.first_text(&["/name", "/path"]),
            event,
            action,
        )?,
        "workflow_job" => run("Job", event.text("/name"), event, action)?,
        "check_run" => run("Check", event.text("/name"), event, action)?,
        "check_suite" => run("Check suite", event.text("/app/name"), event, action)?,
        "status" => {
            let commit = short(payload.text("/sha")?);
            let words = [
                Some("Status"),
                payload.text("/context"),
                payload.text("/state"),
                Some("on"),
                Some(commit),
            ];
            (phrase(words), payload.text("/description"))
        }
        "deployment_status" => {
            let environment = payload.text("/deployment/environment")?;
            (
                phrase([
                    Some("Deployment to"),
                    Some(environment),
                    event.text("/state"),
                ]),
                event.text("/description"),
            )
        }
        "dependabot_alert" => alert("Dependabot", "/alert/security_advisory/summary", payload)?,
        "code_scanning_alert" => alert("Code scanning", "/alert/rule/description", payload)?,
        "secret_scanning_alert" => alert(
            "Secret scanning",
            "/alert/secret_type_display_name",
            payload,
        )?,
        "security_advisory" | "repository_advisory" => (
            phrase([Some("Advisory"), event.text("/ghsa_id"), action]),
            event.text("/summary"),
        ),
        _ => return None,
    })
}

/// `PR #7`, and its title. A comment on a pull request arrives as one on an issue.
fn thread(payload: &Value) -> Option<Description<'_>> {
    let issue = if payload["issue"]["pull_request"].is_null() {
        "Issue"
    } else {
        "PR"
    };
    let (key, noun) = [
        ("pull_request", "PR"),
        ("issue", issue),
        ("discussion", "Discussion"),
    ]
    .into_iter()
    .find(|(key, _)| payload[key].is_object())?;
    let number = payload[key]
        .integer("/number")
        .or(payload.integer("/number"));
    Some((numbered(noun, '#', number), payload[key].text("/title")))
}

pub(super) fn numbered(noun: &str, sign: char, number: Option<i64>) -> String {
    number.map_or_else(|| noun.into(), |number| format!("{noun} {sign}{number}"))
}

fn remark<'a>(noun: &str, action: Option<&str>, payload: &'a Value) -> Option<Description<'a>> {
    let (thread, title) = thread(payload)?;
    Some((
        phrase([Some(noun), action, Some("on"), Some(&thread)]),
        title,
    ))
}

fn run<'a>(
    noun: &str,
    name: Option<&str>,
    run: &'a Value,
    action: Option<&str>,
) -> Option<Description<'a>> {
    let outcome = run.text("/conclusion").or(action)?;
    let branch = run.first_text(&["/head_branch", "/check_suite/head_branch"]);
    let what = phrase([
        Some(noun),
        name,
        Some(outcome),
        branch.and(Some("on")),
        branch,
    ]);
    Some((what, run.first_text(&["/display_title", "/output/title"])))
}

fn alert<'a>(scanner: &str, summary: &str, payload: &'a Value) -> Option<Description<'a>> {
    let alert = format!("{scanner} alert #{}", payload.integer("/alert/number")?);
    Some((
        phrase([Some(&alert), payload.text("/action")]),
        payload.text(summary),
    ))
}

/// All three forges give the ref, and a commit id of zeros when it is gone.
pub(super) fn push(payload: &Value) -> Option<String> {
    let name = payload.text("/ref")?;
    let deleted = payload
        .text("/after")
        .is_some_and(|id| id.bytes().all(|digit| digit == b'0'));
    let branch = name.strip_prefix("refs/heads/").unwrap_or(name);
    Some(match (name.strip_prefix("refs/tags/"), deleted) {
        (Some(tag), true) => format!("Tag {tag} deleted"),
        (Some(tag), false) => format!("Tag {tag} pushed"),
        (None, true) => format!("Branch {branch} deleted"),
        (None, false) if payload["forced"] == true => format!("Force push to {branch}"),
        (None, false) => format!("Push to {branch}"),
    })
}

/// A commit message's first line.
pub(super) fn subject(message: &str) -> Option<&str> {
    message.lines().next()
}

fn short(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(7)]
}
