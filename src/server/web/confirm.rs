//! Asking before something that cannot be undone, and making sure that the answer counts once.

use askama::Template;

use super::visit::{Page, Visit};
use crate::{
    access::{Family, Grant},
    base::{Error, Result, random_hex},
    endpoints::reach::LooseEnd,
};

#[derive(Debug, Default)]
pub struct Question {
    pub heading: String,
    /// What will happen.
    pub lead: &'static str,
    pub facts: Vec<(String, String)>,
    /// What outlasts the authority that is being taken away.
    pub staying: Vec<LooseEnd>,
    /// Verbs about to be granted, whose families' warnings are shown.
    pub granting: Grant,
    /// Offer a choice of how long the old key goes on working.
    pub offers_grace: bool,
    pub button: &'static str,
    pub destructive: bool,
    /// Where saying no leads. With `None` it leads back to the form, as it was filled in.
    pub cancel: Option<String>,
}

#[derive(Template)]
#[template(path = "confirm.html")]
struct Asking<'a> {
    v: &'a Visit,
    question: Question,
    warnings: Vec<&'static str>,
    once: String,
}

impl Visit {
    /// A page that sends the same form again, with a token that works once.
    pub fn ask(&self, question: Question) -> Page {
        let warnings = question
            .granting
            .risky_families()
            .filter_map(Family::warning)
            .collect();
        self.show(&Asking {
            v: self,
            question,
            warnings,
            once: random_hex::<16>(),
        })
    }

    /// Whether this is the answer to [`Visit::ask`]. The same answer again, as from a reload, is refused.
    pub async fn confirmed(&self) -> Result<bool> {
        match self.given("once") {
            Some(once) if !self.session.operator.spend(self.node, &once).await? => {
                Err(Error::conflict(
                    "That form was sent before, so nothing was done this time. A key is shown only once: if you missed \
                 one, rotate it from its endpoint's page.",
                ))
            }
            once => Ok(once.is_some()),
        }
    }
}
