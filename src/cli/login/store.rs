//! The file that `login` writes, which any number of processes share.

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
    accounts::oauth::exchange::Tokens,
    base::{
        Secret, Span, Time,
        files::{self, Pending},
        json,
    },
    cli::{Failure, Outcome, api::variable},
};

/// Enough for a command to finish on the token that it started with.
const MARGIN: Span = Span::minutes(5);

#[derive(Debug, Serialize, Deserialize)]
pub struct Stored {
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

impl Stored {
    pub fn of(issuer: &Issuer, client_id: String, tokens: Tokens) -> Self {
        let Tokens {
            access_token,
            refresh_token,
            expires_in,
            ..
        } = tokens;
        let expires_at = now() + Span(expires_in).clamp(Span(0), Span::days(1));
        Self {
            base_url: issuer.base_url.clone(),
            client_id,
            access_token,
            refresh_token,
            expires_at,
        }
    }

    pub fn save(&self, file: Pending) -> Outcome {
        Ok(file.write(&json::text(self))?)
    }

    fn is_due(&self) -> bool {
        self.expires_at - MARGIN <= now()
    }

    async fn refresh(&self) -> Outcome<Self> {
        let issuer = Issuer::at(&self.base_url)?;
        let form = [
            ("grant_type", "refresh_token"),
            ("client_id", &self.client_id),
            ("refresh_token", self.refresh_token.expose()),
        ];
        Ok(Self::of(
            &issuer,
            self.client_id.clone(),
            issuer.post("token", &form).await??,
        ))
    }

    pub async fn revoke(&self) -> Outcome {
        let form = [
            ("client_id", &*self.client_id),
            ("token", self.refresh_token.expose()),
        ];
        let _: IgnoredAny = Issuer::at(&self.base_url)?.post("revoke", &form).await??;
        Ok(())
    }
}

pub struct Store {
    pub path: PathBuf,
}

impl Store {
    pub fn find() -> Outcome<Self> {
        let usual = || {
            Some(
                etcetera::choose_base_strategy()
                    .ok()?
                    .config_dir()
                    .join("switchboard/credentials.json"),
            )
        };
        let path = variable("SWITCHBOARD_CREDENTIALS")
            .map(PathBuf::from)
            .or_else(usual);
        Ok(Self {
            path: path.ok_or_else(|| {
                Failure::refused("there is no home folder; set SWITCHBOARD_CREDENTIALS")
            })?,
        })
    }

    pub fn read(&self) -> Outcome<Option<Stored>> {
        match fs::read(&self.path) {
            Err(e) if e.kind() == ErrorKind::NotFound => Ok(None),
            Err(e) => Err(files::failure("read", &self.path, e).into()),
            Ok(bytes) if bytes.trim_ascii().is_empty() => Ok(None),
            // The parser's own message could quote a token.
            Ok(bytes) => serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
                .map_err(|_| files::failure("read", &self.path, "it does not hold a login").into()),
        }
    }

    /// Fails now, before there are tokens to lose, if the file cannot be written.
    pub fn prepare(&self) -> Outcome<Pending> {
        self.path
            .parent()
            .map(files::make_private_dir)
            .transpose()?;
        Ok(Pending::at(&self.path)?)
    }

    /// On a file of its own, because each write replaces the login's.
    pub fn lock(&self) -> Outcome<File> {
        let path = self.path.with_added_extension("lock");
        let file = File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path);
        Ok(file
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|e| files::failure("lock", &path, e))?)
    }

    pub fn remove(&self) -> Outcome {
        Ok(files::remove(&self.path)?)
    }

    /// Of the processes that find the login due, one refreshes it and the rest read what that one wrote.
    pub async fn current(&self, fits: impl Fn(&Stored) -> bool) -> Outcome<Option<Stored>> {
        let found = self.read()?.filter(&fits);
        if !found.as_ref().is_some_and(Stored::is_due) {
            return Ok(found);
        }
        let _lock = self.lock()?;
        match self.read()?.filter(&fits) {
            Some(due) if due.is_due() => {
                let file = self.prepare()?;
                let fresh = due.refresh().await?;
                fresh.save(file).map(|()| Some(fresh))
            }
            found => Ok(found),
        }
    }
}
