//! Clients. Anyone may register one, so nothing that it says of itself is trusted.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Reason, Refusal, forget_expired};
use crate::{
    accounts::address::is_loopback,
    base::{
        ClientId, Error, Result, Span, Time,
        text::{one_line, quoted},
    },
    db::{Tx, record, sql},
    node::Node,
};

const KEPT_UNUSED: Span = Span::days(7);
/// Longer than a consent lasts idle, so that a client can ask for a new one under the id that it has.
const KEPT_AFTER_USE: Span = Span::days(180);
const LONGEST_URI: usize = 1000;
/// These run code, read local data or travel in the clear. None hands a code to a program.
const NOT_PRIVATE: [&str; 11] = [
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];

/// The part of RFC 7591's metadata that matters here.
#[derive(Debug, Serialize, Deserialize)]
pub struct Registration {
    pub client_name: Option<String>,
    #[serde(default)]
    pub redirect_uris: Vec<String>,
}

record! {
    #[derive(Debug, Clone)]
    pub struct Client in "oauth_clients" {
        pub id: ClientId,
        pub name: String,
        pub redirect_uris: Vec<String>,
    }
}

impl Client {
    pub async fn register(node: Node, registration: Registration) -> Result<(Self, Time), Refusal> {
        let Registration {
            client_name,
            redirect_uris,
        } = registration;
        if !(1..=10).contains(&redirect_uris.len()) {
            return Err(Reason::InvalidRedirectUri.because("give 1 to 10 redirect_uris"));
        }
        if let Some(bad) = redirect_uris.iter().find(|uri| redirect_uri(uri).is_none()) {
            return Err(Reason::InvalidRedirectUri.because(format!(
                "{} cannot be a redirect URI; use https, http on loopback or a private scheme, with no user or fragment and at most {LONGEST_URI} characters",
                quoted(bad)
            )));
        }
        let name = client_name
            .map(|name| one_line(&name, 128))
            .filter(|name| !name.is_empty());
        let client = Self {
            id: ClientId::mint(),
            name: name.unwrap_or_else(|| "Unnamed client".into()),
            redirect_uris,
        };
        forget_expired(node).await?;
        let store = async move |tx: &Tx| {
            let now = tx.now().await?;
            let insert = "INSERT INTO oauth_clients (id, name, redirect_uris, expires_at) VALUES ($1, $2, $3, $4)";
            tx.execute(
                insert,
                &[
                    &client.id,
                    &client.name,
                    &client.redirect_uris,
                    &(now + KEPT_UNUSED),
                ],
            )
            .await?;
            Ok((client, now))
        };
        Ok(node.db.legacy_write(store).await?)
    }

    pub async fn find(node: Node, id: &str) -> Result<Self, Refusal> {
        let find = sql!(
            "SELECT {} FROM oauth_clients WHERE id = $1 AND expires_at > now_ms()",
            Client::COLUMNS
        );
        node.db.lookup(find, &[&id]).await?.ok_or_else(|| {
            Reason::InvalidClient
                .because("this client_id is unknown or has expired; have the client register again")
        })
    }

    /// Notes that a client is in use.
    pub(super) async fn keep(tx: &Tx, id: &ClientId, now: Time) -> Result<()> {
        match tx
            .execute(
                "UPDATE oauth_clients SET expires_at = $2 WHERE id = $1",
                &[id, &(now + KEPT_AFTER_USE)],
            )
            .await?
        {
            0 => Err(Error::invalid(
                "this client has expired; have it register again",
            )),
            _ => Ok(()),
        }
    }

    /// Where an answer may be sent. A client with one redirect URI need not name it.
    pub fn redirect(&self, asked: Option<&str>) -> Result<Url> {
        let only = if let [only] = &self.redirect_uris[..] {
            Some(only.as_str())
        } else {
            None
        };
        let asked = asked
            .or(only)
            .filter(|asked| self.redirect_uris.iter().any(|own| matches(own, asked)));
        asked.and_then(redirect_uri).ok_or_else(|| {
            Error::invalid(
                "this redirect_uri is not one that the client registered, so nothing is sent to it",
            )
        })
    }
}

fn redirect_uri(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let reachable = match url.scheme() {
        "http" => is_loopback(&url),
        scheme => !NOT_PRIVATE.contains(&scheme),
    };
    let plain = text.len() <= LONGEST_URI && text.bytes().all(|byte| byte.is_ascii_graphic());
    (reachable && plain && url.fragment().or(url.password()).is_none() && url.username().is_empty())
        .then_some(url)
}

/// Letter for letter, except that a native program listens on whichever port is free (RFC 8252).
fn matches(registered: &str, asked: &str) -> bool {
    registered == asked
        || around_port(registered).is_some_and(|parts| Some(parts) == around_port(asked))
}

/// The scheme, the host and all that follows the port of a loopback URI, as they are written.
fn around_port(uri: &str) -> Option<(&str, &str, &str)> {
    Url::parse(uri).ok().filter(is_loopback)?;
    let (scheme, rest) = uri.split_once("://")?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let with_port = authority
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok());
    Some((scheme, with_port.map_or(authority, |(host, _)| host), tail))
}
