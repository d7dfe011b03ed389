//! `webhook …` and `quarantine …`.

mod lifecycle;
pub mod quarantine;
mod routes;
mod rules;
mod show;
mod trust;

use super::{
    Failure, Global, Outcome,
    api::{Answer, Api},
};
use crate::{
    base::{WebhookId, json::Nothing},
    webhooks::OwnWebhooks,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List webhooks, newest first
    List,
    /// Show a webhook's URL, trust, routes, rules and refusals
    Show(Named),
    /// Make a webhook that feeds an endpoint
    Create(lifecycle::Create),
    /// Replace a webhook's URL and, if Switchboard made it, its secret
    Rotate(lifecycle::Rotate),
    /// Delete a webhook; its events, todos and held deliveries stay
    Delete(lifecycle::Delete),
    /// Set the secret that the sender signs with
    Secret(lifecycle::SetSecret),
    /// Say whose deliveries may become work
    Trust(trust::Flags),
    /// Get, set and test the rules that route deliveries
    #[command(subcommand)]
    Rules(rules::Command),
    /// Feed other endpoints from a webhook
    #[command(subcommand)]
    Route(routes::Command),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        match self {
            Self::List => api.get(&["webhooks"], &Nothing {}).await?.show(show::list),
            Self::Show(webhook) => show::show(&api, &webhook.id(&api).await?).await,
            Self::Create(flags) => flags.run(&api).await,
            Self::Rotate(flags) => flags.run(&api).await,
            Self::Delete(flags) => flags.run(&api).await,
            Self::Secret(flags) => flags.run(&api).await,
            Self::Trust(flags) => flags.run(&api).await,
            Self::Rules(command) => command.run(&api).await,
            Self::Route(command) => command.run(&api).await,
        }
    }
}

#[derive(clap::Args)]
pub struct Named {
    /// The webhook's id, or an endpoint that has just one webhook
    #[arg(value_name = "ID")]
    pub webhook: String,
}

impl Named {
    /// For a `--webhook` flag that may be left out.
    pub async fn id_if_any(webhook: Option<String>, api: &Api) -> Outcome<Option<WebhookId>> {
        let Some(webhook) = webhook else {
            return Ok(None);
        };
        Self { webhook }.id(api).await.map(Some)
    }

    pub async fn id(&self, api: &Api) -> Outcome<WebhookId> {
        let reference = self.webhook.trim();
        if reference.starts_with("wh_") {
            return Ok(reference.to_owned().into());
        }
        let own: Answer<OwnWebhooks> = api
            .get(&["endpoints", reference, "webhooks"], &Nothing {})
            .await?;
        match own.value.webhooks.as_slice() {
            [only] => Ok(only.webhook_id.clone()),
            [] => Err(Failure::refused(format!(
                "{reference} has no webhook; `switchboard webhook list` shows them all"
            ))),
            several => {
                let ids: Vec<_> = several
                    .iter()
                    .map(|row| format!("{} ({})", row.webhook_id, row.source_type))
                    .collect();
                Err(Failure::refused(format!(
                    "{reference} has several webhooks; use an id: {}",
                    ids.join(", ")
                )))
            }
        }
    }
}
