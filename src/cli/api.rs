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
}
