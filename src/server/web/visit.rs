//! One signed-in request: who asks, about what and with which fields, and the ways to answer.

use askama::Template;
use axum::{
    RequestExt,
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{Method, StatusCode, Uri},
    response::{IntoResponse, Redirect, Response},
};
use serde::de::DeserializeOwned;

use super::{PageError, format::When, page::render};
use crate::{
    access::{OwnerPermit, Permit},
    base::{Code, Error, Result, Span, Time, page, text::quoted},
    node::Node,
    server::{
        arguments,
        fields::Fields,
        http,
        signin::{Posted, Session},
    },
};

pub type Page = Result<Response, PageError>;

pub struct Visit {
    pub node: Node,
    pub session: Session,
    /// The slug or id in the path.
    pub subject: String,
    /// The form of a POST, which has passed the CSRF check; the query of a GET.
    pub fields: Fields,
    pub posted: bool,
    pub uri: Uri,
    pub now: Time,
    /// Why the form was refused. The page shows it above what was typed.
    pub error: Option<Error>,
}

impl FromRequest<Node> for Visit {
    type Rejection = Response;

    async fn from_request(mut request: Request, node: &Node) -> Result<Self, Response> {
        let (uri, posted) = (request.uri().clone(), request.method() == Method::POST);
        let subject = request
            .extract_parts::<Path<String>>()
            .await
            .map(|path| path.0)
            .unwrap_or_default();
        let (session, fields) = if posted {
            let Posted { session, fields } = Posted::from_request(request, node).await?;
            (session, fields)
        } else {
            let session = Session::from_request_parts(&mut request.into_parts().0, node).await?;
            (session, Fields::of_query(&uri))
        };
        let now = node
            .db
            .now()
            .await
            .map_err(|e| PageError(e).into_response())?;
        Ok(Self {
            node,
            session,
            subject,
            fields,
            posted,
            uri,
            now,
            error: None,
        })
    }
}

/// What a form achieved. It travels in the query as a word, so that a link cannot put a sentence on the page.
#[derive(Debug, Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Done {
    Saved,
    Narrowed,
    Revoked,
    Paused,
    Resumed,
    Retried,
    Released,
    Canceled,
    Trusted,
    Discarded,
    Removed,
    Dismissed,
    RoutedToNoQueue,
}

impl Done {
    pub fn at(self, path: &str) -> Page {
        Ok(Redirect::to(&format!("{path}?done={self}")).into_response())
    }

    fn sentence(self) -> &'static str {
        match self {
            Self::Saved => "Saved.",
            Self::Narrowed => "Narrowed. Open sessions are bound by the smaller grant already.",
            Self::Revoked => "Revoked. Every credential of this endpoint has stopped working.",
            Self::Paused => "Paused. Deliveries still arrive, and wait.",
            Self::Resumed => "Resumed.",
            Self::Retried => "Back in the queue, with fresh attempts.",
            Self::Released => "Released to the queue.",
            Self::Canceled => "Canceled.",
            Self::Trusted => "Trusted from now on, and released to the queue.",
            Self::Discarded => "Discarded.",
            Self::Dismissed => "Dismissed.",
            Self::Removed => "Removed.",
            Self::RoutedToNoQueue => {
                "Saved. That endpoint gets nothing until it has a queue that this webhook feeds."
            }
        }
    }
}

impl Visit {
    pub fn operator(&self) -> OwnerPermit {
        self.session.operator.clone()
    }

    /// Leave to act on the endpoint that the path names.
    pub async fn endpoint(&self) -> Result<Permit> {
        self.session
            .operator
            .for_endpoint(self.node, &self.subject)
            .await
    }

    pub fn show(&self, page: &impl Template) -> Page {
        Ok(render(
            self.error
                .as_ref()
                .map_or(StatusCode::OK, |error| http::status_of(error.code)),
            page,
        ))
    }

    /// Goes on to `path` after a success. A refusal shows `page` again, with the reason.
    pub async fn conclude<T, Shown: Future<Output = Page>>(
        self,
        outcome: Result<T>,
        (path, done): (&str, Done),
        page: impl FnOnce(Self) -> Shown,
    ) -> Page {
        match outcome {
            Ok(_) => done.at(path),
            Err(error) if error.code == Code::NotFound => Err(error.into()),
            Err(error) => page(self.refused(error)).await,
        }
    }

    pub fn refused(self, error: Error) -> Self {
        Self {
            error: Some(error),
            ..self
        }
    }

    pub fn done(&self) -> Option<&'static str> {
        self.fields.one("done").parse().ok().map(Done::sentence)
    }

    /// A field's trimmed text, unless it is blank.
    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.fields.one(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn is_under(&self, section: &str) -> bool {
        self.uri.path().split('/').nth(1) == Some(section)
    }

    /// This page's address with one parameter replaced, back on the first page of its list.
    pub fn with(&self, name: &str, value: &str) -> String {
        let query = Fields::of_query(&self.uri);
        let kept = query
            .iter()
            .filter(|(key, text)| ![name, "cursor", "done"].contains(&&**key) && !text.is_empty());
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query
            .extend_pairs(kept)
            .extend_pairs(Some((name, value)).filter(|_| !value.is_empty()));
        format!("?{}", query.finish())
    }

    /// Keeps the page of a whole list that `cursor` asks for, and gives the cursor of the next.
    pub fn cut<T>(&self, rows: &mut Vec<T>) -> Option<String> {
        let skipped = self
            .fields
            .one("cursor")
            .parse()
            .unwrap_or(0)
            .min(rows.len());
        rows.drain(..skipped);
        page::cut(rows, page::limit(None), |_| {
            (skipped as i64 + page::limit(None)).to_string()
        })
    }

    /// Whether one of these holds what was typed in the search box.
    pub fn finds(&self, texts: &[&str]) -> bool {
        let wanted = self.fields.one("q").trim().to_lowercase();
        texts
            .iter()
            .any(|text| text.to_lowercase().contains(&wanted))
    }

    /// A field that holds one of the API's words; `None` when it is blank.
    pub fn word<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.given(name)
            .map(|word| arguments::decode(word.into()).map_err(|e| e.in_field(name)))
            .transpose()
    }

    pub fn when(&self, at: &Time) -> When {
        When {
            at: *at,
            now: self.now,
        }
    }
}

pub fn number(label: &str, text: &str) -> Result<Option<i64>> {
    let parsed = (!text.is_empty()).then(|| text.parse()).transpose();
    parsed.map_err(|_| {
        Error::invalid(format!(
            "{label} must be a whole number, not {}",
            quoted(text)
        ))
    })
}

pub fn seconds(label: &str, text: &str) -> Result<Option<i64>> {
    (!text.is_empty())
        .then(|| text.parse().map(|Span(seconds)| seconds))
        .transpose()
        .map_err(|e| e.in_field(label))
}
