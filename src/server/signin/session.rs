//! What a page's handler asks for: a signed-in person, and a form that this person really sent.

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, Method, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use subtle::ConstantTimeEq;

use super::{cookies, late_form, return_to::ReturnTo};
use crate::{
    access::{Operator, OwnerPermit, Privilege},
    accounts::{address, sessions::Account},
    base::{Code, Error, Result, Secret},
    node::Node,
    server::{
        fields::{Fields, LARGEST_FORM},
        http::{ClientIp, Share, Upload},
        web::PageError,
    },
};

/// The limit on the forms of a webhook's pages, which carry its rules.
const LARGEST_RULES_FORM: usize = 256 << 10;

/// A browser that is signed in. As an extractor, it sends any other to the sign-in page.
#[derive(Clone)]
pub struct Session {
    pub operator: Operator,
    /// Goes into every form, as the field `csrf`. It stays the same when the browser signs in again,
    /// and changes with the person and the fleet, so that no form acts where it was not meant to.
    pub csrf: String,
    pub account: Account,
}

impl Session {
    /// Returns the session that the request's cookie opens, if it opens one.
    pub async fn find(node: Node, headers: &HeaderMap) -> Result<Option<Self>> {
        address::require_root(node)?;
        let Some(cookie) = cookies::SESSION.read(headers).map(Secret::from) else {
            return Ok(None);
        };
        let operator = match Operator::signed_in(node, &cookie).await {
            Ok(operator) => operator,
            Err(error) if error.code == Code::Unauthorized => return Ok(None),
            Err(error) => return Err(error),
        };
        let Some(account) = Account::of(node, &operator).await? else {
            return Ok(None);
        };
        Ok(Some(Self {
            csrf: hex::encode(node.vault.mac("csrf", account.fingerprint.as_bytes())),
            account,
            operator,
        }))
    }

    /// Authorizes the person for what one handler does.
    pub fn authorize(&self, privilege: Privilege) -> Result<OwnerPermit> {
        self.operator.authorize(privilege)
    }

    fn require_csrf_token(&self, fields: &Fields) -> Result<()> {
        let is_ours = fields.one("csrf").as_bytes().ct_eq(self.csrf.as_bytes());
        if bool::from(is_ours) {
            return Ok(());
        }
        Err(Error::forbidden(
            "this form lacks this session's CSRF token, perhaps because another tab has changed \
             account or fleet; go back, reload the page and send it again",
        ))
    }
}

impl FromRequestParts<Node> for Session {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, node: &Node) -> Result<Self, Response> {
        match Self::find(node, &parts.headers).await {
            Ok(Some(session)) => Ok(session),
            Ok(None) => Err(redirect_to_sign_in(parts)),
            Err(error) => Err(error_page(error)),
        }
    }
}

/// A form that a signed-in person sent from one of our pages.
#[derive(Clone)]
pub struct Posted {
    pub session: Session,
    pub fields: Fields,
}

impl FromRequest<Node> for Posted {
    type Rejection = Response;

    async fn from_request(request: Request, node: &Node) -> Result<Self, Response> {
        let (parts, body) = request.into_parts();
        let upload = Upload::new(body);
        let session = Session::find(node, &parts.headers)
            .await
            .map_err(error_page)?;
        let share = match &session {
            Some(session) => Share::Owner(session.operator.owner()),
            None if late_form::is_from_our_page(node, &parts) => {
                admit_stranger(node, &parts).map_err(error_page)?
            }
            None => return Err(late_form::redirect_to_sign_in(&parts)),
        };
        let limit = largest_form_at(parts.uri.path());
        let body = upload.read(node, share, limit).await.map_err(error_page)?;
        let fields = Fields::parse(&body);

        let posted = match session {
            Some(session) => Self::check(node, session, fields.clone())
                .await
                .map_err(error_page)?,
            None => None,
        };
        posted.ok_or_else(|| late_form::hand_back(&parts, &fields))
    }
}

impl Posted {
    /// Accepts a form whose body has arrived. The sender chooses when that is, so this returns `None`
    /// if the session has ended meanwhile.
    pub async fn check(node: Node, mut session: Session, fields: Fields) -> Result<Option<Self>> {
        session.operator = match session.operator.refresh(node).await {
            Ok(operator) => operator,
            Err(error) if error.code == Code::Unauthorized => return Ok(None),
            Err(error) => return Err(error),
        };
        session.require_csrf_token(&fields)?;
        Ok(Some(Self { session, fields }))
    }
}

/// A form without a session is read within the limits of its sender's address.
fn admit_stranger(node: Node, parts: &Parts) -> Result<Share<'static>> {
    let from = parts.extensions.get::<ClientIp>().copied();
    let from = from.ok_or_else(|| Error::internal("a request has no client address"))?;
    from.admit(node)?;
    Ok(Share::Anonymous(from))
}

/// In bytes.
fn largest_form_at(path: &str) -> usize {
    if path.starts_with("/webhooks/") {
        LARGEST_RULES_FORM
    } else {
        LARGEST_FORM
    }
}

fn error_page(error: Error) -> Response {
    PageError::from(error).into_response()
}

fn redirect_to_sign_in(parts: &Parts) -> Response {
    if matches!(parts.method, Method::GET | Method::HEAD) {
        return Redirect::to(&ReturnTo::page(&parts.uri).sign_in_path()).into_response();
    }
    late_form::redirect_to_sign_in(parts)
}
