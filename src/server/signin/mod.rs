//! Signing a browser in and out.

mod cookies;
mod return_to;
mod session;

use askama::Template;
use axum::{
    Extension, Router,
    extract::State,
    http::{HeaderMap, HeaderName, StatusCode, Uri, header},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use return_to::ReturnTo;
pub use session::{Fields, LARGEST_FORM, Posted, Session};

use super::{
    http::ClientIp,
    web::{PageError, render},
};
use crate::{
    accounts::sessions,
    base::{Result, Secret},
    node::Node,
};

pub fn routes() -> Router<Node> {
    Router::new().route("/auth/login", get(login)).route("/auth/link", get(link)).route("/auth/logout", post(logout))
}

#[derive(Template)]
#[template(path = "accounts/sign_in.html")]
struct SignIn {
    return_to: ReturnTo,
    signed_out: bool,
    has_issuer: bool,
}

async fn login(State(node): State<Node>, uri: Uri) -> Result<Response, PageError> {
    let query = Fields::of_query(&uri);
    let return_to = ReturnTo::parse(query.one("return_to"))?;
    let remember = cookies::RETURN_TO.set(node, return_to.path());
    let page = SignIn { return_to, signed_out: query.given("signed_out").is_some(), has_issuer: false };
    Ok(([remember], render(StatusCode::OK, &page)).into_response())
}

async fn link(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, PageError> {
    node.rates.anonymous.check(&client.0.to_string())?;
    let session = sessions::follow_link(node, Fields::of_query(&uri).one("token").to_owned().into()).await?;
    let return_to = cookies::RETURN_TO.read(&headers).and_then(|path| ReturnTo::parse(&path).ok());
    Ok(enter(node, &session, &return_to.unwrap_or_default()))
}

fn enter(node: Node, session: &Secret, return_to: &ReturnTo) -> Response {
    redirect([cookies::SESSION.set(node, session.expose()), cookies::RETURN_TO.clear(node)], return_to.path())
}

fn redirect<const N: usize>(cookies: [(HeaderName, String); N], to: &str) -> Response {
    (AppendHeaders(cookies), [(header::CACHE_CONTROL, "no-store")], Redirect::to(to)).into_response()
}

async fn logout(State(node): State<Node>, posted: Posted) -> Result<Response, PageError> {
    sessions::end(node, posted.session.operator).await?;
    Ok(redirect([cookies::SESSION.clear(node)], "/auth/login?signed_out=1"))
}
