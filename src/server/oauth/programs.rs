//! The routes that clients call themselves.

use axum::{
    Json,
    body::Body,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::json;

use super::{metadata::GRANT_TYPES, parameters::Parameters};
use crate::{
    accounts::oauth::{
        Client, ClientRequest, DEVICE_GRANT, Reason, Refusal, Resource, device,
        exchange::{self, CodeExchange},
    },
    base::json,
    node::Node,
    server::{
        fields::LARGEST_FORM,
        http::{ClientIp, Share, Upload, header_text},
    },
};

/// Every client is public. One that asks for a secret reads in the answer that it has none.
pub async fn register(node: Node, from: ClientIp, request: Request) -> Result<Response, Refusal> {
    let body = read_body(node, from, request.into_body()).await?;
    let Ok(registration) = json::parse(&String::from_utf8_lossy(&body)) else {
        let cause = "send a JSON object with a list redirect_uris and a string client_name";
        return Err(Reason::InvalidClientMetadata.because(cause));
    };
    let registered = Client::register(node, registration).await?;
    let answer = json!({
        "client_id": registered.client.id,
        "client_id_issued_at": registered.at.0 / 1000,
        "client_name": registered.client.name,
        "redirect_uris": registered.client.redirect_uris,
        "token_endpoint_auth_method": "none",
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
    });
    Ok((StatusCode::CREATED, Json(answer)).into_response())
}

pub async fn token(node: Node, from: ClientIp, request: Request) -> Result<Response, Refusal> {
    let form = read_form(node, from, request).await?;
    let tokens = match form.require("grant_type")? {
        "authorization_code" => {
            let exchange = CodeExchange {
                code: form.require_secret("code")?,
                verifier: form.require_secret("code_verifier")?,
                redirect_uri: form.get("redirect_uri").map(str::to_owned),
            };
            let request = client_request(node, &form).await?;
            exchange::redeem(node, request, exchange).await?
        }
        "refresh_token" => {
            let request = client_request(node, &form).await?;
            exchange::refresh(node, request, form.require_secret("refresh_token")?).await?
        }
        DEVICE_GRANT => {
            let request = client_request(node, &form).await?;
            device::poll(node, request, form.require_secret("device_code")?).await?
        }
        _ => {
            let cause = format!("grant_type is one of {}", GRANT_TYPES.join(", "));
            return Err(Reason::UnsupportedGrantType.because(cause));
        }
    };
    Ok(Json(tokens).into_response())
}

pub async fn revoke(node: Node, from: ClientIp, request: Request) -> Result<Response, Refusal> {
    let form = read_form(node, from, request).await?;
    let client_id = form.get("client_id").map(str::to_owned);
    exchange::revoke(node, form.require_secret("token")?, client_id).await?;
    Ok(Json(json!({})).into_response())
}

pub async fn device_authorization(
    node: Node,
    from: ClientIp,
    request: Request,
) -> Result<Response, Refusal> {
    let form = read_form(node, from, request).await?;
    let request = client_request(node, &form).await?;
    Ok(Json(device::start(node, request).await?).into_response())
}

async fn read_body(node: Node, from: ClientIp, body: Body) -> Result<Bytes, Refusal> {
    let share = Share::Anonymous(from);
    Ok(Upload::new(body).read(node, share, LARGEST_FORM).await?)
}

async fn read_form(node: Node, from: ClientIp, request: Request) -> Result<Parameters, Refusal> {
    let (parts, body) = request.into_parts();
    let body = read_body(node, from, body).await?;
    let content_type = header_text(&parts.headers, "content-type").unwrap_or_default();
    if content_type.contains("json") {
        let cause = "send the fields as application/x-www-form-urlencoded, not JSON";
        return Err(Reason::InvalidRequest.because(cause));
    }
    let mut form = Parameters::parse(&body)?;
    form.add_basic_client_id(&parts.headers)?;
    Ok(form)
}

async fn client_request(node: Node, form: &Parameters) -> Result<ClientRequest, Refusal> {
    let client = Client::find(node, form.require("client_id")?).await?;
    let resource = match form.get("resource") {
        Some(url) => Some(Resource::parse(node, url)?),
        None => None,
    };
    Ok(ClientRequest { client, resource })
}
