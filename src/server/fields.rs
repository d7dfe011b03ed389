//! The fields of a form or a query.

use axum::http::Uri;

/// In bytes.
pub const LARGEST_FORM: usize = 64 << 10;

/// Names and values, in the order in which they were sent. A name may be repeated.
#[derive(Debug, Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        url::form_urlencoded::parse(encoded).into_owned().collect()
    }

    pub fn of_query(uri: &Uri) -> Self {
        Self::parse(uri.query().unwrap_or_default().as_bytes())
    }

    /// Returns a field's first value, which is empty if the field is absent.
    pub fn one(&self, name: &str) -> &str {
        match self.iter().find(|(field, _)| field == name) {
            Some((_, value)) => value,
            None => "",
        }
    }

    /// Returns a field's first value, unless that is absent or empty.
    pub fn given(&self, name: &str) -> Option<&str> {
        match self.one(name) {
            "" => None,
            value => Some(value),
        }
    }

    /// Returns every value of a field.
    pub fn all(&self, name: &str) -> Vec<String> {
        let named = self.iter().filter(|(field, _)| field == name);
        named.map(|(_, value)| value.clone()).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(String, String)> {
        self.0.iter()
    }
}

impl FromIterator<(String, String)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(fields: I) -> Self {
        Self(fields.into_iter().collect())
    }
}
