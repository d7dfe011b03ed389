//! Checks what the operator gives for a connection: its name, its URL and its secret.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use url::Url;

use crate::{
    base::{Error, Result, Secret, text::quoted},
    forge::{Credentials, Kind},
};

const LONGEST_NAME: usize = 64;
const LONGEST_URL: usize = 2048;
/// Room for a private key of 16,384 bits.
const LONGEST_SECRET: usize = 16 << 10;

/// The name as it is stored. It must fit in a URL's path, and before the colon of an origin.
pub fn connection_name(typed: &str) -> Result<String> {
    let name = typed.trim().to_ascii_lowercase();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    if !starts_well || name.len() > LONGEST_NAME || !name.chars().all(is_allowed) {
        let cause = format!(
            "{} will not do; use up to {LONGEST_NAME} letters, digits, -, _ and ., and start with \
             a letter or a digit",
            quoted(typed)
        );
        return Err(Error::invalid(cause).in_field("name"));
    }
    Ok(name)
}

/// The forge's web address as it is stored. No error quotes it, since it may hold a password.
pub fn forge_url(kind: Kind, typed: Option<&str>) -> Result<String> {
    let refuse = |cause: &str| Err(Error::invalid(cause).in_field("url"));
    let Some(typed) = typed.or(kind.default_url()) else {
        return refuse("give the forge's web address, such as https://git.example.com");
    };
    let url = match Url::parse(typed.trim()) {
        Ok(url) if matches!(url.scheme(), "https" | "http") && typed.len() <= LONGEST_URL => url,
        _ => return refuse("must be a web address, such as https://git.example.com"),
    };
    if !url.username().is_empty() || url.password().is_some() {
        return refuse("must hold no user or password; give the token by itself");
    }
    if url.query().is_some() || url.fragment().is_some() {
        return refuse("must have no ? or #; give the address of the forge's front page");
    }
    let address = url.as_str().trim_end_matches('/');
    let is_api = address.ends_with("/api/v1") || address.ends_with("/api/v3");
    if is_api || url.host_str() == Some("api.github.com") {
        return refuse("is the address of the API; give that of the forge's front page");
    }
    Ok(address.to_owned())
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionSecret {
    /// An access token
    pub token: Option<Secret>,
    /// In place of token: a GitHub App's id
    pub app_id: Option<i64>,
    /// That App's private key, in PEM
    pub private_key: Option<Secret>,
}

impl ConnectionSecret {
    pub(super) fn checked(self, kind: Kind) -> Result<Credentials> {
        match (self.token, self.app_id, self.private_key) {
            (Some(token), None, None) => {
                let token = tidied(&token).map_err(|error| error.in_field("token"))?;
                if !token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
                    let cause = "has a space, a line break or another character that no token has; \
                                 give the token alone";
                    return Err(Error::invalid(cause).in_field("token"));
                }
                Ok(Credentials::Token(token))
            }
            (None, Some(_), Some(_)) if kind != Kind::Github => Err(Error::invalid(format!(
                "only GitHub has Apps; give a token for {kind}"
            ))),
            (None, Some(..=0), Some(_)) => {
                Err(Error::invalid("must be the App's number").in_field("app_id"))
            }
            (None, Some(app_id), Some(key)) => Ok(Credentials::App {
                app_id,
                private_key: tidied(&key).map_err(|error| error.in_field("private_key"))?,
            }),
            _ => Err(Error::invalid(
                "give either a token, or a GitHub App's app_id and private_key",
            )
            .on_page("give either a token, or a GitHub App's id and private key")),
        }
    }
}

/// Removes what an editor adds to a file: a byte order mark, CRLF and blank lines at the ends.
fn tidied(secret: &Secret) -> Result<Secret> {
    let text = secret.expose().trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Err(Error::invalid("is empty"));
    }
    if text.len() > LONGEST_SECRET {
        let cause = format!("is longer than {LONGEST_SECRET} bytes, so it is some other file");
        return Err(Error::invalid(cause));
    }
    Ok(text.replace("\r\n", "\n").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_stored_in_one_spelling() {
        let stored = |typed| forge_url(Kind::Gitea, Some(typed)).unwrap();
        assert_eq!(
            stored(" HTTPS://Git.Example.com:443/\n"),
            "https://git.example.com"
        );
        assert_eq!(
            stored("https://example.com/git/"),
            "https://example.com/git"
        );
        assert_eq!(forge_url(Kind::Github, None).unwrap(), "https://github.com");
    }

    #[test]
    fn a_wrong_address_is_refused_without_being_quoted() {
        for typed in [
            "git.example.com",
            "ssh://git.example.com",
            "https://ada:hunter2@git.example.com",
            "https://git.example.com?token=hunter2",
            "https://git.example.com/api/v1/",
            "https://api.github.com",
        ] {
            let error = forge_url(Kind::Gitea, Some(typed)).unwrap_err();
            assert!(!error.message().contains("hunter2"), "{typed}");
        }
        assert!(forge_url(Kind::Gitea, None).is_err());
    }
}
