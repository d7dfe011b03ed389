//! What a person answers on the consent screen.

use axum::{
    extract::{FromRequest, Request},
    response::{IntoResponse, Redirect, Response},
};

use crate::{
    access::Grant,
    accounts::oauth::Approval,
    base::{Error, Result, random_hex},
    node::Node,
    server::{
        fields::{Fields, LARGEST_FORM},
        http::{ClientIp, Share, Upload},
        signin::{Posted, ReturnTo, Session},
        web::PageError,
    },
};

/// The parameter in which the ticked verbs survive a sign-in. It can only untick what is offered.
const TICKED: &str = "ticked";

/// The consent screen's form, from a person who is signed in.
pub struct Answer {
    pub session: Session,
    pub fields: Fields,
    from: ClientIp,
}

impl Answer {
    /// Anything but a plain approval is a denial.
    pub fn approval(&self) -> Option<Approval> {
        if self.fields.one("decision") != "approve" {
            return None;
        }
        Some(Approval {
            verbs: self.ticked(),
            from: self.from.0,
        })
    }

    pub fn ticked(&self) -> Grant {
        grant_of(self.fields.all("verb").iter().map(String::as_str))
    }

    /// Tells this showing of the screen from every other.
    pub fn form_id(&self) -> String {
        match self.fields.given("form_id") {
            Some(id) => id.into(),
            None => random_hex::<16>(),
        }
    }

    /// If the session has ended, this returns the screen, with the same verbs ticked, in place of an
    /// answer.
    async fn read(node: Node, request: Request) -> Result<Result<Self, ReturnTo>> {
        let (parts, body) = request.into_parts();
        let upload = Upload::new(body);
        let from = parts.extensions.get::<ClientIp>().copied();
        let from = from.ok_or_else(|| Error::internal("a request has no client address"))?;
        let session = Session::find(node, &parts.headers).await?;
        let share = match &session {
            Some(session) => Share::Owner(session.operator.owner()),
            None => {
                from.admit(node)?;
                Share::Anonymous(from)
            }
        };
        let fields = Fields::parse(&upload.read(node, share, LARGEST_FORM).await?);

        let screen = ReturnTo::page(&parts.uri).with(TICKED, &fields.all("verb").join(","));
        let Some(session) = session else {
            return Ok(Err(screen));
        };
        match Posted::check(node, session, fields).await? {
            Some(Posted { session, fields }) => Ok(Ok(Self {
                session,
                fields,
                from,
            })),
            None => Ok(Err(screen)),
        }
    }
}

impl FromRequest<Node> for Answer {
    type Rejection = Response;

    async fn from_request(request: Request, node: &Node) -> Result<Self, Response> {
        match Self::read(node, request).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(screen)) => Err(Redirect::to(&screen.signed_out_path()).into_response()),
            Err(error) => Err(PageError::from(error).into_response()),
        }
    }
}

/// The verbs that were ticked before the person had to sign in again, if they had to.
pub fn ticked_before(query: &Fields) -> Option<Grant> {
    let names = query.all(TICKED).pop()?;
    Some(grant_of(names.split(',')))
}

fn grant_of<'a>(names: impl Iterator<Item = &'a str>) -> Grant {
    names.filter_map(|name| name.parse().ok()).collect()
}
