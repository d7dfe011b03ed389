//! Making a webhook's hooks on the forge, one for each repository that its link names.

use super::store::{self, InstalledHook};
use crate::{
    access::{Authority, Mutation, Permit},
    audit::Entry,
    base::{ConnectionId, Error, Fix, Result, WebhookId, sha256},
    connections::{Connection, Link},
    db::{Lock, Reader, Tx},
    forge::{Need, NewHook, Repo},
    node::Node,
    webhooks::{self, Webhook, store::ingest_keys},
};

/// Refuses unless the connection may manage the hooks of every named repository.
pub(super) async fn require_may_install(
    node: Node,
    connection: &Connection,
    link: &Link,
) -> Result<()> {
    let client = connection.client(node)?;
    for repo in link.named_repos() {
        let asked = client.missing_permissions(&repo, Need::ManageHooks).await;
        let missing = asked.map_err(|trouble| Error::from(trouble).in_field(&repo))?;
        if !missing.is_empty() {
            return Err(Error::invalid(format!(
                "installing a hook needs admin rights on {repo}, and the connection {} lacks {}; \
                 grant that, or link without installing and add the hook by hand",
                connection.name,
                missing.join(", ")
            )));
        }
    }
    Ok(())
}

/// Makes or updates the hooks, if the webhook's link asks for that, and returns their repositories.
/// It is harmless to repeat.
pub async fn install_hooks(node: Node, permit: &Permit, id: &WebhookId) -> Result<Vec<String>> {
    let webhook = webhooks::find_webhook(node, permit, id).await?;
    let Some(link) = webhook.link.as_ref().filter(|link| link.install) else {
        return Ok(Vec::new());
    };
    let read = async |reader: &Reader| Installation::load(node, reader, &webhook, link).await;
    let installation = node.db.read_by_key(read).await?;
    let client = installation.connection.client(node)?;

    let mut installed = Vec::new();
    for repo in link.named_repos() {
        let hook = NewHook {
            replaces: installation
                .earlier_on(&repo)
                .map(|earlier| earlier.hook_id),
            ..installation.hook.clone()
        };
        let hook_id = client.install_hook(&repo, &hook).await.map_err(|trouble| {
            let mut error = Error::from(trouble);
            error.cause = format!(
                "the link is saved, but {repo} has no hook yet: {}",
                error.cause
            );
            error.with_fix(Fix::new("mend that, and link again"))
        })?;
        let record = HookRecord {
            webhook_id: webhook.id.clone(),
            connection_id: installation.connection.id.clone(),
            hook: InstalledHook {
                repo: repo.to_string().to_ascii_lowercase(),
                hook_id,
                key_hash: installation.key_hash(),
            },
        };
        if installation.earlier_on(&repo) != Some(&record.hook) {
            permit.run(node, record).await?;
        }
        installed.push(repo.to_string());
    }
    Ok(installed)
}

/// The repositories that should have an installed hook, and have none with the webhook's present
/// URL and secret.
pub async fn repos_without_hook(
    node: Node,
    reader: &Reader,
    webhook: &Webhook,
) -> Result<Vec<Repo>> {
    let Some(link) = webhook.link.as_ref().filter(|link| link.install) else {
        return Ok(Vec::new());
    };
    let installation = Installation::load(node, reader, webhook, link).await?;
    let key_hash = installation.key_hash();
    let lacks_hook = |repo: &Repo| {
        let earlier = installation.earlier_on(repo);
        earlier.is_none_or(|earlier| earlier.key_hash != key_hash)
    };
    Ok(link.named_repos().filter(lacks_hook).collect())
}

struct Installation {
    connection: Connection,
    hook: NewHook,
    earlier: Vec<InstalledHook>,
}

impl Installation {
    async fn load(node: Node, reader: &Reader, webhook: &Webhook, link: &Link) -> Result<Self> {
        let token = ingest_keys::current_token(reader, &node.vault, &webhook.id).await?;
        let secret = ingest_keys::current_secret(reader, &node.vault, &webhook.id).await?;
        let Some(secret) = secret else {
            let fix = Fix::new("set it")
                .command(format!("webhook secret {}", webhook.id))
                .page(format!("/webhooks/{}#secret", webhook.id));
            return Err(Error::conflict("the webhook has no signing secret yet").with_fix(fix));
        };
        let connection = Connection::named(reader, &webhook.owner_id, &link.connection).await?;
        Ok(Self {
            earlier: store::installed_hooks(reader, &webhook.id, &connection.id).await?,
            connection,
            hook: NewHook {
                url: node.ingest_url(&token),
                secret,
                replaces: None,
            },
        })
    }

    fn earlier_on(&self, repo: &Repo) -> Option<&InstalledHook> {
        let name = repo.to_string();
        let mut earlier = self.earlier.iter();
        earlier.find(|hook| hook.repo.eq_ignore_ascii_case(&name))
    }

    /// The URL holds a random token, so the hash is no help in guessing the secret.
    fn key_hash(&self) -> Vec<u8> {
        sha256(format!(
            "{} {}",
            self.hook.url.expose(),
            self.hook.secret.expose()
        ))
    }
}

struct HookRecord {
    webhook_id: WebhookId,
    connection_id: ConnectionId,
    hook: InstalledHook,
}

impl Mutation for HookRecord {
    type Output = ();
    const LOCK: Lock = Lock::Shared;

    async fn apply(self, _: Node, tx: &Tx, authority: &Authority) -> Result<()> {
        store::save_hook(tx, &self.webhook_id, &self.connection_id, &self.hook).await?;
        let after = serde_json::json!({
            "webhook_id": self.webhook_id,
            "repo": self.hook.repo,
            "hook_id": self.hook.hook_id,
        });
        Entry::new(authority, "install_hook")
            .after(&after)
            .record(tx)
            .await
    }
}
