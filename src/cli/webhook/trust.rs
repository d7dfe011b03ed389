//! `webhook trust`.

use reqwest::Method;

use super::Named;
use crate::{
    base::{json::Nothing, text::quoted},
    cli::{
        Outcome,
        api::{Answer, Api},
        out::{self, say},
        terms::split,
    },
    webhooks::{
        WebhookRow,
        trust::{ChangeTrust, Match, Trust, TrustedActors},
    },
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
#[command(
    override_usage = "switchboard webhook trust <ID> <NAMES|--add <NAMES>|--remove <NAMES>|--match <WHO>|--all|--none>"
)]
pub struct Flags {
    #[command(flatten)]
    webhook: Named,
    /// The whole list: logins, or cairn's actor ids
    #[arg(group = "change", conflicts_with_all = ["add", "remove"])]
    names: Vec<String>,
    /// Add these to the list
    #[arg(long, value_name = "NAMES", group = "change")]
    add: Vec<String>,
    /// Take these off the list
    #[arg(long, value_name = "NAMES", group = "change")]
    remove: Vec<String>,
    /// Who must be on the list
    #[arg(
        long = "match",
        value_name = "WHO",
        ignore_case = true,
        group = "change"
    )]
    matching: Option<Match>,
    /// Trust everyone
    #[arg(long, alias = "trust-all", group = "change", conflicts_with_all = ["names", "add", "remove", "matching"])]
    all: bool,
    /// Trust nobody
    #[arg(long, alias = "clear", group = "change", conflicts_with_all = ["names", "add", "remove", "all"])]
    none: bool,
}

pub fn everyone() -> TrustedActors {
    TrustedActors {
        allow_all: true,
        ..TrustedActors::default()
    }
}

impl Flags {
    pub async fn run(self, api: &Api) -> Outcome {
        let id = self.webhook.id(api).await?;
        let row: WebhookRow = api.get(&["webhooks", &id], &Nothing {}).await?.value;
        let old = row.trusted_actors.unwrap_or_default();
        let (path, add, remove) = (
            ["webhooks", &id, "trusted-actors"],
            split(&self.add),
            split(&self.remove),
        );
        for gone in remove
            .iter()
            .filter(|gone| !old.allow_all && !old.has(gone))
        {
            out::warning(format!("{} was not on the list.", quoted(gone)));
        }
        let set: Answer<Trust> = if self.all {
            api.call(Method::PUT, &path, &everyone()).await?
        } else if self.none || !self.names.is_empty() {
            let new = TrustedActors::named(
                row.source_type,
                split(&self.names),
                self.matching.or(old.matching),
            );
            api.call(Method::PUT, &path, &new).await?
        } else {
            let change = ChangeTrust {
                webhook_id: id.clone(),
                add,
                remove,
                matching: self.matching,
            };
            api.call(Method::PATCH, &path, &change).await?
        };
        set.value.warning.iter().for_each(out::warning);
        set.show(|set| {
            say!("{id} trusts {}.", set.trusted_actors);
            if set.trusted_actors != old {
                say!("Before, it trusted {old}.");
            }
            if row.quarantined > 0 {
                say!("What is held stays held; see `switchboard quarantine list --webhook {id}`.");
            }
        })
    }
}
