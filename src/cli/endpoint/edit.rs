//! `endpoint edit`.

use reqwest::Method;

use super::{difference, reach, vend::warn_of};
use crate::{
    access::Grant,
    base::json,
    cli::{
        Failure, Global, Outcome,
        api::{Answer, Api},
        out::{self, say},
        terms::{self, TermFlags},
    },
    endpoints::{Change, Edit, Edited},
};

#[derive(clap::Args)]
pub struct Flags {
    /// The endpoint's slug, id or name
    #[arg(value_name = "REF")]
    reference: String,
    /// Replace the grant with these verbs and presets
    #[arg(long, value_name = "LIST", conflicts_with_all = ["add_verbs", "drop_verbs"])]
    verbs: Vec<String>,
    /// Add these verbs and presets
    #[arg(long, value_name = "LIST")]
    add_verbs: Vec<String>,
    /// Take these verbs and presets away
    #[arg(long, value_name = "LIST")]
    drop_verbs: Vec<String>,
    /// Add a queue
    #[arg(long, value_name = "QUEUE")]
    add_queue: Vec<String>,
    /// Remove a queue that has no live todo and no webhook
    #[arg(long, value_name = "QUEUE")]
    drop_queue: Vec<String>,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    terms: TermFlags,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let request = Edit {
            verbs: terms::grant(&self.verbs)?.map(Grant::names),
            add_verbs: terms::grant(&self.add_verbs)?.map(Grant::names),
            drop_verbs: terms::grant(&self.drop_verbs)?.map(Grant::names),
            add_queues: terms::given(terms::split(&self.add_queue)),
            drop_queues: terms::given(terms::split(&self.drop_queue)),
            changes: self.terms.changes(),
            dry_run: false,
        };
        if json::text(&request) == "{}" {
            return Err(Failure::Usage(
                "name something to change; `switchboard endpoint edit --help` lists the flags"
                    .into(),
            ));
        }
        let api = Api::connect(global).await?;
        let edited: Answer<Edited> = api
            .call(
                Method::PATCH,
                &["endpoints", &self.reference],
                &Edit {
                    dry_run: self.dry_run,
                    ..request
                },
            )
            .await?;
        edited.show(describe)?;
        for change in &edited.value.changes {
            warn_about(change);
        }
        edited.value.warning.iter().for_each(out::warning);
        reach::after_narrowing(&api, &edited.value).await;
        Ok(())
    }
}

fn warn_about(
    Change {
        field,
        before,
        after,
    }: &Change,
) {
    if let Some((before, after)) =
        difference::grant(field, before).zip(difference::grant(field, after))
    {
        warn_of(after - before);
    }
}

fn describe(edited: &Edited) {
    let slug = &edited.endpoint.slug;
    if edited.changes.is_empty() {
        return say!("{slug} is already like that.");
    }
    say!(
        "{} {slug}:",
        if edited.dry_run {
            "Would change"
        } else {
            "Changed"
        }
    );
    out::facts(
        edited
            .changes
            .iter()
            .map(|c| (&*c.field, difference::of(&c.field, &c.before, &c.after))),
    );
}
