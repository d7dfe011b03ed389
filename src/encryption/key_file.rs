//! The file that holds the key when no setting gives one.
//!
//! A file and a database cannot change in one step. So a rekey first writes the new key beside the
//! old, as the *staged* key; then commits; and then renames the staged key over the old. Wherever it
//! is interrupted, one of the two files holds the database's key, and the key check says which.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use super::store::KeyCheck;
use crate::base::{Result, Secret, Vault, files};

pub struct KeyFile {
    path: PathBuf,
}

impl KeyFile {
    pub fn in_folder(data_dir: &Path) -> Self {
        Self {
            path: data_dir.join("secret.key"),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn create(&self, key: &Secret) -> Result<()> {
        write_key(&self.path, key)
    }

    pub fn read(&self) -> Result<Vault> {
        read_key(&self.path)
    }

    pub fn stage(&self, key: &Secret) -> Result<()> {
        write_key(&self.staged_path(), key)
    }

    /// Returns the staged key if it is the database's, as it is when a rekey stopped after its commit.
    pub fn read_staged_if_current(&self, check: &KeyCheck) -> Option<Vault> {
        let staged = read_key(&self.staged_path()).ok()?;
        if KeyCheck::of(&staged) != *check {
            return None;
        }
        Some(staged)
    }

    pub fn promote_staged(&self) -> Result<()> {
        let target = self.target();
        let staged = self.staged_path();
        let promote = || {
            fs::rename(&staged, &target)?;
            File::open(target.parent().unwrap_or(&target))?.sync_all()
        };
        promote().map_err(|error: std::io::Error| files::failure("rename", &staged, error))
    }

    /// Copies the key to a name of its own, because the backups made so far open with no other.
    pub fn keep_copy(&self, check: &KeyCheck) -> Result<PathBuf> {
        let extension = format!("retired-{}", check.fingerprint());
        let copy = self.target().with_added_extension(extension);
        write_key(&copy, &read_text(&self.path)?)?;
        Ok(copy)
    }

    fn staged_path(&self) -> PathBuf {
        self.target().with_added_extension("new")
    }

    /// Follows a symbolic link, so that a key which is kept outside the data folder stays there.
    fn target(&self) -> PathBuf {
        match self.path.canonicalize() {
            Ok(target) => target,
            Err(_) => self.path.clone(),
        }
    }
}

fn write_key(path: &Path, key: &Secret) -> Result<()> {
    files::write_private(path, &format!("{}\n", key.expose().trim()))
}

fn read_text(path: &Path) -> Result<Secret> {
    let bytes = fs::read(path).map_err(|error| files::failure("read", path, error))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(text.into_owned().into())
}

fn read_key(path: &Path) -> Result<Vault> {
    Vault::parse(&read_text(path)?).map_err(|_| {
        let cause = "it holds no key of 32 bytes; restore it from your copy";
        files::failure("use", path, cause)
    })
}
