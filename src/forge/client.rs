//! The trait that each forge implements.
//!
//! No forge has idempotency keys, so a write whose answer was lost must not simply be repeated.
//! Each write here is therefore one of two kinds. Either it is harmless to repeat, and says so, or
//! it has a `find_` method that tells whether an earlier try got through.

use std::collections::HashMap;

use async_trait::async_trait;

use super::{
    api::Api,
    changes::{NewCommit, NewHook, NewPull, NewReview, NewStatus, Posted, PostedPull},
    permission::Need,
    records::{Branch, Check, Comment, Entry, GitFetch, Label, Pull, Thread},
    repo::Repo,
    trouble::Result,
};

/// How to recognize a text that this server posted. Anyone can copy a marker, so the author counts.
#[derive(Debug, Clone, Copy)]
pub struct Marker<'a> {
    pub login: &'a str,
    pub text: &'a str,
}

impl Marker<'_> {
    pub(super) fn is_on(self, comment: &Comment) -> bool {
        comment.author.eq_ignore_ascii_case(self.login) && comment.body.contains(self.text)
    }
}

#[async_trait]
pub trait Forge: Send + Sync {
    /// Calls in this forge's own shapes, which polling needs.
    fn api(&self) -> &Api;

    /// The name under which the forge shows what this account does.
    async fn login(&self) -> Result<String>;

    /// Names, in the forge's own words, what the account lacks on `repo` for `need`.
    async fn missing_permissions(&self, repo: &Repo, need: Need) -> Result<Vec<String>>;

    /// Makes or updates the hook, and returns its id. Harmless to repeat.
    async fn install_hook(&self, repo: &Repo, hook: &NewHook) -> Result<i64>;

    async fn thread(&self, repo: &Repo, number: i64) -> Result<Thread>;

    /// The thread's comments, reviews and line comments, oldest first.
    async fn comments(&self, repo: &Repo, thread: &Thread) -> Result<Vec<Comment>>;

    /// The unified diff of `pull` as it was at the commit `sha`. A forge that has only the present
    /// diff answers `HeadMoved` for any other commit.
    async fn diff(&self, repo: &Repo, pull: &Pull, sha: &str) -> Result<String>;

    async fn checks(&self, repo: &Repo, sha: &str) -> Result<Vec<Check>>;

    /// The labels that the repository's threads can have.
    async fn labels(&self, repo: &Repo) -> Result<Vec<Label>>;

    async fn default_branch(&self, repo: &Repo) -> Result<Branch>;

    /// A branch of the repository itself that contains the commit: the default branch, if it does.
    /// A commit that only a fork has is on none.
    async fn branch_containing(&self, repo: &Repo, sha: &str) -> Result<Option<String>>;

    /// What the commit has at each of `paths` and at each folder on the way, by path. A path at
    /// which it has nothing is left out.
    async fn entries(
        &self,
        repo: &Repo,
        sha: &str,
        paths: &[&str],
    ) -> Result<HashMap<String, Entry>>;

    /// The bytes of the file whose [`Entry`] has this `sha`, or `None` if the forge finds them too
    /// many to give.
    async fn blob(&self, repo: &Repo, sha: &str) -> Result<Option<Vec<u8>>>;

    /// Passes on one request of a `git fetch`. The answer's body is left to be streamed.
    async fn fetch(&self, repo: &Repo, request: &GitFetch) -> Result<reqwest::Response>;

    async fn add_comment(&self, repo: &Repo, number: i64, body: &str) -> Result<Posted>;

    async fn find_comment(
        &self,
        repo: &Repo,
        number: i64,
        marker: Marker<'_>,
    ) -> Result<Option<Posted>>;

    /// Refuses, before any change, a label that the repository lacks, and one that would displace
    /// a label that is not in `remove`. Harmless to repeat.
    async fn set_labels(
        &self,
        repo: &Repo,
        number: i64,
        add: &[String],
        remove: &[String],
    ) -> Result<()>;

    async fn add_review(&self, repo: &Repo, number: i64, review: &NewReview) -> Result<Posted>;

    async fn find_review(
        &self,
        repo: &Repo,
        number: i64,
        marker: Marker<'_>,
    ) -> Result<Option<Posted>>;

    /// Does nothing if the commit shows this very status already, so it is harmless to repeat.
    async fn set_status(&self, repo: &Repo, status: &NewStatus) -> Result<()>;

    /// Puts the commit on its branch, and returns its id. Harmless to repeat: it goes on from
    /// wherever an earlier try stopped. Answers `HeadMoved` if someone else has moved the branch.
    async fn push_commit(&self, repo: &Repo, commit: &NewCommit) -> Result<String>;

    async fn open_pull(&self, repo: &Repo, pull: &NewPull) -> Result<PostedPull>;

    /// The pull request, open or not, that `login` opened between these two branches.
    async fn find_pull(
        &self,
        repo: &Repo,
        pull: &NewPull,
        login: &str,
    ) -> Result<Option<PostedPull>>;
}
