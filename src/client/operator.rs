//! The operator's client, which makes its requests from the table of routes.

use std::{collections::BTreeMap, marker::PhantomData};

use serde::Serialize;
use serde_json::value::RawValue;
use url::Url;

use super::{
    error::{ClientError, ClientResult},
    http,
};
use crate::{
    api::{self, NamedInArguments, ROOT, Route, Segment, Spec},
    base::{Secret, json, text::quoted},
};

/// A request's fields. They are kept as text, so that a payload's numbers keep their digits.
type Fields = BTreeMap<String, Box<RawValue>>;

pub struct OperatorClient {
    server: Url,
    token: Secret,
    http: reqwest::Client,
}

/// The JSON that a route answered with, which should be an `O`.
pub struct Reply<O> {
    pub json: Box<RawValue>,
    output: PhantomData<O>,
}

impl OperatorClient {
    pub fn new(base_url: &str, token: Secret) -> ClientResult<Self> {
        let server = http::parse_url(base_url)?;
        let http = http::client_for(&server)?;
        Ok(Self {
            server,
            token,
            http,
        })
    }

    /// Calls a route whose path is filled from its arguments.
    pub async fn send<T: NamedInArguments, A: Serialize, O>(
        &self,
        route: Route<T, A, O>,
        arguments: &A,
    ) -> ClientResult<Reply<O>> {
        self.send_json(route, arguments).await
    }

    /// Calls a route of the endpoint with this slug, id or name.
    pub async fn send_for<A: Serialize, O>(
        &self,
        route: Route<api::Endpoint, A, O>,
        endpoint: &str,
        arguments: &A,
    ) -> ClientResult<Reply<O>> {
        let mut fields = fields_of(arguments)?;
        fields.extend(fields_of(&BTreeMap::from([("ref", endpoint)]))?);
        self.exchange(&route.spec, fields).await
    }

    /// Calls a route with JSON that a person wrote, and leaves it to the server to name its faults.
    pub async fn send_json<T: NamedInArguments, A, O>(
        &self,
        route: Route<T, A, O>,
        arguments: &impl Serialize,
    ) -> ClientResult<Reply<O>> {
        self.exchange(&route.spec, fields_of(arguments)?).await
    }

    async fn exchange<O>(&self, spec: &Spec, mut fields: Fields) -> ClientResult<Reply<O>> {
        let url = self.url_of(spec, &mut fields)?;
        let mut request = self.http.request(spec.method.into(), url);
        request = request.bearer_auth(self.token.expose());
        if spec.method.has_body() {
            request = request.json(&fields);
        } else {
            for (name, value) in &fields {
                if value.get() != "null" {
                    request = request.query(&[(name, unquoted(value))]);
                }
            }
        }
        let response = http::send(&self.server, request).await?;
        let json = response
            .json()
            .await
            .map_err(|error| ClientError::transport(&self.server, &error))?;
        Ok(Reply {
            json,
            output: PhantomData,
        })
    }

    /// Fills the route's path, and removes from `fields` those that it used.
    fn url_of(&self, spec: &Spec, fields: &mut Fields) -> ClientResult<Url> {
        let mut url = self.server.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty();
            path.extend(ROOT.split('/').skip(1));
            for segment in spec.segments() {
                match segment {
                    Segment::Literal(step) => path.push(step),
                    Segment::Parameter(name) => path.push(&take_parameter(fields, name)?),
                };
            }
        }
        Ok(url)
    }
}

fn fields_of(arguments: &impl Serialize) -> ClientResult<Fields> {
    serde_json::from_str(&json::text(arguments))
        .map_err(|_| ClientError::Usage("the request must be one JSON object".into()))
}

/// A string without its quotes, and any other value as JSON.
fn unquoted(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned())
}

/// Removes the field that fills the path parameter `name`.
fn take_parameter(fields: &mut Fields, name: &str) -> ClientResult<String> {
    let Some(value) = fields.remove(name) else {
        return Err(ClientError::Usage(format!("{name} is required")));
    };
    let step = unquoted(&value);
    // A URL would drop or resolve such a step, which would lead to another route.
    if matches!(step.trim(), "" | "." | "..") {
        return Err(ClientError::Usage(format!(
            "{} cannot be used here; give a slug or an id",
            quoted(&step)
        )));
    }
    Ok(step)
}
