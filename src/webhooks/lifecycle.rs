//! Making a webhook, changing its URL and secret, and deleting it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{
    list::{Ceiling, WebhookRow},
    record::{Origin, Webhook, WebhookRef},
    routes,
    trust::TrustedActors,
};
use crate::{
    access::{Endpoint, Permit, Verb},
    audit::{self, Entry},
    base::{Code, Error, Result, Secret, Span, WebhookId, json::is_false, random_hex, text::count},
    db::{Lock, Reader, Tx, sql},
    events::TrustMode,
    node::Node,
    sources::Source,
};

const LONGEST_GRACE: Span = Span::days(7);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CreateWebhook {
    /// Who sends to it, which decides how deliveries are verified
    pub source_type: Source,
    /// Where deliveries go when no rule matches; default: the endpoint's first queue
    pub target_queue: Option<String>,
    /// For github, gitea, gitlab and cairn; without it every delivery is held
    pub trusted_actors: Option<TrustedActors>,
    /// The sender's secret, where the sender makes it
    pub signing_secret: Option<Secret>,
    /// Make nothing if the endpoint has a webhook with this source and queue
    #[serde(default, skip_serializing_if = "is_false")]
    pub if_absent: bool,
}

/// A webhook, with the secret that was just minted for it.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Revealed {
    #[serde(flatten)]
    pub webhook: WebhookRow,
    pub signing_secret: Option<Secret>,
    /// `if_absent` found it, and nothing was made.
    #[serde(default, skip_serializing_if = "is_false")]
    pub existed: bool,
}

pub async fn create_webhook(node: Node, permit: Permit, args: CreateWebhook) -> Result<Revealed> {
    let source = args.source_type;
    let trust = args
        .trusted_actors
        .map(|trust| trust.checked(source))
        .transpose()?;
    let brought = args
        .signing_secret
        .map(|secret| checked_secret(source, &secret))
        .transpose()?;
    let create = async move |tx: &Tx| {
        let permit = permit.hold(tx, Lock::Exclusive).await?;
        let (endpoint, by_endpoint) = (permit.endpoint(), permit.caller().is_some());
        endpoint.require_active()?;
        let queue = endpoint.queue(args.target_queue.as_deref())?;
        if args.if_absent
            && let Some(id) = as_asked(
                node,
                tx,
                endpoint,
                (source, &queue),
                trust.as_ref(),
                brought.as_ref(),
            )
            .await?
        {
            return Ok(Revealed {
                webhook: WebhookRow::load(node, tx, &id).await?,
                signing_secret: None,
                existed: true,
            });
        }
        if by_endpoint {
            check_ceiling(tx, endpoint, source).await?;
        }
        let mut webhook = Webhook::new(
            WebhookId::mint(),
            endpoint.owner_id.clone(),
            endpoint.id.clone(),
            source,
            queue,
        );
        webhook.trust = trust.or(webhook.trust);
        if brought.is_some() {
            webhook.secret_origin = Origin::Provider;
        }
        insert(tx, &webhook, &permit.actor(), by_endpoint).await?;
        let revealed = new_key(node, tx, &webhook, brought).await?;
        Entry::new(&permit, Verb::CreateWebhook)
            .after(&described(&webhook))
            .record(tx)
            .await?;
        Ok(revealed)
    };
    node.db.legacy_write(create).await
}

/// Pasted secrets and files bring spaces and line ends with them.
fn checked_secret(source: Source, secret: &Secret) -> Result<Secret> {
    let secret = Secret::from(secret.expose().trim().to_owned());
    source.check_secret(&secret).map(|()| secret)
}

/// The oldest webhook with this source and queue. That it lacks what else was asked for is a conflict.
async fn as_asked(
    node: Node,
    reader: &Reader,
    endpoint: &Endpoint,
    (source, queue): (Source, &str),
    trust: Option<&TrustedActors>,
    secret: Option<&Secret>,
) -> Result<Option<WebhookId>> {
    let alike = sql!(
        "SELECT {} FROM webhooks WHERE endpoint_id = $1 AND source = $2 AND target_queue = $3 ORDER BY id LIMIT 1",
        Webhook::COLUMNS
    );
    let Some(found) = reader
        .optional::<Webhook>(alike, &[&endpoint.id, &source, &queue])
        .await?
    else {
        return Ok(None);
    };
    let id = found.id;
    if let Some((has, _)) = found
        .trust
        .as_ref()
        .zip(trust)
        .filter(|(has, asked)| !has.covers(asked))
    {
        return Err(Error::conflict(format!(
            "{id} exists but trusts {has}; change that with `switchboard webhook trust {id}`"
        )));
    }
    if secret.is_some()
        && secret.map(Secret::hash)
            != current_secret(node, reader, &id)
                .await?
                .map(|has| has.hash())
    {
        return Err(Error::conflict(format!(
            "{id} exists but not with this secret; set it with `switchboard webhook secret {id} --secret-file FILE`"
        )));
    }
    Ok(Some(id))
}

