//! What a token is for (RFC 8707).

use super::{Reason, Refusal};
use crate::{
    access::{OwnerPermit, Permit},
    accounts::address,
    base::{Code, Result},
    node::Node,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resource {
    Api,
    Endpoint { slug: String },
}

impl Resource {
    /// Any well-formed slug is one, so that nobody learns from this which endpoints exist.
    pub fn at(path: &str) -> Option<Self> {
        let is_slug = |slug: &&str| {
            (1..=64).contains(&slug.len())
                && slug
                    .bytes()
                    .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        match path.trim_end_matches('/') {
            "/api" => Some(Self::Api),
            path => path
                .strip_prefix("/mcp/")
                .filter(is_slug)
                .map(|slug| Self::Endpoint { slug: slug.into() }),
        }
    }

    pub fn parse(node: Node, url: &str) -> Result<Self, Refusal> {
        let base = node.base_url();
        let mut splits = url.match_indices('/').map(|(at, _)| url.split_at(at));
        splits
            .find_map(|(start, path)| Self::at(path).filter(|_| address::same(start, &base)))
            .ok_or_else(|| {
                Reason::InvalidTarget.because(format!(
                    "resource must be an endpoint's URL, {base}/mcp/SLUG, or {base}/api"
                ))
            })
    }

    pub(super) fn of_slug(slug: Option<String>) -> Self {
        slug.map_or(Self::Api, |slug| Self::Endpoint { slug })
    }

    pub(super) fn slug(&self) -> Option<&str> {
        match self {
            Self::Api => None,
            Self::Endpoint { slug } => Some(slug),
        }
    }

    /// Leave to act on the endpoint, which must be this person's and active. `None` for the API.
    pub(super) async fn permit(
        &self,
        node: Node,
        operator: &OwnerPermit,
    ) -> Result<Option<Permit>, Refusal> {
        let Some(slug) = self.slug() else {
            return Ok(None);
        };
        match operator.for_endpoint(node, slug).await {
            Ok(permit) if permit.endpoint().slug == slug && permit.endpoint().is_active() => {
                Ok(Some(permit))
            }
            Err(e) if !matches!(e.code, Code::NotFound | Code::Conflict) => Err(e.into()),
            _ => Err(Reason::InvalidTarget.because(format!(
                "the person signed in has no active endpoint {slug}"
            ))),
        }
    }
}
