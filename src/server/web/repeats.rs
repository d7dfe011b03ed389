//! Carrying out each form once, however often it is sent.
//!
//! A double click or the Back button sends a form again, perhaps to another node, and perhaps while
//! the first is still at work. The repeat waits for the first one's answer, and is given the same.
//! A form that changed nothing, such as a refused one, may be sent again.

use std::time::Duration;

use axum::{
    extract::{FromRequest, Request, State},
    http::Method,
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use tokio::time::{Instant, sleep};
use tracing::Instrument;

use super::{done::CarriedOut, page::PageError};
use crate::{
    access::{OwnerPermit, Privilege},
    accounts::forms::{self, Claim, FormKey},
    base::{Error, Result, json},
    node::Node,
    server::{
        http::{header_text, in_this_request},
        signin::{Posted, Session},
    },
};

const LONGEST_WAIT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Reads the form of a POST, and hands it to the page's handler unless it is a repeat.
pub async fn carry_out_once(State(node): State<Node>, request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let posted = match Posted::from_request(Request::from_parts(parts.clone(), body), &node).await {
        Ok(posted) => posted,
        Err(rejection) => return rejection,
    };
    let key = key_of(&posted, parts.uri.path());
    let session = posted.session.clone();
    let mut request = Request::from_parts(parts, Default::default());
    request.extensions_mut().insert(posted);
    let Some(key) = key else {
        return next.run(request).await;
    };

    // A browser hangs up on the first of two clicks, which must not stop its form half way.
    let work = async move { answer(node, &session, key, next.run(request)).await };
    let task = tokio::spawn(in_this_request(work).in_current_span());
    match task
        .await
        .unwrap_or_else(|panic| Err(Error::internal(panic)))
    {
        Ok(response) => response,
        Err(error) => PageError::from(error).into_response(),
    }
}

/// A yes to a question works once. Any other form is a repeat if it comes from the same showing of
/// a page, with the same fields.
fn key_of(posted: &Posted, path: &str) -> Option<FormKey> {
    let owner = posted.session.operator.owner();
    if let Some(token) = posted.fields.given("once") {
        return Some(FormKey::of(&format!("{owner} {token}")));
    }
    posted.fields.given("form_id")?;
    let fields: Vec<_> = posted.fields.iter().collect();
    let fields = json::text(&fields);
    Some(FormKey::of(&format!("{owner} {path} {fields}")))
}

async fn answer(
    node: Node,
    session: &Session,
    key: FormKey,
    handler: impl Future<Output = Response>,
) -> Result<Response> {
    let permit = session.authorize(Privilege::SignIn)?;
    match claim_or_wait(node, &permit, &key).await? {
        Claim::First => Ok(record(node, key, handler.await).await),
        Claim::Settled {
            location: Some(location),
        } => Ok(Redirect::to(&location).into_response()),
        Claim::Settled { location: None } => Err(Error::conflict(
            "That form was sent before and carried out, and its answer is shown only once. If you \
             missed a key or a secret, rotate it.",
        )),
        Claim::Unsettled => Err(Error::conflict(
            "That form was sent before, and has no answer yet. Look whether it was carried out \
             before you fill it in again.",
        )),
    }
}

async fn claim_or_wait(node: Node, permit: &OwnerPermit, key: &FormKey) -> Result<Claim> {
    let deadline = Instant::now() + LONGEST_WAIT;
    loop {
        let claim = forms::claim(node, permit, key).await?;
        if claim != Claim::Unsettled || Instant::now() >= deadline {
            return Ok(claim);
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// The person gets the answer even if it cannot be recorded, since it may hold a key. The form then
/// stays claimed, so a repeat still does nothing.
async fn record(node: Node, key: FormKey, response: Response) -> Response {
    let recorded = if response.extensions().get::<CarriedOut>().is_some() {
        let location = header_text(response.headers(), "location").map(String::from);
        forms::settle(node, key, location).await
    } else {
        forms::forget(node, key).await
    };
    if let Err(error) = recorded {
        tracing::warn!(%error, "a form's answer was not recorded");
    }
    response
}