async fn check_ceiling(reader: &Reader, endpoint: &Endpoint, source: Source) -> Result<()> {
    let Ceiling {
        max,
        used,
        allowed_source_types,
        ..
    } = Ceiling::of(reader, endpoint).await?;
    let edit = format!("switchboard endpoint edit {}", endpoint.slug);
    if !allowed_source_types.contains(&source) {
        let wider: Vec<_> = allowed_source_types
            .iter()
            .chain([&source])
            .map(Source::to_string)
            .collect();
        return Err(Code::ForbiddenSourceType.because(format!(
            "this endpoint may not create {source} webhooks; the operator can allow it with `{edit} --source-types {}`",
            wider.join(",")
        )));
    }
    if used >= max {
        return Err(Code::CeilingExceeded.because(format!(
            "this endpoint may create {} and has made {used}; delete one, or the operator can run `{edit} --webhook-max {}`",
            count(max, "webhook"),
            used + 1
        )));
    }
    Ok(())
}

async fn insert(tx: &Tx, webhook: &Webhook, made_by: &str, in_ceiling: bool) -> Result<()> {
    let Webhook {
        id,
        owner_id,
        endpoint_id,
        source,
        target_queue,
        secret_origin,
        trust,
        rules,
    } = webhook;
    tx.execute(
        "INSERT INTO webhooks (id, owner_id, endpoint_id, source, target_queue, secret_origin, trust, rules, made_by, in_ceiling, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, now_ms())",
        &[id, owner_id, endpoint_id, source, target_queue, secret_origin, trust, rules, &made_by, &in_ceiling],
    )
    .await
    .map(drop)
}

/// Gives the webhook a URL, paired with a new secret if its secrets are ours, and else with `theirs`.
async fn new_key(
    node: Node,
    tx: &Tx,
    webhook: &Webhook,
    theirs: Option<Secret>,
) -> Result<Revealed> {
    let minted = (webhook.secret_origin == Origin::Minted).then(Secret::mint_signing);
    insert_key(node, tx, &webhook.id, minted.as_ref().or(theirs.as_ref())).await?;
    Ok(Revealed {
        webhook: WebhookRow::load(node, tx, &webhook.id).await?,
        signing_secret: minted,
        existed: false,
    })
}

async fn insert_key(
    node: Node,
    tx: &Tx,
    id: &WebhookId,
    secret: Option<&Secret>,
) -> Result<Secret> {
    let token = Secret::from(random_hex::<16>());
    let sealed_secret = secret.map(|secret| node.vault.seal(secret));
    tx.execute(
        "INSERT INTO ingest_keys (token_hash, webhook_id, sealed_token, sealed_secret) VALUES ($1, $2, $3, $4)",
        &[&token.hash(), id, &node.vault.seal(&token), &sealed_secret],
    )
    .await?;
    Ok(token)
}

async fn current_secret(node: Node, reader: &Reader, id: &WebhookId) -> Result<Option<Secret>> {
    let current =
        "SELECT sealed_secret FROM ingest_keys WHERE webhook_id = $1 AND expires_at IS NULL";
    reader
        .one::<Option<Vec<u8>>>(current, &[id])
        .await?
        .map(|sealed| node.vault.open(&sealed))
        .transpose()
}

/// For history.
fn described(webhook: &Webhook) -> Value {
    let Webhook {
        id,
        source,
        target_queue,
        secret_origin,
        trust,
        ..
    } = webhook;
    json!({
        "webhook_id": id, "source_type": source, "target_queue": target_queue, "secret_origin": secret_origin,
        "trusted_actors": trust,
    })
}

/// The webhook that comes with a vended endpoint.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Minted {
    pub webhook_id: WebhookId,
    pub ingest_url: Secret,
    pub trust_mode: TrustMode,
}

