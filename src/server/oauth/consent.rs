//! The consent screen, for a browser's request and a device's alike.

use askama::Template;
use axum::{
    http::{HeaderValue, StatusCode, header},
    response::Response,
};
use url::Url;

use crate::{
    access::Grant,
    accounts::{
        address::is_loopback,
        oauth::{ConsentRequest, UserCode},
    },
    base::{Code, Error, Surface},
    server::{
        fields::Fields,
        signin::Session,
        web::{PageError, Verbs, render},
    },
};

/// What a person answered on the consent screen.
#[derive(Debug, Clone, Copy)]
pub enum Decision {
    Approve { ticked: Grant },
    Deny,
}

impl Decision {
    /// Anything but a plain approval is a denial.
    pub fn of(form: &Fields) -> Self {
        if form.one("decision") != "approve" {
            return Self::Deny;
        }
        let names = form.all("verb");
        let ticked = names.iter().filter_map(|name| name.parse().ok()).collect();
        Self::Approve { ticked }
    }
}

/// Who gets the tokens.
pub enum Recipient<'a> {
    Redirect(&'a Url),
    Device(&'a UserCode),
}

/// An approval that was refused, and that the person can correct.
struct Mistake {
    ticked: Grant,
    message: String,
}

#[derive(Template)]
#[template(path = "accounts/consent.html")]
pub struct ConsentScreen<'a> {
    session: &'a Session,
    request: &'a ConsentRequest,
    recipient: Recipient<'a>,
    mistake: Option<Mistake>,
}

impl<'a> ConsentScreen<'a> {
    pub fn new(
        session: &'a Session,
        request: &'a ConsentRequest,
        recipient: Recipient<'a>,
    ) -> Self {
        Self {
            session,
            request,
            recipient,
            mistake: None,
        }
    }

    pub fn show(&self) -> Response {
        let status = match self.mistake {
            Some(_) => StatusCode::BAD_REQUEST,
            None => StatusCode::OK,
        };
        let mut response = render(status, self);
        allow_any_form_action(&mut response);
        response
    }

    /// Asks again if the person can correct what was refused, and otherwise shows the error.
    pub fn show_refusal(mut self, ticked: Grant, error: Error) -> Result<Response, PageError> {
        if error.code != Code::InvalidArgument {
            return Err(error.into());
        }
        let message = error.wording(Surface::Page);
        self.mistake = Some(Mistake { ticked, message });
        Ok(self.show())
    }

    fn verbs(&self) -> Verbs {
        let offered = match &self.request.endpoint {
            Some(endpoint) => endpoint.terms.verbs,
            None => Grant::default(),
        };
        let ticked = match &self.mistake {
            Some(mistake) => mistake.ticked,
            None => offered,
        };
        Verbs { offered, ticked }
    }

    /// Says where a redirect leads, which is all that tells a person who is really asking.
    fn destination(&self, url: &Url) -> String {
        match url.scheme() {
            "http" | "https" if is_loopback(url) => "A program on this computer".into(),
            "https" => url.host_str().unwrap_or_default().into(),
            scheme => format!("The app that opens {scheme}: links"),
        }
    }
}

/// Browsers apply `form-action` to every redirect that follows a form, and the client's callback may
/// redirect anywhere. So this page goes without that directive.
fn allow_any_form_action(response: &mut Response) {
    let headers = response.headers_mut();
    let Some(policy) = headers.get_mut(header::CONTENT_SECURITY_POLICY) else {
        return;
    };
    let directives = policy.to_str().unwrap_or_default().split(';');
    let kept: Vec<&str> = directives
        .filter(|directive| !directive.trim().starts_with("form-action"))
        .collect();
    *policy = HeaderValue::try_from(kept.join(";")).expect("a part of a header's value is valid");
}
