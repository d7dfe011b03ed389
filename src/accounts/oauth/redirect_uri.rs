//! Which redirect URIs a client may register, and which requests match them.

use url::Url;

use crate::accounts::address::is_loopback;

pub const LONGEST: usize = 1000;

/// These schemes run code, read local data or travel in the clear. None hands a code to a program.
const FORBIDDEN_SCHEMES: [&str; 11] = [
    "about",
    "blob",
    "data",
    "file",
    "filesystem",
    "ftp",
    "javascript",
    "vbscript",
    "view-source",
    "ws",
    "wss",
];

/// Returns `None` for a URI to which a code cannot safely be sent.
pub fn parse(text: &str) -> Option<Url> {
    if text.len() > LONGEST || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return None;
    }
    let url = Url::parse(text).ok()?;
    let is_safe_scheme = match url.scheme() {
        "http" => is_loopback(&url),
        scheme => !FORBIDDEN_SCHEMES.contains(&scheme),
    };
    let has_user = !url.username().is_empty() || url.password().is_some();
    if !is_safe_scheme || has_user || url.fragment().is_some() {
        return None;
    }
    Some(url)
}

/// Compares letter for letter, except for the port of a loopback URI: a native program listens on
/// whichever port is free (RFC 8252).
pub fn matches(registered: &str, requested: &str) -> bool {
    if registered == requested {
        return true;
    }
    match (without_port(registered), without_port(requested)) {
        (Some(registered), Some(requested)) => registered == requested,
        _ => false,
    }
}

/// Cuts the port out of a loopback URI. The rest stays as written, since parsing would normalize it.
fn without_port(uri: &str) -> Option<String> {
    if !is_loopback(&Url::parse(uri).ok()?) {
        return None;
    }
    let (scheme, rest) = uri.split_once("://")?;
    let authority_end = rest.find(['/', '?']).unwrap_or(rest.len());
    let (authority, path_and_query) = rest.split_at(authority_end);
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => authority,
    };
    Some(format!("{scheme}://{host}{path_and_query}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_port_of_a_loopback_uri_may_differ() {
        assert!(matches("http://127.0.0.1/cb", "http://127.0.0.1:4567/cb"));
        assert!(matches("http://[::1]?a=b:1", "http://[::1]:4567?a=b:1"));
        assert!(!matches(
            "http://127.0.0.1/cb",
            "http://127.0.0.1:1/x/../cb"
        ));
        assert!(!matches("http://127.0.0.1/cb", "http://localhost/cb"));
        assert!(!matches(
            "https://a.example/cb",
            "https://a.example:8443/cb"
        ));
    }
}
