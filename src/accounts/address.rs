//! The server's own address. `localhost` and `127.0.0.1` are one server to people, but two to
//! cookies and OAuth clients.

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
    match (normalize(one), normalize(other)) {
        (Some(one), Some(other)) => one == other,
        _ => false,
    }
}

fn normalize(text: &str) -> Option<String> {
    let mut url = Url::parse(text).ok()?;
    if url.host_str() == Some("localhost") {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    Some(url.as_str().trim_end_matches('/').to_owned())
}

/// The base URL, as a request with this `Host` header spells it.
pub fn base_url_for(node: Node, host: Option<&str>) -> String {
    let base_url = node.base_url();
    if let Some(host) = host
        && let Ok(url) = Url::parse(&format!("http://{host}"))
    {
        let requested = url.origin().ascii_serialization();
        if same(&requested, &base_url) {
            return requested;
        }
    }
    base_url
}

/// Refuses a base URL with a path, because pages, cookies and `/.well-known` all start at the root
/// of a host. Keys and ingest URLs work under any path.
pub fn require_root(node: Node) -> Result<()> {
    let base_url = Url::parse(&node.base_url()).map_err(Error::internal)?;
    let path = base_url.path();
    if path == "/" {
        return Ok(());
    }
    let cause = format!(
        "the pages, sign-in and OAuth cannot work under the path {path}; give Switchboard a host \
         name or port of its own"
    );
    Err(Error::invalid(cause).in_field("SWITCHBOARD_BASE_URL"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_spelling_of_an_address_may_differ() {
        assert!(same("HTTP://LocalHost:8080/", "http://127.0.0.1:8080"));
        assert!(same("https://a.example:443", "https://a.example"));
        assert!(!same("http://localhost:8080", "http://localhost:8081"));
        assert!(!same("http://a.example", "https://a.example"));
        assert!(!same("not a URL", "not a URL"));
    }
}
