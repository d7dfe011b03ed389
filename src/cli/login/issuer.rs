//! A server's OAuth routes, as the CLI calls them.

use reqwest::RequestBuilder;
use serde::{Deserialize, de::DeserializeOwned};
use url::{Position, Url};

use crate::{
    accounts::{
        address,
        oauth::{Reason, Refusal, Registration},
    },
    base::{Code, text::quoted},
    cli::{
        Failure, Outcome,
        api::{http_client, parse_url, unreachable},
        out,
    },
};

pub struct Issuer {
    pub base_url: String,
    server: Url,
    http: reqwest::Client,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.error {
            Reason::InvalidGrant | Reason::InvalidClient => Code::Unauthorized,
            Reason::TemporarilyUnavailable => Code::Unavailable,
            _ => Code::InvalidArgument,
        };
        code.because(out::line(&refusal.error_description)).into()
    }
}

impl Issuer {
    pub fn at(base_url: &str) -> Outcome<Self> {
        let server = parse_url(base_url)?;
        Ok(Self {
            base_url: base_url.trim().trim_end_matches('/').into(),
            http: http_client(&server)?,
            server,
        })
    }

    /// A server that gave another's name could have a person approve it there, and keep the code.
    pub async fn discover(url: &str) -> Outcome<Self> {
        #[derive(Deserialize)]
        struct Metadata {
            issuer: String,
        }
        let asked = Self::at(url)?;
        if !asked.server[Position::BeforePath..]
            .trim_end_matches('/')
            .is_empty()
        {
            let origin = asked.server.origin().ascii_serialization();
            return Err(Failure::Usage(format!(
                "a login takes the server's URL with no path: `switchboard login {origin}`"
            )));
        }
        let document = asked.http.get(format!(
            "{}/.well-known/oauth-authorization-server",
            asked.base_url
        ));
        let Metadata { issuer } = asked.send(document).await??;
        if !address::same(&issuer, &asked.base_url) {
            return Err(Failure::refused(format!(
                "the server at {} calls itself {}; log in to that URL, or correct its SWITCHBOARD_BASE_URL",
                asked.base_url,
                quoted(&issuer)
            )));
        }
        if asked.server.scheme() == "http" && !address::is_loopback(&asked.server) {
            out::warning("this server has no TLS, so anyone on the network can read the login.");
        }
        Self::at(&issuer)
    }

    pub fn resource(&self) -> String {
        format!("{}/api", self.base_url)
    }

    pub fn route(&self, name: &str) -> String {
        format!("{}/oauth/{name}", self.base_url)
    }

    /// Gives the client id.
    pub async fn register(&self) -> Outcome<String> {
        #[derive(Deserialize)]
        struct Registered {
            client_id: String,
        }
        let registration = Registration {
            client_name: Some("Switchboard CLI".into()),
            redirect_uris: vec!["http://127.0.0.1/callback".into()],
        };
        let Registered { client_id } = self
            .send(self.http.post(self.route("register")).json(&registration))
            .await??;
        Ok(client_id)
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        form: &[(&str, &str)],
    ) -> Outcome<Result<T, Refusal>> {
        self.send(self.http.post(self.route(route)).form(form))
            .await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Outcome<Result<T, Refusal>> {
        let response = request
            .send()
            .await
            .map_err(|e| unreachable(&self.server, &e))?;
        let status = response.status();
        let answer = if status.is_success() {
            response.json().await.map(Ok)
        } else {
            response.json().await.map(Err)
        };
        answer.map_err(|_| {
            unreachable(
                &self.server,
                &std::io::Error::other(format!("HTTP {status}, but not OAuth")),
            )
        })
    }
}
