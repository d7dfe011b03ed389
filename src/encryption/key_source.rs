//! Finding the key, and holding it against the database.

use std::path::Path;

use super::{
    key_file::KeyFile,
    store::{self, KeyCheck},
};
use crate::{
    base::{Error, Result, Secret, Vault, random_hex},
    db::{Db, Location, Lock, Tx},
};

pub(super) const KEY_SETTING: &str = "SWITCHBOARD_SECRET_ENCRYPTION_KEY";

/// Where the key comes from. The setting comes before the file.
pub struct KeySource(pub(super) Origin);

pub(super) enum Origin {
    Setting(Vault),
    File(KeyFile),
}

impl KeySource {
    /// Checks the setting, and touches neither the disk nor the database.
    pub fn new(setting: Option<&Secret>, database: &Location, data_dir: &Path) -> Result<Self> {
        if let Some(key) = setting {
            let vault = Vault::parse(key).map_err(|error| error.in_field(KEY_SETTING))?;
            return Ok(Self(Origin::Setting(vault)));
        }
        match database {
            Location::Sqlite(_) => Ok(Self(Origin::File(KeyFile::in_folder(data_dir)))),
            Location::Postgres(_) => Err(Error::invalid(
                "PostgreSQL needs one, the same on every node; `openssl rand -hex 32` makes one",
            )
            .in_field(KEY_SETTING)),
        }
    }

    /// The key's file, unless the setting gives the key.
    pub fn file(&self) -> Option<&Path> {
        match &self.0 {
            Origin::Setting(_) => None,
            Origin::File(file) => Some(file.path()),
        }
    }

    /// Returns the key for a server that is starting. A new database takes the first key that it
    /// meets, and refuses any other from then on.
    pub async fn unlock(self, db: &Db) -> Result<Vault> {
        let mismatch = mismatch(self.file());
        let vault = match self.0 {
            Origin::Setting(vault) => vault,
            Origin::File(file) => match db.read_by_key(store::key_check).await? {
                Some(check) => read_for_database(&file, &check)?,
                None => read_or_create(&file)?,
            },
        };

        let ours = KeyCheck::of(&vault);
        let adopt_or_check =
            async move |tx: &Tx| match store::lock_key_check(tx, Lock::Exclusive).await? {
                None => store::set_key_check(tx, &ours).await,
                Some(stored) if stored == ours => Ok(()),
                Some(_) => Err(mismatch),
            };
        db.write_without_authority(adopt_or_check).await?;
        Ok(vault)
    }
}

/// The error for a wrong key, which came from this file or else from the setting.
pub(super) fn mismatch(file: Option<&Path>) -> Error {
    let error = Error::invalid(
        "this key does not match the database; use the key that it was made with, or was last \
         changed to",
    );
    match file {
        Some(path) => error.in_field(path.display()),
        None => error.in_field(KEY_SETTING),
    }
}

fn read_or_create(file: &KeyFile) -> Result<Vault> {
    if !file.path().exists() {
        file.create(&random_hex::<32>().into())?;
    }
    file.read()
}

/// Reads the key of a database that has one, and finishes a rekey that stopped after its commit.
fn read_for_database(file: &KeyFile, check: &KeyCheck) -> Result<Vault> {
    if let Some(staged) = file.read_staged_if_current(check) {
        // The staged file serves as well, so a folder that cannot be written is no reason to stop.
        if let Err(error) = file.promote_staged() {
            tracing::warn!("{}; it holds the database's key", error.message());
        }
        return Ok(staged);
    }
    read_existing(file)
}

pub(super) fn read_existing(file: &KeyFile) -> Result<Vault> {
    if !file.path().exists() {
        return Err(Error::invalid(format!(
            "this database needs its key; restore {} or set {KEY_SETTING}",
            file.path().display()
        )));
    }
    file.read()
}
