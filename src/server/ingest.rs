//! `POST /webhooks/w/{token}`.

use std::{io::Read, time::Duration};

use axum::{
    Extension, Json,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header::CONTENT_ENCODING},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::json;
use tokio::time::timeout;

use super::http::{ClientIp, Upload, header_text, too_large};
use crate::{
    base::{Code, Error, Result, Secret},
    node::{BodyBudget, Node, Reservation},
    sources::Source,
    webhooks::{self, Arrival, Door, Receipt},
};

const LARGEST_DELIVERY: usize = 25 << 20;
/// A sender is told to retry before it gives up by itself.
const LONGEST_WAIT_FOR_ROOM: Duration = Duration::from_secs(8);

pub async fn receive(
    State(node): State<Node>,
    Extension(client): Extension<ClientIp>,
    uri: Uri,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let upload = Upload::new(body);
    let token = uri
        .path()
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let token = Secret::from(token.to_owned());
    let mut door = Door::open(node, token)
        .await
        .map_err(|e| client.failed(node, e))?;
    deliver(node, &mut door, client, headers, upload)
        .await
        .map_err(|e| {
            door.note_refusal(node, &e);
            client.failed(node, e)
        })
}

async fn deliver(
    node: Node,
    door: &mut Door,
    client: ClientIp,
    headers: HeaderMap,
    upload: Upload,
) -> Result<Response> {
    let gzipped = match header_text(&headers, "content-encoding")
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
        .as_str()
    {
        "" | "identity" => false,
        "gzip" | "x-gzip" => true,
        _ => {
            return Err(Code::UnsupportedEncoding
                .because("send the body plain, or with Content-Encoding: gzip"));
        }
    };
    let mut room = None;
    let raw = upload.whole(LARGEST_DELIVERY).await?;
    let body = match gzipped.then(|| gunzip(&raw, BodyBudget::SMALL)) {
        None => raw.clone(),
        Some(Err(e)) if e.code == Code::TooLarge => {
            if room.is_none() {
                room = Some(room_for(node, door, LARGEST_DELIVERY).await?);
            }
            let raw = raw.clone();
            BodyBudget::work(LARGEST_DELIVERY, move || gunzip(&raw, LARGEST_DELIVERY)).await??
        }
        Some(small) => small?,
    };
    let receipt = webhooks::receive(
        node,
        door,
        Arrival {
            headers,
            raw,
            body,
            from: client.0,
        },
    )
    .await?;
    drop(room);
    Ok(match (receipt, door.source()) {
        (Receipt::Handshake(Some(challenge)), _) => {
            Json(json!({"challenge": challenge})).into_response()
        }
        // Slack would show a body to the person who typed the command.
        (Receipt::Handshake(None), _) | (_, Source::Slack) => StatusCode::OK.into_response(),
        // Linear retries on any other status.
        (Receipt::Taken(answer), Source::Linear) => Json(answer).into_response(),
        (Receipt::Taken(answer), _) => (StatusCode::ACCEPTED, Json(answer)).into_response(),
    })
}

async fn room_for(node: Node, door: &Door, bytes: usize) -> Result<Reservation> {
    let busy = |_| {
        Code::Unavailable
            .because("too many large deliveries are arriving at once; send this one again shortly")
    };
    timeout(
        LONGEST_WAIT_FOR_ROOM,
        node.body_budget.reserve(door.id(), bytes),
    )
    .await
    .map_err(busy)
}

fn gunzip(raw: &[u8], limit: usize) -> Result<Bytes> {
    let mut body = Vec::new();
    match flate2::read::MultiGzDecoder::new(raw)
        .take(limit as u64 + 1)
        .read_to_end(&mut body)
    {
        Ok(length) if length <= limit => Ok(body.into()),
        Ok(_) => Err(too_large(limit)),
        Err(_) => Err(Error::invalid(
            "the body is not gzip, which Content-Encoding says it is",
        )),
    }
}
