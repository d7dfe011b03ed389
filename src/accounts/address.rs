//! `localhost` and `127.0.0.1` are one server to people, and two to cookies and OAuth clients.

use url::{Host, Url};

use crate::{
    base::{Error, Result},
    node::Node,
};

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    }
}

/// Whether two URLs differ at most in how they are spelt.
pub fn same(one: &str, other: &str) -> bool {
    let plain = |text: &str| {
        let mut url = Url::parse(text).ok()?;
        if url.host_str() == Some("localhost") {
            url.set_host(Some("127.0.0.1")).ok()?;
        }
        Some(url.as_str().trim_end_matches('/').to_owned())
    };
    plain(one).is_some_and(|one| Some(one) == plain(other))
}

/// The base URL, as a request with this `Host` header spells it.
pub fn base_url_for(node: Node, host: Option<&str>) -> String {
    let base = node.base_url();
    let asked = host.and_then(|host| Url::parse(&format!("http://{host}")).ok());
    asked
        .map(|url| url.origin().ascii_serialization())
        .filter(|asked| same(asked, &base))
        .unwrap_or(base)
}

/// Pages, cookies and `/.well-known` all start at the root of a host. Keys and ingest URLs work under any path.
pub fn require_root(node: Node) -> Result<()> {
    let base = node.base_url();
    match Url::parse(&base).map_err(Error::internal)?.path() {
        "/" => Ok(()),
        path => Err(Error::invalid(format!(
            "the pages, sign-in and OAuth cannot work under the path {path}; give Switchboard a host name or port of its own"
        ))
        .in_field("SWITCHBOARD_BASE_URL")),
    }
}
