//! The doctor's findings, each leading to the page on which to act.

use askama::Template;

use super::{format, visit::Visit};
use crate::{
    base::{Result, json, sha256},
    endpoints::doctor::{self, Examine, Finding, Kind},
};

#[derive(Template)]
#[template(path = "findings.html")]
pub struct Findings<'a> {
    visit: &'a Visit,
    /// They are of every endpoint, and not of the one whose page this is.
    on_board: bool,
    pub all: Vec<Finding>,
}

impl askama::filters::HtmlSafe for Findings<'_> {}

impl<'a> Findings<'a> {
    const AT_FIRST: usize = 5;
    const AT_MOST: usize = 50;

    pub async fn load(visit: &'a Visit, endpoint: Option<String>) -> Result<Self> {
        let on_board = endpoint.is_none();
        Ok(Self {
            visit,
            on_board,
            all: doctor::doctor(visit.node, visit.operator(), Examine { endpoint })
                .await?
                .findings,
        })
    }

    /// A label, its tone, and where it leads.
    fn describe(&self, finding: &Finding) -> (&'static str, &'static str, String) {
        let Finding {
            endpoint,
            queue,
            webhook_id,
            ..
        } = finding;
        let (queue, webhook) = (
            queue.as_deref().unwrap_or_default(),
            webhook_id.as_deref().unwrap_or_default(),
        );
        let endpoint_page = |part: &str| format!("/endpoints/{endpoint}#{part}");
        let todos = |state: &str| format!("/todos?endpoint={endpoint}&queue={queue}&state={state}");
        match finding.kind {
            Kind::Stalled => ("Stalled", "bad", todos("")),
            Kind::NobodyListening => ("No worker", "bad", todos("pending")),
            Kind::StrandedTodos => ("Stranded todos", "warn", todos("")),
            Kind::RefusedDeliveries => ("Refused sender", "warn", format!("/webhooks/{webhook}")),
            Kind::RefusedVerbs => ("Refused verb", "warn", endpoint_page("history")),
            Kind::ExpiringKey => ("Expiring", "warn", format!("/endpoints/{endpoint}/edit")),
            Kind::DeadLetters => ("Dead letters", "warn", todos("dead")),
            Kind::HeldDeliveries => (
                "Quarantine",
                "warn",
                format!("/quarantine?webhook={webhook}"),
            ),
            Kind::DisabledHook => ("Disabled hook", "warn", endpoint_page("hooks")),
            Kind::UnusedAdminVerbs => ("Unused verbs", "calm", endpoint_page("grant")),
            Kind::UnmatchedRules => ("Idle rules", "calm", format!("/webhooks/{webhook}")),
            // TRANSITIONAL: every kind has its label, severity and page.
            kind => (kind.label(), "warn", finding.page.clone()),
        }
    }

    /// Tells a finding from its neighbours while the numbers in its message move.
    fn key(&self, finding: &Finding) -> String {
        let Finding {
            endpoint,
            kind,
            queue,
            webhook_id,
            fix,
            ..
        } = finding;
        hex::encode(&sha256(json::text(&(endpoint, kind, queue, webhook_id, fix)))[..8])
    }

    /// A message opens with what is wrong. The advice that follows waits behind "Fix".
    fn gist<'f>(&self, finding: &'f Finding) -> &'f str {
        let end = [". ", "; "]
            .iter()
            .filter_map(|stop| finding.message.find(stop))
            .min();
        end.map_or(finding.message.trim_end_matches('.'), |end| {
            &finding.message[..end]
        })
    }

    fn can_dismiss(&self, finding: &Finding) -> bool {
        Kind::DISMISSIBLE.contains(&finding.kind)
    }
}
