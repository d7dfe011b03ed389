//! `/oauth/authorize`. The form posts back to the same URL, so both halves check the same request.

use axum::{
    Extension,
    extract::State,
    http::{Uri, header},
    response::{IntoResponse, Redirect, Response},
};
use url::Url;

use super::{
    consent::{Receiver, Screen, decision},
    programs::once_each,
};
use crate::{
    accounts::oauth::{Approval, Challenge, Client, Reason, Refusal, Resource},
    base::Result,
    node::Node,
    server::{
        fields::Fields,
        http::ClientIp,
        signin::{Posted, Session},
        web::PageError,
    },
};

/// A request whose client and redirect are known to belong together. Only such a one is answered by redirect.
struct Authorization {
    node: Node,
    client: Client,
    redirect: Url,
    query: Fields,
}

impl Authorization {
    async fn read(node: Node, uri: &Uri) -> Result<Self> {
        let query = Fields::of_query(uri);
        once_each(&query)?;
        let client = Client::find(node, query.one("client_id")).await?;
        Ok(Self {
            node,
            redirect: client.redirect(query.given("redirect_uri"))?,
            client,
            query,
        })
    }

    async fn check(&self, session: &Session) -> Result<(Approval, Challenge), Refusal> {
        let Self {
            node,
            client,
            query,
            ..
        } = self;
        match query.one("response_type") {
            "code" => {}
            "" => return Err(Reason::InvalidRequest.because("response_type is missing; send code")),
            _ => return Err(Reason::UnsupportedResponseType.because("response_type must be code")),
        }
        let challenge = Challenge::parse(
            query.one("code_challenge_method"),
            query.one("code_challenge"),
        )?;
        let resource = Resource::parse(node, query.one("resource"))?;
        Ok((
            Approval::ask(node, &session.operator, client.clone(), &resource).await?,
            challenge,
        ))
    }

    fn screen<'a>(&'a self, session: &'a Session, approval: &'a Approval) -> Screen<'a> {
        Screen {
            session,
            approval,
            receiver: Receiver::Redirect(&self.redirect),
            refused: None,
        }
    }

    fn answer(&self, fields: &[(&str, &str)]) -> Response {
        let mut url = self.redirect.clone();
        let state = self.query.given("state").map(|state| ("state", state));
        url.query_pairs_mut()
            .extend_pairs(fields)
            .extend_pairs(state)
            .append_pair("iss", &self.node.base_url());
        (
            [(header::CACHE_CONTROL, "no-store")],
            Redirect::to(url.as_str()),
        )
            .into_response()
    }

    fn refuse(&self, refusal: &Refusal) -> Response {
        self.answer(&[
            ("error", &refusal.error.to_string()),
            ("error_description", &refusal.error_description),
        ])
    }
}

pub async fn ask(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
    uri: Uri,
    session: Result<Session, Response>,
) -> Result<Response, PageError> {
    client.admit(node)?;
    let request = Authorization::read(node, &uri).await?;
    // Anyone can register any redirect, so even an error goes there only for someone who is signed in.
    Ok(match session {
        Err(sign_in) => sign_in,
        Ok(session) => match request.check(&session).await {
            Ok((approval, _)) => request.screen(&session, &approval).show(),
            Err(refusal) => request.refuse(&refusal),
        },
    })
}

pub async fn decide(
    State(node): State<Node>,
    uri: Uri,
    posted: Posted,
) -> Result<Response, PageError> {
    let request = Authorization::read(node, &uri).await?;
    let Some(verbs) = decision(&posted.fields) else {
        return Ok(request.refuse(&Reason::AccessDenied.because("the request was denied")));
    };
    let (approval, challenge) = match request.check(&posted.session).await {
        Ok(checked) => checked,
        Err(refusal) => return Ok(request.refuse(&refusal)),
    };
    match approval
        .clone()
        .grant(node, verbs, challenge, request.redirect.clone())
        .await
    {
        Ok(code) => Ok(request.answer(&[("code", code.expose())])),
        Err(error) => request
            .screen(&posted.session, &approval)
            .again(verbs, error),
    }
}
