//! `endpoint audit`.

use super::leftovers;
use crate::{
    access::Grant,
    api::routes,
    base::{Span, Time, text::count},
    cli::{
        Failure, Global, Outcome,
        api::Api,
        out::{self, Consent, say},
        terms,
    },
    endpoints::{
        Edit,
        verb_use::{Audit, EndpointAudit, VerbUse},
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
        let audited = api.send(routes::AUDIT_ENDPOINTS, &request).await?;
        let endpoints = &audited.value.endpoints;
        let too_wide: Vec<_> = endpoints
            .iter()
            .filter(|audit| !audit.surplus().is_empty())
            .collect();
        if !global.json {
            for audit in endpoints {
                self.print_audit(audit);
            }
        }

        if self.apply && !too_wide.is_empty() {
            let endpoints = count(too_wide.len(), "endpoint");
            self.consent
                .ask(&format!("Narrow {endpoints} as suggested?"))?;
            let outcome = self.narrow_all(&api, &too_wide).await;
            audited.show(|_| ())?;
            return outcome;
        }

        audited.show(|_| {
            if endpoints.is_empty() {
                say!("No active endpoints. Make one with `switchboard endpoint vend NAME`.");
            } else if too_wide.is_empty() {
                say!("Nothing to narrow.");
            } else {
                let endpoints = count(too_wide.len(), "endpoint");
                say!("To narrow {endpoints}:\n\n    {}", self.apply_command());
            }
        })?;
        if self.check && !too_wide.is_empty() {
            return Err(Failure::Found);
        }
        Ok(())
    }

    /// Goes on after a failure: one endpoint that has since been revoked must not leave the others
    /// wide.
    async fn narrow_all(&self, api: &Api, audits: &[&EndpointAudit]) -> Outcome {
        let mut outcome = Ok(());
        for audit in audits {
            if let Err(failure) = self.narrow(api, audit).await {
                out::warn(&format!(
                    "error: {} was not narrowed: {failure}",
                    audit.slug
                ));
                outcome = Err(Failure::Found);
            }
        }
        outcome
    }

    /// Names what to drop and not what to keep, so that a verb taken away since the audit stays
    /// away.
    async fn narrow(&self, api: &Api, audit: &EndpointAudit) -> Outcome {
        let mut request = Edit {
            drop_verbs: Some(audit.surplus().names()),
            if_unused_since: Some(audit.observed_since),
            ..Edit::default()
        };
        // A person agreed to the endpoint as it was shown. With -y nobody looked, and an agent that
        // keeps changing its default lease must not be able to stop its own narrowing.
        if !self.consent.yes {
            request.if_version = Some(audit.version);
        }
        let edited = api
            .send_for(routes::EDIT_ENDPOINT, &audit.slug, &request)
            .await?;
        if !api.global.json {
            let verbs = count(edited.value.endpoint.terms.verbs.len(), "verb");
            say!("Narrowed {} to {verbs}.", audit.slug);
        }
        leftovers::print_after_edit(api, &edited.value).await;
        Ok(())
    }

    fn apply_command(&self) -> String {
        let mut command = String::from("switchboard endpoint audit");
        if let Some(reference) = &self.reference {
            command += &format!(" {}", out::shell_word(reference));
        }
        if let Some(since) = self.since {
            command += &format!(" --since {since}");
        }
        command + " --apply"
    }

    fn print_audit(&self, audit: &EndpointAudit) {
        let slug = &audit.slug;
        let used: Grant = audit
            .verbs
            .iter()
            .filter(|verb_use| verb_use.granted && verb_use.calls > 0)
            .map(|verb_use| verb_use.verb)
            .collect();
        say!(
            "{slug} holds {} and has used {} since {}.",
            audit.granted().headline(),
            used.len(),
            out::when(audit.observed_since)
        );
        if self.reference.is_some() {
            let header = ["VERB", "HELD", "CALLS", "LAST USED", "REFUSED"];
            say!("");
            out::table(header, audit.verbs.iter().map(row), "");
            say!("");
        }

        let surplus = audit.surplus();
        match &audit.note {
            Some(note) => say!("  Note: {note}."),
            None if surplus.is_empty() => say!("  Its grant fits its use."),
            None => say!(
                "  Suggested: {}, without {}",
                audit.suggested_verbs.headline(),
                surplus.names().join(", ")
            ),
        }

        for refusal in audit.refusals() {
            print_refusal(refusal);
        }
        if audit.refusals().next().is_some() {
            say!("  A call that you did not expect may be an injection. See who made it:");
            say!("    switchboard endpoint history {slug} --action refused");
        }
        say!("");
    }
}

fn when_or_never(time: Option<Time>) -> String {
    time.map_or("never".into(), out::when)
}

fn row(verb_use: &VerbUse) -> [String; 5] {
    let granted = if verb_use.granted { "yes" } else { "no" };
    [
        verb_use.verb.to_string(),
        granted.into(),
        verb_use.calls.to_string(),
        when_or_never(verb_use.last_used_at),
        verb_use.refused.to_string(),
    ]
}

fn print_refusal(verb_use: &VerbUse) {
    let refused = format!(
        "Refused {} {}, last {}",
        verb_use.verb,
        count(verb_use.refused, "time"),
        when_or_never(verb_use.last_refused_at)
    );
    match &verb_use.add_command {
        Some(command) => say!("  {refused}. If the endpoint needs it:\n    {command}"),
        None if verb_use.granted => {
            say!("  {refused}: to a narrower credential, or before the endpoint held it.");
        }
        None => say!("  {refused}."),
    }
}
