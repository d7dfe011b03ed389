//! Whose text a payload of GitHub or Gitea carries.
//!
//! A list of the places where an author may be would miss the next one that a forge adds. So the
//! whole payload is searched, and the lists here name only what is known to be harmless:
//!
//! 1. Every account in the payload is an author, unless it stands under a key that is known to
//!    bring no text of its own, as an assignee does.
//! 2. A post that names no account as its author is a [`Doubt`].
//! 3. The sender is an author too, unless the action is known to leave a post as it was.
//!
//! Anyone can put any name on a commit. So the account of a commit's author must be trusted, but
//! it never stands in for the sender, who answers for the commits that name no account.

use serde_json::Value;

use crate::{
    base::json::Outline,
    sources::{
        authorship::{Authorship, Doubt},
        delivery::Lookup,
        source::Source,
    },
};

/// The keys under which an object names whoever wrote it.
const AUTHOR_KEYS: &[&str] = &["user", "author", "creator", "actor"];

/// Top-level objects that someone wrote. The first that an event has gives its main author.
const POSTS: &[&str] = &[
    "comment",
    "review",
    "pull_request",
    "issue",
    "discussion",
    "answer",
    "old_answer",
];

/// Keys under which accounts are only mentioned.
const BYSTANDERS: &[&str] = &[
    // People who were asked to act, or who acted without writing.
    "answer_chosen_by",
    "assigned_to",
    "assignee",
    "assignees",
    "closed_by",
    "collaborating_users",
    "credits",
    "credits_detailed",
    "deleted_by",
    "merged_by",
    "publisher",
    "pusher",
    "requested_reviewer",
    "requested_reviewers",
    "requested_reviewers_teams",
    "requested_team",
    "requested_teams",
    "requester",
    "reviewers",
    "sender",
    // Where the event happened.
    "account",
    "base",
    "enterprise",
    "head",
    "installation",
    "organization",
    // The people that an event about membership or sponsorship concerns.
    "blocked_user",
    "invitation",
    "maintainer",
    "member",
    "membership",
    "sponsorable",
    "team",
];

/// Objects whose `owner` only has them, and wrote nothing of the event. So does a repository's.
const PROPERTY_KEYS: &[&str] = &[
    "app",
    "changes",
    "head_repository",
    "package",
    "performed_via_github_app",
    "projects_v2",
    "registry_package",
    "repository",
];

/// Keys that hold whatever data the sender chose, in which nothing is an account.
const FREE_FORM_KEYS: &[&str] = &["client_payload", "inputs", "npm_metadata", "payload"];

const COMMITS: &[&str] = &["commit", "commits", "head_commit"];

/// Keys of people who are authors only if they left a note, each with the keys of such notes.
const AUTHORS_IF_COMMENTED: &[(&str, &[&str])] = &[
    ("dismissed_by", &["dismissed_comment"]),
    ("dismisser", &["dismiss_comment"]),
    ("enabled_by", &["commit_title", "commit_message"]),
    ("resolved_by", &["resolution_comment"]),
];

/// Actions that bring no text but that of the authors whom the payload names.
const ACTIONS_WITHOUT_EDITS: &[&str] = &[
    "answered",
    "assigned",
    "auto_merge_disabled",
    "auto_merge_enabled",
    "blocked_by_added",
    "blocked_by_removed",
    "blocking_added",
    "blocking_removed",
    "category_changed",
    "closed",
    "completed",
    "converted_to_draft",
    "created",
    "deleted",
    "demilestoned",
    "dequeued",
    "dismissed",
    "enqueued",
    "in_progress",
    "label_cleared",
    "label_updated",
    "labeled",
    "locked",
    "milestoned",
    "opened",
    "parent_issue_added",
    "parent_issue_removed",
    "pinned",
    "ready_for_review",
    "reopened",
    "requested",
    "resolved",
    "review_request_removed",
    "review_requested",
    "sub_issue_added",
    "sub_issue_removed",
    "submitted",
    "transferred",
    "typed",
    "unanswered",
    "unassigned",
    "unlabeled",
    "unlocked",
    "unpinned",
    "unresolved",
    "untyped",
];

