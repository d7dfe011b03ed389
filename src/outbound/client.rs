//! One guarded POST. The name is resolved once, every address is checked, and only those are dialled.

use std::{
    net::SocketAddr,
    sync::{Arc, LazyLock},
    time::Duration,
};

use bytes::Bytes;
use reqwest::{
    StatusCode,
    dns::{Addrs, Name, Resolve, Resolving},
    header::{HeaderMap, RETRY_AFTER},
    redirect,
};
use rustls::{ClientConfig, crypto::aws_lc_rs};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::time::timeout;
use url::Url;

use super::guard::{Guard, known_address, origin};
use crate::{
    base::{Error, Result, Span, root_cause, text::one_line},
    node::Node,
};

pub(super) const TIME_LIMIT: Span = Span(10);

fn guard(node: Node) -> Guard<'static> {
    let settings = &node.settings;
    let own_urls = settings
        .base_url
        .iter()
        .chain(&settings.ingest_base_url)
        .map(String::as_str)
        .collect();
    Guard {
        allowed: &settings.outbound_allow_cidrs,
        listening: node.addr,
        own_urls,
    }
}

/// The URL in its normal form, if the server may ever call it. Needs no DNS.
pub fn check_url(node: Node, url: &str) -> Result<Url> {
    guard(node).url(url)
}

/// The same, and where its name leads now. A name that leads nowhere yet passes: each call checks again.
pub async fn check_target(node: Node, url: &str) -> Result<Url> {
    let url = check_url(node, url)?;
    match timeout(Duration::from_secs(2), addresses(node, &url)).await {
        Ok(Err(Failure::Refused(error))) => Err(error),
        _ => Ok(url),
    }
}

/// An answer, without its body, which is never read.
pub struct Answer {
    pub status: StatusCode,
    pub retry_after: Option<Span>,
}

pub enum Failure {
    Refused(Error),
    Unanswered(String),
}

impl Failure {
    /// From the innermost cause: the outer ones quote the whole URL.
    fn unanswered(url: &Url, error: &(dyn std::error::Error + 'static)) -> Self {
        let cause = root_cause(error);
        Self::Unanswered(format!(
            "no answer from {}: {}",
            origin(url),
            one_line(&cause.to_string(), 200)
        ))
    }
}

pub async fn post(
    node: Node,
    url: &str,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Answer, Failure> {
    let url = check_url(node, url).map_err(Failure::Refused)?;
    let call = async {
        let client = client(&url, addresses(node, &url).await?)?;
        let response = client
            .post(url.clone())
            .headers(headers)
            .body(body)
            .send()
            .await;
        let response = response.map_err(|e| Failure::unanswered(&url, &e.without_url()))?;
        let retry_after = response
            .headers()
            .get(RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        Ok(Answer {
            status: response.status(),
            retry_after,
        })
    };
    let late = |_| {
        Failure::Unanswered(format!(
            "no answer from {} within {TIME_LIMIT}",
            origin(&url)
        ))
    };
    timeout(TIME_LIMIT.duration(), call).await.map_err(late)?
}

async fn addresses(node: Node, url: &Url) -> Result<Vec<SocketAddr>, Failure> {
    let port = url.port_or_known_default().unwrap_or_default();
    let found: Vec<SocketAddr> = match known_address(url) {
        Some(ip) => vec![(ip, port).into()],
        None => {
            let lookup = tokio::net::lookup_host((url.host_str().unwrap_or_default(), port)).await;
            lookup.map_err(|e| Failure::unanswered(url, &e))?.collect()
        }
    };
    found
        .iter()
        .try_for_each(|address| guard(node).address(url, address.ip()))
        .map_err(Failure::Refused)?;
    Ok(found)
}

/// Answers every lookup with what was checked, so that a name cannot change its answer in between.
struct Checked(Vec<SocketAddr>);

impl Resolve for Checked {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new(self.0.clone().into_iter());
        Box::pin(async { Ok(addresses) })
    }
}

/// A client for one call. They share the costly part: the system's certificates, and TLS sessions.
fn client(url: &Url, addresses: Vec<SocketAddr>) -> Result<reqwest::Client, Failure> {
    static TLS: LazyLock<Result<ClientConfig, rustls::Error>> = LazyLock::new(|| {
        let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
        Ok(builder
            .with_safe_default_protocol_versions()?
            .with_platform_verifier()?
            .with_no_client_auth())
    });
    let builder = reqwest::Client::builder()
        .user_agent(concat!("switchboard/", env!("CARGO_PKG_VERSION")))
        .no_proxy()
        .redirect(redirect::Policy::none())
        .dns_resolver(Arc::new(Checked(addresses)));
    let builder = match url.scheme() {
        "https" => builder.tls_backend_preconfigured(
            TLS.as_ref()
                .map_err(|e| Failure::unanswered(url, e))?
                .clone(),
        ),
        _ => builder.tls_certs_only([]),
    };
    builder.build().map_err(|e| Failure::unanswered(url, &e))
}
