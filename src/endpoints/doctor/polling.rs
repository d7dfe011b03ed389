//! Repositories that cannot be polled.

use super::{
    finding::{Finding, Kind},
    fleet::Fleet,
};
use crate::{
    base::Result,
    connections::store::polls::{self, PollStatus},
    db::Reader,
    webhooks::{self, Webhook},
};

pub(super) async fn examine(reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for webhook in webhooks::store::links::of_owner(reader, &fleet.owner).await? {
        for status in polls::of_webhook(reader, &webhook.id).await? {
            findings.extend(stalled_poll(fleet, &webhook, &status));
        }
    }
    Ok(findings)
}

fn stalled_poll(fleet: &Fleet, webhook: &Webhook, status: &PollStatus) -> Option<Finding> {
    let endpoint = fleet.find(&webhook.endpoint_id)?;
    let problem = status.problem.as_ref()?;
    let connection = &webhook.link.as_ref()?.connection;
    let last_success = match status.succeeded_at {
        Some(at) => format!("last succeeded {}", fleet.ago(at)),
        None => "has never succeeded".to_owned(),
    };
    let summary = format!(
        "Polling of {} for webhook {} {last_success}: {problem}",
        status.repo, webhook.id
    );
    let check = format!("connection check {connection}");
    let finding = Finding::on(endpoint, Kind::PollingFailing, summary)
        .of_webhook(&webhook.id)
        .page(format!("/connections/{connection}"))
        .advise("Polling keeps its place, and goes on from there once the cause has passed")
        .advise_command("If it lasts, check the connection", &check)
        .fixed_by(&check);
    Some(finding)
}
