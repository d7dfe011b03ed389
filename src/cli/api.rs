//! The operator's client as commands use it: with the login that applies, and answers to print.

use serde::{Serialize, de::DeserializeOwned};

pub use super::answer::Answer;
use super::{failure::Outcome, global::Global};
use crate::{
    api::{self, NamedInArguments, Route},
    client::{
        ClientResult, OperatorClient, Reply,
        login::{Choice, Login},
    },
};

pub struct Api {
    pub login: Login,
    pub global: Global,
    client: OperatorClient,
}

impl Api {
    pub async fn connect(global: Global) -> Outcome<Self> {
        let choice = if global.local {
            Choice::LocalOnly
        } else {
            Choice::Any
        };
        let login = Login::find(choice).await?;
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
            Err(error) => Err(self.login.explain(error).into()),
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
            Err(error) => Err(self.login.explain(error).into()),
        }
    }
}
