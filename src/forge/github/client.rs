//! GitHub's implementation of [`Forge`].

use std::collections::HashMap;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{commits, permissions};
use crate::forge::{
    Api, Branch, Check, CheckState, Comment, CommentKind, Entry, Forge, GitFetch, Label, Marker,
    Need, NewCommit, NewHook, NewPull, NewReview, NewStatus, Permission, Posted, PostedPull, Pull,
    Repo, Thread, TroubleKind, Verdict, common,
    http::escape,
    trees,
    trouble::{Result, if_found},
    wire,
};

pub struct Github {
    pub api: Api,
}

#[derive(Deserialize)]
struct LineComment {
    #[serde(flatten)]
    comment: wire::Comment,
    pull_request_review_id: Option<i64>,
    path: String,
    /// Null once a later commit has changed the line.
    line: Option<i64>,
    original_line: Option<i64>,
}

impl From<LineComment> for Comment {
    fn from(remark: LineComment) -> Self {
        remark.comment.of_kind(CommentKind::Line {
            review_id: remark.pull_request_review_id,
            path: remark.path,
            line: remark.line.or(remark.original_line),
        })
    }
}

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    output: Option<CheckOutput>,
}

#[derive(Deserialize)]
struct CheckOutput {
    title: Option<String>,
}

impl From<CheckRun> for Check {
    fn from(run: CheckRun) -> Self {
        let state = match run.conclusion.as_deref() {
            None => CheckState::Pending,
            Some("success") => CheckState::Success,
            Some("failure" | "timed_out" | "startup_failure" | "action_required") => {
                CheckState::Failure
            }
            Some(_) => CheckState::Neutral,
        };
        Self {
            name: run.name,
            state,
            description: run.output.and_then(|output| output.title),
            url: run.html_url,
        }
    }
}

impl Github {
    async fn repository_labels(&self, repo: &Repo) -> Result<Vec<wire::Label>> {
        self.api
            .list(repo, Permission::READ_THREADS, "labels")
            .await
    }
}

#[async_trait]
impl Forge for Github {
    fn api(&self) -> &Api {
        &self.api
    }

    async fn login(&self) -> Result<String> {
        self.api.login().await
    }

    async fn missing_permissions(&self, repo: &Repo, need: Need) -> Result<Vec<String>> {
        permissions::missing(&self.api, repo, need).await
    }

    async fn install_hook(&self, repo: &Repo, hook: &NewHook) -> Result<i64> {
        let replaced = common::hooks_replaced_by(&self.api, repo, hook).await?;
        let events = [common::HOOK_EVENTS, &["pull_request_review_comment"]].concat();
        let (method, path, settings) = match replaced.first() {
            Some(id) => (
                Method::PATCH,
                format!("hooks/{id}"),
                json!({"events": events}),
            ),
            None => (
                Method::POST,
                "hooks".into(),
                json!({"name": "web", "events": events}),
            ),
        };
        common::write_hook(&self.api, repo, method, &path, hook, settings).await
    }

    async fn thread(&self, repo: &Repo, number: i64) -> Result<Thread> {
        common::thread(&self.api, repo, number).await
    }

    async fn comments(&self, repo: &Repo, thread: &Thread) -> Result<Vec<Comment>> {
        let mut comments = common::plain_comments(&self.api, repo, thread.number).await?;
        if thread.pull.is_some() {
            let reviews = common::reviews(&self.api, repo, thread.number).await?;
            comments.extend(reviews.into_iter().filter_map(wire::Review::if_submitted));

            let path = format!("pulls/{}/comments", thread.number);
            let remarks: Vec<LineComment> = self
                .api
                .list(repo, &[Permission::READ_PULLS], &path)
                .await?;
            comments.extend(remarks.into_iter().map(Comment::from));
        }
        Ok(common::oldest_first(comments))
    }

    async fn diff(&self, repo: &Repo, pull: &Pull, sha: &str) -> Result<String> {
        let path = format!("compare/{}...{}", escape(&pull.base.sha), escape(sha));
        let read = &[Permission::READ_CONTENTS];
        self.api
            .text(repo, read, &path, "application/vnd.github.diff")
            .await
    }

    async fn checks(&self, repo: &Repo, sha: &str) -> Result<Vec<Check>> {
        let mut checks = common::statuses(&self.api, repo, sha).await?;
        let path = self
            .api
            .with_largest_pages(&format!("commits/{}/check-runs", escape(sha)));
        let items_of = |page: CheckRuns| page.check_runs;
        match self
            .api
            .list_within(repo, &[Permission::READ_CHECKS], &path, items_of)
            .await
        {
            Ok(runs) => checks.extend(runs.into_iter().map(Check::from)),
            // A fine-grained token cannot be given this permission. To say nothing would let an
            // agent take failed checks for none.
            Err(trouble) if trouble.kind == TroubleKind::Refused => checks.push(Check {
                name: "check runs".into(),
                state: CheckState::Neutral,
                description: Some(format!("these could not be read: {trouble}")),
                url: None,
            }),
            Err(trouble) => return Err(trouble),
        }
        Ok(checks)
    }

