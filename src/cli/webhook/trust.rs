//! `webhook trust`.

use super::{named::Named, print};
use crate::{
    api::routes,
    base::text::quoted,
    cli::{
        Outcome,
        api::Api,
        out::{self, say},
        terms::split,
    },
    sources::Source,
    webhooks::{ChangeTrust, Match, PutTrustedActors, TrustedActors},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
#[command(override_usage = "switchboard webhook trust <ID> \
    <NAMES|--add <NAMES>|--remove <NAMES>|--match <WHO>|--allow-unnamed|--all|--none>")]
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
    /// For a forge: also let through events that name nobody, such as a GitLab release
    #[arg(long, group = "change", conflicts_with_all = ["no_allow_unnamed", "all"])]
    allow_unnamed: bool,
    /// Hold those events again
    #[arg(long, group = "change", conflicts_with = "all")]
    no_allow_unnamed: bool,
    /// Trust everyone
    #[arg(
        long,
        alias = "trust-all",
        group = "change",
        conflicts_with_all = ["names", "add", "remove", "matching"]
    )]
    all: bool,
    /// Trust nobody
    #[arg(
        long,
        alias = "clear",
        group = "change",
        conflicts_with_all = ["names", "add", "remove", "all"]
    )]
    none: bool,
}

impl Flags {
    pub async fn run(self, api: &Api) -> Outcome {
        let webhook = self.webhook.reference(api).await?;
        let row = api.send(routes::GET_WEBHOOK, &webhook).await?.value;
        let id = row.webhook_id;
        let old = row.trusted_actors.unwrap_or_default();
        for name in split(&self.remove) {
            if !old.allow_all && !old.has(&name) {
                out::warning(format!("{} was not on the list.", quoted(&name)));
            }
        }

        let answer = match self.whole_list(row.source_type, &old) {
            Some(trusted_actors) => {
                let request = PutTrustedActors {
                    webhook_id: id.clone(),
                    trusted_actors,
                    if_version: None,
                };
                api.send(routes::SET_TRUSTED_ACTORS, &request).await?
            }
            None => {
                let request = ChangeTrust {
                    webhook_id: id.clone(),
                    add: split(&self.add),
                    remove: split(&self.remove),
                    matching: self.matching,
                    allow_unnamed: self.unnamed_setting(),
                    if_version: None,
                };
                api.send(routes::CHANGE_TRUSTED_ACTORS, &request).await?
            }
        };

        print::warning(&answer.value.warning);
        answer.show(|trust| {
            say!("{id} trusts {}.", trust.trusted_actors);
            if trust.trusted_actors != old {
                say!("Before, it trusted {old}.");
            }
            if row.quarantined > 0 {
                say!("What is held stays held; see `switchboard quarantine list --webhook {id}`.");
            }
        })
    }

    /// The list that replaces `old`, or `None` if the flags edit it in place. New names keep the
    /// old list's other settings, but `--none` lets nothing through.
    fn whole_list(&self, source: Source, old: &TrustedActors) -> Option<TrustedActors> {
        if self.all {
            return Some(TrustedActors::everyone());
        }
        if self.names.is_empty() && !self.none {
            return None;
        }
        let matching = self.matching.or(old.matching);
        let mut list = TrustedActors::named(source, split(&self.names), matching);
        let kept_setting = old.allow_unnamed && !self.none;
        list.allow_unnamed = self.unnamed_setting().unwrap_or(kept_setting);
        Some(list)
    }

    fn unnamed_setting(&self) -> Option<bool> {
        if self.allow_unnamed || self.no_allow_unnamed {
            return Some(self.allow_unnamed);
        }
        None
    }
}
