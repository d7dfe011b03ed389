//! The consent screen, for a browser's request and a device's alike.

use askama::Template;
use axum::{
    http::{HeaderValue, StatusCode, header},
    response::Response,
};
use url::Url;

use crate::{
    access::Grant,
    accounts::{address::is_loopback, oauth::Approval},
    base::{Code, Error},
    server::{
        fields::Fields,
        signin::Session,
        web::{PageError, Verbs, render},
    },
};

/// Who gets the tokens.
pub enum Receiver<'a> {
    Redirect(&'a Url),
    Device { user_code: String },
}

#[derive(Template)]
#[template(path = "accounts/consent.html")]
pub struct Screen<'a> {
    pub session: &'a Session,
    pub approval: &'a Approval,
    pub receiver: Receiver<'a>,
    /// The ticks and the fault of an approval that was refused.
    pub refused: Option<(Grant, String)>,
}

/// The ticked verbs, or `None` for a denial.
pub fn decision(fields: &Fields) -> Option<Grant> {
    (fields.one("decision") == "approve").then(|| {
        fields
            .all("verb")
            .iter()
            .filter_map(|verb| verb.parse().ok())
            .collect()
    })
}

impl Screen<'_> {
    pub fn show(&self) -> Response {
        let mut response = render(
            if self.refused.is_some() {
                StatusCode::BAD_REQUEST
            } else {
                StatusCode::OK
            },
            self,
        );
        // Browsers hold every redirect after a form to `form-action`, and the client's callback may redirect anywhere.
        if let Some(policy) = response
            .headers_mut()
            .get_mut(header::CONTENT_SECURITY_POLICY)
        {
            let directives = policy.to_str().unwrap_or_default().split(';');
            let kept: Vec<_> = directives
                .filter(|directive| !directive.trim().starts_with("form-action"))
                .collect();
            *policy = HeaderValue::try_from(kept.join(";")).expect("part of a header value is one");
        }
        response
    }

    /// Asks again when the person can mend the fault.
    pub fn again(self, ticked: Grant, error: Error) -> Result<Response, PageError> {
        match error.code {
            Code::InvalidArgument => Ok(Self {
                refused: Some((ticked, error.message())),
                ..self
            }
            .show()),
            _ => Err(error.into()),
        }
    }

    fn verbs(&self) -> Verbs {
        let offered = self
            .approval
            .endpoint()
            .map(|endpoint| endpoint.terms.verbs)
            .unwrap_or_default();
        Verbs {
            offered,
            ticked: self.refused.as_ref().map_or(offered, |(ticked, _)| *ticked),
        }
    }

    /// The host is all that tells a person who is really asking.
    fn place(&self, url: &Url) -> String {
        match url.scheme() {
            "http" | "https" if is_loopback(url) => "A program on this computer".into(),
            "https" => url.host_str().unwrap_or_default().into(),
            scheme => format!("The app that opens {scheme}: links"),
        }
    }
}
