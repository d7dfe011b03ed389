//! A grant as checkboxes named `verb`, by family. The form of terms and the consent screen share it.

use askama::{Template, filters::HtmlSafe};
use strum::VariantArray;

use crate::access::{Family, Grant};

/// A page includes this as `{{ verbs }}`.
#[derive(Debug, Template)]
#[template(path = "verbs.html")]
pub struct Verbs {
    pub offered: Grant,
    pub ticked: Grant,
}

impl HtmlSafe for Verbs {}

/// Splits a grant by family. Families with a warning go last, so that the everyday ones are read
/// first.
pub fn families(grant: Grant) -> Vec<(Family, Grant)> {
    let mut parts = Vec::new();
    for &family in Family::VARIANTS {
        let part = grant & Grant::family(family);
        if !part.is_empty() {
            parts.push((family, part));
        }
    }
    parts.sort_by_key(|(family, _)| family.warning().is_some());
    parts
}
