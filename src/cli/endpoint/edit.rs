//! `endpoint edit`.

use super::{difference, leftovers, reveal::print_warnings};
use crate::{
    access::Grant,
    api::routes,
    base::{Version, json},
    cli::{
        Failure, Global, Outcome,
        api::Api,
        out::{self, say},
        terms::{self, TermFlags},
    },
    endpoints::{Edit, Edited},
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
    /// Put these queues first; the first is used where none is named
    #[arg(long, value_name = "LIST")]
    queue_order: Vec<String>,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Change nothing unless the endpoint still has this version, which --dry-run prints
    #[arg(long, value_name = "N")]
    if_version: Option<i64>,
    #[command(flatten)]
    terms: TermFlags,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        terms::warn_of_bare_lifetime(self.terms.typed_lifetime.as_deref());
        let mut request = Edit {
            verbs: terms::grant(&self.verbs)?.map(Grant::names),
            add_verbs: terms::grant(&self.add_verbs)?.map(Grant::names),
            drop_verbs: terms::grant(&self.drop_verbs)?.map(Grant::names),
            add_queues: terms::given(terms::split(&self.add_queue)),
            drop_queues: terms::given(terms::split(&self.drop_queue)),
            queue_order: terms::given(terms::split(&self.queue_order)),
            changes: self.terms.changes,
            ..Edit::default()
        };
        if json::value(&request) == json::value(&Edit::default()) {
            return Err(Failure::Usage(
                "name something to change; `switchboard endpoint edit --help` lists the flags"
                    .into(),
            ));
        }
        request.dry_run = self.dry_run;
        request.if_version = self.if_version.map(Version);

        let api = Api::connect(global).await?;
        let answer = api
            .send_for(routes::EDIT_ENDPOINT, &self.reference, &request)
            .await?;
        answer.show(print_changes)?;

        let edited = &answer.value;
        let gained_verbs = edited.endpoint.terms.verbs - difference::grant_before(edited);
        print_warnings(
            gained_verbs,
            &edited.endpoint.terms,
            edited.warning.as_deref(),
        );
        leftovers::print_after_edit(&api, edited).await;
        Ok(())
    }
}

fn print_changes(edited: &Edited) {
    let slug = &edited.endpoint.slug;
    if edited.changes.is_empty() {
        say!("{slug} is already like that.");
        return;
    }
    if edited.dry_run {
        say!("Would change {slug}:");
    } else {
        say!("Changed {slug}:");
    }
    out::facts(edited.changes.iter().map(|change| {
        let words = difference::of_field(&change.field, &change.before, &change.after);
        (change.field.as_str(), words)
    }));
    if edited.dry_run {
        say!(
            "\nTo make just this change, replace --dry-run with --if-version {}",
            edited.endpoint.version
        );
    }
}