/// Triggers whose workflow runs take the title of an issue or discussion, without naming its
/// author.
const THREAD_TRIGGERS: &[&str] = &[
    "issues",
    "issue_comment",
    "discussion",
    "discussion_comment",
];

/// A run that one of these set off has the repository itself as its head, even for a fork.
const REVIEW_TRIGGERS: &[&str] = &["pull_request_review", "pull_request_review_comment"];

/// The login that both forges show in place of every deleted account.
const GHOST: &str = "ghost";

pub fn authorship(forge: Source, payload: &Outline) -> Authorship {
    let mut found = Authorship {
        sender: payload.identifier("/sender/login").map(String::from),
        ..Authorship::default()
    };
    let Some(members) = payload.as_object() else {
        found.add_doubt(Doubt::UnknownFormat);
        return found;
    };
    if !payload.is_complete_apart_from(&[COMMITS, FREE_FORM_KEYS].concat()) {
        found.add_doubt(Doubt::TooLarge);
    }

    if found.sender.is_none() && !payload["sender"].is_null() {
        found.add_doubt(Doubt::UnnamedAuthor);
    }

    let mut has_post = false;
    for &key in POSTS {
        let post = &payload[key];
        if !post.is_object() {
            // A deployment's review and a wiki's edit have their sender's `comment` as a string.
            let is_senders_comment = key == "comment" && post.is_string();
            if !post.is_null() && !is_senders_comment {
                found.add_doubt(Doubt::UnknownFormat);
            }
            continue;
        }
        has_post = true;
        if forge == Source::Gitea && key == "review" && post["user"].is_null() {
            add_sender_as_reviewer(&mut found);
        } else {
            search_post(&mut found, key, post);
        }
    }
    for (key, member) in members {
        let is_searched = POSTS.contains(&key.as_str()) && member.is_object();
        // A top-level `user` is someone who was invited. A milestone beside a post is treated like
        // a label: its maker is no author.
        let is_bystander = key == "user" || (key == "milestone" && has_post);
        if !is_searched && !is_bystander {
            search_member(&mut found, key, member);
        }
    }
    add_owner_of_fork(&mut found, payload);
    add_source_of_run(&mut found, payload);

    let action = payload.text("/action").unwrap_or_default();
    // Only of a post is it known that the named author wrote all that is new.
    let has_authored_post = has_post && found.author.is_some();
    found.sender_wrote = !has_authored_post || !ACTIONS_WITHOUT_EDITS.contains(&action);
    found
}

/// Gitea does not name the author of a review, who is always its sender.
fn add_sender_as_reviewer(found: &mut Authorship) {
    match found.sender.clone() {
        Some(sender) => found.add_author(&sender),
        None => found.add_doubt(Doubt::UnnamedAuthor),
    }
}

fn search_member(found: &mut Authorship, key: &str, member: &Value) {
    if BYSTANDERS.contains(&key) || FREE_FORM_KEYS.contains(&key) {
        return;
    }
    match member {
        Value::Array(elements) => {
            for element in elements {
                search_member(found, key, element);
            }
        }
        Value::Object(_) if COMMITS.contains(&key) => add_commit_author(found, member),
        Value::Object(_) if member["login"].is_string() => add_account(found, member),
        // A repository's name and description are its owner's, who is no author.
        Value::Object(_) if member["full_name"].is_string() => {}
        Value::Object(_) if looks_like_post(member) => search_post(found, key, member),
        Value::Object(_) => search_object(found, key, member),
        _ => {}
    }
}

fn looks_like_post(object: &Value) -> bool {
    let is_thread = object["title"].is_string() && object["number"].is_number();
    is_thread || object.text("/body").is_some()
}

