//! Asking before something that cannot be undone.
//!
//! The question is a page that sends the same form again, with a token. So the same handler asks and
//! acts, and `repeats` knows a reload by that token.

use askama::Template;

use super::visit::{Page, Visit};
use crate::{
    access::{Family, Grant},
    base::random_hex,
    endpoints::exposure::Leftover,
};

#[derive(Debug, Default)]
pub struct Question {
    pub heading: String,
    /// What will happen.
    pub lead: &'static str,
    /// Pairs of a label and a value.
    pub facts: Vec<(String, String)>,
    /// Fields that name what the question shows, so that a yes applies to nothing else. They replace
    /// the form's own fields of those names.
    pub pinned: Vec<(&'static str, String)>,
    /// What outlasts the authority that is being taken away.
    pub leftovers: Vec<Leftover>,
    /// The verbs that are about to be granted. Their families' warnings are shown.
    pub granting: Grant,
    /// Whether to offer a choice of how long the old key goes on working.
    pub offers_grace: bool,
    pub button: &'static str,
    pub destructive: bool,
    /// The path to which saying no leads. `None` leads back to the form, as it was filled in.
    pub cancel: Option<String>,
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct QuestionPage<'a> {
    visit: &'a Visit,
    question: Question,
    warnings: Vec<&'static str>,
    token: String,
}

impl Visit {
    pub fn ask(&self, question: Question) -> Page {
        let families = question.granting.risky_families();
        let warnings = families.filter_map(Family::warning).collect();
        self.render(&QuestionPage {
            visit: self,
            question,
            warnings,
            token: random_hex::<16>(),
        })
    }

    /// Whether this form is a yes to [`Visit::ask`].
    pub fn is_confirmed(&self) -> bool {
        self.field("once").is_some()
    }
}

impl QuestionPage<'_> {
    /// The fields that the answer sends.
    fn fields(&self) -> Vec<(&str, &str)> {
        let pinned = &self.question.pinned;
        let mut fields = Vec::new();
        for (name, value) in self.visit.fields.iter() {
            if !pinned
                .iter()
                .any(|(replaced, _)| *replaced == name.as_str())
            {
                fields.push((name.as_str(), value.as_str()));
            }
        }
        for (name, value) in pinned {
            fields.push((*name, value.as_str()));
        }
        fields
    }
}
