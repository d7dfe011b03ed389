//! Getting in: `open`, `login` and `logout`, and the OAuth clients that were let in.

mod browser;
mod clients;
mod command;

pub use command::Command;

use super::{Failure, Outcome, api::Login};
use crate::client::{self, ClientError};

/// TRANSITIONAL: `client::login::Login::find`.
pub async fn stored() -> Outcome<Option<Login>> {
    let server = client::variable("SWITCHBOARD_URL");
    let stored = client::login::Login::stored(server.as_deref()).await?;
    Ok(stored.map(|login| Login {
        base_url: login.base_url,
        token: login.token,
        source: login.source.to_string(),
    }))
}

/// TRANSITIONAL: `client::login::Login::explain`.
pub fn explain(login: &Login, failure: Failure) -> Failure {
    let error = match failure {
        _ if !login.source.starts_with("stored login") => return failure,
        Failure::Refused(error) => ClientError::Refused(error),
        Failure::Unreachable(message) => ClientError::Unreachable(message),
        other => return other,
    };
    let stored = client::login::Login {
        base_url: login.base_url.clone(),
        token: login.token.clone(),
        source: client::login::Source::Stored(Default::default()),
    };
    stored.explain(error).into()
}
