//! Making an endpoint, with its key and its webhook, in one transaction.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Changes, EndpointRow, Reveal, changes::queue_names};
use crate::{
    access::{Endpoint, Grant, OwnerPermit, Pauses, Terms},
    audit::Entry,
    base::{AgentId, EndpointId, Error, Result, json::is_false, random_hex, text},
    db::{Lock, Tx},
    node::Node,
    webhooks,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Vend {
    /// The agent's name, up to 128 characters
    pub name: String,
    /// The first queue, which the webhook feeds; default inbox
    pub queue: Option<String>,
    /// Further queues
    pub queues: Option<Vec<String>>,
    /// Verbs and presets; default: the 10 todo and lease verbs
    pub verbs: Option<Vec<String>>,
    #[serde(flatten)]
    pub changes: Changes,
    /// false makes no webhook
    pub webhook: Option<bool>,
    /// Make nothing if an active endpoint has this name, these queues and these verbs
    #[serde(default, skip_serializing_if = "is_false")]
    pub if_absent: bool,
    /// Check and show, but make nothing
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Vended {
    #[serde(flatten)]
    pub endpoint: EndpointRow,
    pub queue: String,
    pub mcp_url: String,
    /// Absent when nothing was made.
    #[serde(flatten)]
    pub reveal: Option<Reveal>,
    pub webhook: Option<webhooks::Minted>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub dry_run: bool,
}

pub async fn vend(node: Node, operator: OwnerPermit, args: Vend) -> Result<Vended> {
    let name = text::name(&args.name)?;
    let verbs = args
        .verbs
        .as_deref()
        .filter(|list| !list.is_empty())
        .map_or(Ok(Grant::standard()), Grant::resolve)?;
    let queues = queue_names(args.queue.iter().chain(args.queues.iter().flatten()))?;
    let mut terms = Terms {
        queues: if queues.is_empty() {
            vec!["inbox".into()]
        } else {
            queues
        },
        ..Terms::default()
    };

    let vend = async move |tx: &Tx| {
        let owner = operator.owner();
        tx.lock(&format!("{owner} agent {name}"), Lock::Exclusive);
        let now = tx.now().await?;
        args.changes
            .apply(node, tx, owner, &mut terms, verbs, now)
            .await?;
        let shown = |endpoint: &Endpoint, reveal, webhook, dry_run| Vended {
            endpoint: EndpointRow::of(endpoint, None),
            queue: endpoint.terms.queues[0].clone(),
            mcp_url: node.mcp_url(&endpoint.slug),
            reveal,
            webhook,
            dry_run,
        };
        let namesakes = Endpoint::named(tx, owner, &name).await?;
        if args.if_absent
            && let Some(existing) = as_asked(&namesakes, &terms)?
        {
            return Ok(shown(existing, None, None, false));
        }
        let endpoint = Endpoint {
            id: EndpointId::mint(),
            owner_id: owner.clone(),
            agent_id: namesakes
                .first()
                .map_or_else(AgentId::mint, |earlier| earlier.agent_id.clone()),
            slug: slug(&name),
            agent_name: name,
            terms,
            pauses: Pauses::new(),
            version: crate::base::Version::FIRST,
            created_at: now,
            revoked_at: None,
            owner_suspended: false,
            has_hooks: false,
            now,
        };
        if args.dry_run {
            return Ok(shown(&endpoint, None, None, true));
        }
        insert(tx, &endpoint).await?;
        let reveal = Reveal::mint(node, tx, &endpoint).await?;
        let mut webhook = None;
        if args.webhook != Some(false) {
            webhook =
                Some(webhooks::mint_generic(node, tx, &endpoint, &endpoint.terms.queues[0]).await?);
        }
        let vended = shown(&endpoint, Some(reveal), webhook, false);
        let permit = operator
            .permit(endpoint)
            .ok_or_else(|| Error::internal("an endpoint was vended for another owner"))?;
        Entry::new(&permit, "vend")
            .after(&permit.endpoint().terms)
            .record(tx)
            .await?;
        Ok(vended)
    };
    node.db.legacy_write(vend).await
}

/// The active namesake with these queues and verbs. That there are only others is a conflict.
fn as_asked<'a>(namesakes: &'a [Endpoint], asked: &Terms) -> Result<Option<&'a Endpoint>> {
    let differences = |has: &Terms| {
        let (missing, extra) = (asked.verbs - has.verbs, has.verbs - asked.verbs);
        let same_queues = has.queues.len() == asked.queues.len()
            && asked.queues.iter().all(|queue| has.has_queue(queue));
        [
            (!same_queues).then(|| {
                format!(
                    "has the queues {}, not {}",
                    has.queues.join(","),
                    asked.queues.join(",")
                )
            }),
            (!missing.is_empty()).then(|| format!("lacks {missing}")),
            (!extra.is_empty()).then(|| format!("also holds {extra}")),
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
    };
    let closest = namesakes
        .iter()
        .filter(|endpoint| endpoint.is_active())
        .min_by_key(|endpoint| differences(&endpoint.terms).len());
    match closest.map(|endpoint| (endpoint, differences(&endpoint.terms))) {
        Some((Endpoint { slug, .. }, differences)) if !differences.is_empty() => {
            Err(Error::conflict(format!(
                "{slug} exists but {}; change it with `switchboard endpoint edit {slug}`",
                differences.join(" and ")
            )))
        }
        _ => Ok(closest),
    }
}

fn slug(name: &str) -> String {
    let words: Vec<_> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut stem = if words.is_empty() {
        "agent".into()
    } else {
        words.join("-").to_ascii_lowercase()
    };
    stem.truncate(40);
    format!("{}-{}", stem.trim_end_matches('-'), random_hex::<4>())
}

async fn insert(tx: &Tx, endpoint: &Endpoint) -> Result<()> {
    let Endpoint {
        id,
        owner_id,
        agent_id,
        agent_name,
        slug,
        terms,
        pauses,
        created_at,
        ..
    } = endpoint;
    tx.execute(
        "INSERT INTO agents (id, owner_id, name) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        &[agent_id, owner_id, agent_name],
    )
    .await?;
    tx.execute(
        "INSERT INTO endpoints (id, owner_id, agent_id, agent_name, slug, terms, pauses, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        &[id, owner_id, agent_id, agent_name, slug, terms, pauses, created_at],
    )
    .await
    .map(drop)
}
