//! Linked webhooks whose hooks are out of date, or whose secret an agent has.

use super::{
    finding::{Finding, Kind},
    fleet::Fleet,
};
use crate::{
    access::Endpoint,
    base::{Result, Time},
    db::Reader,
    links,
    node::Node,
    webhooks::{Webhook, store},
};

pub(super) async fn examine(node: Node, reader: &Reader, fleet: &Fleet) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for webhook in store::links::of_owner(reader, &fleet.owner).await? {
        let Some(endpoint) = fleet.find_active(&webhook.endpoint_id) else {
            continue;
        };
        findings.extend(outdated_hooks(node, reader, endpoint, &webhook).await?);
        if store::links::has_key_by_agent(reader, &webhook.id).await?
            && !fleet.is_topic_dismissed_since(
                endpoint,
                Kind::ExposedLink,
                &webhook.id,
                keyed_at(reader, &webhook).await?,
            )
        {
            findings.push(exposed_link(endpoint, &webhook));
        }
    }
    Ok(findings)
}

async fn outdated_hooks(
    node: Node,
    reader: &Reader,
    endpoint: &Endpoint,
    webhook: &Webhook,
) -> Result<Option<Finding>> {
    let repos = links::repos_without_hook(node, reader, webhook).await?;
    if repos.is_empty() {
        return Ok(None);
    }
    let Some(link) = &webhook.link else {
        return Ok(None);
    };
    let names: Vec<String> = repos.iter().map(ToString::to_string).collect();
    let summary = format!(
        "No hook with the present URL and secret of {} has been installed on {}",
        webhook.id,
        names.join(", ")
    );
    let finding = Finding::on(endpoint, Kind::OutdatedHook, summary)
        .of_webhook(&webhook.id)
        .page(format!("/webhooks/{}#link", webhook.id))
        .advise("Install it again, or the forge's deliveries are lost")
        .fixed_by(&link.install_command(&webhook.id));
    Ok(Some(finding))
}

/// When the webhook got its present key.
async fn keyed_at(reader: &Reader, webhook: &Webhook) -> Result<Time> {
    let found = store::listing::by_id(reader, &webhook.id).await?;
    let times = found.map(|(_, details)| details.rotated_at.unwrap_or(details.created_at));
    Ok(times.unwrap_or(Time(0)))
}

fn exposed_link(endpoint: &Endpoint, webhook: &Webhook) -> Finding {
    let id = &webhook.id;
    let summary = format!(
        "An agent made or rotated the linked webhook {id}, and with its secret could choose \
         where on the forge a todo acts"
    );
    Finding::on(endpoint, Kind::ExposedLink, summary)
        .about(id)
        .of_webhook(id)
        .page(format!("/webhooks/{id}#secret"))
        .advise_command("Replace the secret", &format!("webhook rotate {id}"))
        .fixed_by_dismissal()
}
