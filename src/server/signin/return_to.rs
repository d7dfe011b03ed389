//! Where a browser goes once it has signed in.

use axum::http::Uri;
use url::form_urlencoded;

use crate::base::{Error, Result};

const LONGEST: usize = 8192;

/// The last steps of paths such as `/endpoints/SLUG/edit` that have a page as well as a form.
const FORMS_WITH_PAGES: [&str; 6] = ["edit", "rules", "link", "reroute", "move", "bulk"];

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

    /// The page to return to for someone who was looking at this URI.
    ///
    /// A question or a refusal is shown at the path that its form was sent to, such as
    /// `/todos/ID/cancel`, which cannot be fetched. That leads back to the page that had the form.
    pub fn nearest_page(uri: &Uri) -> Self {
        let steps: Vec<&str> = uri.path().split('/').skip(1).collect();
        let page = match steps[..] {
            [section @ ("quarantine" | "members" | "tokens"), _, ..] => format!("/{section}"),
            [section, id, form] if !FORMS_WITH_PAGES.contains(&form) => format!("/{section}/{id}"),
            _ => return Self::page(uri),
        };
        Self::parse(&page).unwrap_or_default()
    }

    /// The same page with one parameter replaced.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let (path, query) = self.0.split_once('?').unwrap_or((&self.0, ""));
        let others = form_urlencoded::parse(query.as_bytes()).filter(|(key, _)| key != name);
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(others)
            .append_pair(name, value)
            .finish();
        Self::parse(&format!("{path}?{query}")).unwrap_or_else(|_| self.clone())
    }

    pub fn path(&self) -> &str {
        &self.0
    }

    /// The path of the sign-in page that leads here.
    pub fn sign_in_path(&self) -> String {
        let encoded: String = form_urlencoded::byte_serialize(self.0.as_bytes()).collect();
        format!("/auth/login?return_to={encoded}")
    }

    /// The same, for a browser whose form came too late. The page then waits for a click, because a
    /// browser does not follow a form to the issuer.
    pub fn signed_out_path(&self) -> String {
        format!("{}&signed_out=1", self.sign_in_path())
    }

    /// The path that signs a browser in because its person has asked to.
    pub fn sign_in_now_path(&self) -> String {
        format!("{}&account=current", self.sign_in_path())
    }

    /// The path that signs a browser in as someone else.
    pub fn another_account_path(&self) -> String {
        format!("{}&account=another", self.sign_in_path())
    }
}

impl Default for ReturnTo {
    fn default() -> Self {
        Self("/".into())
    }
}
