//! The steps that every request to the API goes through.

use std::sync::LazyLock;

use axum::{
    Extension, Json, RequestPartsExt, Router,
    extract::{Path, Request, State},
    http::{Method, header},
    response::Response,
    routing::{MethodFilter, get, on},
};
use serde_json::Value;

use super::{
    handler::{HANDLERS, Handler},
    old_cli, openapi,
    request::ApiRequest,
};
use crate::{
    access::{Operator, Privilege},
    api::ROOT,
    base::{Error, Result},
    node::Node,
    server::http::{self, ClientIp, LARGEST_CALL, Share, Upload},
};

/// The OAuth resource that an operator token is for.
const RESOURCE: &str = "/api";

pub fn routes() -> Router<Node> {
    let mut router = Router::new().route(&format!("{ROOT}/openapi.json"), get(document));
    for handler in HANDLERS.iter() {
        let spec = handler.spec();
        let method = MethodFilter::try_from(Method::from(spec.method))
            .expect("axum knows every method that a route can have");
        let serve = move |State(node), Extension(client), request| {
            respond(handler.as_ref(), node, client, request)
        };
        router = router.route(&format!("{ROOT}{}", spec.path), on(method, serve));
    }
    router
}

async fn document(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
) -> Result<Json<&'static Value>> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| openapi::document(&HANDLERS));
    client.admit(node)?;
    Ok(Json(&DOCUMENT))
}

async fn respond(
    handler: &dyn Handler,
    node: Node,
    client: ClientIp,
    request: Request,
) -> Response {
    let host = request.headers().get(header::HOST).cloned();
    match serve(handler, node, client, request).await {
        Ok(response) => response,
        Err(error) => http::challenge(node, host, RESOURCE, error),
    }
}

/// Checks the token and its role before the body is read, so that a stranger cannot make the server
/// hold one. Authorizes after it has arrived, because either may have changed in between.
async fn serve(
    handler: &dyn Handler,
    node: Node,
    client: ClientIp,
    request: Request,
) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let upload = Upload::new(body);
    let token = http::bearer(&parts.headers).map_err(|error| client.failed(node, error))?;
    let mut operator = Operator::authenticate(node, &token)
        .await
        .map_err(|error| client.failed(node, error))?;
    let privilege = handler.spec().privilege;
    operator.require(privilege)?;

    let Ok(Path(parameters)) = parts.extract().await else {
        return Err(Error::invalid("the path is not UTF-8"));
    };
    let came_with_headers = upload.has_arrived();
    let share = Share::Owner(operator.owner());
    let body = upload.read(node, share, LARGEST_CALL).await?;
    let request = ApiRequest {
        parameters,
        query: parts.uri.query().unwrap_or_default().to_owned(),
        body,
    };
    if !came_with_headers {
        operator = operator.refresh(node).await?;
    }
    let permit = operator.authorize(privilege)?;
    let outcome = handler.run(node, permit, request).await;
    // A read may have waited behind others, and has no transaction in which to be checked again.
    if privilege == Privilege::Read {
        operator.refresh(node).await?;
    }
    let success = outcome?;
    let body = old_cli::adapt(&parts.headers, handler.spec(), success.body)?;
    Ok(http::json_response(success.status, body.into_bytes()))
}
