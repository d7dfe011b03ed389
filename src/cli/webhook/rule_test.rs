//! `webhook rules test`.

use std::{collections::BTreeMap, path::PathBuf};

use serde_json::{Map, Value, json};

use super::{named::Named, print, rule_file};
use crate::{
    api::routes,
    base::{EndpointId, EventId, json::Nothing},
    cli::{
        Outcome,
        api::Api,
        input,
        out::{self, say},
    },
    endpoints::EndpointRow,
    events::Disposition,
    webhooks::{Decision, RuleFile, Tested},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("delivery").required(true))]
pub struct Test {
    #[command(flatten)]
    webhook: Named,
    /// Try the rules in this file [default: the saved ones]
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// A stored delivery of this webhook
    #[arg(long, value_name = "N", group = "delivery")]
    event: Option<EventId>,
    /// A sample body; - is standard input
    #[arg(long, value_name = "FILE", group = "delivery")]
    payload: Option<PathBuf>,
    /// A header of the sample, such as X-GitHub-Event:issues
    #[arg(
        short = 'H',
        long,
        value_name = "NAME:VALUE",
        conflicts_with = "event",
        value_parser = parse_header
    )]
    header: Vec<(String, String)>,
    /// Add the input that rules see
    #[arg(short, long)]
    verbose: bool,
}

fn parse_header(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once(':') {
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => Err("write a name, a colon and a value, such as X-GitHub-Event:issues"),
    }
}

impl Test {
    pub async fn run(self, api: &Api) -> Outcome {
        let mut request = self.request()?;
        request.insert("webhook_id".to_owned(), json!(self.webhook.id(api).await?));
        let answer = api.send_json(routes::TEST_RULES, &request).await?;
        let endpoints = api.send(routes::LIST_ENDPOINTS, &Nothing {}).await?.value;

        print::warning(&answer.value.warning);
        let envelope = json!(answer.value.envelope);
        if answer.value.actor.is_some() && envelope["kind"].is_null() {
            out::warning(
                "This delivery has no kind. A forge names it in a header: \
                 --header X-GitHub-Event:issues",
            );
        }
        answer.show(|tested| {
            out::facts(facts(tested, &endpoints));
            if self.verbose {
                say!("\n{}", out::pretty(&envelope));
            }
        })
    }

    fn request(&self) -> Outcome<Map<String, Value>> {
        let mut request = Map::new();
        if let Some(path) = &self.file {
            request = rule_file::read(path)?;
            request.retain(|field, _| !RuleFile::IGNORED.contains(&field.as_str()));
        }
        if let Some(event) = self.event {
            request.insert("event_id".to_owned(), event.into());
        }
        // Sent as text, so that the server reads it exactly as it would read a delivery's body.
        if let Some(path) = &self.payload {
            request.insert("payload".to_owned(), input::read_text(path)?.into());
        }
        if !self.header.is_empty() {
            let headers: BTreeMap<String, String> = self.header.iter().cloned().collect();
            request.insert("headers".to_owned(), json!(headers));
        }
        Ok(request)
    }
}

fn facts(tested: &Tested, endpoints: &[EndpointRow]) -> Vec<print::Fact> {
    let mut facts = vec![
        ("Outcome", outcome(&tested.decided.decision, endpoints)),
        ("Why", tested.decided.trace.to_string()),
    ];
    if let Some(subject) = &tested.subject {
        facts.push(("Subject", subject.clone()));
    }
    if let Some(of_rules) = &tested.rules_would {
        let outcome = outcome(&of_rules.decision, endpoints);
        facts.push(("If trusted", format!("{outcome}; {}", of_rules.trace)));
    }
    if let Some(key) = &tested.once_key {
        let mut text = key.clone();
        if tested.repeat {
            text.push_str("; an earlier delivery has it, so this one would make no todo");
        }
        facts.push(("Once key", text));
    }
    facts
}

fn outcome(decision: &Decision, endpoints: &[EndpointRow]) -> String {
    if let Some(reason) = decision.quarantine_reason {
        return format!("held ({reason})");
    }
    if decision.cancel {
        return "cancels the unfinished todos of its subject".to_owned();
    }
    if decision.disposition != Disposition::Routed {
        return decision.disposition.to_string();
    }
    let ids = decision.endpoints.iter().flatten();
    let slugs: Vec<String> = ids.map(|id| slug_of(id, endpoints)).collect();
    format!("routed to {}", slugs.join(", "))
}

fn slug_of(id: &EndpointId, endpoints: &[EndpointRow]) -> String {
    match endpoints.iter().find(|endpoint| endpoint.id == *id) {
        Some(endpoint) => endpoint.slug.clone(),
        None => id.to_string(),
    }
}
