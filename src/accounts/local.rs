//! The local login: a token in the data folder, so that the CLI on the server's machine needs no
//! other.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    access::{
        Operator,
        credential::{self, Kind},
        local_owner,
        store::operator_tokens,
    },
    base::{Code, Result, Secret, files, json},
    db::{Lock, Tx},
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
        let bytes = fs::read(Self::path(data_dir)).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    /// Writes the file at start-up, and keeps its token for as long as that works. With the setting
    /// off, it ends the local login of every node instead.
    pub async fn set_up(node: Node, data_dir: &Path) -> Result<()> {
        let path = Self::path(data_dir);
        if !node.settings.local_login {
            node.db.write_without_authority(revoke_all).await?;
            return files::remove(&path);
        }
        let access_token = match working_token(node, data_dir).await? {
            Some(token) => token,
            None => node.db.write_without_authority(mint).await?,
        };
        let login = Self {
            base_url: node.local_url(),
            access_token,
        };
        files::write_private(&path, &json::text(&login))
    }
}

async fn working_token(node: Node, data_dir: &Path) -> Result<Option<Secret>> {
    let Some(earlier) = LocalLogin::read(data_dir) else {
        return Ok(None);
    };
    match Operator::authenticate(node, &earlier.access_token).await {
        Ok(_) => Ok(Some(earlier.access_token)),
        Err(error) if error.code == Code::Unauthorized => Ok(None),
        Err(error) => Err(error),
    }
}

async fn mint(tx: &Tx) -> Result<Secret> {
    let mut login = credential::New::of(Kind::Local, &local_owner(), None);
    login.name = Some("local login".into());
    let (_, token) = login.mint(tx).await?;
    Ok(token)
}

/// Other nodes may be in the middle of a write by one of these tokens, so this waits for them.
async fn revoke_all(tx: &Tx) -> Result<()> {
    let owner = local_owner();
    tx.lock(&owner, Lock::Exclusive);
    operator_tokens::delete_local_logins(tx, &owner).await
}
