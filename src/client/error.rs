//! Why a client's call did not succeed.

use std::fmt;

use url::Url;

use crate::base::{Code, Error, root_cause};

pub type ClientResult<T> = Result<T, ClientError>;

#[derive(Debug)]
pub enum ClientError {
    /// The server said no, or something on this machine did.
    Refused(Error),
    /// What the user gave is wrong, and no request was made.
    Usage(String),
    /// No answer came, or what answered is not Switchboard.
    Unreachable(String),
}

impl ClientError {
    /// A refusal that comes from this machine.
    pub fn refused(cause: impl fmt::Display) -> Self {
        Self::Refused(Error::invalid(cause.to_string()))
    }

    /// Names only the server's origin, because the rest of a URL may hold a secret.
    pub fn unreachable(server: &Url, cause: impl fmt::Display) -> Self {
        let origin = server.origin().ascii_serialization();
        Self::Unreachable(format!(
            "no answer from Switchboard at {origin} ({cause}); \
             is `switchboard serve` running there?"
        ))
    }

    /// A request to `server` that failed on the way.
    pub fn transport(server: &Url, error: &reqwest::Error) -> Self {
        Self::unreachable(server, root_cause(error))
    }

    /// The code of a refusal.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Refused(error) => Some(error.code),
            Self::Usage(_) | Self::Unreachable(_) => None,
        }
    }
}

impl From<Error> for ClientError {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl fmt::Display for ClientError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // This code would add nothing to its message.
            Self::Refused(error) if error.code == Code::InvalidArgument => {
                f.write_str(&error.message())
            }
            Self::Refused(error) => error.fmt(f),
            Self::Usage(message) | Self::Unreachable(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for ClientError {}
