//! What a token is for (RFC 8707).

use super::refusal::{Reason, Refusal};
use crate::{accounts::address, node::Node};

const LONGEST_SLUG: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resource {
    Api,
    Endpoint { slug: String },
}

impl Resource {
    /// The resource at this path. Any well-formed slug is one, so that nobody learns from the answer
    /// which endpoints exist.
    pub fn at(path: &str) -> Option<Self> {
        let path = path.trim_end_matches('/');
        if path == "/api" {
            return Some(Self::Api);
        }
        let slug = path.strip_prefix("/mcp/")?;
        if !is_slug(slug) {
            return None;
        }
        Some(Self::Endpoint { slug: slug.into() })
    }

    pub fn parse(node: Node, url: &str) -> Result<Self, Refusal> {
        let base_url = node.base_url();
        // The base URL can be spelt in several ways, so it could end at any slash.
        for (index, _) in url.match_indices('/') {
            let (start, path) = url.split_at(index);
            if let Some(resource) = Self::at(path)
                && address::same(start, &base_url)
            {
                return Ok(resource);
            }
        }
        Err(Reason::InvalidTarget.because(format!(
            "resource must be an endpoint's URL, {base_url}/mcp/SLUG, or {base_url}/api"
        )))
    }

    /// The stored form of a resource is its endpoint's slug, and none for the API.
    pub(super) fn of_slug(slug: Option<String>) -> Self {
        match slug {
            Some(slug) => Self::Endpoint { slug },
            None => Self::Api,
        }
    }

    pub(super) fn into_slug(self) -> Option<String> {
        match self {
            Self::Api => None,
            Self::Endpoint { slug } => Some(slug),
        }
    }
}

fn is_slug(text: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    (1..=LONGEST_SLUG).contains(&text.len()) && text.bytes().all(is_allowed)
}
