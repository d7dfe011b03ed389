//! The local login: a token in the data folder, so that the CLI on the server's machine needs no other.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    access::{
        Operator,
        credential::{self, Kind},
        local_owner,
    },
    base::{Code, Result, Secret, files, json},
    node::Node,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct LocalLogin {
    pub base_url: String,
    pub access_token: Secret,
}

impl LocalLogin {
    pub fn path(data_dir: &Path) -> PathBuf {
        data_dir.join("local.json")
    }

    pub fn read(data_dir: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path(data_dir)).ok()?).ok()
    }

    /// Writes the file, keeping its token while that works; or, with the setting off, ends every local token.
    pub async fn set_up(node: Node, data_dir: &Path) -> Result<()> {
        if !node.settings.local_login {
            node.db
                .legacy_write(async |tx| {
                    tx.execute("DELETE FROM credentials WHERE kind = $1", &[&Kind::Local])
                        .await
                })
                .await?;
            return files::remove(&Self::path(data_dir));
        }
        let mut token = Self::read(data_dir).map(|earlier| earlier.access_token);
        if let Some(earlier) = &token {
            match Operator::authenticate(node, earlier).await {
                Err(e) if e.code == Code::Unauthorized => token = None,
                other => drop(other?),
            }
        }
        let access_token = match token {
            Some(token) => token,
            None => {
                let new = credential::New {
                    name: Some("local login".into()),
                    ..credential::New::of(Kind::Local, &local_owner(), None)
                };
                node.db
                    .legacy_write(async move |tx| new.mint(tx).await)
                    .await?
                    .1
            }
        };
        files::write_private(
            &Self::path(data_dir),
            &json::text(&Self {
                base_url: node.local_url(),
                access_token,
            }),
        )
    }
}
