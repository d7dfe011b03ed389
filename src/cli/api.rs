//! The operator's client as commands use it: with the login that applies, and answers to print.

use serde::{Serialize, de::DeserializeOwned};
use url::Url;

pub use super::answer::Answer;
use super::{Failure, Global, Outcome, login};
// TRANSITIONAL: import it from `client`.
pub use crate::client::variable;
use crate::{
    accounts::{address, local::LocalLogin},
    api::{self, NamedInArguments, Route},
    base::{Error, Secret, root_cause},
    client::{ClientError, ClientResult, OperatorClient, Reply, http},
    node,
};

/// TRANSITIONAL: `client::http::parse_url`.
pub fn parse_url(text: &str) -> Outcome<Url> {
    Ok(http::parse_url(text)?)
}

/// TRANSITIONAL: `client::http::client_for`.
pub fn http_client(server: &Url) -> Outcome<reqwest::Client> {
    Ok(http::client_for(server)?)
}

/// TRANSITIONAL: `ClientError::transport`.
pub fn unreachable(server: &Url, error: &(dyn std::error::Error + 'static)) -> Failure {
    ClientError::unreachable(server, root_cause(error)).into()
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
        let data_dir =
            node::data_dir(crate::client::path_variable("SWITCHBOARD_DATA_DIR").as_deref())?;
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
    client: OperatorClient,
}

impl Api {
    pub async fn connect(global: Global) -> Outcome<Self> {
        let login = Login::find(global).await?;
        let client = OperatorClient::new(&login.base_url, login.token.clone())?;
        Ok(Self {
            login,
            global,
            client,
        })
    }

    /// Calls a route whose path is filled from its arguments.
    pub async fn send<T: NamedInArguments, A: Serialize, O: DeserializeOwned>(
        &self,
        route: Route<T, A, O>,
        arguments: &A,
    ) -> Outcome<Answer<O>> {
        self.answer(self.client.send(route, arguments).await)
    }

    /// Calls a route of the endpoint with this slug, id or name.
    pub async fn send_for<A: Serialize, O: DeserializeOwned>(
        &self,
        route: Route<api::Endpoint, A, O>,
        endpoint: &str,
        arguments: &A,
    ) -> Outcome<Answer<O>> {
        self.answer(self.client.send_for(route, endpoint, arguments).await)
    }

    /// Calls a route with JSON that a person wrote, and leaves it to the server to name its faults.
    pub async fn send_json<T: NamedInArguments, A, O: DeserializeOwned>(
        &self,
        route: Route<T, A, O>,
        arguments: &impl Serialize,
    ) -> Outcome<Answer<O>> {
        self.answer(self.client.send_json(route, arguments).await)
    }

    fn answer<O: DeserializeOwned>(&self, reply: ClientResult<Reply<O>>) -> Outcome<Answer<O>> {
        match reply {
            Ok(reply) => Answer::parse(reply.json, self.global),
            Err(error) => Err(login::explain(&self.login, error.into())),
        }
    }

    /// TRANSITIONAL: `send` or `send_for`.
    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &impl Serialize,
    ) -> Outcome<Answer<T>> {
        self.call(reqwest::Method::GET, path, query).await
    }

    /// TRANSITIONAL: `send` or `send_for`.
    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &[&str],
        body: &impl Serialize,
    ) -> Outcome<Answer<T>> {
        self.call(reqwest::Method::POST, path, body).await
    }

    /// TRANSITIONAL: `send` or `send_for`.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: reqwest::Method,
        path: &[&str],
        arguments: &impl Serialize,
    ) -> Outcome<Answer<T>> {
        let method = match method.as_str() {
            "GET" => api::Method::Get,
            "PUT" => api::Method::Put,
            "PATCH" => api::Method::Patch,
            "DELETE" => api::Method::Delete,
            _ => api::Method::Post,
        };
        match self.client.send_to_path(method, path, arguments).await {
            Ok(json) => Answer::parse(json, self.global),
            Err(error) => Err(login::explain(&self.login, error.into())),
        }
    }
}
