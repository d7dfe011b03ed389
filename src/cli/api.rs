//! The operator's client: which login it uses, and its calls to `/api/v1`.

use std::{path::PathBuf, time::Duration};

use reqwest::{Method, RequestBuilder, Response, redirect};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use super::{Failure, Global, Outcome, login, out};
use crate::{
    accounts::{address, local::LocalLogin},
    base::{Error, Secret, json, root_cause, text::quoted},
    node,
};

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn parse_url(text: &str) -> Outcome<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        Failure::Usage(format!(
            "{} is not a server's URL; write it like https://switchboard.example.com",
            quoted(text)
        ))
    })
}

/// A client for this server. It follows no redirect, so a token goes nowhere else.
pub fn http_client(server: &Url) -> Outcome<reqwest::Client> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("switchboard/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
        .pool_idle_timeout(Duration::from_secs(20))
        .read_timeout(Duration::from_secs(120));
    if server.scheme() == "http" {
        // Reading the system's certificates would take longer than the call, and a proxy would see the token.
        builder = builder.tls_certs_only([]).no_proxy();
    }
    builder.build().map_err(Failure::refused)
}

/// Sends a request. Any answer but a success becomes the refusal that it carries.
pub async fn send(server: &Url, request: RequestBuilder) -> Outcome<Response> {
    let response = request.send().await.map_err(|e| unreachable(server, &e))?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    Err(response.json::<Error>().await.map_or_else(
        |_| unreachable(server, &std::io::Error::other(format!("HTTP {status}"))),
        Failure::Refused,
    ))
}

pub fn unreachable(server: &Url, error: &(dyn std::error::Error + 'static)) -> Failure {
    let cause = root_cause(error);
    let origin = server.origin().ascii_serialization();
    Failure::Unreachable(format!(
        "no answer from Switchboard at {origin} ({cause}); is `switchboard serve` running there?"
    ))
}

pub struct Login {
    pub base_url: String,
    pub token: Secret,
    /// Where it came from, for `status`.
    pub source: String,
}

impl Login {
    async fn find(global: Global) -> Outcome<Self> {
        let wanted = variable("SWITCHBOARD_URL")
            .filter(|_| !global.local)
            .map(|url| url.trim_end_matches('/').to_owned());
        if let Some(token) = variable("SWITCHBOARD_OPERATOR_TOKEN").filter(|_| !global.local) {
            let base_url = wanted.ok_or_else(|| {
                Failure::Usage("SWITCHBOARD_OPERATOR_TOKEN needs SWITCHBOARD_URL beside it".into())
            })?;
            return Ok(Self {
                base_url,
                token: token.into(),
                source: "SWITCHBOARD_OPERATOR_TOKEN".into(),
            });
        }
        if variable("SWITCHBOARD_TODO_ID").is_some() {
            return Err(Error::forbidden(
                "operator commands use no stored login inside `switchboard work`",
            )
            .into());
        }
        // A stored token goes only to the server that issued it.
        let fits = |login: &Self| {
            wanted
                .as_ref()
                .is_none_or(|wanted| address::same(wanted, &login.base_url))
        };
        if !global.local
            && let Some(stored) = login::stored().await?.filter(fits)
        {
            return Ok(stored);
        }
        let data_dir = node::data_dir(
            variable("SWITCHBOARD_DATA_DIR")
                .map(PathBuf::from)
                .as_deref(),
        )?;
        let path = LocalLogin::path(&data_dir);
        let source = format!("local login ({})", path.display());
        let local = LocalLogin::read(&data_dir).map(|local| Self {
            base_url: local.base_url,
            token: local.access_token,
            source,
        });
        local.filter(fits).ok_or_else(|| match &wanted {
            Some(url) => Failure::refused(format!(
                "no login for {url}; run `switchboard login {url}`, or set SWITCHBOARD_OPERATOR_TOKEN"
            )),
            None => Failure::Unreachable(format!(
                "no server has left a login at {}; start `switchboard serve`, or run `switchboard login URL`",
                path.display()
            )),
        })
    }
}

pub struct Api {
    pub login: Login,
    pub global: Global,
    server: Url,
    http: reqwest::Client,
}

impl Api {
    pub async fn connect(global: Global) -> Outcome<Self> {
        let login = Login::find(global).await?;
        let server = parse_url(&login.base_url)?;
        Ok(Self {
            http: http_client(&server)?,
            login,
            global,
            server,
        })
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &impl Serialize,
    ) -> Outcome<Answer<T>> {
        self.call(Method::GET, path, query).await
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &[&str],
        body: &impl Serialize,
    ) -> Outcome<Answer<T>> {
        self.call(Method::POST, path, body).await
    }

    /// `path` is the steps after `/api/v1`, each of which is escaped.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        arguments: &impl Serialize,
    ) -> Outcome<Answer<T>> {
        Answer::of(
            self.exchange(method, path, json::value(arguments)).await?,
            self.global,
        )
    }

    async fn exchange(&self, method: Method, path: &[&str], arguments: Value) -> Outcome<Value> {
        if let Some(step) = path
            .iter()
            .find(|step| matches!(step.trim(), "" | "." | ".."))
        {
            return Err(Failure::Usage(format!(
                "{} cannot be used here; give a slug or an id",
                quoted(step)
            )));
        }
        let mut url = self.server.clone();
        if let Ok(mut steps) = url.path_segments_mut() {
            steps.pop_if_empty().extend(["api", "v1"]).extend(path);
        }
        let mut request = self
            .http
            .request(method.clone(), url)
            .bearer_auth(self.login.token.expose());
        if matches!(method, Method::GET | Method::DELETE) {
            for (name, value) in arguments
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, value)| !value.is_null())
            {
                request = request.query(&[(
                    name,
                    value.as_str().map_or_else(|| value.to_string(), Into::into),
                )]);
            }
        } else {
            request = request.json(&arguments);
        }
        let response = send(&self.server, request)
            .await
            .map_err(|failure| login::explain(&self.login, failure))?;
        response
            .json()
            .await
            .map_err(|e| unreachable(&self.server, &e))
    }
}

/// What the server answered: typed for people, and as it came for `--json`.
pub struct Answer<T> {
    pub value: T,
    pub json: Value,
    global: Global,
}

impl<T: DeserializeOwned> Answer<T> {
    pub fn of(json: Value, global: Global) -> Outcome<Self> {
        let value = T::deserialize(&json).map_err(|_| {
            Failure::refused("the answer has an unknown shape; use the server's version of the CLI")
        })?;
        Ok(Self {
            value,
            json,
            global,
        })
    }

    pub fn show(&self, for_people: impl FnOnce(&T)) -> Outcome {
        if self.global.json {
            out::json(&self.json)
        } else {
            for_people(&self.value)
        }
        Ok(())
    }
}
