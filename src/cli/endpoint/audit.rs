//! `endpoint audit`.

use reqwest::Method;

use super::reach;
use crate::{
    access::Grant,
    base::{Span, Time, text::count},
    cli::{
        Failure, Global, Outcome,
        api::{Answer, Api},
        out::{self, Consent, say},
        terms,
    },
    endpoints::{
        Edit, Edited,
        usage::{Audit, Audited, Usage, VerbUse},
    },
};

#[derive(clap::Args)]
pub struct Flags {
    /// The endpoint's slug, id or name [default: every active endpoint]
    #[arg(value_name = "REF")]
    reference: Option<String>,
    /// How far back to look [default: 30d]
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    since: Option<Span>,
    /// Narrow each grant to its suggestion. This never adds a verb
    #[arg(long, conflicts_with = "check")]
    apply: bool,
    /// Exit 1 if a grant holds more than its suggestion
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let request = Audit {
            endpoint: self.reference.clone(),
            since: self.since,
        };
        let audited: Answer<Audited> = api.get(&["audit"], &request).await?;
        let endpoints = &audited.value.endpoints;
        let wide: Vec<_> = endpoints
            .iter()
            .filter(|usage| !usage.surplus().is_empty())
            .collect();
        if !global.json {
            self.report(endpoints);
        }
        if self.apply && !wide.is_empty() {
            self.consent.ask(&format!(
                "Narrow {} as suggested?",
                count(wide.len(), "endpoint")
            ))?;
            let mut outcome = Ok(());
            for usage in wide {
                // One endpoint that has since been revoked must not leave the others wide.
                if let Err(failure) = narrow(&api, usage).await {
                    out::warn(&format!(
                        "error: {} was not narrowed: {failure}",
                        usage.slug
                    ));
                    outcome = Err(Failure::Found);
                }
            }
            return audited.show(|_| ()).and(outcome);
        }
        audited.show(|_| match wide.len() {
            _ if endpoints.is_empty() => {
                say!("No active endpoints. Make one with `switchboard endpoint vend NAME`.")
            }
            0 => say!("Nothing to narrow."),
            n => say!(
                "To narrow {}:\n\n    {}",
                count(n, "endpoint"),
                self.apply_command()
            ),
        })?;
        if self.check && !wide.is_empty() {
            Err(Failure::Found)
        } else {
            Ok(())
        }
    }

    fn apply_command(&self) -> String {
        let endpoint = out::or_blank(
            self.reference
                .as_deref()
                .map(|reference| format!(" {}", out::shell_word(reference))),
        );
        let since = out::or_blank(self.since.map(|span| format!(" --since {span}")));
        format!("switchboard endpoint audit{endpoint}{since} --apply")
    }

    fn report(&self, endpoints: &[Usage]) {
        for usage in endpoints {
            let (slug, surplus) = (&usage.slug, usage.surplus());
            let used: Grant = usage
                .verbs
                .iter()
                .filter(|v| v.granted && v.calls > 0)
                .map(|v| v.verb)
                .collect();
            let (held, since) = (usage.held().headline(), out::when(usage.observed_since));
            say!(
                "{slug} holds {held} and has used {} since {since}.",
                used.len()
            );
            if self.reference.is_some() {
                say!("");
                out::table(
                    ["VERB", "HELD", "CALLS", "LAST USED", "REFUSED"],
                    usage.verbs.iter().map(row),
                    "",
                );
                say!("");
            }
            match &usage.note {
                Some(note) => say!("  Note: {note}."),
                None if surplus.is_empty() => say!("  Its grant fits its use."),
                None => {
                    say!(
                        "  Suggested: {}, without {}",
                        usage.suggested_verbs.headline(),
                        surplus.names().join(", ")
                    )
                }
            }
            usage.refusals().for_each(refusal);
            if usage.refusals().next().is_some() {
                say!("  A call that you did not expect may be an injection. See who made it:");
                say!("    switchboard endpoint history {slug} --action refused");
            }
            say!("");
        }
    }
}

/// Names what to drop and not what to keep, so that a verb taken away since the audit stays away.
async fn narrow(api: &Api, usage: &Usage) -> Outcome {
    let request = Edit {
        drop_verbs: Some(usage.surplus().names()),
        ..Edit::default()
    };
    let edited: Answer<Edited> = api
        .call(Method::PATCH, &["endpoints", &usage.slug], &request)
        .await?;
    if !api.global.json {
        say!(
            "Narrowed {} to {}.",
            usage.slug,
            count(edited.value.endpoint.terms.verbs.len(), "verb")
        );
    }
    reach::after_narrowing(api, &edited.value).await;
    Ok(())
}

fn last(at: Option<Time>) -> String {
    at.map_or("never".into(), out::when)
}

fn row(used: &VerbUse) -> [String; 5] {
    let held = if used.granted { "yes" } else { "no" };
    [
        used.verb.to_string(),
        held.into(),
        used.calls.to_string(),
        last(used.last_used_at),
        used.refused.to_string(),
    ]
}

fn refusal(used: &VerbUse) {
    let refused = format!(
        "Refused {} {}, last {}",
        used.verb,
        count(used.refused, "time"),
        last(used.last_refused_at)
    );
    match &used.add_command {
        Some(command) => say!("  {refused}. If the endpoint needs it:\n    {command}"),
        None if used.granted => {
            say!("  {refused}: to a narrower credential, or before the endpoint held it.")
        }
        None => say!("  {refused}."),
    }
}
