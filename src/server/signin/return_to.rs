//! Where a browser goes once it has signed in.

use axum::http::Uri;

use crate::base::{Error, Result};

/// A path on this server, with its query.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReturnTo(String);

impl ReturnTo {
    /// Browsers read `//host` and `/\host` as another site, and skip tabs and line breaks to find them.
    pub fn parse(text: &str) -> Result<Self> {
        match text.as_bytes() {
            [] => Ok(Self::default()),
            [b'/', rest @ ..]
                if !matches!(rest.first(), Some(b'/' | b'\\'))
                    && rest.len() < 8192
                    && rest.iter().all(u8::is_ascii_graphic) =>
            {
                Ok(Self(text.into()))
            }
            _ => Err(Error::invalid(
                "return_to must be a path on this server, such as /todos",
            )),
        }
    }

    pub fn page(uri: &Uri) -> Self {
        uri.path_and_query()
            .and_then(|path| Self::parse(path.as_str()).ok())
            .unwrap_or_default()
    }

    pub fn path(&self) -> &str {
        &self.0
    }

    pub fn sign_in_path(&self) -> String {
        format!(
            "/auth/login?return_to={}",
            url::form_urlencoded::byte_serialize(self.0.as_bytes()).collect::<String>()
        )
    }
}

impl Default for ReturnTo {
    fn default() -> Self {
        Self("/".into())
    }
}
