//! Clients. Anyone may register one, so nothing that it says of itself is trusted.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    cleanup, redirect_uri,
    refusal::{Reason, Refusal},
};
use crate::{
    accounts::store::clients::{self, Client},
    base::{
        ClientId, Error, Result, Span, Time,
        text::{one_line, quoted},
    },
    db::{Reader, Tx},
    node::Node,
};

const KEPT_UNUSED: Span = Span::days(7);
/// Longer than an idle consent lasts, so that a client can ask for a new one under the same id.
const KEPT_AFTER_USE: Span = Span::days(180);
const MOST_REDIRECT_URIS: usize = 10;
const LONGEST_NAME: usize = 128;

/// The part of RFC 7591's metadata that matters here.
#[derive(Debug, Serialize, Deserialize)]
pub struct Registration {
    pub client_name: Option<String>,
    #[serde(default)]
    pub redirect_uris: Vec<String>,
}

pub struct Registered {
    pub client: Client,
    pub at: Time,
}

impl Registration {
    fn into_client(self) -> Result<Client, Refusal> {
        if !(1..=MOST_REDIRECT_URIS).contains(&self.redirect_uris.len()) {
            let cause = format!("give 1 to {MOST_REDIRECT_URIS} redirect_uris");
            return Err(Reason::InvalidRedirectUri.because(cause));
        }
        for uri in &self.redirect_uris {
            if redirect_uri::parse(uri).is_none() {
                return Err(Reason::InvalidRedirectUri.because(format!(
                    "{} cannot be a redirect URI; use https, http on loopback or a private scheme, \
                     with no user or fragment and at most {} characters",
                    quoted(uri),
                    redirect_uri::LONGEST
                )));
            }
        }
        let mut name = one_line(&self.client_name.unwrap_or_default(), LONGEST_NAME);
        if name.is_empty() {
            name = "Unnamed client".into();
        }
        Ok(Client {
            id: ClientId::mint(),
            name,
            redirect_uris: self.redirect_uris,
        })
    }
}

impl Client {
    pub async fn register(node: Node, registration: Registration) -> Result<Registered, Refusal> {
        let client = registration.into_client()?;
        cleanup::forget_expired(node).await?;
        let register = async move |tx: &Tx| {
            let now = tx.now().await?;
            clients::insert(tx, &client, now + KEPT_UNUSED).await?;
            Ok(Registered { client, at: now })
        };
        Ok(node.db.write_without_authority(register).await?)
    }

    pub async fn find(node: Node, id: &str) -> Result<Self, Refusal> {
        let find = async |reader: &Reader| clients::find_live(reader, id).await;
        node.db.read_by_key(find).await?.ok_or_else(|| {
            Reason::InvalidClient
                .because("this client_id is unknown or has expired; have the client register again")
        })
    }

    /// Puts off the expiry of a client that is in use.
    pub(super) async fn note_use(tx: &Tx, id: &ClientId, now: Time) -> Result<()> {
        if clients::set_expiry(tx, id, now + KEPT_AFTER_USE).await? {
            return Ok(());
        }
        Err(Error::invalid(
            "this client has expired; have it register again",
        ))
    }

    /// Returns where an answer may be sent. A client with one redirect URI need not name it.
    pub fn redirect_uri(&self, requested: Option<&str>) -> Result<Url> {
        let unregistered = || {
            Error::invalid(
                "this redirect_uri is not one that the client registered, so nothing is sent to it",
            )
        };
        let uri = match (requested, self.redirect_uris.as_slice()) {
            (Some(requested), _) => requested,
            (None, [only]) => only.as_str(),
            (None, _) => return Err(unregistered()),
        };
        let is_match = |registered: &String| redirect_uri::matches(registered, uri);
        if !self.redirect_uris.iter().any(is_match) {
            return Err(unregistered());
        }
        redirect_uri::parse(uri).ok_or_else(unregistered)
    }
}
