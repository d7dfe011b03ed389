//! A proposal as a diff.
//!
//! A proposal stores whole files. What they replace is read from the forge, at the commit on which
//! the proposal is made. That commit never changes, so neither does the diff. Where the old file
//! cannot be had, all of the new one is shown, so nothing that would be pushed is ever left out.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    patch::Patch,
    view::{ActionRef, load},
};
use crate::{
    access::Permit,
    actions::content::{Content, FileChange},
    base::{ActionId, Error, Result, text::quoted},
    db::Reader,
    forge::{Forge, Repo},
    node::Node,
    todos::actions::Action,
};

/// Bounds the old files that one answer holds in memory.
const MOST_OLD_BYTES: usize = 8 << 20;
const CALLS_AT_ONCE: usize = 4;
/// The search for the shortest patches can take quadratic time.
const LONGEST_SEARCH: Duration = Duration::from_secs(3);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GetDiff {
    pub id: ActionId,
    /// Only this file
    pub path: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProposalDiff {
    pub files: Vec<FileDiff>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    pub path: String,
    pub change: FileChangeKind,
    /// Set if the file's mode changes.
    pub executable: Option<bool>,
    /// The size of the new file, if that is not text. It has no patch then.
    pub binary_bytes: Option<usize>,
    /// Why the old file is not shown. The patch then adds all of the new one.
    pub not_compared: Option<String>,
    pub added: usize,
    pub removed: usize,
    /// The hunks of a unified diff.
    pub patch: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FileChangeKind {
    Added,
    Changed,
    Deleted,
    /// Added or changed: the forge could not be asked which.
    Written,
}

/// What the parent commit has at a path.
#[derive(Clone)]
enum OldFile {
    Absent,
    Text(String),
    /// There is a file, which cannot be shown for this reason.
    Unshown(String),
    /// The forge could not be asked, for this reason.
    Unknown(String),
}

pub async fn diff(node: Node, permit: Permit, args: GetDiff) -> Result<ProposalDiff> {
    let (action, content) = load(node, &ActionRef { id: args.id }).await?;
    let Content::Proposal(proposal) = content else {
        let cause = format!("only a proposal has a diff, and this is {}", action.verb);
        return Err(Error::invalid(cause));
    };
    let mut files = proposal.files;
    if let Some(path) = &args.path {
        files.retain(|file| file.path == *path);
        if files.is_empty() {
            let cause = format!("the proposal has no file {}", quoted(path));
            return Err(Error::not_found(cause));
        }
    }

    let old_files = match read_old_files(node, &action, &proposal.parent, &files).await {
        Ok(old_files) => old_files,
        Err(error) => vec![OldFile::Unknown(error.message()); files.len()],
    };
    let compare = move || {
        let deadline = Instant::now() + LONGEST_SEARCH;
        let pairs = files.into_iter().zip(old_files);
        pairs
            .map(|(file, old)| FileDiff::of(file, old, deadline))
            .collect::<Result<_>>()
    };
    // However small the files, the search is not to be made on a thread that serves requests.
    let files = node
        .work
        .run(&permit.endpoint().owner_id, MOST_OLD_BYTES, compare)
        .await??;
    Ok(ProposalDiff { files })
}

/// Returns one for each of `files`, in their order.
async fn read_old_files(
    node: Node,
    action: &Action,
    parent: &str,
    files: &[FileChange],
) -> Result<Vec<OldFile>> {
    let origin = &action.origin;
    let find = async |reader: &Reader| origin.standing_connection(reader, &action.owner_id).await;
    let connection = node.db.read_by_key(find).await??;
    let client = connection.client(node)?;
    let repo = origin.repo()?;

    let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
    let entries = client.entries(&repo, parent, &paths).await?;
    let mut reads = Vec::new();
    for path in paths {
        let blob = entries.get(path).map(|entry| entry.sha.as_str());
        reads.push(read_old_file(&*client, &repo, blob));
    }

    let mut reads = stream::iter(reads).buffered(CALLS_AT_ONCE);
    let mut old_files = Vec::new();
    let mut bytes_left = MOST_OLD_BYTES;
    while let Some(old) = reads.next().await {
        old_files.push(match old? {
            OldFile::Text(text) if text.len() > bytes_left => too_large(),
            OldFile::Text(text) => {
                bytes_left -= text.len();
                OldFile::Text(text)
            }
            other => other,
        });
    }
    Ok(old_files)
}

async fn read_old_file(client: &dyn Forge, repo: &Repo, blob: Option<&str>) -> Result<OldFile> {
    let Some(blob) = blob else {
        return Ok(OldFile::Absent);
    };
    let Some(bytes) = client.blob(repo, blob).await? else {
        return Ok(too_large());
    };
    Ok(match as_text(&bytes) {
        Some(text) => OldFile::Text(text.to_owned()),
        None => OldFile::Unshown("the old file is not text".to_owned()),
    })
}

/// Unlike git, this takes a NUL for text, so that adding one cannot keep a script from being read.
fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok()
}

fn too_large() -> OldFile {
    OldFile::Unshown("the old file is too large to compare".to_owned())
}

impl FileDiff {
    fn of(file: FileChange, old: OldFile, deadline: Instant) -> Result<Self> {
        let change = match old {
            _ if file.delete == Some(true) => FileChangeKind::Deleted,
            OldFile::Absent => FileChangeKind::Added,
            OldFile::Text(_) | OldFile::Unshown(_) => FileChangeKind::Changed,
            OldFile::Unknown(_) => FileChangeKind::Written,
        };
        let (old_text, not_compared) = match old {
            OldFile::Absent => (String::new(), None),
            OldFile::Text(text) => (text, None),
            OldFile::Unshown(reason) | OldFile::Unknown(reason) => (String::new(), Some(reason)),
        };

        let new_bytes = file.bytes()?.unwrap_or_default();
        let (patch, binary_bytes) = match as_text(&new_bytes) {
            Some(new_text) => (Patch::between(&old_text, new_text, deadline), None),
            None => (Patch::default(), Some(new_bytes.len())),
        };
        Ok(Self {
            path: file.path,
            change,
            executable: file.executable,
            binary_bytes,
            not_compared,
            added: patch.added,
            removed: patch.removed,
            patch: patch.text,
        })
    }
}