/// Searches an object that must name its author.
fn search_post(found: &mut Authorship, key: &str, post: &Value) {
    let names_author = AUTHOR_KEYS.iter().any(|key| post.get(key).is_some());
    // Gitea credits a post that it imported to the importer, and keeps the real name as text.
    let is_imported = post.text("/original_author").is_some();
    if !names_author || is_imported {
        found.add_doubt(Doubt::UnnamedAuthor);
    }
    search_object(found, key, post);
}

/// Searches the object that stands under `object_key`.
fn search_object(found: &mut Authorship, object_key: &str, object: &Value) {
    for key in AUTHOR_KEYS {
        if let Some(account) = object.get(key) {
            add_account(found, account);
        }
    }
    for (key, member) in object.as_object().into_iter().flatten() {
        let key = key.as_str();
        let is_mere_owner = key == "owner" && PROPERTY_KEYS.contains(&object_key);
        if AUTHOR_KEYS.contains(&key) || key == "milestone" || is_mere_owner {
            continue;
        }
        match AUTHORS_IF_COMMENTED
            .iter()
            .find(|(writer, _)| *writer == key)
        {
            Some((_, notes)) if has_any_text(object, notes) => add_account(found, member),
            Some(_) => {}
            None => search_member(found, key, member),
        }
    }
}

fn has_any_text(object: &Value, keys: &[&str]) -> bool {
    let mut texts = keys.iter().filter_map(|key| object[key].as_str());
    texts.any(|text| !text.is_empty())
}

fn add_account(found: &mut Authorship, account: &Value) {
    match account.identifier("/login") {
        Some(login) if login.eq_ignore_ascii_case(GHOST) => found.add_doubt(Doubt::DeletedAuthor),
        Some(login) => found.add_author(login),
        None if account.is_null() => found.add_doubt(Doubt::DeletedAuthor),
        None => found.add_doubt(Doubt::UnnamedAuthor),
    }
}

fn add_commit_author(found: &mut Authorship, commit: &Value) {
    let author = &commit["author"];
    if let Some(login) = author
        .identifier("/login")
        .or(author.identifier("/username"))
    {
        found.add_other_author(login);
    }
}

/// Anyone can open a pull request from someone else's fork, whose owner then wrote the name of its
/// branch and the description of its repository.
fn add_owner_of_fork(found: &mut Authorship, payload: &Value) {
    let pull = &payload["pull_request"];
    let Some(head_name) = pull.text("/head/repo/full_name") else {
        return;
    };
    let own_names = [
        pull.text("/base/repo/full_name"),
        payload.text("/repository/full_name"),
    ];
    if !own_names.contains(&Some(head_name)) {
        add_account(found, &pull["head"]["repo"]["owner"]);
    }
}

/// A workflow run shows a title, a branch and a commit message that its actor need not have
/// written: a maintainer who labels a stranger's pull request is the actor of the run that follows.
fn add_source_of_run(found: &mut Authorship, payload: &Value) {
    let run = &payload["workflow_run"];
    let trigger = run.text("/event").unwrap_or_default();
    // GitHub lists no pull request that comes from a fork.
    let lists_pull_request = run["pull_requests"][0].is_object();
    let is_review_of_fork = REVIEW_TRIGGERS.contains(&trigger) && !lists_pull_request;
    if THREAD_TRIGGERS.contains(&trigger) || is_review_of_fork {
        found.add_doubt(Doubt::UnnamedAuthor);
    }

    let head_repository = &run["head_repository"];
    match head_repository.text("/full_name") {
        Some(name) if payload.text("/repository/full_name") == Some(name) => {}
        Some(_) => add_account(found, &head_repository["owner"]),
        // The fork has been deleted.
        None if trigger.starts_with("pull_request") => found.add_doubt(Doubt::DeletedAuthor),
        None => {}
    }
}
