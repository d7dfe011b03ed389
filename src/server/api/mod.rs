//! The operator API. A route is one line that names an operation; its handler, its checks and its
//! part of the OpenAPI document all follow from that operation's types.

mod openapi;
mod routes;

use std::{
    any::Any,
    sync::{Arc, LazyLock},
};

use axum::{
    Extension, Json, RequestPartsExt, Router,
    extract::{Path, Request, State},
    http::{Method, StatusCode},
    response::Response,
    routing::{get, on},
};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{
    arguments::{Reading, conform},
    http::{self, ClientIp, LARGEST_CALL, Upload},
    operation::{Function, Operation},
};
use crate::{
    access::{OwnerPermit, Permit},
    base::{Error, Result, json},
    node::Node,
};

const ROOT: &str = "/api/v1";

static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(routes::all);

struct Route {
    method: Method,
    path: &'static str,
    summary: &'static str,
    target: Target,
    output: fn(&mut SchemaGenerator) -> Schema,
    /// For a route that makes something: whether this output did.
    created: Option<fn(&dyn Any) -> bool>,
}

/// What an operation acts on: all of an owner's, or the one endpoint that the path's first parameter leads to.
enum Target {
    Owner(Operation<OwnerPermit>),
    Endpoint(Operation<Permit>),
}

impl From<Operation<OwnerPermit>> for Target {
    fn from(operation: Operation<OwnerPermit>) -> Self {
        Self::Owner(operation)
    }
}

impl From<Operation<Permit>> for Target {
    fn from(operation: Operation<Permit>) -> Self {
        Self::Endpoint(operation)
    }
}

/// `line` is a method and a path. A path parameter that is named like a field of `A` fills it; the
/// other fields come from the query of a GET or DELETE, and otherwise from the body.
fn route<Who: 'static, A, O>(
    line: &'static str,
    function: impl Function<Who, A, O>,
    summary: &'static str,
) -> Route
where
    A: DeserializeOwned + JsonSchema + 'static,
    O: Serialize + JsonSchema + Send + 'static,
    Operation<Who>: Into<Target>,
{
    let (method, path) = line
        .split_once(' ')
        .expect("a route is a method and a path");
    let method = method.parse().expect("a route starts with a method");
    Route {
        method,
        path,
        summary,
        target: Operation::new(function).into(),
        output: SchemaGenerator::subschema_for::<O>,
        created: None,
    }
}

pub fn routes() -> Router<Node> {
    let document = get(
        async |State(node): State<Node>, Extension(client): Extension<ClientIp>| {
            static DOCUMENT: LazyLock<Arc<Value>> =
                LazyLock::new(|| Arc::new(openapi::document(&ROUTES)));
            client.admit(node).map(|()| Json(DOCUMENT.clone()))
        },
    );
    ROUTES.iter().fold(
        Router::new().route(&format!("{ROOT}/openapi.json"), document),
        |router, route| {
            let handler = async move |State(node): State<Node>,
                                      Extension(client): Extension<ClientIp>,
                                      request: Request| {
                let host = request.headers().get("host").cloned();
                route
                    .answer(node, client, request)
                    .await
                    .unwrap_or_else(|e| http::challenge(node, host, "/api", e))
            };
            router.route(
                &format!("{ROOT}{}", route.path),
                on(
                    route.method.clone().try_into().expect("a usual method"),
                    handler,
                ),
            )
        },
    )
}

impl Route {
    /// Answers 201.
    fn creates(self) -> Self {
        Self {
            created: Some(|_| true),
            ..self
        }
    }

    fn schema(&self) -> &Value {
        match &self.target {
            Target::Owner(operation) => operation.schema(),
            Target::Endpoint(operation) => operation.schema(),
        }
    }

    fn has_body(&self) -> bool {
        !matches!(self.method, Method::GET | Method::DELETE)
    }

    async fn answer(&self, node: Node, client: ClientIp, request: Request) -> Result<Response> {
        let (mut parts, body) = request.into_parts();
        let upload = Upload::new(body);
        let operator = async {
            crate::access::Operator::authenticate(node, &http::bearer(&parts.headers)?).await
        };
        let operator = operator.await.map_err(|e| client.failed(node, e))?;
        let Path(params) = parts
            .extract::<Path<Vec<(String, String)>>>()
            .await
            .map_err(|_| Error::invalid("the path is not UTF-8"))?;
        let body = upload.whole(LARGEST_CALL).await?;
        // TRANSITIONAL: each route names its action.
        let operator = operator
            .refresh(node)
            .await?
            .authorize(crate::access::Action::ManageEndpoints);
        let arguments = || self.arguments(&params, parts.uri.query().unwrap_or_default(), &body);
        let rendered = match &self.target {
            Target::Owner(operation) => operation.run(node, operator, arguments()?),
            Target::Endpoint(operation) => operation.run(
                node,
                self.permit(node, &operator, &params[0].1).await?,
                arguments()?,
            ),
        }
        .await?;
        let created = self
            .created
            .is_some_and(|created| created(&*rendered.output));
        Ok(http::json_response(
            if created {
                StatusCode::CREATED
            } else {
                StatusCode::OK
            },
            rendered.into_bytes(),
        ))
    }

    async fn permit(&self, node: Node, operator: &OwnerPermit, id: &str) -> Result<Permit> {
        match self.path.split('/').nth(1) {
            Some("todos") => operator.for_todo(node, id).await,
            Some("webhooks") => operator.for_webhook(node, id).await,
            Some("hooks") => operator.for_hook(node, id).await,
            _ => operator.for_endpoint(node, id).await,
        }
    }

    fn arguments(&self, params: &[(String, String)], query: &str, body: &[u8]) -> Result<Value> {
        let (schema, mut fields) = (self.schema(), Map::new());
        if self.has_body() && !query.is_empty() {
            return Err(Error::invalid(
                "this route takes its fields in a JSON body, not in the query",
            ));
        } else if self.has_body() && !body.trim_ascii().is_empty() {
            fields = json::parse(&encoding_rs::UTF_8.decode(body).0).map_err(|why| {
                Error::invalid(format!("the body must be one JSON object: {why}"))
            })?;
        }
        for (name, text) in url::form_urlencoded::parse(query.as_bytes()) {
            // A repeated parameter adds to its list.
            let earlier = fields
                .get(&*name)
                .and_then(Value::as_str)
                .map(|earlier| format!("{earlier},"))
                .unwrap_or_default();
            fields.insert(name.into(), format!("{earlier}{text}").into());
        }
        for (name, text) in params {
            if let Some(property) = schema["properties"].get(name) {
                fields.insert(
                    name.clone(),
                    conform(property, text.trim().into(), Reading::Lenient, name)?,
                );
            }
        }
        conform(
            schema,
            fields.into(),
            if self.has_body() {
                Reading::Strict
            } else {
                Reading::Lenient
            },
            "",
        )
    }
}
