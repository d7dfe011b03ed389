//! Finding the subject that a person means, and listing the recent ones.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

use crate::{
    access::OwnerPermit,
    base::{OwnerId, Result, page},
    db::Reader,
    events::store::subjects::{self, RecentSubject},
    node::Node,
};

/// The list of subjects is drawn from this many of the newest events.
const EVENTS_SEARCHED: i64 = 5000;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListSubjects {
    /// Default 50, at most 200
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Subjects {
    /// The one with the newest event first.
    pub subjects: Vec<RecentSubject>,
}

pub async fn list_subjects(
    node: Node,
    operator: OwnerPermit,
    args: ListSubjects,
) -> Result<Subjects> {
    let limit = page::limit(args.limit);
    let list = async move |reader: &Reader| {
        subjects::recent(reader, operator.owner(), EVENTS_SEARCHED, limit).await
    };
    let subjects = node.db.read(list).await?;
    Ok(Subjects { subjects })
}

/// Returns the subject as it is stored. A subject that is spelled exactly as `typed` wins. Failing
/// that, spaces around it and letter case do not count, and a thread's address stands for its subject.
pub(super) async fn resolve(reader: &Reader, owner: &OwnerId, typed: &str) -> Result<String> {
    if subjects::exists(reader, owner, typed).await? {
        return Ok(typed.to_owned());
    }
    let trimmed = typed.trim();
    let meant = subject_at(trimmed).unwrap_or_else(|| trimmed.to_owned());
    if subjects::exists(reader, owner, &meant).await? {
        return Ok(meant);
    }
    let stored = subjects::in_any_case(reader, owner, &meant).await?;
    Ok(stored.unwrap_or(meant))
}

/// The subject of the issue, pull request or discussion at a forge's web address.
fn subject_at(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let segments: Vec<&str> = url.path_segments()?.collect();
    for kind_at in 2..segments.len() {
        let sign = match segments[kind_at] {
            "issues" | "pull" | "pulls" | "discussions" => '#',
            "merge_requests" => '!',
            _ => continue,
        };
        let number: u64 = segments.get(kind_at + 1)?.parse().ok()?;
        // GitLab's groups nest, so it marks the end of a repository's path with a dash.
        let repo = match &segments[..kind_at] {
            [path @ .., "-"] => path,
            path => &path[path.len() - 2..],
        };
        return Some(format!("{}{sign}{number}", repo.join("/")));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threads_address_stands_for_its_subject() {
        for (address, subject) in [
            ("https://github.com/acme/app/issues/12", Some("acme/app#12")),
            (
                "https://github.com/acme/pull/pull/3/files#top",
                Some("acme/pull#3"),
            ),
            (
                "https://example.com/gitea/acme/app/pulls/3",
                Some("acme/app#3"),
            ),
            (
                "https://gitlab.com/a/b/c/-/merge_requests/7",
                Some("a/b/c!7"),
            ),
            ("https://github.com/acme/app/issues", None),
            ("schedule:nightly", None),
            ("acme/app#12", None),
        ] {
            assert_eq!(subject_at(address).as_deref(), subject, "{address}");
        }
    }
}
