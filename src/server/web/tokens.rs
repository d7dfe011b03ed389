//! Operator tokens and logins: every way into the operator API.

use askama::Template;
use strum::VariantArray;

use super::{
    confirm::Question,
    done::Done,
    form,
    revelation::{LabelledSecret, Revelation},
    visit::{Page, Visit},
};
use crate::{
    access::Role,
    accounts::tokens::{CreateToken, CreatedToken, RevokeToken, TokenRow},
    api::routes,
    base::{CredentialId, Error, Result, Span, json::Nothing},
};

const PATH: &str = "/tokens";

#[derive(Template)]
#[template(path = "tokens.html")]
struct TokenList<'a> {
    visit: &'a Visit,
    tokens: Vec<TokenRow>,
    roles: &'static [Role],
}

fn kind_of(token: &TokenRow) -> &'static str {
    match token.kind.as_str() {
        "local" => "local login",
        "oauth" => "OAuth login",
        _ => "token",
    }
}

fn title(token: &TokenRow) -> &str {
    if token.name.is_empty() {
        return &token.id;
    }
    &token.name
}

pub async fn list(visit: Visit) -> Page {
    let tokens = visit.call(routes::LIST_TOKENS, Nothing {}).await?;
    visit.render(&TokenList {
        visit: &visit,
        tokens,
        roles: Role::VARIANTS,
    })
}

pub async fn create(visit: Visit) -> Page {
    visit.require(routes::CREATE_TOKEN)?;
    match create_as_typed(&visit).await {
        Ok(made) => visit.reveal(Revelation {
            heading: format!("Made the token {}", made.row.name),
            lead: format!(
                "It is shown only now. Whoever has it acts on this fleet as {}.",
                made.row.role
            ),
            secrets: vec![LabelledSecret::new("Token", made.token)],
            warnings: Vec::new(),
            next_path: PATH.into(),
            next_label: "Go to the tokens",
        }),
        Err(error) => list(visit.with_error(error)).await,
    }
}

async fn create_as_typed(visit: &Visit) -> Result<CreatedToken> {
    let lifetime = form::seconds("Lifetime", visit.fields.one("lifetime").trim())?;
    let request = CreateToken {
        name: visit.fields.one("name").into(),
        ttl: lifetime.map(Span),
        role: Some(visit.fields.one("role").parse()?),
    };
    visit.call(routes::CREATE_TOKEN, request).await
}

pub async fn revoke(visit: Visit) -> Page {
    let id = CredentialId::from(visit.path_parameter.clone());
    let tokens = visit.call(routes::LIST_TOKENS, Nothing {}).await?;
    let Some(token) = tokens.into_iter().find(|token| token.id == id) else {
        return Err(Error::not_found("no live token has this id").into());
    };
    let named = format!("the {} {}", kind_of(&token), title(&token));
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: format!("Revoke {named}?"),
            lead: "It stops working at once, and so does any browser that it signed in.",
            facts: vec![
                ("Role".into(), token.role.to_string()),
                ("Id".into(), id.to_string()),
            ],
            button: "Revoke it",
            destructive: true,
            cancel: Some(PATH.into()),
            ..Question::default()
        });
    }
    let outcome = visit.call(routes::REVOKE_TOKEN, RevokeToken { id }).await;
    let outcome = outcome.map(|_| Done::new(format!("Revoked {named}.")));
    visit.conclude(outcome, PATH, list).await
}
