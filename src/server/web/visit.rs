//! One request of a signed-in person: who asks, about what, and with which fields.

use std::fmt::Display;

use askama::Template;
use axum::{
    RequestExt,
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use serde::de::DeserializeOwned;

use super::{
    can::Can,
    form,
    format::When,
    home::Home,
    managed, names,
    page::{PageError, render},
};
use crate::{
    access::Privilege,
    actions,
    api::{Object, Route},
    base::{Error, Result, Time, Version, page, random_hex},
    events::search::Words,
    fleet::ManagedObject,
    node::Node,
    server::{
        arguments,
        fields::Fields,
        http,
        signin::{Posted, Session},
    },
};

/// What a handler answers.
pub type Page = Result<Response, PageError>;

pub struct Visit {
    pub node: Node,
    pub session: Session,
    pub can: Can,
    /// The slug or id in the path, or nothing.
    pub path_parameter: String,
    /// The form of a POST, which has passed the CSRF check, or the query of a GET.
    pub fields: Fields,
    pub is_form: bool,
    /// The script asks, and will use only the page's live regions.
    pub is_live_update: bool,
    /// How many actions await approval, for the top bar.
    pub awaiting_approval: i64,
    pub uri: Uri,
    pub home: Home,
    /// Goes into every form of the page that is rendered now, so that a repeat can be recognised.
    pub form_id: String,
    pub now: Time,
    /// Why the form was refused. The page shows this above what was typed.
    pub error: Option<Error>,
    /// Set if a fleet file manages what the page is about.
    pub managed: Option<ManagedObject>,
}

impl FromRequest<Node> for Visit {
    type Rejection = Response;

    async fn from_request(mut request: Request, node: &Node) -> Result<Self, Response> {
        let uri = request.uri().clone();
        let is_form = request.method() == Method::POST;
        let is_live_update = request.headers().contains_key("x-live-update");
        let path_parameter = match request.extract_parts::<Path<String>>().await {
            Ok(Path(parameter)) => parameter.trim().to_owned(),
            Err(_) => String::new(),
        };
        let (session, fields) = if is_form {
            let Some(posted) = request.extensions_mut().remove::<Posted>() else {
                let error = Error::internal("a form was not read on the way to its handler");
                return Err(PageError::from(error).into_response());
            };
            (posted.session, posted.fields)
        } else {
            let (mut parts, _) = request.into_parts();
            let session = Session::from_request_parts(&mut parts, node).await?;
            (session, Fields::of_query(&uri))
        };
        let now = match node.db.now().await {
            Ok(now) => now,
            Err(error) => return Err(PageError::from(error).into_response()),
        };
        let awaiting_approval = match count_awaiting_approval(node, &session).await {
            Ok(count) => count,
            Err(error) => return Err(PageError::from(error).into_response()),
        };
        let home = if is_form {
            Home::of_form(&uri, &fields)
        } else {
            Home::of_page(&uri)
        };
        let mut visit = Self {
            node,
            home,
            form_id: random_hex::<16>(),
            can: Can::of(&session.operator),
            session,
            path_parameter,
            fields,
            is_form,
            is_live_update,
            awaiting_approval,
            uri,
            now,
            error: None,
            managed: None,
        };
        if let Some(kind) = managed::kind_in_path(&visit.uri)
            && !visit.path_parameter.is_empty()
        {
            let found = managed::find(node, &visit.session, kind, &visit.path_parameter).await;
            match found {
                Ok(managed) => visit.managed = managed,
                Err(error) => return Err(PageError::from(error).into_response()),
            }
        }
        Ok(visit)
    }
}

async fn count_awaiting_approval(node: Node, session: &Session) -> Result<i64> {
    let operator = session.authorize(Privilege::Read)?;
    actions::count_awaiting_approval(node, operator).await
}

/// Calling the API's routes.
impl Visit {
    /// Does what a request to `route` would do. If the route acts on an endpoint, a todo or a
    /// webhook, that is the one in this page's path.
    pub async fn call<T: Object, A, O>(&self, route: Route<T, A, O>, arguments: A) -> Result<O> {
        let operation = route.operation;
        let permit = self.permit(route).await?;
        let outcome = operation(self.node, permit, arguments).await;
        self.with_names_in_error(outcome).await
    }

    /// The same for an object that is not in this page's path, such as one that a form has chosen.
    pub async fn call_on<T: Object, A, O>(
        &self,
        route: Route<T, A, O>,
        reference: &str,
        arguments: A,
    ) -> Result<O> {
        let operation = route.operation;
        let operator = self.session.authorize(route.privilege)?;
        let permit = T::authorize(self.node, operator, reference).await?;
        let outcome = operation(self.node, permit, arguments).await;
        self.with_names_in_error(outcome).await
    }

    async fn with_names_in_error<O>(&self, outcome: Result<O>) -> Result<O> {
        let error = match outcome {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        Err(names::put_in_error(self.node, &self.session, error).await)
    }

    /// Refuses a person whose role may not call `route`, before the form or its object is looked at.
    pub fn require<T: Object, A, O>(&self, route: Route<T, A, O>) -> Result<()> {
        self.session.operator.require(route.privilege)
    }

    /// Authorizes the person for `route` without calling it, as before asking a question.
    ///
    /// If the form names a version, the permit changes its endpoint or webhook only at that version.
    pub fn permit<T: Object, A, O>(
        &self,
        route: Route<T, A, O>,
    ) -> impl Future<Output = Result<T::Permit>> + Send {
        let operator = self.session.authorize(route.privilege);
        async move {
            let permit = T::authorize(self.node, operator?, &self.path_parameter).await?;
            Ok(match self.version_seen()? {
                Some(version) => T::having_seen(permit, version),
                None => permit,
            })
        }
    }
}

/// Reading the form or the query.
impl Visit {
    /// Returns a field's trimmed text, unless it is blank.
    pub fn field(&self, name: &str) -> Option<String> {
        match self.fields.one(name).trim() {
            "" => None,
            text => Some(text.to_owned()),
        }
    }

    /// Returns what an input should hold: what was typed if its form was refused, or else `saved`.
    pub fn typed(&self, name: &str, saved: impl Display) -> String {
        let was_sent = self.is_form && !self.fields.all(name).is_empty();
        if was_sent && self.error.is_some() {
            return self.fields.one(name).into();
        }
        saved.to_string()
    }

    /// Returns the path of the page that had the form, for a button that several pages have.
    pub fn home_or(&self, path: &str) -> String {
        match self.field("came_from") {
            Some(_) => self.home.path.clone(),
            None => path.into(),
        }
    }

    /// Parses a field that holds one of the API's words, unless it is blank.
    pub fn word<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(word) = self.field(name) else {
            return Ok(None);
        };
        match arguments::decode(word.into()) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.in_field(name)),
        }
    }

    /// Returns the version of the object that the form was filled from.
    pub fn version_seen(&self) -> Result<Option<Version>> {
        let version = form::number("version", self.fields.one("version"))?;
        Ok(version.map(Version))
    }

    /// Whether `texts` hold every word that was typed in the search box.
    pub fn matches_search(&self, texts: &[&str]) -> bool {
        Words::parse(self.fields.one("q")).is_none_or(|words| words.are_in(texts))
    }

    /// Cuts a whole list down to the page that the query asks for, and returns the next one's cursor.
    pub fn keep_one_page<T>(&self, rows: &mut Vec<T>) -> Option<String> {
        let cursor = self.fields.one("cursor").parse().unwrap_or(0);
        let start = rows.len().min(cursor);
        rows.drain(..start);
        let limit = page::limit(None);
        page::cut(rows, limit, |_| (start as i64 + limit).to_string())
    }
}

