//! `/oauth/device`, where a person enters a device's code and decides.

use askama::Template;
use axum::{
    extract::State,
    http::{StatusCode, Uri},
    response::Response,
};

use super::consent::{Receiver, Screen, decision};
use crate::{
    accounts::oauth::{
        Approval,
        device::{self, UserCode},
    },
    base::{Code, Result},
    node::Node,
    server::{
        fields::Fields,
        signin::{Posted, Session},
        web::{PageError, render},
    },
};

#[derive(Template)]
#[template(path = "accounts/device.html")]
struct EnterCode<'a> {
    typed: &'a str,
    fault: Option<String>,
}

#[derive(Template)]
#[template(path = "accounts/decided.html")]
struct Decided {
    approved: bool,
}

/// Counted by owner, since a code is short enough to be guessed from many addresses.
async fn find(node: Node, session: &Session, code: &UserCode) -> Result<Approval> {
    node.rates.anonymous.check(session.operator.owner())?;
    device::ask(node, &session.operator, code).await
}

fn screen<'a>(session: &'a Session, approval: &'a Approval, code: &UserCode) -> Screen<'a> {
    Screen {
        session,
        approval,
        receiver: Receiver::Device {
            user_code: code.shown(),
        },
        refused: None,
    }
}

pub async fn ask(
    State(node): State<Node>,
    uri: Uri,
    session: Session,
) -> Result<Response, PageError> {
    let query = Fields::of_query(&uri);
    let Some(typed) = query.given("user_code") else {
        return Ok(render(
            StatusCode::OK,
            &EnterCode {
                typed: "",
                fault: None,
            },
        ));
    };
    let code = UserCode::typed(typed);
    match find(node, &session, &code).await {
        Ok(approval) => Ok(screen(&session, &approval, &code).show()),
        Err(e) if e.code == Code::NotFound => Ok(render(
            StatusCode::NOT_FOUND,
            &EnterCode {
                typed,
                fault: Some(e.message()),
            },
        )),
        Err(e) => Err(e.into()),
    }
}

pub async fn decide(State(node): State<Node>, posted: Posted) -> Result<Response, PageError> {
    let Posted { session, fields } = posted;
    let code = UserCode::typed(fields.one("user_code"));
    let (approval, verbs) = (find(node, &session, &code).await?, decision(&fields));
    match verbs {
        None => device::deny(node, &code).await?,
        Some(verbs) => {
            if let Err(error) = device::approve(node, approval.clone(), verbs, &code).await {
                return screen(&session, &approval, &code).again(verbs, error);
            }
        }
    }
    Ok(render(
        StatusCode::OK,
        &Decided {
            approved: verbs.is_some(),
        },
    ))
}
