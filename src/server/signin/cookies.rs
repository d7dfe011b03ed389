//! The three cookies, none of which a script can read.

use axum::http::{HeaderMap, HeaderName, header};

use crate::{accounts::sessions, base::Span, node::Node};

#[derive(Clone, Copy)]
pub struct Cookie {
    name: &'static str,
    path: &'static str,
    lifetime: Span,
}

pub const SESSION: Cookie = Cookie {
    name: "sb_session",
    path: "/",
    lifetime: sessions::LIFETIME,
};
/// Ties an answer from the OpenID Connect issuer to the browser that was sent there.
pub const BROWSER: Cookie = Cookie {
    name: "sb_browser",
    path: "/auth",
    lifetime: Span::hours(1),
};
/// Where the next login link leads, so that a pending consent survives `switchboard open`.
pub const RETURN_TO: Cookie = Cookie {
    name: "sb_return_to",
    path: "/auth",
    lifetime: Span::minutes(10),
};

impl Cookie {
    pub fn read(self, headers: &HeaderMap) -> Option<String> {
        // Other programs on the same host set cookies too, and not always in ASCII.
        let pairs = headers
            .get_all(header::COOKIE)
            .into_iter()
            .flat_map(|line| line.as_bytes().split(|b| *b == b';'));
        let mut pairs = pairs.flat_map(|pair| url::form_urlencoded::parse(pair.trim_ascii()));
        pairs
            .find(|(name, _)| name == self.name)
            .map(|(_, value)| value.into_owned())
    }

    pub fn set(self, node: Node, value: &str) -> (HeaderName, String) {
        let Self {
            name,
            path,
            lifetime: Span(seconds),
        } = self;
        let value: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let secure = if node.base_url().starts_with("https:") {
            "; Secure"
        } else {
            ""
        };
        (
            header::SET_COOKIE,
            format!(
                "{name}={value}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"
            ),
        )
    }

    pub fn clear(self, node: Node) -> (HeaderName, String) {
        Self {
            lifetime: Span(0),
            ..self
        }
        .set(node, "")
    }
}
