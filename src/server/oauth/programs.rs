//! The routes that clients call themselves.

use axum::{
    Json,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::json;

use super::metadata::GRANT_TYPES;
use crate::{
    accounts::oauth::{
        Client, DEVICE_GRANT, Reason, Refusal, Resource, device,
        exchange::{self, Asker},
    },
    base::{Secret, json},
    node::Node,
    server::{
        fields::{Fields, LARGEST_FORM},
        http::{Upload, header_text},
    },
};

/// Every client is public. One that asks for a secret reads in the answer that it has none.
pub async fn register(node: Node, request: Request) -> Result<Response, Refusal> {
    let body = Upload::new(request.into_body()).whole(LARGEST_FORM).await?;
    let registration = json::parse(&String::from_utf8_lossy(&body)).map_err(|_| {
        Reason::InvalidClientMetadata
            .because("send a JSON object with a list redirect_uris and a string client_name")
    })?;
    let (client, issued_at) = Client::register(node, registration).await?;
    let answer = json!({
        "client_id": client.id,
        "client_id_issued_at": issued_at.0 / 1000,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    });
    Ok((StatusCode::CREATED, Json(answer)).into_response())
}

pub async fn token(node: Node, request: Request) -> Result<Response, Refusal> {
    let form = form(request).await?;
    let secret = |name| required(&form, name).map(|text| Secret::from(text.to_owned()));
    let tokens = match required(&form, "grant_type")? {
        "authorization_code" => {
            let (code, verifier) = (secret("code")?, secret("code_verifier")?);
            let redirect_uri = form.given("redirect_uri").map(str::to_owned);
            exchange::redeem(
                node,
                asker(node, &form).await?,
                code,
                verifier,
                redirect_uri,
            )
            .await
        }
        "refresh_token" => {
            exchange::refresh(node, asker(node, &form).await?, secret("refresh_token")?).await
        }
        DEVICE_GRANT => device::poll(node, asker(node, &form).await?, secret("device_code")?).await,
        _ => Err(Reason::UnsupportedGrantType
            .because(format!("grant_type is one of {}", GRANT_TYPES.join(", ")))),
    };
    Ok(Json(tokens?).into_response())
}

pub async fn revoke(node: Node, request: Request) -> Result<Response, Refusal> {
    let form = form(request).await?;
    let client = form.given("client_id").map(str::to_owned);
    exchange::revoke(node, required(&form, "token")?.to_owned().into(), client).await??;
    Ok(Json(json!({})).into_response())
}

pub async fn device_authorization(node: Node, request: Request) -> Result<Response, Refusal> {
    let asker = asker(node, &form(request).await?).await?;
    Ok(Json(device::start(node, asker).await?).into_response())
}

async fn form(request: Request) -> Result<Fields, Refusal> {
    let is_json =
        header_text(request.headers(), "content-type").is_some_and(|kind| kind.contains("json"));
    let form = Fields::parse(&Upload::new(request.into_body()).whole(LARGEST_FORM).await?);
    if is_json {
        return Err(Reason::InvalidRequest
            .because("send the fields as application/x-www-form-urlencoded, not JSON"));
    }
    once_each(&form).map(|()| form)
}

/// Two readers could each believe a different one of two values.
pub fn once_each(fields: &Fields) -> Result<(), Refusal> {
    match fields.repeats_a_name() {
        true => Err(Reason::InvalidRequest.because("a parameter is repeated; send each one once")),
        false => Ok(()),
    }
}

fn required<'a>(form: &'a Fields, name: &str) -> Result<&'a str, Refusal> {
    form.given(name)
        .ok_or_else(|| Reason::InvalidRequest.because(format!("{name} is missing")))
}

async fn asker(node: Node, form: &Fields) -> Result<Asker, Refusal> {
    let client = Client::find(node, required(form, "client_id")?).await?;
    Ok(Asker {
        client,
        resource: form
            .given("resource")
            .map(|url| Resource::parse(node, url))
            .transpose()?,
    })
}
