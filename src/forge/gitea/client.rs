//! Gitea's implementation of [`Forge`].

use std::collections::HashMap;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::json;

use super::{commits, permissions, reviews};
use crate::base::text::quoted;
use crate::forge::{
    Api, Branch, Check, Comment, Entry, Forge, GitFetch, Label, Marker, Need, NewCommit, NewHook,
    NewPull, NewReview, NewStatus, Permission, Posted, PostedPull, Pull, Repo, Thread, TroubleKind,
    common,
    http::{escape, escape_branch},
    trees,
    trouble::{Result, if_found},
    wire,
};

/// Gitea ignores `draft`, and takes a pull request with this in front of its title for one.
const DRAFT_PREFIX: &str = "WIP: ";

pub struct Gitea {
    pub api: Api,
}

impl Gitea {
    /// The repository's own labels, and then its organization's.
    async fn usable_labels(&self, repo: &Repo) -> Result<Vec<wire::Label>> {
        let mut labels: Vec<wire::Label> = self
            .api
            .list(repo, Permission::READ_THREADS, "labels")
            .await?;
        match self.api.list_of_organization(repo, "labels").await {
            Ok(shared) => labels.extend(shared),
            Err(trouble) if trouble.is_temporary() => return Err(trouble),
            // The owner is a person, or the token has no scope for organizations.
            Err(_) => {}
        }
        Ok(labels)
    }
}

#[async_trait]
impl Forge for Gitea {
    fn api(&self) -> &Api {
        &self.api
    }

    async fn login(&self) -> Result<String> {
        self.api.login().await
    }

    async fn missing_permissions(&self, repo: &Repo, need: Need) -> Result<Vec<String>> {
        permissions::missing(&self.api, repo, need).await
    }

    /// An edit cannot change a hook's secret, so the hook is replaced. The new one comes first, so
    /// that no event falls between the two.
    async fn install_hook(&self, repo: &Repo, hook: &NewHook) -> Result<i64> {
        let replaced = common::hooks_replaced_by(&self.api, repo, hook).await?;
        let settings = json!({"type": "gitea", "events": common::HOOK_EVENTS});
        let id = common::write_hook(&self.api, repo, Method::POST, "hooks", hook, settings).await?;
        for old in replaced {
            let path = format!("hooks/{old}");
            if_found(
                self.api
                    .delete(repo, &[Permission::WRITE_HOOKS], &path)
                    .await,
            )?;
        }
        Ok(id)
    }

    async fn thread(&self, repo: &Repo, number: i64) -> Result<Thread> {
        common::thread(&self.api, repo, number).await
    }

    async fn comments(&self, repo: &Repo, thread: &Thread) -> Result<Vec<Comment>> {
        let mut comments = common::plain_comments(&self.api, repo, thread.number).await?;
        if thread.pull.is_some() {
            comments.extend(reviews::read_all(&self.api, repo, thread.number).await?);
        }
        Ok(common::oldest_first(comments))
    }

    async fn diff(&self, repo: &Repo, pull: &Pull, sha: &str) -> Result<String> {
        let moved = || {
            TroubleKind::HeadMoved.because(format!(
                "the head of {repo}#{} has moved since {sha}, and Gitea gives only the present diff",
                pull.number
            ))
        };
        if pull.head.sha != sha {
            return Err(moved());
        }
        let path = format!("pulls/{}.diff", pull.number);
        let diff = self
            .api
            .text(repo, &[Permission::READ_PULLS], &path, "text/plain")
            .await?;

        // The diff is made from this ref, which a push may have moved since `pull` was read.
        let head_ref = format!("refs/pull/{}/head", pull.number);
        match commits::read_ref(&self.api, repo, &head_ref).await? {
            Some(head) if head == sha => Ok(diff),
            _ => Err(moved()),
        }
    }

    async fn checks(&self, repo: &Repo, sha: &str) -> Result<Vec<Check>> {
        common::statuses(&self.api, repo, sha).await
    }

    async fn labels(&self, repo: &Repo) -> Result<Vec<Label>> {
        let labels = self.usable_labels(repo).await?;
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
        let labels = self.usable_labels(repo).await?;
        let add = common::find_labels(repo, &labels, add)?;
        let remove = common::find_labels(repo, &labels, remove)?;

        // Gitea sends a delivery even for a call that changes nothing, so none is made.
        let path = format!("issues/{number}/labels");
        let present: Vec<wire::Label> = self.api.get(repo, Permission::READ_THREADS, &path).await?;
        let added: Vec<i64> = add
            .iter()
            .map(|label| label.id)
            .filter(|id| present.iter().all(|label| label.id != *id))
            .collect();
        let mut removed = Vec::new();
        for label in &present {
            let is_to_go = remove.iter().any(|named| named.id == label.id);
            let displaces = |new: &&wire::Label| Label::from(*new).displaces(&Label::from(label));
            match (add.iter().copied().find(displaces), is_to_go) {
                (Some(new), false) => {
                    return Err(TroubleKind::Refused.because(format!(
                        "adding the exclusive label {} would remove {}, which this action may not",
                        quoted(&new.name),
                        quoted(&label.name)
                    )));
                }
                (None, true) => removed.push(label.id),
                // Gitea itself removes a label that is displaced.
                (Some(_), true) | (None, false) => {}
            }
        }

        if !added.is_empty() {
            let body = json!({"labels": added});
            let _: Vec<wire::Label> = self
                .api
                .post(repo, Permission::WRITE_THREADS, &path, &body)
                .await?;
        }
        for id in removed {
            self.api
                .delete(repo, Permission::WRITE_THREADS, &format!("{path}/{id}"))
                .await?;
        }
        Ok(())
    }

    async fn add_review(&self, repo: &Repo, number: i64, review: &NewReview) -> Result<Posted> {
        reviews::add(&self.api, repo, number, review).await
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
        let title = format!(
            "{DRAFT_PREFIX}{}",
            pull.title.trim_start_matches(DRAFT_PREFIX)
        );
        let body = json!({"head": pull.head, "base": pull.base, "title": title, "body": pull.body});
        let opened: wire::Pull = self
            .api
            .post(repo, &[Permission::WRITE_PULLS], "pulls", &body)
            .await?;
        Ok(opened.into())
    }

    async fn find_pull(
        &self,
        repo: &Repo,
        pull: &NewPull,
        login: &str,
    ) -> Result<Option<PostedPull>> {
        let path = format!("pulls/{}/{}", escape(&pull.base), escape_branch(&pull.head));
        let found = if_found(
            self.api
                .get::<wire::Pull>(repo, &[Permission::READ_PULLS], &path)
                .await,
        )?;
        Ok(found
            .filter(|found| found.is_by(login))
            .map(PostedPull::from))
    }
}
