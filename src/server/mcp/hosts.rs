//! Refuses requests that a web page made on someone's behalf, by DNS rebinding or from its own origin.

use axum::http::{HeaderMap, header};
use url::{Host, Url};

use crate::{
    accounts::address,
    base::{Error, Result, text::quoted},
    node::Node,
};

pub fn check(node: Node, headers: &HeaderMap) -> Result<()> {
    for (name, scheme) in [(header::HOST, "http://"), (header::ORIGIN, "")] {
        for value in headers.get_all(&name) {
            let value = String::from_utf8_lossy(value.as_bytes());
            if !Url::parse(&format!("{scheme}{value}")).is_ok_and(|url| is_allowed(node, &url)) {
                return Err(Error::forbidden(format!(
                    "the {name} {} is not this server's; the operator can allow it with SWITCHBOARD_ALLOWED_HOSTS",
                    quoted(&value)
                )));
            }
        }
    }
    Ok(())
}

fn is_allowed(node: Node, url: &Url) -> bool {
    let is_ours = |host: Host<&str>| {
        node.settings.allowed_hosts.contains(&host.to_string())
            || Url::parse(&node.base_url()).is_ok_and(|base| base.host() == Some(host))
    };
    address::is_loopback(url) || url.host().is_some_and(is_ours)
}
