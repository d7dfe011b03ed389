//! What a page's handler asks for: a signed-in person, and a form that this person really sent.

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, Method, Uri, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use subtle::ConstantTimeEq;

use super::{ReturnTo, cookies};
use crate::{
    access::Operator,
    accounts::{address, sessions},
    base::{Code, Error, Result, Secret},
    node::Node,
    server::{
        fields::{Fields, LARGEST_FORM},
        http::{Upload, header_text},
        web::PageError,
    },
};

const LARGEST_RULES_FORM: usize = 256 << 10;

#[derive(Clone)]
pub struct Session {
    /// TRANSITIONAL: an `Operator`, which each page authorizes for its own action.
    pub operator: crate::access::OwnerPermit,
    /// Goes into every form, as the field `csrf`.
    pub csrf: String,
    /// Who is signed in, for people to read.
    pub label: String,
}

impl Session {
    pub async fn find(node: Node, headers: &HeaderMap) -> Result<Option<Self>> {
        address::require_root(node)?;
        let Some(cookie) = cookies::SESSION.read(headers).map(Secret::from) else {
            return Ok(None);
        };
        let operator = match Operator::signed_in(node, &cookie).await {
            Err(e) if e.code == Code::Unauthorized => return Ok(None),
            other => other?.authorize(crate::access::Action::ManageEndpoints),
        };
        let csrf = hex::encode(node.vault.mac("csrf", cookie.expose().as_bytes()));
        Ok(Some(Self {
            label: sessions::label(node, &operator).await?,
            operator,
            csrf,
        }))
    }
}

fn page(error: Error) -> Response {
    PageError::from(error).into_response()
}

impl FromRequestParts<Node> for Session {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, node: &Node) -> Result<Self, Response> {
        Self::find(node, &parts.headers)
            .await
            .map_err(page)?
            .ok_or_else(|| {
                let path = match parts.method {
                    Method::GET | Method::HEAD => ReturnTo::page(&parts.uri).sign_in_path(),
                    // A form cannot be sent again, so this leads back to its page. It waits for a click, because
                    // a browser does not follow a form to the issuer.
                    _ => {
                        let page = header_text(&parts.headers, "referer")
                            .and_then(|url| url.parse::<Uri>().ok());
                        ReturnTo::page(&page.unwrap_or_default()).sign_in_path() + "&signed_out=1"
                    }
                };
                Redirect::to(&path).into_response()
            })
    }
}

pub struct Posted {
    pub session: Session,
    pub fields: Fields,
}

impl FromRequest<Node> for Posted {
    type Rejection = Response;

    async fn from_request(request: Request, node: &Node) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let upload = Upload::new(body);
        let session = Session::from_request_parts(&mut parts, node).await?;
        let limit = if parts.uri.path().starts_with("/webhooks/") {
            LARGEST_RULES_FORM
        } else {
            LARGEST_FORM
        };
        let fields = Fields::parse(&upload.whole(limit).await.map_err(page)?);
        if !bool::from(fields.one("csrf").as_bytes().ct_eq(session.csrf.as_bytes())) {
            return Err(page(Error::forbidden(
                "this form lacks this session's CSRF token; go back, reload the page and send it again",
            )));
        }
        Ok(Self { session, fields })
    }
}
