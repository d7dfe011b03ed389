//! Runs that asked their gateway for something that it does not pass.

use super::{
    finding::{Finding, Kind},
    fleet::Fleet,
};
use crate::{
    access::Endpoint,
    audit::{self, HistoryEntry, Total},
    base::{Result, text::quoted},
    db::Reader,
    todos::runs::{BLOCKED_ACTION, GATEWAY},
};

const TARGETS_NAMED: usize = 3;

/// This is the same sign as a refused verb, and so it is a finding of the same kind.
pub(super) async fn examine(
    reader: &Reader,
    fleet: &Fleet,
    endpoint: &Endpoint,
    refusals: &[Total],
) -> Result<Option<Finding>> {
    let Some(refusal) = refusals.iter().find(|refusal| refusal.name == GATEWAY) else {
        return Ok(None);
    };
    if fleet.is_topic_dismissed_since(endpoint, Kind::RefusedVerbs, GATEWAY, refusal.last_at) {
        return Ok(None);
    }
    let Some(entry) = audit::latest_entry(reader, &endpoint.id, BLOCKED_ACTION).await? else {
        return Ok(None);
    };

    let slug = &endpoint.slug;
    let summary = format!(
        "The gateway blocked a run's requests for {}, last {}",
        name_targets(&entry),
        fleet.ago(refusal.last_at)
    );
    let mut finding = Finding::on(endpoint, Kind::RefusedVerbs, summary)
        .about(GATEWAY)
        .page(format!("/endpoints/{slug}#history"))
        .advise("That can be a prompt injection")
        .advise_command("See all of them", &format!("endpoint history {slug}"));
    if let Some(id) = &entry.todo_id {
        finding = finding.advise_command("Read what the run did", &format!("todo logs {id}"));
    }
    let finding = finding.advise("If the work needs a host, allow that host in its runner");
    Ok(Some(finding.fixed_by_dismissal()))
}

/// The targets are quoted, since a hijacked run chose them.
fn name_targets(entry: &HistoryEntry) -> String {
    let listed = entry
        .after
        .as_ref()
        .and_then(|after| after["blocked"].as_array());
    let targets: Vec<&str> = listed
        .into_iter()
        .flatten()
        .filter_map(|target| target.as_str())
        .collect();
    let named: Vec<String> = targets
        .iter()
        .copied()
        .take(TARGETS_NAMED)
        .map(quoted)
        .collect();
    match targets.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}
