//! What every transport needs of HTTP: errors, bearer tokens, the client's address and bounded bodies.

use std::{net::IpAddr, time::Duration};

use axum::{
    Json,
    body::{Body, BodyDataStream, HttpBody},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::{
    accounts::address,
    base::{Code, Error, Result, Secret},
    node::Node,
};

/// The limit on MCP and API requests.
pub const LARGEST_CALL: usize = 1 << 20;
const BODY_DEADLINE: Duration = Duration::from_secs(30);

pub fn status_of(code: Code) -> StatusCode {
    StatusCode::from_u16(code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = status_of(self.code);
        tracing::debug!(code = %self.code, "refused a request");
        let mut response = (status, Json(&self)).into_response();
        if matches!(self.code, Code::RateLimited | Code::Unavailable) {
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}

/// A refusal on a route that takes a bearer token. A 401 says where OAuth for `resource` (a path) is described.
pub fn challenge(node: Node, host: Option<HeaderValue>, resource: &str, error: Error) -> Response {
    let base = address::base_url_for(node, host.as_ref().and_then(|host| host.to_str().ok()));
    let metadata = format!("{base}/.well-known/oauth-protected-resource{resource}");
    let challenge = HeaderValue::try_from(format!(
        "Bearer realm=\"switchboard\", resource_metadata=\"{metadata}\""
    ));
    let challenge = challenge.ok().filter(|_| error.code == Code::Unauthorized);
    (
        challenge.map(|value| [(header::WWW_AUTHENTICATE, value)]),
        error,
    )
        .into_response()
}

pub fn json_response(status: StatusCode, json: Bytes) -> Response {
    (
        status,
        [
            (header::CONTENT_TYPE, "application/json"),
            (header::CACHE_CONTROL, "no-store"),
        ],
        json,
    )
        .into_response()
}

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn bearer(headers: &HeaderMap) -> Result<Secret> {
    match header_text(headers, "authorization").and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
            Ok(token.trim().to_owned().into())
        }
        _ => Err(Code::Unauthorized
            .because("send a credential, as the header `Authorization: Bearer …`")),
    }
}

/// An extension on every request.
#[derive(Debug, Clone, Copy)]
pub struct ClientIp(pub IpAddr);

impl ClientIp {
    /// The nearest hop that is not one of our own proxies. Anything further left is the client's own word.
    pub fn of(node: Node, peer: IpAddr, headers: &HeaderMap) -> Self {
        let lists = headers.get_all("x-forwarded-for").into_iter().rev();
        let mut hops = lists.flat_map(|list| list.to_str().unwrap_or_default().rsplit(','));
        let mut client = peer.to_canonical();
        while node
            .settings
            .trusted_proxies
            .iter()
            .any(|range| range.contains(&client))
            && let Some(Ok(hop)) = hops.next().map(|hop| hop.trim().parse::<IpAddr>())
        {
            client = hop.to_canonical();
        }
        Self(client)
    }

    /// Counts a request that needs no credential.
    pub fn admit(self, node: Node) -> Result<()> {
        node.rates.anonymous.check(&self.0.to_string())
    }

    /// Counts a failed authentication, and turns it into a 429 when this client has had too many.
    pub fn failed(self, node: Node, error: Error) -> Error {
        match error.code {
            Code::Unauthorized | Code::NotFound => node
                .rates
                .failures
                .check(&self.0.to_string())
                .err()
                .unwrap_or(error),
            _ => error,
        }
    }
}

/// A request body being read. One that is dropped unread is drained for a moment, because closing
/// on unread bytes resets the connection before the sender has seen why it was refused.
pub struct Upload {
    rest: Option<BodyDataStream>,
    read: Vec<u8>,
    /// The length that the sender announced.
    pub announced: Option<usize>,
}

impl Upload {
    pub fn new(body: Body) -> Self {
        let announced = body.size_hint().exact().map(|length| length as usize);
        Self {
            announced,
            read: Vec::new(),
            rest: (!body.is_end_stream()).then(|| body.into_data_stream()),
        }
    }

    /// Reads until the end or until there is more than `limit`; true if it reached the end.
    pub async fn read_up_to(&mut self, limit: usize) -> Result<bool> {
        self.read.reserve_exact(
            self.announced
                .unwrap_or(0)
                .min(limit)
                .saturating_sub(self.read.len()),
        );
        let read =
            async {
                while let Some(rest) = self.rest.as_mut().filter(|_| self.read.len() <= limit) {
                    match rest.next().await {
                        Some(chunk) => self.read.extend(&chunk.map_err(|_| {
                            Error::invalid("the body was cut short; send it again")
                        })?),
                        None => self.rest = None,
                    }
                }
                Ok(self.read.len() <= limit)
            };
        timeout(BODY_DEADLINE, read)
            .await
            .map_err(|_| Code::Timeout.because("the body took over 30 s to arrive"))?
    }

    pub fn is_within(&self, limit: usize) -> bool {
        self.announced.is_some_and(|length| length <= limit)
    }

    /// The whole body, if it was announced to be within `limit`. It can be read again.
    pub async fn peek(&mut self, limit: usize) -> Result<Option<&[u8]>> {
        Ok((self.is_within(limit) && self.read_up_to(limit).await?).then_some(&self.read))
    }

    pub async fn whole(mut self, limit: usize) -> Result<Bytes> {
        match self.announced.is_none_or(|length| length <= limit) && self.read_up_to(limit).await? {
            true => Ok(std::mem::take(&mut self.read).into()),
            false => Err(too_large(limit)),
        }
    }
}

pub fn too_large(limit: usize) -> Error {
    let size = if limit >= 1 << 20 {
        format!("{} MiB", limit >> 20)
    } else {
        format!("{} KiB", limit >> 10)
    };
    Code::TooLarge.because(format!("the body is over {size}; send less"))
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(mut rest) = self.rest.take() {
            tokio::spawn(timeout(Duration::from_secs(5), async move {
                while let Some(Ok(_)) = rest.next().await {}
            }));
        }
    }
}
