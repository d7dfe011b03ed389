//! `webhook link` and `webhook unlink`: a mutation each, and the calls to the forge around it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    install::{install_hooks, require_may_install},
    link_removal::{LinkRemoval, Unlinked, lock_all_endpoints},
    link_save::{LinkSave, PutLink},
};
use crate::{
    access::{Mutation, OwnerAuthority, OwnerMutation, Permit},
    base::{Error, Result, Surface, Version, WebhookId},
    connections::Link,
    db::{Lock, Reader, Tx},
    node::Node,
    webhooks::{self, WebhookRef, store},
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Linked {
    pub webhook_id: WebhookId,
    #[serde(flatten)]
    pub link: Link,
    /// The repositories on which the hook was made or updated.
    pub installed: Vec<String>,
    pub warning: Option<String>,
    /// The same warning, without a command.
    #[serde(skip)]
    pub page_warning: Option<String>,
}

pub async fn link_webhook(node: Node, permit: Permit, args: PutLink) -> Result<Linked> {
    let webhook = webhooks::find_webhook(node, &permit, &args.webhook_id).await?;
    let save = LinkSave::prepare(args)?;
    let read = async |reader: &Reader| {
        let connection = save.connection_for(reader, &webhook).await?;
        let agent_has_secret = store::links::has_key_by_agent(reader, &webhook.id).await?;
        Ok((connection, agent_has_secret))
    };
    let (connection, agent_has_secret) = node.db.read_by_key(read).await?;
    if save.link().install {
        // Asked first, so that a lack of rights leaves no link and no hook behind.
        require_may_install(node, &connection, save.link()).await?;
    }

    let link = run_under_owner_lock(node, &permit, &webhook.id, save).await?;
    let installed = install_hooks(node, &permit, &webhook.id)
        .await
        .map_err(|error| Error {
            is_partial: true,
            ..error
        })?;
    Ok(Linked {
        warning: warning(&webhook.id, &link, agent_has_secret, Surface::Api),
        page_warning: warning(&webhook.id, &link, agent_has_secret, Surface::Page),
        webhook_id: webhook.id,
        link,
        installed,
    })
}

/// What the operator should know about a link that has just been saved.
pub async fn link_warning(reader: &Reader, id: &WebhookId, link: &Link) -> Result<Option<String>> {
    let agent_has_secret = store::links::has_key_by_agent(reader, id).await?;
    Ok(warning(id, link, agent_has_secret, Surface::Api))
}

fn warning(
    id: &WebhookId,
    link: &Link,
    agent_has_secret: bool,
    surface: Surface,
) -> Option<String> {
    let mut sentences = Vec::new();
    if agent_has_secret {
        let how = match surface {
            Surface::Page => " by rotating the webhook".to_owned(),
            Surface::Api | Surface::Agent => format!(": `switchboard webhook rotate {id}`"),
        };
        sentences.push(format!(
            "An agent made or rotated this webhook, and whoever has its secret can choose an \
             origin. Replace the secret{how}."
        ));
    }
    for pattern in &link.repos {
        if link.install && pattern.exact().is_none() {
            sentences.push(format!(
                "No hook was installed for {pattern}: add one to that owner on the forge."
            ));
        }
    }
    if sentences.is_empty() {
        return None;
    }
    Some(sentences.join(" "))
}

pub async fn unlink_webhook(node: Node, permit: Permit, args: WebhookRef) -> Result<Unlinked> {
    let removal = LinkRemoval {
        webhook_id: args.webhook_id.clone(),
    };
    run_under_owner_lock(node, &permit, &args.webhook_id, removal).await
}

async fn run_under_owner_lock<M: Mutation>(
    node: Node,
    permit: &Permit,
    webhook_id: &WebhookId,
    mutation: M,
) -> Result<M::Output> {
    let Some(operator) = permit.operator() else {
        return Err(Error::forbidden("only the operator manages links"));
    };
    let webhook_id = webhook_id.clone();
    operator
        .run(
            node,
            OnWebhook {
                webhook_id,
                seen: permit.webhook_version_seen(),
                mutation,
            },
        )
        .await
}

/// Applies a mutation to whichever endpoint has the webhook once the owner is locked.
struct OnWebhook<M> {
    webhook_id: WebhookId,
    seen: Option<Version>,
    mutation: M,
}

impl<M: Mutation> OwnerMutation for OnWebhook<M> {
    type Output = M::Output;
    const LOCK: Lock = Lock::Exclusive;

    async fn apply(self, node: Node, tx: &Tx, authority: &OwnerAuthority) -> Result<M::Output> {
        lock_all_endpoints(tx, authority).await?;
        let found = store::webhooks::find(tx, self.webhook_id.trim()).await?;
        let webhook = found.ok_or_else(|| webhooks::no_such_webhook(&self.webhook_id))?;
        webhook.version.require(self.seen, &webhook.id)?;
        let authority = authority
            .lock_endpoint(tx, &webhook.endpoint_id, M::LOCK)
            .await?;
        self.mutation.apply(node, tx, &authority).await
    }
}
