//! The doctor's findings, each leading to the page on which to act.

use askama::{Template, filters::HtmlSafe};

use super::{format, names, visit::Visit};
use crate::{
    api::routes,
    base::{Result, json, sha256, text},
    endpoints::doctor::{Examine, Finding, Severity},
};

/// How many findings show before "more" is opened.
const SHOWN_AT_FIRST: usize = 5;
const SHOWN_AT_MOST: usize = 50;

#[derive(Template)]
#[template(path = "findings.html")]
pub struct Findings<'a> {
    visit: &'a Visit,
    /// Whether these are the findings of every endpoint, so that each must name its own.
    on_board: bool,
    pub all: Vec<Finding>,
}

impl HtmlSafe for Findings<'_> {}

impl<'a> Findings<'a> {
    /// Examines one endpoint, or all of them.
    pub async fn load(visit: &'a Visit, endpoint: Option<String>) -> Result<Self> {
        let on_board = endpoint.is_none();
        let mut examined = visit.call(routes::DOCTOR, Examine { endpoint }).await?;
        let shown = examined.findings.iter_mut().take(SHOWN_AT_MOST);
        let summaries = shown.map(|finding| &mut finding.summary).collect();
        names::put_in(visit.node, &visit.session, summaries).await?;
        Ok(Self {
            visit,
            on_board,
            all: examined.findings,
        })
    }

    pub fn about_disk(&self) -> Option<&Finding> {
        self.all.iter().find(|finding| finding.kind.is_about_disk())
    }

    /// The page on which to act, or for someone who may not act there, one that they can open.
    fn page<'f>(&self, finding: &'f Finding) -> &'f str {
        if self.visit.can.manage_endpoints {
            return &finding.page;
        }
        if finding.page == "/tokens" {
            return "/";
        }
        finding
            .page
            .trim_end_matches("/edit")
            .trim_end_matches("/move")
    }

    fn tone(&self, finding: &Finding) -> &'static str {
        match finding.kind.severity() {
            Severity::Urgent => "bad",
            Severity::Warning => "warn",
            Severity::Hint => "calm",
        }
    }

    /// An id that stays the same while the numbers in a finding's summary change, so that a live
    /// update keeps the finding's details open.
    fn element_id(&self, finding: &Finding) -> String {
        let identity = serde_json::json!([
            finding.endpoint,
            finding.kind,
            finding.queue,
            finding.webhook_id,
            finding.topic,
            finding.fix,
        ]);
        let hash = sha256(json::text(&identity));
        format!("finding-{}", hex::encode(&hash[..8]))
    }
}
