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
    base::{Code, Error, Result, Secret, json, sha256},
    node::Node,
    server::{
        http::{Upload, header_text},
        web::PageError,
    },
};

pub const LARGEST_FORM: usize = 64 << 10;
const LARGEST_RULES_FORM: usize = 256 << 10;

#[derive(Clone)]
pub struct Session {
    pub operator: Operator,
    /// Goes into every form, as the field `csrf`.
    pub csrf: String,
    /// Who is signed in, for people to read.
    pub label: String,
}

impl Session {
    pub async fn find(node: Node, headers: &HeaderMap) -> Result<Option<Self>> {
        address::require_root(node)?;
        let Some(cookie) = cookies::SESSION.read(headers).map(Secret::from) else { return Ok(None) };
        let operator = match Operator::signed_in(node, &cookie).await {
            Err(e) if e.code == Code::Unauthorized => return Ok(None),
            other => other?,
        };
        let csrf = hex::encode(node.vault.mac("csrf", cookie.expose().as_bytes()));
        Ok(Some(Self { label: sessions::label(node, &operator).await?, operator, csrf }))
    }
}

fn page(error: Error) -> Response {
    PageError::from(error).into_response()
}

impl FromRequestParts<Node> for Session {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, node: &Node) -> Result<Self, Response> {
        Self::find(node, &parts.headers).await.map_err(page)?.ok_or_else(|| {
            let path = match parts.method {
                Method::GET | Method::HEAD => ReturnTo::page(&parts.uri).sign_in_path(),
                // A form cannot be sent again, so this leads back to its page. It waits for a click, because
                // a browser does not follow a form to the issuer.
                _ => {
                    let page = header_text(&parts.headers, "referer").and_then(|url| url.parse::<Uri>().ok());
                    ReturnTo::page(&page.unwrap_or_default()).sign_in_path() + "&signed_out=1"
                }
            };
            Redirect::to(&path).into_response()
        })
    }
}

/// The fields of a form or a query.
#[derive(Debug, Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        url::form_urlencoded::parse(encoded).into_owned().collect()
    }

    pub fn of_query(uri: &Uri) -> Self {
        Self::parse(uri.query().unwrap_or_default().as_bytes())
    }

    /// Empty when the field is absent.
    pub fn one(&self, name: &str) -> &str {
        self.0.iter().find(|(field, _)| field == name).map_or("", |(_, value)| value)
    }

    /// `None` when the field is absent or empty.
    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.one(name)).filter(|value| !value.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter()
    }

    /// Adds `base`, by which a form that comes back says what it began as.
    pub fn with_base(mut self) -> Self {
        self.0.push(("base".into(), hex::encode(sha256(json::text(&self.0)))));
        self
    }

    /// Whether this form began as something other than `present`. Saving it would undo another's change.
    pub fn is_stale(&self, present: &Self) -> bool {
        self.given("base").is_some_and(|base| base != present.one("base"))
    }

    pub fn repeats_a_name(&self) -> bool {
        let mut seen = std::collections::HashSet::new();
        !self.iter().all(|(name, _)| seen.insert(name))
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(field, _)| field == name).map(|(_, value)| value.clone()).collect()
    }
}

impl FromIterator<(String, String)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(fields: I) -> Self {
        Self(fields.into_iter().collect())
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
        let limit = if parts.uri.path().starts_with("/webhooks/") { LARGEST_RULES_FORM } else { LARGEST_FORM };
        let fields = Fields::parse(&upload.whole(limit).await.map_err(page)?);
        if !bool::from(fields.one("csrf").as_bytes().ct_eq(session.csrf.as_bytes())) {
            return Err(page(Error::forbidden(
                "this form lacks this session's CSRF token; go back, reload the page and send it again",
            )));
        }
        Ok(Self { session, fields })
    }
}
