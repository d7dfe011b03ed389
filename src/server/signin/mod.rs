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
pub use session::{Posted, Session};

use super::{
    fields::Fields,
    http::{ClientIp, header_text},
    web::{PageError, render},
};
use crate::{
    accounts::{address, oidc::Trip, sessions},
    base::{Error, Result, Secret, random_hex, text::quoted},
    node::Node,
};

pub fn routes() -> Router<Node> {
    Router::new()
        .route("/auth/login", get(login))
        .route("/auth/callback", get(callback))
        // Link checkers send HEAD, which must not spend the link.
        .route(
            "/auth/link",
            get(link).head(async || StatusCode::NO_CONTENT),
        )
        .route("/auth/logout", post(logout))
}

#[derive(Template)]
#[template(path = "accounts/sign_in.html")]
struct SignIn {
    return_to: ReturnTo,
    signed_out: bool,
    has_issuer: bool,
}

async fn login(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, PageError> {
    client.admit(node)?;
    let query = Fields::of_query(&uri);
    let return_to = ReturnTo::parse(query.one("return_to"))?;
    // Cookies belong to a host name, and both ways in end at the base URL's.
    if address::base_url_for(node, header_text(&headers, "host")) != node.base_url() {
        return Ok(redirect([], &(node.base_url() + &return_to.sign_in_path())));
    }
    if Session::find(node, &headers).await?.is_some() {
        return Ok(redirect([], return_to.path()));
    }
    let (signed_out, has_issuer) = (
        query.given("signed_out").is_some(),
        node.settings.oidc_issuer.is_some(),
    );
    if signed_out || !has_issuer {
        let remember = cookies::RETURN_TO.set(node, return_to.path());
        return Ok((
            [remember],
            render(
                StatusCode::OK,
                &SignIn {
                    return_to,
                    signed_out,
                    has_issuer,
                },
            ),
        )
            .into_response());
    }
    // Tabs that sign in side by side share the cookie.
    let browser = cookies::BROWSER
        .read(&headers)
        .unwrap_or_else(random_hex::<32>);
    let cookie = cookies::BROWSER.set(node, &browser);
    let trip = Trip {
        state: random_hex::<32>(),
        browser: browser.into(),
    };
    Ok(redirect(
        [cookie],
        trip.begin(node, return_to.path().into()).await?.as_str(),
    ))
}

async fn callback(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, PageError> {
    client.admit(node)?;
    let query = Fields::of_query(&uri);
    let code = query.given("code").ok_or_else(|| {
        Error::forbidden(format!(
            "the issuer did not sign you in; it said {}",
            quoted(query.one("error"))
        ))
    })?;
    let browser = cookies::BROWSER.read(&headers).unwrap_or_default().into();
    let (session, return_to) = Trip {
        state: query.one("state").into(),
        browser,
    }
    .finish(node, code.into())
    .await?;
    Ok(enter(node, &session, &ReturnTo::parse(&return_to)?))
}

async fn link(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, PageError> {
    client.admit(node)?;
    let session =
        sessions::follow_link(node, Fields::of_query(&uri).one("token").to_owned().into()).await?;
    let return_to = cookies::RETURN_TO
        .read(&headers)
        .and_then(|path| ReturnTo::parse(&path).ok());
    Ok(enter(node, &session, &return_to.unwrap_or_default()))
}

fn enter(node: Node, session: &Secret, return_to: &ReturnTo) -> Response {
    redirect(
        [
            cookies::SESSION.set(node, session.expose()),
            cookies::RETURN_TO.clear(node),
        ],
        return_to.path(),
    )
}

fn redirect<const N: usize>(cookies: [(HeaderName, String); N], to: &str) -> Response {
    (
        AppendHeaders(cookies),
        [(header::CACHE_CONTROL, "no-store")],
        Redirect::to(to),
    )
        .into_response()
}

async fn logout(State(node): State<Node>, posted: Posted) -> Result<Response, PageError> {
    sessions::end(node, posted.session.operator).await?;
    Ok(redirect(
        [cookies::SESSION.clear(node)],
        "/auth/login?signed_out=1",
    ))
}
