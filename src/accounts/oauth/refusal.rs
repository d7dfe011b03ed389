//! Errors in the form that OAuth clients expect.

use serde::{Deserialize, Serialize};

use crate::base::{Code, Error, Surface};

/// An answer to a client. A job returns one as its value when a refusal must still commit, as it
/// must when a replay ends a consent.
pub type OauthResult<T> = Result<T, Refusal>;

/// The error codes of RFC 6749, 7591, 8628 and 8707.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    InvalidRequest,
    InvalidClient,
    InvalidGrant,
    InvalidTarget,
    InvalidRedirectUri,
    InvalidClientMetadata,
    UnsupportedGrantType,
    UnsupportedResponseType,
    AccessDenied,
    AuthorizationPending,
    SlowDown,
    ExpiredToken,
    TemporarilyUnavailable,
    ServerError,
}

impl Reason {
    pub fn because(self, description: impl AsRef<str>) -> Refusal {
        let characters = description.as_ref().chars();
        Refusal {
            error: self,
            error_description: characters.map(allowed_in_description).collect(),
            code: None,
        }
    }
}

/// RFC 6749 allows only printable ASCII, without the double quote and the backslash.
fn allowed_in_description(character: char) -> char {
    match character {
        '"' => '\'',
        '\\' => '?',
        ' '..='~' => character,
        _ => '?',
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub error: Reason,
    pub error_description: String,
    /// The code of our own error, if this stands for one. It gives the better HTTP status.
    #[serde(skip)]
    pub code: Option<Code>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let reason = match error.code {
            Code::Unavailable | Code::RateLimited => Reason::TemporarilyUnavailable,
            Code::Internal => Reason::ServerError,
            _ => Reason::InvalidRequest,
        };
        // Clients show a description to a person who may have no CLI, and so do our pages.
        let mut refusal = reason.because(error.wording(Surface::Page));
        refusal.code = Some(error.code);
        refusal
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let code = refusal.code.unwrap_or(Code::InvalidArgument);
        code.because(refusal.error_description)
    }
}
