//! Answers for the CLI of release 0.1, which rejects a whole answer if it has one unknown name.
//!
//! Most new names appear only once a new feature is used. The new kinds of finding do not: a paused
//! queue or an expiring token is enough. So that CLI is given the kinds that its own server had.

use axum::http::{HeaderMap, header};

use crate::{
    api::{Spec, routes},
    base::{Error, Result},
    endpoints::doctor::{Findings, Kind},
    server::operation::Rendered,
};

const USER_AGENT_PREFIX: &str = "switchboard/0.1.";

const KNOWN_KINDS: [Kind; 11] = [
    Kind::Stalled,
    Kind::NobodyListening,
    Kind::StrandedTodos,
    Kind::RefusedDeliveries,
    Kind::RefusedVerbs,
    Kind::ExpiringKey,
    Kind::DeadLetters,
    Kind::HeldDeliveries,
    Kind::DisabledHook,
    Kind::UnusedAdminVerbs,
    Kind::UnmatchedRules,
];

/// Returns the answer unchanged, unless that CLI asked for it and could not read it.
pub fn adapt(headers: &HeaderMap, route: &Spec, answer: Rendered) -> Result<Rendered> {
    if route.path != routes::DOCTOR.path || !is_caller(headers) {
        return Ok(answer);
    }
    let mut examined: Findings =
        serde_json::from_str(answer.json().get()).map_err(Error::internal)?;
    examined
        .findings
        .retain(|finding| KNOWN_KINDS.contains(&finding.kind));
    Ok(Rendered::new(examined))
}

fn is_caller(headers: &HeaderMap) -> bool {
    headers
        .get(header::USER_AGENT)
        .is_some_and(|agent| agent.as_bytes().starts_with(USER_AGENT_PREFIX.as_bytes()))
}
