//! A server's OAuth routes, as the CLI calls them.

use reqwest::RequestBuilder;
use serde::{Deserialize, de::DeserializeOwned};
use url::{Position, Url};

use crate::{
    accounts::{
        address,
        oauth::{Reason, Refusal, Registration},
    },
    base::{
        Code,
        text::{one_line, quoted},
    },
    client::{ClientError, ClientResult, http},
};

const LONGEST_DESCRIPTION: usize = 400;

pub struct Issuer {
    pub(super) base_url: String,
    server: Url,
    http: reqwest::Client,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
}

#[derive(Deserialize)]
struct Registered {
    client_id: String,
}

impl Issuer {
    pub(super) fn at(base_url: &str) -> ClientResult<Self> {
        let server = http::parse_url(base_url)?;
        Ok(Self {
            base_url: base_url.trim().trim_end_matches('/').into(),
            http: http::client_for(&server)?,
            server,
        })
    }

    /// Refuses a server that gives another's name, because it could have a person approve the login
    /// at that other server, and keep the code.
    pub async fn discover(url: &str) -> ClientResult<Self> {
        let named = Self::at(url)?;
        let path_and_query = &named.server[Position::BeforePath..];
        if !path_and_query.trim_end_matches('/').is_empty() {
            let origin = named.server.origin().ascii_serialization();
            return Err(ClientError::Usage(format!(
                "a login takes the server's URL with no path: `switchboard login {origin}`"
            )));
        }
        let base_url = &named.base_url;
        let document = format!("{base_url}/.well-known/oauth-authorization-server");
        let metadata: Metadata = named.send(named.http.get(document)).await??;
        if !address::same(&metadata.issuer, base_url) {
            return Err(ClientError::refused(format!(
                "the server at {base_url} calls itself {}; log in to that URL, or correct its \
                 SWITCHBOARD_BASE_URL",
                quoted(&metadata.issuer)
            )));
        }
        Self::at(&metadata.issuer)
    }

    /// Whether a login would cross a network without TLS.
    pub fn is_in_the_clear(&self) -> bool {
        self.server.scheme() == "http" && !address::is_loopback(&self.server)
    }

    /// The operator API, as an OAuth resource.
    pub(super) fn resource(&self) -> String {
        format!("{}/api", self.base_url)
    }

    pub(super) fn route(&self, name: &str) -> String {
        format!("{}/oauth/{name}", self.base_url)
    }

    /// Registers the CLI as a new client, and returns its id.
    pub(super) async fn register(&self) -> ClientResult<String> {
        let registration = Registration {
            client_name: Some("Switchboard CLI".into()),
            redirect_uris: vec!["http://127.0.0.1/callback".into()],
        };
        let request = self.http.post(self.route("register")).json(&registration);
        let registered: Registered = self.send(request).await??;
        Ok(registered.client_id)
    }

    /// The outer error is a failure to get an answer. The inner one is the server's refusal.
    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        form: &[(&str, &str)],
    ) -> ClientResult<Result<T, Refusal>> {
        let request = self.http.post(self.route(route)).form(form);
        self.send(request).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> ClientResult<Result<T, Refusal>> {
        let response = request
            .send()
            .await
            .map_err(|error| ClientError::transport(&self.server, &error))?;
        let status = response.status();
        let answer = if status.is_success() {
            response.json().await.map(Ok)
        } else {
            response.json().await.map(Err)
        };
        answer.map_err(|_| {
            ClientError::unreachable(&self.server, format!("HTTP {status}, but not OAuth"))
        })
    }
}

/// Makes a server's description of an error fit to show.
pub(super) fn describe(description: &str) -> String {
    one_line(description, LONGEST_DESCRIPTION)
}

impl From<Refusal> for ClientError {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.error {
            Reason::InvalidGrant | Reason::InvalidClient => Code::Unauthorized,
            Reason::TemporarilyUnavailable => Code::Unavailable,
            _ => Code::InvalidArgument,
        };
        code.because(describe(&refusal.error_description)).into()
    }
}
