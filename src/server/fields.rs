//! The fields of a form or a query.

use axum::http::Uri;
use serde::Serialize;

use crate::base::{json, sha256};

pub const LARGEST_FORM: usize = 64 << 10;

/// How a form that comes back says what it began as.
pub fn base_of(shown: &impl Serialize) -> String {
    hex::encode(sha256(json::text(shown)))
}

#[derive(Debug, Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        url::form_urlencoded::parse(encoded).into_owned().collect()
    }

    pub fn of_query(uri: &Uri) -> Self {
        Self::parse(uri.query().unwrap_or_default().as_bytes())
    }

    /// Empty when the field is absent.
    pub fn one(&self, name: &str) -> &str {
        self.0
            .iter()
            .find(|(field, _)| field == name)
            .map_or("", |(_, value)| value)
    }

    /// `None` when the field is absent or empty.
    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.one(name)).filter(|value| !value.is_empty())
    }

    pub fn iter(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter()
    }

    pub fn with_base(mut self) -> Self {
        self.0.push(("base".into(), base_of(&self.0)));
        self
    }

    /// Whether this form began as something other than `present`. Saving it would undo another's change.
    pub fn is_stale(&self, present: &Self) -> bool {
        self.given("base")
            .is_some_and(|base| base != present.one("base"))
    }

    pub fn repeats_a_name(&self) -> bool {
        let mut seen = std::collections::HashSet::new();
        !self.iter().all(|(name, _)| seen.insert(name))
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.0
            .iter()
            .filter(|(field, _)| field == name)
            .map(|(_, value)| value.clone())
            .collect()
    }
}

impl FromIterator<(String, String)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(fields: I) -> Self {
        Self(fields.into_iter().collect())
    }
}