pub async fn mint_generic(node: Node, tx: &Tx, endpoint: &Endpoint, queue: &str) -> Result<Minted> {
    let webhook = Webhook::new(
        WebhookId::mint(),
        endpoint.owner_id.clone(),
        endpoint.id.clone(),
        Source::Generic,
        queue.into(),
    );
    insert(tx, &webhook, "operator", false).await?;
    let ingest_url = node.ingest_url(&insert_key(node, tx, &webhook.id, None).await?);
    Ok(Minted {
        trust_mode: webhook.trust_mode(),
        webhook_id: webhook.id,
        ingest_url,
    })
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RotateWebhook {
    /// The webhook's id
    pub webhook_id: WebhookId,
    /// How long earlier URLs and their secrets still work; default 0, at most 604800
    pub grace_seconds: Option<i64>,
}

pub async fn rotate_webhook(node: Node, permit: Permit, args: RotateWebhook) -> Result<Revealed> {
    let grace = Span(args.grace_seconds.unwrap_or(0));
    if !(Span(0)..=LONGEST_GRACE).contains(&grace) {
        return Err(Error::invalid(format!(
            "grace_seconds must be from 0 to {} ({LONGEST_GRACE})",
            LONGEST_GRACE.0
        )));
    }
    let rotate = async move |tx: &Tx| {
        let webhook = Webhook::hold(tx, &permit, &args.webhook_id, Lock::Shared).await?;
        let (id, now) = (&webhook.id, tx.now().await?);
        let theirs = current_secret(node, tx, id).await?;
        let shorten = "UPDATE ingest_keys SET expires_at = $2 WHERE webhook_id = $1 AND (expires_at IS NULL OR expires_at > $2)";
        tx.execute(shorten, &[id, &(now + grace)]).await?;
        tx.execute(
            "DELETE FROM ingest_keys WHERE webhook_id = $1 AND expires_at <= $2",
            &[id, &now],
        )
        .await?;
        tx.execute(
            "UPDATE webhooks SET rotated_at = $2 WHERE id = $1",
            &[id, &now],
        )
        .await?;
        let after = json!({"webhook_id": id, "grace_seconds": grace.0});
        Entry::new(&permit, Verb::RotateWebhook)
            .after(&after)
            .record(tx)
            .await?;
        new_key(node, tx, &webhook, theirs).await
    };
    node.db.legacy_write(rotate).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetSecret {
    pub webhook_id: WebhookId,
    /// The secret that the sender signs with
    pub signing_secret: Secret,
}

pub async fn set_secret(node: Node, permit: Permit, args: SetSecret) -> Result<WebhookRow> {
    let set = async move |tx: &Tx| {
        let old = Webhook::hold(tx, &permit, &args.webhook_id, Lock::Shared).await?;
        let sealed = node
            .vault
            .seal(&checked_secret(old.source, &args.signing_secret)?);
        let set = "UPDATE ingest_keys SET sealed_secret = $2
            WHERE webhook_id = $1 AND (expires_at IS NULL OR sealed_secret IS NULL)";
        tx.execute(set, &[&old.id, &sealed]).await?;
        let new = Webhook {
            secret_origin: Origin::Provider,
            ..old.clone()
        };
        new.save(tx).await?;
        Entry::new(&permit, "set_webhook_secret")
            .before(&described(&old))
            .after(&described(&new))
            .record(tx)
            .await?;
        WebhookRow::load(node, tx, &new.id).await
    };
    node.db.legacy_write(set).await
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DeletedWebhook {
    pub webhook_id: WebhookId,
    pub deleted: bool,
}

pub async fn delete_webhook(
    node: Node,
    permit: Permit,
    args: WebhookRef,
) -> Result<DeletedWebhook> {
    audit::flush(node).await?;
    let delete = async move |tx: &Tx| {
        let webhook = Webhook::hold(tx, &permit, &args.webhook_id, Lock::Exclusive).await?;
        let (id, mut before) = (&webhook.id, described(&webhook));
        before["rules"] = json!(webhook.rules);
        before["routes"] = json!(routes::of(tx, id).await?);
        let strand = "UPDATE holds SET endpoint_id = $2, queue = $3 WHERE webhook_id = $1";
        tx.execute(strand, &[id, &webhook.endpoint_id, &webhook.target_queue])
            .await?;
        tx.execute("DELETE FROM webhooks WHERE id = $1", &[id])
            .await?;
        Entry::new(&permit, Verb::DeleteWebhook)
            .before(&before)
            .record(tx)
            .await?;
        audit::forget(tx, id).await?;
        Ok(DeletedWebhook {
            webhook_id: webhook.id,
            deleted: true,
        })
    };
    node.db.legacy_write(delete).await
}