/// Answering.
impl Visit {
    pub fn render(&self, page: &impl Template) -> Page {
        let status = match &self.error {
            Some(error) => http::status_of(error.code),
            None => StatusCode::OK,
        };
        Ok(render(status, page))
    }

    /// Has the page that is rendered next say why the form was refused, and keep its filters.
    pub fn with_error(mut self, error: Error) -> Self {
        if self.is_form {
            let fields = self.fields.iter().chain(self.home.filters.iter());
            self.fields = fields.cloned().collect();
        }
        self.error = Some(http::name_request(error));
        self
    }

    /// Whether this page answers a form, and so appears under a pointer that may be about to click
    /// a second time.
    pub fn answers_form(&self) -> bool {
        self.is_form || self.done().is_some()
    }

    /// Whether the path starts with this section of the top bar, such as `todos`.
    pub fn is_in_section(&self, section: &str) -> bool {
        self.uri.path().split('/').nth(1) == Some(section)
    }

    /// Returns a link to this page with one parameter replaced, or removed if `value` is empty. Any
    /// cursor that the page had is dropped.
    pub fn link_with(&self, name: &str, value: &str) -> String {
        self.home.link_with(name, value)
    }

    pub fn when(&self, at: &Time) -> When {
        When {
            at: *at,
            now: self.now,
        }
    }
}
