//! The login that `switchboard login` stores, in a file that any number of processes share.

use std::{
    fs::{self, File},
    io::ErrorKind,
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::issuer::Issuer;
use crate::{
    accounts::{address, oauth::Tokens},
    base::{
        Secret, Span, Time,
        files::{self, Pending},
        json,
    },
    client::{ClientError, ClientResult, path_variable},
};

/// A token is refreshed this long before it expires, so that a command can finish on it.
const REFRESH_MARGIN: Span = Span::minutes(5);
/// A token is taken to last no longer than this, whatever its server says.
const LONGEST_LIFETIME: Span = Span::days(1);

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredLogin {
    pub base_url: String,
    client_id: String,
    pub access_token: Secret,
    refresh_token: Secret,
    /// By this machine's clock.
    expires_at: Time,
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}

impl StoredLogin {
    pub(super) fn new(issuer: &Issuer, client_id: &str, tokens: Tokens) -> Self {
        let lifetime = Span(tokens.expires_in).clamp(Span(0), LONGEST_LIFETIME);
        Self {
            base_url: issuer.base_url.clone(),
            client_id: client_id.into(),
            access_token: tokens.access_token,
            refresh_token: tokens.refresh_token,
            expires_at: now() + lifetime,
        }
    }

    fn is_due(&self) -> bool {
        self.expires_at - REFRESH_MARGIN <= now()
    }

    async fn refresh(&self) -> ClientResult<Self> {
        let issuer = Issuer::at(&self.base_url)?;
        let form = [
            ("grant_type", "refresh_token"),
            ("client_id", &self.client_id),
            ("refresh_token", self.refresh_token.expose()),
        ];
        let tokens = issuer.post("token", &form).await??;
        Ok(Self::new(&issuer, &self.client_id, tokens))
    }

    pub async fn revoke(&self) -> ClientResult<()> {
        let issuer = Issuer::at(&self.base_url)?;
        let form = [
            ("client_id", self.client_id.as_str()),
            ("token", self.refresh_token.expose()),
        ];
        issuer.post::<IgnoredAny>("revoke", &form).await??;
        Ok(())
    }
}

pub struct LoginFile {
    pub path: PathBuf,
}

impl LoginFile {
    pub fn find() -> ClientResult<Self> {
        if let Some(path) = path_variable("SWITCHBOARD_CREDENTIALS") {
            return Ok(Self { path });
        }
        let Ok(folders) = etcetera::choose_base_strategy() else {
            let cause = "there is no home folder; set SWITCHBOARD_CREDENTIALS";
            return Err(ClientError::refused(cause));
        };
        let path = folders.config_dir().join("switchboard/credentials.json");
        Ok(Self { path })
    }

    pub(super) fn read(&self) -> ClientResult<Option<StoredLogin>> {
        let bytes = match fs::read(&self.path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(files::failure("read", &self.path, error).into()),
        };
        if bytes.trim_ascii().is_empty() {
            return Ok(None);
        }
        // The parser's own message could quote a token.
        serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|_| files::failure("read", &self.path, "it does not hold a login").into())
    }

    /// Returns the login, refreshed if it is due. One for another server than `server` is left alone.
    pub(super) async fn current(&self, server: Option<&str>) -> ClientResult<Option<StoredLogin>> {
        match self.read_for(server)? {
            Some(login) if login.is_due() => self.refresh(server).await,
            other => Ok(other),
        }
    }

    /// Of the processes that find the login due, one refreshes it and the rest read what that wrote.
    async fn refresh(&self, server: Option<&str>) -> ClientResult<Option<StoredLogin>> {
        let _lock = self.lock()?;
        let due = match self.read_for(server)? {
            Some(login) if login.is_due() => login,
            other => return Ok(other),
        };
        let draft = self.draft()?;
        let fresh = due.refresh().await?;
        draft.write(&json::text(&fresh))?;
        Ok(Some(fresh))
    }

    fn read_for(&self, server: Option<&str>) -> ClientResult<Option<StoredLogin>> {
        let is_wanted =
            |login: &StoredLogin| server.is_none_or(|url| address::same(url, &login.base_url));
        Ok(self.read()?.filter(is_wanted))
    }

    /// Fails now, before there are tokens to lose, if the file cannot be written. The draft is not
    /// kept while a person decides, since Ctrl-C would leave it behind.
    pub fn require_writable(&self) -> ClientResult<()> {
        self.draft()?;
        Ok(())
    }

    /// Stores a login, and returns the one that it replaces. A damaged file is simply replaced.
    pub fn replace(&self, login: &StoredLogin) -> ClientResult<Option<StoredLogin>> {
        let _lock = self.lock()?;
        let earlier = self.read().unwrap_or_default();
        self.draft()?.write(&json::text(login))?;
        Ok(earlier)
    }

    /// Revokes the login and then deletes it. Returns its server, or `None` if there was no login.
    pub async fn revoke_and_delete(&self) -> ClientResult<Option<String>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let _lock = self.lock()?;
        let login = self.read()?;
        if let Some(login) = &login {
            login.revoke().await?;
        }
        files::remove(&self.path)?;
        Ok(login.map(|login| login.base_url))
    }

    pub fn delete(&self) -> ClientResult<()> {
        let _lock = self.lock()?;
        Ok(files::remove(&self.path)?)
    }

    fn draft(&self) -> ClientResult<Pending> {
        if let Some(folder) = self.path.parent() {
            files::make_private_dir(folder)?;
        }
        Ok(Pending::at(&self.path)?)
    }

    /// The lock is on a file of its own, because each write replaces the login's file.
    fn lock(&self) -> ClientResult<File> {
        let path = self.path.with_added_extension("lock");
        let failed = |error| files::failure("lock", &path, error);
        let mut options = File::options();
        options.create(true).append(true).mode(0o600);
        let file = options.open(&path).map_err(failed)?;
        file.lock().map_err(failed)?;
        Ok(file)
    }
}
