//! The calls about branches, commits and trees in which Gitea follows GitHub's API.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;

use super::{
    api::Api,
    changes::NewCommit,
    http::{escape, escape_branch},
    permission::Permission,
    records::{Branch, Entry, EntryKind},
    repo::Repo,
    trouble::{Result, Trouble, TroubleKind, if_found},
    wire,
};

const READ: &[Permission] = &[Permission::READ_CONTENTS];

/// Each branch costs a call. A commit that is deep in none of the first so many counts as on none.
const MAX_COMPARED_BRANCHES: usize = 30;

/// How far others may have built on a commit of ours before it is no longer recognized.
const MAX_COMMITS_SEARCHED: usize = 30;

pub async fn default_branch(api: &Api, repo: &Repo) -> Result<Branch> {
    let repository = api
        .get::<wire::Repository>(repo, &[Permission::READ_METADATA], "")
        .await
        .map_err(|trouble| trouble.naming(repo))?;
    let path = format!("branches/{}", escape_branch(&repository.default_branch));
    match if_found(api.get::<wire::Branch>(repo, READ, &path).await)? {
        Some(branch) => Ok(Branch {
            name: branch.name,
            sha: branch.commit.sha,
        }),
        None => {
            Err(TroubleKind::NotFound
                .because(format!("{repo} has no commit on its default branch")))
        }
    }
}

pub async fn branch_containing(api: &Api, repo: &Repo, sha: &str) -> Result<Option<String>> {
    let default = default_branch(api, repo).await?;
    if is_reachable(api, repo, sha, &default.sha).await? {
        return Ok(Some(default.name));
    }
    let mut branches: Vec<wire::Branch> = api.list(repo, READ, "branches").await?;
    branches.retain(|branch| branch.name != default.name);
    branches.sort_by_key(|branch| branch.commit.sha != sha);
    for branch in branches.into_iter().take(MAX_COMPARED_BRANCHES) {
        if is_reachable(api, repo, sha, &branch.commit.sha).await? {
            return Ok(Some(branch.name));
        }
    }
    Ok(None)
}

/// Whether `sha` is `head` or one of its ancestors, so that it adds no commit to `head`.
async fn is_reachable(api: &Api, repo: &Repo, sha: &str, head: &str) -> Result<bool> {
    #[derive(Deserialize)]
    struct Comparison {
        total_commits: i64,
    }
    if sha == head {
        return Ok(true);
    }
    let path = format!("compare/{}...{}", escape(head), escape(sha));
    let comparison = if_found(api.get::<Comparison>(repo, READ, &path).await)?;
    Ok(comparison.is_some_and(|comparison| comparison.total_commits == 0))
}

#[derive(Deserialize)]
struct Tree {
    tree: Option<Vec<TreeEntry>>,
}

#[derive(Deserialize)]
struct TreeEntry {
    path: String,
    mode: String,
    sha: String,
}

impl TreeEntry {
    fn entry(&self) -> Entry {
        let kind = match self.mode.trim_start_matches('0') {
            "40000" => EntryKind::Folder,
            "100755" => EntryKind::Executable,
            "120000" => EntryKind::SymbolicLink,
            "160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        Entry {
            kind,
            sha: self.sha.clone(),
        }
    }
}

/// Reads only the folders on the way, since a forge cuts short the listing of a whole large tree.
pub async fn entries(
    api: &Api,
    repo: &Repo,
    sha: &str,
    paths: &[&str],
) -> Result<HashMap<String, Entry>> {
    let mut trees: HashMap<String, Vec<TreeEntry>> = HashMap::new();
    let mut found = HashMap::new();
    for path in paths {
        let mut tree_sha = sha.to_owned();
        let mut walked = Vec::new();
        for name in path.split('/') {
            if !trees.contains_key(&tree_sha) {
                let tree = read_tree(api, repo, &tree_sha).await?;
                trees.insert(tree_sha.clone(), tree);
            }
            let Some(listed) = trees[&tree_sha].iter().find(|listed| listed.path == name) else {
                break;
            };
            let entry = listed.entry();
            walked.push(name);
            found.insert(walked.join("/"), entry.clone());
            if entry.kind != EntryKind::Folder {
                break;
            }
            tree_sha = entry.sha;
        }
    }
    Ok(found)
}

async fn read_tree(api: &Api, repo: &Repo, sha: &str) -> Result<Vec<TreeEntry>> {
    let path = format!("git/trees/{}", escape(sha));
    let items_of = |page: Tree| page.tree.unwrap_or_default();
    api.list_within(repo, READ, &path, items_of).await
}

pub async fn blob(api: &Api, repo: &Repo, sha: &str) -> Result<Option<Vec<u8>>> {
    #[derive(Deserialize)]
    struct Blob {
        size: usize,
        /// Base64, which GitHub breaks into lines. Gitea leaves it out for a large file.
        content: Option<String>,
    }
    let blob: Blob = api
        .get(repo, READ, &format!("git/blobs/{}", escape(sha)))
        .await?;
    let base64 = blob.content.unwrap_or_default().replace('\n', "");
    let bytes = BASE64_STANDARD.decode(base64).ok();
    Ok(bytes.filter(|bytes| bytes.len() == blob.size))
}

/// What the commit's parent has at each of the paths that it changes.
pub async fn entries_before(
    api: &Api,
    repo: &Repo,
    commit: &NewCommit,
) -> Result<HashMap<String, Entry>> {
    let paths: Vec<&str> = commit.files.iter().map(|file| file.path.as_str()).collect();
    entries(api, repo, &commit.parent, &paths).await
}

/// How far the pushing of a commit has come.
pub enum Progress {
    NoBranch,
    BranchAtParent,
    Pushed { sha: String },
}

/// Tells the progress from the branch's `head`, which is `None` if there is no such branch.
pub async fn progress(
    api: &Api,
    repo: &Repo,
    commit: &NewCommit,
    head: Option<String>,
) -> Result<Progress> {
    let mut sha = match head {
        None if commit.is_new_branch => return Ok(Progress::NoBranch),
        None => {
            let reason = format!("the branch {} has been deleted", commit.branch);
            return Err(TroubleKind::HeadMoved.because(reason));
        }
        Some(head) if head == commit.parent => return Ok(Progress::BranchAtParent),
        Some(head) => head,
    };
    for _ in 0..MAX_COMMITS_SEARCHED {
        let found: wire::Commit = api
            .get(repo, READ, &format!("git/commits/{}", escape(&sha)))
            .await?;
        if found.message().contains(&commit.marker) {
            return Ok(Progress::Pushed { sha });
        }
        match found.parents.into_iter().next() {
            Some(parent) if parent.sha != commit.parent => sha = parent.sha,
            _ => break,
        }
    }
    Err(head_moved(commit))
}

fn head_moved(commit: &NewCommit) -> Trouble {
    TroubleKind::HeadMoved.because(format!(
        "the branch {} has moved since {}",
        commit.branch, commit.parent
    ))
}