    async fn labels(&self, repo: &Repo) -> Result<Vec<Label>> {
        let labels = self.repository_labels(repo).await?;
        Ok(labels.iter().map(Label::from).collect())
    }

    async fn default_branch(&self, repo: &Repo) -> Result<Branch> {
        trees::default_branch(&self.api, repo).await
    }

    async fn branch_containing(&self, repo: &Repo, sha: &str) -> Result<Option<String>> {
        trees::branch_containing(&self.api, repo, sha).await
    }

    async fn entries(
        &self,
        repo: &Repo,
        sha: &str,
        paths: &[&str],
    ) -> Result<HashMap<String, Entry>> {
        trees::entries(&self.api, repo, sha, paths).await
    }

    async fn blob(&self, repo: &Repo, sha: &str) -> Result<Option<Vec<u8>>> {
        trees::blob(&self.api, repo, sha).await
    }

    async fn fetch(&self, repo: &Repo, request: &GitFetch) -> Result<reqwest::Response> {
        self.api.fetch(repo, request).await
    }

    async fn add_comment(&self, repo: &Repo, number: i64, body: &str) -> Result<Posted> {
        common::add_comment(&self.api, repo, number, body).await
    }

    async fn find_comment(
        &self,
        repo: &Repo,
        number: i64,
        marker: Marker<'_>,
    ) -> Result<Option<Posted>> {
        common::find_comment(&self.api, repo, number, marker).await
    }

    async fn set_labels(
        &self,
        repo: &Repo,
        number: i64,
        add: &[String],
        remove: &[String],
    ) -> Result<()> {
        let labels = self.repository_labels(repo).await?;
        let add = common::find_labels(repo, &labels, add)?;
        let remove = common::find_labels(repo, &labels, remove)?;

        let path = format!("issues/{number}/labels");
        if !add.is_empty() {
            let names: Vec<&str> = add.iter().map(|label| label.name.as_str()).collect();
            let body = json!({"labels": names});
            let _: Vec<wire::Label> = self
                .api
                .post(repo, Permission::WRITE_THREADS, &path, &body)
                .await?;
        }
        for label in remove {
            let label_path = format!("{path}/{}", escape(&label.name));
            let removal = self
                .api
                .delete(repo, Permission::WRITE_THREADS, &label_path)
                .await;
            if if_found(removal)?.is_none() {
                // GitHub answers alike whether the thread lacks the label or is itself gone.
                self.thread(repo, number).await?;
            }
        }
        Ok(())
    }

    async fn add_review(&self, repo: &Repo, number: i64, review: &NewReview) -> Result<Posted> {
        let event = match review.verdict {
            Verdict::Comment => "COMMENT",
            Verdict::Approve => "APPROVE",
            Verdict::RequestChanges => "REQUEST_CHANGES",
        };
        let mut comments: Vec<Value> = Vec::new();
        for remark in &review.comments {
            comments.push(json!({"path": remark.path, "line": remark.line, "side": "RIGHT", "body": remark.body}));
        }
        let body = json!({"commit_id": review.sha, "event": event, "body": review.body, "comments": comments});
        let path = format!("pulls/{number}/reviews");
        let created: wire::Created = self
            .api
            .post(repo, &[Permission::WRITE_PULLS], &path, &body)
            .await?;
        Ok(created.into())
    }

    async fn find_review(
        &self,
        repo: &Repo,
        number: i64,
        marker: Marker<'_>,
    ) -> Result<Option<Posted>> {
        common::find_review(&self.api, repo, number, marker).await
    }

    async fn set_status(&self, repo: &Repo, status: &NewStatus) -> Result<()> {
        common::set_status(&self.api, repo, status).await
    }

    async fn push_commit(&self, repo: &Repo, commit: &NewCommit) -> Result<String> {
        commits::push(&self.api, repo, commit).await
    }

    async fn open_pull(&self, repo: &Repo, pull: &NewPull) -> Result<PostedPull> {
        let body = json!({"head": pull.head, "base": pull.base, "title": pull.title, "body": pull.body, "draft": true});
        // Without the right to read them, GitHub does not find the two branches.
        let permissions = &[Permission::WRITE_PULLS, Permission::READ_CONTENTS];
        let opened: wire::Pull = self.api.post(repo, permissions, "pulls", &body).await?;
        Ok(opened.into())
    }

    async fn find_pull(
        &self,
        repo: &Repo,
        pull: &NewPull,
        login: &str,
    ) -> Result<Option<PostedPull>> {
        let head = escape(&format!("{}:{}", repo.owner(), pull.head));
        let path = format!("pulls?state=all&head={head}");
        let pulls: Vec<wire::Pull> = self
            .api
            .list(repo, &[Permission::READ_PULLS], &path)
            .await?;
        let ours = pulls
            .into_iter()
            .find(|found| found.is_from(&pull.head) && found.is_by(login));
        Ok(ours.map(PostedPull::from))
    }
}
