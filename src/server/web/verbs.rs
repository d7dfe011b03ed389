//! A grant as checkboxes named `verb`, by family. The wizard, the editor and the consent screen share it.

use askama::Template;
use strum::VariantArray;

use crate::access::{Family, Grant};

/// Goes into a page as `{{ verbs }}`.
#[derive(Debug, Template)]
#[template(path = "verbs.html")]
pub struct Verbs {
    pub offered: Grant,
    pub ticked: Grant,
}

impl askama::filters::HtmlSafe for Verbs {}

/// The parts of a grant. Families that come with a warning go last, so that the everyday ones are read first.
pub fn families(grant: Grant) -> Vec<(Family, Grant)> {
    let parts = Family::VARIANTS
        .iter()
        .map(|&family| (family, grant & Grant::family(family)));
    let mut parts: Vec<_> = parts.filter(|(_, part)| !part.is_empty()).collect();
    parts.sort_by_key(|(family, _)| family.warning().is_some());
    parts
}

impl Verbs {
    fn families(&self) -> Vec<(Family, Grant)> {
        families(self.offered)
    }
}
