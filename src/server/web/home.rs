//! The page that a person is on, with its filters and its place in a list.
//!
//! A question or a refusal is shown at the path that its form was sent to, which is no page to come
//! back to. So every form carries its home in the field `came_from`, through as many steps as it has.

use axum::http::Uri;
use url::form_urlencoded;

use crate::server::{fields::Fields, signin::ReturnTo};

#[derive(Debug, Clone)]
pub struct Home {
    pub path: String,
    /// The parameters of the query that have a value.
    pub filters: Fields,
}

impl Home {
    pub fn of_page(uri: &Uri) -> Self {
        Self::at(&ReturnTo::page(uri))
    }

    /// Returns the home that a form names, or else the page nearest to where it was sent.
    pub fn of_form(uri: &Uri, fields: &Fields) -> Self {
        match fields.given("came_from").map(ReturnTo::parse) {
            Some(Ok(page)) => Self::at(&page),
            _ => Self::at(&ReturnTo::nearest_page(uri)),
        }
    }

    fn at(page: &ReturnTo) -> Self {
        let (path, query) = page.path().split_once('?').unwrap_or((page.path(), ""));
        let parameters = Fields::parse(query.as_bytes());
        let filters = parameters
            .iter()
            .filter(|(name, value)| name != "done" && !value.is_empty());
        Self {
            path: path.into(),
            filters: filters.cloned().collect(),
        }
    }

    /// The path with the filters.
    pub fn link(&self) -> String {
        link_to(&self.path, &self.filters)
    }

    /// A link with one parameter replaced, or removed if `value` is empty. Any cursor is dropped.
    pub fn link_with(&self, name: &str, value: &str) -> String {
        let mut filters: Vec<_> = self.filters.iter().cloned().collect();
        filters.retain(|(key, _)| key != name && key != "cursor");
        if !value.is_empty() {
            filters.push((name.into(), value.into()));
        }
        link_to(&self.path, &filters.into_iter().collect())
    }

    /// The page at `path`, which keeps its filters if it is this one.
    pub fn way_to(&self, path: &str) -> ReturnTo {
        if path == self.path {
            return ReturnTo::parse(&self.link()).unwrap_or_default();
        }
        ReturnTo::parse(path).unwrap_or_default()
    }
}

fn link_to(path: &str, filters: &Fields) -> String {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(filters.iter())
        .finish();
    if query.is_empty() {
        return path.into();
    }
    format!("{path}?{query}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home_of_form(came_from: &str) -> Home {
        let fields = [("came_from".to_owned(), came_from.to_owned())];
        let uri = Uri::from_static("/todos/td_1/retry");
        Home::of_form(&uri, &fields.into_iter().collect())
    }

    #[test]
    fn filters_are_kept_only_on_the_way_to_their_own_page() {
        let home = home_of_form("/todos?queue=a&q=&cursor=7&done=x");
        assert_eq!(home.way_to("/todos").path(), "/todos?queue=a&cursor=7");
        assert_eq!(home.way_to("/events").path(), "/events");
        assert_eq!(home.link_with("q", "x y"), "/todos?queue=a&q=x+y");
    }

    #[test]
    fn a_home_on_another_site_is_ignored() {
        for came_from in ["", "//evil.example", "https://evil.example", "/\\evil"] {
            assert_eq!(home_of_form(came_from).link(), "/todos/td_1");
        }
    }
}
