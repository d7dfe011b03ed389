//! The steps that make, change and delete connections and webhooks.

use super::job::{Job, NewSecrets, endpoint_of};
use crate::{
    access::{Authority, Mutation, OwnerMutation},
    base::{EndpointId, Result, WebhookId},
    connections::Connection,
    fleet::{
        file::{ConnectionSpec, Kind, WebhookSpec},
        inventory::Existing,
        plan::Pair,
    },
    links::{
        self, AddConnection, ConnectionRemoval, ConnectionSave, ConnectionSecret, LinkRemoval,
    },
    webhooks::{CreateWebhook, WebhookCreation, WebhookSteps},
};

pub async fn save_connection(job: &mut Job<'_>, pair: &Pair<ConnectionSpec>) -> Result<()> {
    let Some(wanted) = &pair.wanted else {
        return Ok(());
    };
    let owner = job.authority.owner();
    if let Some(secret) = job.secrets.to_store(pair)? {
        if !pair.differs() {
            let old = Connection::named(job.tx, owner, &pair.name).await?;
            if job.node.vault.open(&old.sealed_secret)?.hash() != secret.hash() {
                job.done.replaced_secrets.push(pair.path());
            }
        }
        let (token, private_key) = match wanted.app_id {
            Some(_) => (None, Some(secret)),
            None => (Some(secret), None),
        };
        let request = AddConnection {
            name: pair.name.clone(),
            kind: wanted.kind,
            url: wanted.url.clone(),
            secret: ConnectionSecret {
                token,
                app_id: wanted.app_id,
                private_key,
            },
        };
        let save = ConnectionSave::prepare(request)?.replacing();
        save.apply(job.node, job.tx, job.authority).await?;
    }
    let connection = Connection::named(job.tx, owner, &pair.name).await?;
    job.note_id(pair, &connection.id);
    Ok(())
}

pub async fn prune_connection(job: &mut Job<'_>, pair: &Pair<ConnectionSpec>) -> Result<()> {
    if !pair.is_pruned {
        return Ok(());
    }
    let name = pair.name.clone();
    let removal = ConnectionRemoval { name, if_id: None }.apply(job.node, job.tx, job.authority);
    for id in removal.await?.unlinked {
        job.warn(pair, Some(format!("The webhook {id} has lost its link.")));
    }
    Ok(())
}

/// The webhook that exists, unless it has to make way for one of another source.
fn kept(pair: &Pair<WebhookSpec>) -> Option<&Existing<WebhookSpec>> {
    let existing = pair.existing.as_ref()?;
    let is_replaced = pair.wanted.as_ref()?.source != existing.spec.source;
    (!is_replaced).then_some(existing)
}

/// Deletes a webhook that is pruned or replaced.
pub async fn delete(job: &mut Job<'_>, pair: &Pair<WebhookSpec>) -> Result<()> {
    let is_replaced = pair.wanted.is_some() && kept(pair).is_none();
    if let Some(existing) = &pair.existing
        && (pair.is_pruned || is_replaced)
    {
        let authority = job.authority_for(endpoint_of(existing)?).await?;
        let id = WebhookId::from(existing.id.clone());
        steps(job, &authority, &id).delete().await?;
    }
    Ok(())
}

/// Brings the webhook to what the file says. A step that would change nothing does nothing.
pub async fn save(job: &mut Job<'_>, pair: &Pair<WebhookSpec>) -> Result<()> {
    let Some(wanted) = &pair.wanted else {
        return Ok(());
    };
    let endpoint = job.endpoint_id(&wanted.endpoint)?;
    let id = match kept(pair) {
        Some(existing) => update(job, pair, existing, wanted, &endpoint).await?,
        None => create(job, pair, wanted, &endpoint).await?,
    };
    job.note_id(pair, &id);
    job.done.webhook_ids.push(id.clone());

    let mut routes = Vec::new();
    for name in &wanted.routes {
        routes.push(job.endpoint_id(name)?);
    }
    let mut rules = wanted.rule_set()?;
    for action in rules.actions_mut() {
        for name in action.endpoints.iter_mut().flatten() {
            *name = job.endpoint_id(name)?.to_string();
        }
    }
    let authority = job.authority_for(&endpoint).await?;
    let steps = steps(job, &authority, &id);
    steps.set_name(&pair.name).await?;
    if let Some(list) = wanted.trust.list(wanted.source)? {
        steps.set_trust(list).await?;
    }
    steps.set_routes(&routes).await?;
    steps.set_rules(rules).await?;
    set_link(job, pair, &authority, id).await
}

async fn create(
    job: &mut Job<'_>,
    pair: &Pair<WebhookSpec>,
    wanted: &WebhookSpec,
    endpoint: &EndpointId,
) -> Result<WebhookId> {
    let signing_secret = match wanted.secret_place() {
        Some(_) => job.secrets.to_store(pair)?,
        None => None,
    };
    let request = CreateWebhook {
        source_type: wanted.source,
        target_queue: wanted.queue.clone(),
        trusted_actors: wanted.trust.list(wanted.source)?,
        signing_secret,
        hmac: wanted.hmac.settings(),
        if_absent: false,
    };
    let made = job
        .apply(endpoint, WebhookCreation::prepare(request)?)
        .await?;
    job.warn(pair, made.webhook.warning);
    job.done.new_secrets.push(NewSecrets {
        ingest_url: made.webhook.ingest_url,
        signing_secret: made.signing_secret,
        ..NewSecrets::of(Kind::Webhook, &pair.name)
    });
    Ok(made.webhook.webhook_id)
}

/// Changes what only the making of a webhook could set before, and its secret. Its URL stays.
async fn update(
    job: &mut Job<'_>,
    pair: &Pair<WebhookSpec>,
    existing: &Existing<WebhookSpec>,
    wanted: &WebhookSpec,
    endpoint: &EndpointId,
) -> Result<WebhookId> {
    let id = WebhookId::from(existing.id.clone());
    let authority = job.authority_for(endpoint_of(existing)?).await?;
    let destination = job.authority_for(endpoint).await?;
    let steps = steps(job, &authority, &id);

    let mut has_new_secret = false;
    if wanted.secret_place().is_some()
        && let Some(secret) = job.secrets.to_store(pair)?
    {
        has_new_secret = steps.set_secret(secret).await?;
    }
    steps
        .set_place(
            &destination,
            wanted.queue.as_deref(),
            wanted.hmac.settings(),
        )
        .await?;
    if has_new_secret {
        job.done.replaced_secrets.push(pair.path());
    }
    Ok(id)
}

async fn set_link(
    job: &mut Job<'_>,
    pair: &Pair<WebhookSpec>,
    authority: &Authority,
    webhook_id: WebhookId,
) -> Result<()> {
    let wanted = pair.wanted.as_ref().map(|spec| &spec.link);
    let had = kept(pair).map(|existing| &existing.spec.link);
    let save = wanted.map(|link| link.save_for(&webhook_id)).transpose()?;
    if let Some(save) = save.flatten() {
        let link = save.apply(job.node, job.tx, authority).await?;
        if had != wanted {
            let warning = links::link_warning(job.tx, &webhook_id, &link).await?;
            job.warn(pair, warning);
        }
    } else if had.is_some_and(|link| link.connection.is_some()) {
        let removal = LinkRemoval { webhook_id };
        removal.apply(job.node, job.tx, authority).await?;
    }
    Ok(())
}

fn steps<'a>(job: &Job<'a>, authority: &'a Authority, id: &'a WebhookId) -> WebhookSteps<'a> {
    WebhookSteps {
        node: job.node,
        tx: job.tx,
        authority,
        id,
    }
}
