//! Creating a notify hook.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{MOST_HOOKS, described};
use crate::{
    access::{Endpoint, Permit, Verb},
    audit::Entry,
    base::{Code, Error, HookId, Result, Secret, text::entries},
    db::{Lock, Tx},
    node::Node,
    outbound::{self, Hook, Topic},
};

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreateHook {
    /// A public https URL to POST signed notices to
    pub url: Secret,
    /// Only these queues; default all
    pub queues: Option<Vec<String>>,
    /// Default todo.ready and todo.dead_lettered; also queue.stalled, verb.refused, delivery.held, delivery.refused
    pub types: Option<Vec<String>>,
    /// If a hook has this URL already, return it, without its secret
    pub if_absent: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreatedHook {
    pub hook_id: HookId,
    pub url: Secret,
    pub queues: Vec<String>,
    pub types: Vec<Topic>,
    pub enabled: bool,
    /// Only when the hook is new.
    pub signing_secret: Option<Secret>,
}

pub async fn create_notify_hook(
    node: Node,
    permit: Permit,
    args: CreateHook,
) -> Result<CreatedHook> {
    let types = Topic::resolve(&args.types.unwrap_or_default())?;
    let target = outbound::check_target(node, args.url.expose()).await?;
    let (origin, url) = (
        outbound::origin(&target),
        Secret::from(String::from(target)),
    );
    let create = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Exclusive).await?;
        let endpoint = permit.endpoint();
        endpoint.require_active()?;
        let queues = own_queues(endpoint, &args.queues.unwrap_or_default())?;
        let hooks = Hook::all(tx, &endpoint.id).await?;
        if args.if_absent == Some(true)
            && let Some(hook) = the_same(node, &hooks, &url, &queues, &types)?
        {
            let (hook_id, enabled) = (hook.id.clone(), hook.disabled_reason.is_none());
            return Ok(CreatedHook {
                hook_id,
                url,
                queues,
                types,
                enabled,
                signing_secret: None,
            });
        }
        if hooks.len() >= MOST_HOOKS {
            return Err(Code::CeilingExceeded.because(format!(
                "{} has {MOST_HOOKS} notify hooks, which is the most; delete one",
                endpoint.slug
            )));
        }
        let (id, secret) = (HookId::mint(), Secret::mint_signing());
        let (sealed_url, sealed_secret) = (node.vault.seal(&url), node.vault.seal(&secret));
        tx.execute(
            "INSERT INTO hooks (id, endpoint_id, sealed_url, origin, queues, topics, sealed_secret, created_by, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            &[&id, &endpoint.id, &sealed_url, &origin, &queues, &types, &sealed_secret, &permit.actor(), &endpoint.now],
        )
        .await?;
        let entry = Entry::new(&permit, Verb::CreateNotifyHook.name());
        entry
            .after(&described(&id, &origin, &queues, &types))
            .record(tx)
            .await?;
        Ok(CreatedHook {
            hook_id: id,
            url,
            queues,
            types,
            enabled: true,
            signing_secret: Some(secret),
        })
    };
    node.db.legacy_write(create).await
}

fn own_queues(endpoint: &Endpoint, lists: &[String]) -> Result<Vec<String>> {
    let queues = entries(lists)
        .map(|name| endpoint.queue(Some(name)))
        .collect::<Result<BTreeSet<_>>>()?;
    if queues.is_empty() && !lists.is_empty() {
        return Err(Error::invalid(
            "queues names nothing; leave it out for all of them",
        ));
    }
    Ok(queues.into_iter().collect())
}

/// The hook that is already as asked. One that has the URL and differs is a conflict.
fn the_same<'a>(
    node: Node,
    hooks: &'a [Hook],
    url: &Secret,
    queues: &[String],
    types: &[Topic],
) -> Result<Option<&'a Hook>> {
    let mut differing = None;
    for hook in hooks {
        if node.vault.open(&hook.sealed_url)?.expose() == url.expose() {
            if hook.queues == queues && hook.topics == types {
                return Ok(Some(hook));
            }
            differing = Some(hook);
        }
    }
    let Some(Hook {
        id, topics, queues, ..
    }) = differing
    else {
        return Ok(None);
    };
    let queues = if queues.is_empty() {
        "every queue".into()
    } else {
        queues.join(", ")
    };
    Err(Error::conflict(format!(
        "{id} has this URL, but for {} on {queues}; ask for those, or delete it first",
        Topic::names(topics).join(", ")
    )))
}
