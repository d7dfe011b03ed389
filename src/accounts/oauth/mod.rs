//! The rules of the OAuth server.
//!
//! A person's approval is a credential of kind `consent`, which opens nothing. Access tokens are its
//! children, so whatever ends it ends them: a disconnect, a replayed code, the endpoint's rotation.
//!
//! The credential's expiry is the end of a rotation's grace, if it is an endpoint's. One for the API is listed
//! among the owner's tokens, so its expiry is the time at which it lapses.

mod client;
mod connected;
mod consent;
pub mod device;
pub mod exchange;
mod resource;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
pub use client::{Client, Registration};
pub use connected::{ConnectedClient, DisconnectClient, connected_clients, disconnect_client};
pub use consent::{Approval, Challenge};
pub use resource::Resource;
use serde::{Deserialize, Serialize};

use crate::{
    base::{Code, Error, Result, sha256},
    db::Tx,
    node::Node,
};

pub const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

/// The error words of RFC 6749, 7591, 8628 and 8707.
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
    /// RFC 6749 allows a description only printable ASCII, less the double quote and the backslash.
    pub fn because(self, description: impl Into<String>) -> Refusal {
        let allowed = |c| match c {
            '"' => '\'',
            ' '..='[' | ']'..='~' => c,
            _ => '?',
        };
        Refusal {
            error: self,
            error_description: description.into().chars().map(allowed).collect(),
            cause: None,
        }
    }
}

/// An error as OAuth clients expect it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub error: Reason,
    pub error_description: String,
    /// When it stands for one of our own errors, which has the better HTTP status.
    #[serde(skip)]
    pub cause: Option<Code>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let reason = match error.code {
            Code::Unavailable | Code::RateLimited => Reason::TemporarilyUnavailable,
            Code::Internal => Reason::ServerError,
            _ => Reason::InvalidRequest,
        };
        Self {
            cause: Some(error.code),
            ..reason.because(error.message())
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        refusal
            .cause
            .unwrap_or(Code::InvalidArgument)
            .because(refusal.error_description)
    }
}

/// A job's answer when a refusal must commit, as it does when a replay ends a consent.
type Verdict<T> = Result<Result<T, Refusal>>;

/// PKCE's S256.
pub fn challenge_of(verifier: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(sha256(verifier))
}

/// Runs before whatever adds a client, a consent or a device, so the tables do not outgrow their use.
async fn forget_expired(node: Node) -> Result<()> {
    const STATEMENTS: [&str; 3] = [
        "DELETE FROM credentials WHERE id IN (SELECT id FROM credentials
            WHERE id IN (SELECT id FROM consents WHERE lapses_at <= now_ms()) LIMIT 100 FOR UPDATE SKIP LOCKED)",
        "DELETE FROM oauth_clients WHERE id IN (SELECT id FROM oauth_clients WHERE expires_at <= now_ms()
            AND NOT EXISTS (SELECT 1 FROM consents WHERE client_id = oauth_clients.id) LIMIT 100 FOR UPDATE SKIP LOCKED)",
        // An hour late, so that a device that is still polling hears `expired_token`.
        "DELETE FROM device_requests WHERE hash IN
            (SELECT hash FROM device_requests WHERE expires_at <= now_ms() - 3600000 LIMIT 100 FOR UPDATE SKIP LOCKED)",
    ];
    let forget = async |tx: &Tx| {
        for statement in STATEMENTS {
            tx.execute(statement, &[]).await?;
        }
        Ok(())
    };
    node.db.legacy_write(forget).await
}
