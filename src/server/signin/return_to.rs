//! Where a browser goes once it has signed in.

use axum::http::Uri;
use url::form_urlencoded;

use crate::base::{Error, Result};

const LONGEST: usize = 8192;

/// A path on this server, with its query. The default is the board.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReturnTo(String);

impl ReturnTo {
    pub fn parse(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Ok(Self::default());
        }
        // Browsers read `//host` and `/\host` as another site, and skip tabs and line breaks to find
        // them.
        let is_local = text.starts_with('/') && !text[1..].starts_with(['/', '\\']);
        let is_printable = text.bytes().all(|byte| byte.is_ascii_graphic());
        if !is_local || !is_printable || text.len() > LONGEST {
            let cause = "it must be a path on this server, such as /todos";
            return Err(Error::invalid(cause).in_field("return_to"));
        }
        Ok(Self(text.into()))
    }

    /// The page at this URI, or the board if that is no safe place to return to.
    pub fn page(uri: &Uri) -> Self {
        match uri.path_and_query() {
            Some(path) => Self::parse(path.as_str()).unwrap_or_default(),
            None => Self::default(),
        }
    }

    pub fn path(&self) -> &str {
        &self.0
    }

    /// The path of the sign-in page that leads here.
    pub fn sign_in_path(&self) -> String {
        let encoded: String = form_urlencoded::byte_serialize(self.0.as_bytes()).collect();
        format!("/auth/login?return_to={encoded}")
    }
}

impl Default for ReturnTo {
    fn default() -> Self {
        Self("/".into())
    }
}
