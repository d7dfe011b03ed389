//! Actions that have not reached their forge.

use super::{
    finding::{Finding, Kind},
    fleet::Fleet,
};
use crate::{
    base::{Result, Span, text::count},
    db::Reader,
    todos::actions::{
        ActionState,
        store::lists::{self, Backlog},
    },
};

/// A forge's short troubles need nobody's attention.
const STUCK_AFTER: Span = Span::minutes(10);

pub(super) async fn examine(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let backlogs = lists::backlogs(reader, Some(&fleet.owner)).await?;
    Ok(backlogs
        .iter()
        .filter_map(|backlog| finding(fleet, backlog))
        .collect())
}

/// Whether to send an action is a person's decision, so each fix only dismisses its finding.
fn finding(fleet: &Fleet, backlog: &Backlog) -> Option<Finding> {
    let endpoint = fleet.find(&backlog.endpoint_id)?;
    let actions = count(backlog.count, "action");
    let oldest = fleet.ago(backlog.first_changed_at);
    let (kind, mut summary, advice, command) = match backlog.state {
        ActionState::Failed => (
            Kind::FailedActions,
            format!("{actions} failed, the first {oldest}"),
            "Mend the cause and retry each, or reject it",
            "action retry ID",
        ),
        ActionState::AwaitingApproval => (
            Kind::ActionsAwaitingApproval,
            format!("A person must approve or reject {actions}, the first from {oldest}"),
            "Read each before you approve it",
            "action show ID",
        ),
        ActionState::Queued if fleet.now.since(backlog.first_changed_at) >= STUCK_AFTER => (
            Kind::StuckActions,
            format!("The forge has not taken {actions}, the first queued {oldest}"),
            "Each is tried for a day. Check the connection",
            "connection check NAME",
        ),
        _ => return None,
    };
    if fleet.is_dismissed_since(endpoint, kind, backlog.last_changed_at) {
        return None;
    }
    if let Some(error) = &backlog.error {
        summary += &format!(" ({error})");
    }
    let list = format!(
        "action list --endpoint {} --state {}",
        endpoint.slug, backlog.state
    );
    let page = match backlog.state {
        ActionState::AwaitingApproval => "/approvals",
        ActionState::Failed => "/approvals?show=failed",
        _ => "/approvals?show=all",
    };
    let finding = Finding::on(endpoint, kind, summary)
        .page(page.into())
        .advise_command("List them", &list)
        .advise_command(advice, command);
    Some(finding.fixed_by_dismissal())
}
