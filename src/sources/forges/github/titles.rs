//! Titles for the events of GitHub and Gitea.

use serde_json::Value;

use crate::sources::{
    delivery::Lookup,
    forges::phrases::{self, commit_summary, numbered},
    title::{Title, phrase},
};

const SHORT_COMMIT_ID_BYTES: usize = 7;

pub fn title<'a>(kind: Option<&str>, payload: &'a Value) -> Title<'a> {
    let known_title = kind.and_then(|kind| title_of_kind(kind, payload));
    let place = payload.first_text(&[
        "/repository/full_name",
        "/organization/login",
        "/installation/account/login",
    ]);
    Title {
        place,
        ..known_title.unwrap_or_default()
    }
}

fn title_of_kind<'a>(kind: &str, payload: &'a Value) -> Option<Title<'a>> {
    let action = payload.text("/action");
    // Most events keep their object under their own name.
    let object = &payload[kind];
    match kind {
        "issues" | "pull_request" | "discussion" => thread_change(action, payload),
        "issue_comment" | "discussion_comment" => remark("Comment", action, payload),
        "pull_request_review_comment" => remark("Review comment", action, payload),
        "pull_request_review" if action == Some("submitted") => {
            remark("Review", payload.text("/review/state").or(action), payload)
        }
        "pull_request_review" => remark("Review", action, payload),
        "pull_request_review_thread" => remark("Review thread", action, payload),
        // Gitea has a kind of event for each verdict.
        "pull_request_approved" => remark("Review", Some("approved"), payload),
        "pull_request_rejected" => remark("Review", Some("changes_requested"), payload),
        "pull_request_comment" => remark("Review", Some("commented"), payload),
        "commit_comment" => commit_comment(&payload["comment"]),
        "push" => {
            let summary = commit_summary(&payload["head_commit"]);
            Some(Title::new(phrases::push(payload)?, summary))
        }
        "create" => ref_change("created", payload),
        "delete" => ref_change("deleted", payload),
        "release" => {
            let what = phrase([Some("Release"), Some(object.text("/tag_name")?), action]);
            Some(Title::new(what, object.text("/name")))
        }
        "workflow_run" => run(
            "Workflow",
            object.first_text(&["/name", "/path"]),
            action,
            object,
        ),
        "workflow_job" => run("Job", object.text("/name"), action, object),
        "check_run" => run("Check", object.text("/name"), action, object),
        "check_suite" => run("Check suite", object.text("/app/name"), action, object),
        "status" => commit_status(payload),
        "deployment_status" => {
            let environment = payload.text("/deployment/environment")?;
            let what = phrase([
                Some("Deployment to"),
                Some(environment),
                object.text("/state"),
            ]);
            Some(Title::new(what, object.text("/description")))
        }
        "dependabot_alert" => alert("Dependabot", "/security_advisory/summary", payload),
        "code_scanning_alert" => alert("Code scanning", "/rule/description", payload),
        "secret_scanning_alert" => alert("Secret scanning", "/secret_type_display_name", payload),
        "security_advisory" | "repository_advisory" => {
            let what = phrase([Some("Advisory"), object.text("/ghsa_id"), action]);
            Some(Title::new(what, object.text("/summary")))
        }
        _ => None,
    }
}

/// The pull request, issue or discussion that an event belongs to.
struct Thread<'a> {
    /// Such as `PR #7`.
    name: String,
    title: Option<&'a str>,
}

impl<'a> Thread<'a> {
    fn of(payload: &'a Value) -> Option<Self> {
        let key = ["pull_request", "issue", "discussion"]
            .into_iter()
            .find(|key| payload[key].is_object())?;
        let thread = &payload[key];
        let noun = match key {
            "discussion" => "Discussion",
            // A comment on a pull request arrives as a comment on an issue that links to one.
            "issue" if thread["pull_request"].is_null() => "Issue",
            _ => "PR",
        };
        let number = thread.integer("/number").or(payload.integer("/number"));
        Some(Self {
            name: numbered(noun, '#', number),
            title: thread.text("/title"),
        })
    }
}

fn thread_change<'a>(action: Option<&str>, payload: &'a Value) -> Option<Title<'a>> {
    let thread = Thread::of(payload)?;
    let is_merged = action == Some("closed") && payload["pull_request"]["merged"] == true;
    let action = if is_merged { Some("merged") } else { action };
    Some(Title::new(
        phrase([Some(&thread.name), action]),
        thread.title,
    ))
}

/// A comment or a review in a thread.
fn remark<'a>(noun: &str, action: Option<&str>, payload: &'a Value) -> Option<Title<'a>> {
    let thread = Thread::of(payload)?;
    let what = phrase([Some(noun), action, Some("on"), Some(&thread.name)]);
    Some(Title::new(what, thread.title))
}

fn commit_comment(comment: &Value) -> Option<Title<'_>> {
    let commit = short_commit_id(comment.text("/commit_id")?);
    Some(Title::new(
        format!("Comment on commit {commit}"),
        comment.text("/body"),
    ))
}

fn ref_change<'a>(verb: &str, payload: &'a Value) -> Option<Title<'a>> {
    let noun = if payload["ref_type"] == "tag" {
        "Tag"
    } else {
        "Branch"
    };
    let name = payload.text("/ref")?;
    Some(Title::new(format!("{noun} {name} {verb}"), None))
}

/// A workflow, a job or a check.
fn run<'a>(
    noun: &str,
    name: Option<&str>,
    action: Option<&str>,
    run: &'a Value,
) -> Option<Title<'a>> {
    let outcome = run.text("/conclusion").or(action)?;
    let branch = run.first_text(&["/head_branch", "/check_suite/head_branch"]);
    let on_branch = branch.map(|branch| format!("on {branch}"));
    let what = phrase([Some(noun), name, Some(outcome), on_branch.as_deref()]);
    Some(Title::new(
        what,
        run.first_text(&["/display_title", "/output/title"]),
    ))
}

fn commit_status(payload: &Value) -> Option<Title<'_>> {
    let commit = short_commit_id(payload.text("/sha")?);
    let status = phrase([
        Some("Status"),
        payload.text("/context"),
        payload.text("/state"),
    ]);
    Some(Title::new(
        format!("{status} on {commit}"),
        payload.text("/description"),
    ))
}

fn alert<'a>(scanner: &str, summary_field: &str, payload: &'a Value) -> Option<Title<'a>> {
    let alert = &payload["alert"];
    let name = format!("{scanner} alert #{}", alert.integer("/number")?);
    let what = phrase([Some(&name), payload.text("/action")]);
    Some(Title::new(what, alert.text(summary_field)))
}

fn short_commit_id(id: &str) -> &str {
    &id[..id.floor_char_boundary(SHORT_COMMIT_ID_BYTES)]
}
