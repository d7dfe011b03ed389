//! The page that shows a new secret, the one time that it is shown.

use askama::Template;

use super::{
    format,
    visit::{Page, Visit},
};
use crate::base::Secret;

#[derive(Debug)]
pub struct Revelation {
    pub heading: String,
    /// What to do with the secrets.
    pub lead: String,
    pub secrets: Vec<LabelledSecret>,
    pub warnings: Vec<String>,
    /// The path of the page to go on to.
    pub next_path: String,
    pub next_label: &'static str,
}

#[derive(Debug)]
pub struct LabelledSecret {
    label: &'static str,
    secret: Secret,
}

impl LabelledSecret {
    pub fn new(label: &'static str, secret: Secret) -> Self {
        Self { label, secret }
    }

    fn element_id(&self) -> String {
        self.label.to_lowercase().replace(' ', "-")
    }
}

#[derive(Template)]
#[template(path = "revelation.html")]
struct RevelationPage<'a> {
    visit: &'a Visit,
    revelation: Revelation,
}

impl Visit {
    pub fn reveal(&self, revelation: Revelation) -> Page {
        self.show_once(&RevelationPage {
            visit: self,
            revelation,
        })
    }

    /// Returns a field that holds a secret, unless it is blank. Such a field is named `secret` or
    /// starts with `secret_`, and no page puts its value back into a form.
    pub fn secret(&self, name: &str) -> Option<Secret> {
        self.field(name).map(Secret::from)
    }
}
