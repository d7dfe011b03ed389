//! The client's address, and the rate limits that go by it.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

use crate::{
    base::{Code, Error, Result},
    node::Node,
};

/// An extension on every request.
#[derive(Debug, Clone, Copy)]
pub struct ClientIp(pub IpAddr);

impl ClientIp {
    /// Finds the nearest hop that is not a trusted proxy. The hops to the left of that one in
    /// `X-Forwarded-For` were written by the client, so they prove nothing.
    pub fn of(peer: IpAddr, headers: &HeaderMap, trusted_proxies: &[IpNet]) -> Self {
        let lists = headers.get_all("x-forwarded-for").into_iter().rev();
        let hops = lists.flat_map(|list| list.to_str().unwrap_or_default().rsplit(','));
        let mut client = peer.to_canonical();
        for hop in hops {
            if !trusted_proxies.iter().any(|range| range.contains(&client)) {
                break;
            }
            let Some(address) = parse_hop(hop) else {
                break;
            };
            client = address.to_canonical();
        }
        Self(client)
    }

    /// Counts a request that needs no credential.
    pub fn admit(self, node: Node) -> Result<()> {
        node.rates.anonymous.check(&self.0.to_string())
    }

    /// Counts a failed authentication, and turns it into a 429 when this client has had too many.
    pub fn failed(self, node: Node, error: Error) -> Error {
        if !matches!(error.code, Code::Unauthorized | Code::NotFound) {
            return error;
        }
        match node.rates.failures.check(&self.0.to_string()) {
            Ok(()) => error,
            Err(too_many) => too_many,
        }
    }
}

/// Some proxies add the client's port, and some put an IPv6 address in brackets.
fn parse_hop(hop: &str) -> Option<IpAddr> {
    let hop = hop.trim();
    if let Ok(with_port) = hop.parse::<SocketAddr>() {
        return Some(with_port.ip());
    }
    let in_brackets = hop.strip_prefix('[').and_then(|hop| hop.strip_suffix(']'));
    in_brackets.unwrap_or(hop).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, forwarded_for: &str) -> String {
        let mut headers = HeaderMap::new();
        headers.insert("x-forwarded-for", forwarded_for.parse().unwrap());
        let proxies = ["10.0.0.0/8".parse().unwrap()];
        let ClientIp(address) = ClientIp::of(peer.parse().unwrap(), &headers, &proxies);
        address.to_string()
    }

    #[test]
    fn a_hop_may_have_a_port_and_brackets() {
        for (forwarded_for, expected) in [
            ("203.0.113.7", "203.0.113.7"),
            ("203.0.113.7:51234", "203.0.113.7"),
            ("2001:db8::7", "2001:db8::7"),
            ("[2001:db8::7]", "2001:db8::7"),
            ("[2001:db8::7]:51234", "2001:db8::7"),
            ("[::ffff:203.0.113.7]:51234", "203.0.113.7"),
            ("198.51.100.1, 203.0.113.7:1, 10.0.0.2:443", "203.0.113.7"),
        ] {
            assert_eq!(client("10.0.0.1", forwarded_for), expected);
        }
    }

    #[test]
    fn only_a_trusted_proxy_is_believed_and_only_as_far_as_it_can_be_read() {
        assert_eq!(client("192.0.2.1", "203.0.113.7"), "192.0.2.1");
        assert_eq!(client("10.0.0.1", "203.0.113.7, unknown"), "10.0.0.1");
    }
}
