//! Which login an operator's command uses: a token from the environment, else the stored login, else
//! the local one. A stored or local token goes only to the server that issued it.

use std::{fmt, path::PathBuf};

use super::stored::LoginFile;
use crate::{
    accounts::{address, local::LocalLogin},
    base::{Code, Error, Result, Secret},
    client::{
        ClientError, ClientResult, path_variable, variable,
        variables::{TODO_ID, URL as URL_VARIABLE},
    },
    node,
};

pub const OPERATOR_TOKEN_VARIABLE: &str = "SWITCHBOARD_OPERATOR_TOKEN";

/// A stored login comes before the local one, so when it fails the user is told how to get past it.
const PAST_THE_STORED_LOGIN: &str = "This used the login that `switchboard login` stored. Log in \
    again, drop it with `switchboard logout --force`, or add --local to use this machine's server.";

/// Which logins a command may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Any,
    LocalOnly,
}

pub struct Login {
    pub base_url: String,
    pub token: Secret,
    pub source: Source,
}

/// Where a login came from.
pub enum Source {
    Environment,
    Stored(PathBuf),
    Local(PathBuf),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Environment => f.write_str(OPERATOR_TOKEN_VARIABLE),
            Self::Stored(path) => write!(f, "stored login ({})", path.display()),
            Self::Local(path) => write!(f, "local login ({})", path.display()),
        }
    }
}

impl Login {
    pub async fn find(choice: Choice) -> ClientResult<Self> {
        if choice == Choice::LocalOnly {
            refuse_inside_work()?;
            return Self::local(None);
        }
        let server = variable(URL_VARIABLE).map(|url| url.trim_end_matches('/').to_owned());
        if let Some(token) = variable(OPERATOR_TOKEN_VARIABLE) {
            return Self::from_environment(server, token.into());
        }
        refuse_inside_work()?;
        match Self::stored(server.as_deref()).await? {
            Some(login) => Ok(login),
            None => Self::local(server.as_deref()),
        }
    }

    fn from_environment(server: Option<String>, token: Secret) -> ClientResult<Self> {
        let Some(base_url) = server else {
            return Err(ClientError::Usage(format!(
                "{OPERATOR_TOKEN_VARIABLE} needs {URL_VARIABLE} beside it"
            )));
        };
        Ok(Self {
            base_url,
            token,
            source: Source::Environment,
        })
    }

    async fn stored(server: Option<&str>) -> ClientResult<Option<Self>> {
        // Without a home folder there can be no stored login, but there may be a local one.
        let Ok(file) = LoginFile::find() else {
            return Ok(None);
        };
        match file.current(server).await {
            Ok(Some(stored)) => Ok(Some(Self {
                base_url: stored.base_url,
                token: stored.access_token,
                source: Source::Stored(file.path),
            })),
            Ok(None) => Ok(None),
            Err(error) => Err(add_hint(error, PAST_THE_STORED_LOGIN)),
        }
    }

    fn local(server: Option<&str>) -> ClientResult<Self> {
        let data_dir = data_dir()?;
        let path = LocalLogin::path(&data_dir);
        if let Some(local) = LocalLogin::read(&data_dir)
            && server.is_none_or(|url| address::same(url, &local.base_url))
        {
            return Ok(Self {
                base_url: local.base_url,
                token: local.access_token,
                source: Source::Local(path),
            });
        }
        Err(match server {
            Some(url) => ClientError::refused(format!(
                "no login for {url}; run `switchboard login {url}`, or set {OPERATOR_TOKEN_VARIABLE}"
            )),
            None => ClientError::Unreachable(format!(
                "no server has left a login at {}; start `switchboard serve`, or run \
                 `switchboard login URL`",
                path.display()
            )),
        })
    }

    /// Adds the way out to an error that a stored login may have caused.
    pub fn explain(&self, error: ClientError) -> ClientError {
        let may_be_the_login = error.code().is_none_or(|code| code == Code::Unauthorized);
        if may_be_the_login && matches!(self.source, Source::Stored(_)) {
            return add_hint(error, PAST_THE_STORED_LOGIN);
        }
        error
    }
}

/// A command that `work` starts is an agent's, and must not pick up the operator's login.
fn refuse_inside_work() -> Result<()> {
    if variable(TODO_ID).is_none() {
        return Ok(());
    }
    Err(Error::forbidden(
        "operator commands use no stored login inside `switchboard work`",
    ))
}

fn data_dir() -> Result<PathBuf> {
    let chosen = path_variable("SWITCHBOARD_DATA_DIR");
    node::data_dir(chosen.as_deref())
}

/// The server to log in to when none is named: the environment's, the last login's, or this machine's.
pub fn default_server(file: &LoginFile) -> Option<String> {
    if let Some(url) = variable(URL_VARIABLE) {
        return Some(url);
    }
    if let Ok(Some(last)) = file.read() {
        return Some(last.base_url);
    }
    let local = LocalLogin::read(&data_dir().ok()?)?;
    Some(local.base_url)
}

/// Adds a line of advice to an error's message. A mistake of usage needs none.
pub fn add_hint(error: ClientError, hint: &str) -> ClientError {
    match error {
        ClientError::Unreachable(message) => ClientError::Unreachable(format!("{message}\n{hint}")),
        ClientError::Refused(error) => {
            let message = format!("{}\n{hint}", error.message());
            error.code.because(message).into()
        }
        ClientError::Usage(_) => error,
    }
}
