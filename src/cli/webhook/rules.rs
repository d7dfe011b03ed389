//! `webhook rules …`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use reqwest::Method;
use serde_json::{Map, Value, json};

use super::Named;
use crate::{
    base::{
        EndpointId, EventId, files,
        json::{Nothing, repeated_key},
        text::{count, quoted},
    },
    cli::{
        Outcome,
        api::{Answer, Api},
        input,
        out::{self, or_blank, say},
    },
    endpoints::EndpointRow,
    events::Disposition,
    webhooks::{
        Decided,
        rule_edits::{CountedRule, RuleFile, Rules},
        tester::Tested,
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the rules, as a file that `set` takes
    Get(Named),
    /// Replace the rules, after trying them on recent deliveries
    Set {
        #[command(flatten)]
        webhook: Named,
        /// JSON with rules, default_action and params; - is standard input
        #[arg(short, long)]
        file: PathBuf,
    },
    /// Show where a delivery would go; it stores nothing
    Test(Test),
}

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
    #[arg(short = 'H', long, value_name = "NAME:VALUE", conflicts_with = "event", value_parser = header)]
    header: Vec<(String, String)>,
    /// Add the input that rules see
    #[arg(short, long)]
    verbose: bool,
}

fn header(text: &str) -> Result<(String, String), &'static str> {
    let parts = text
        .split_once(':')
        .map(|(name, value)| (name.into(), value.into()));
    parts.ok_or("write a name, a colon and a value, such as X-GitHub-Event:issues")
}

/// The fields of a rule file. A bare list stands for its `rules`.
fn read(path: &Path) -> Outcome<Map<String, Value>> {
    let refuse = |why: &str| files::failure("use", path, why).into();
    let text = input::read_text(path)?;
    let file = serde_json::from_str(&text);
    if let Some(key) = file
        .is_ok()
        .then(|| repeated_key(serde_json::from_str(&text).ok()?))
        .flatten()
    {
        return Err(refuse(&format!(
            "it has {} twice in one object; merge the two, or the first would be lost",
            quoted(&key)
        )));
    }
    match file {
        Ok(Value::Array(rules)) => Ok(Map::from_iter([("rules".into(), rules.into())])),
        Ok(Value::Object(fields)) if fields.get("rules").is_some_and(Value::is_array) => Ok(fields),
        Ok(_) => Err(refuse(
            r#"it has no list of rules; write {"rules": [{"expr": …, "action": …}]}"#,
        )),
        Err(e) => Err(refuse(&format!("it is not JSON: {e}"))),
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Outcome {
        match self {
            Self::Get(webhook) => {
                let rules: Answer<Rules> = api
                    .get(&["webhooks", &webhook.id(api).await?, "rules"], &Nothing {})
                    .await?;
                rules.show(|Rules { rules, default_action, params, .. }| {
                    let rules: Vec<_> = rules.iter().map(|counted| &counted.rule).collect();
                    out::json(&json!({"params": params, "rules": rules, "default_action": default_action}))
                })
            }
            Self::Set { webhook, file } => {
                let (file, id) = (read(&file)?, webhook.id(api).await?);
                let saved: Answer<Rules> = api
                    .call(Method::PUT, &["webhooks", &id, "rules"], &file)
                    .await?;
                let tried = saved.value.dry_run.clone().unwrap_or_default();
                saved.show(|saved| {
                    say!("Saved {} on {id}.\n", count(saved.rules.len(), "rule"));
                    table(saved);
                    if tried.checked > 0 {
                        say!(
                            "\nOf {}, {} would now go elsewhere.",
                            count(tried.checked, "recent event"),
                            tried.changed
                        );
                    }
                })?;
                saved
                    .value
                    .warning
                    .iter()
                    .chain(&tried.warning)
                    .for_each(out::warning);
                Ok(())
            }
            Self::Test(test) => test.run(api).await,
        }
    }
}

pub fn table(rules: &Rules) {
    let row = |CountedRule {
                   rule,
                   matches,
                   last_matched_at,
               }: &CountedRule| {
        let last = or_blank(last_matched_at.map(out::when));
        [
            rule.id.clone(),
            rule.action.to_string(),
            matches.to_string(),
            last,
            or_blank(rule.name.as_ref()),
        ]
    };
    out::table(
        ["RULE", "ACTION", "MATCHES", "LAST", "NAME"],
        rules.rules.iter().map(row),
        "No rules.",
    );
    match &rules.default_action {
        Some(action) => say!("With no match: {action}"),
        None => say!("With no match: queue {}", rules.target_queue),
    }
}

impl Test {
    async fn run(self, api: &Api) -> Outcome {
        let mut request = self
            .file
            .as_deref()
            .map(read)
            .transpose()?
            .unwrap_or_default();
        request.retain(|field, _| !RuleFile::IGNORED.contains(&field.as_str()));
        let payload = self.payload.as_deref().map(input::read_text).transpose()?;
        let headers = (!self.header.is_empty()).then(|| BTreeMap::from_iter(self.header));
        let delivery = [
            ("event_id", json!(self.event)),
            ("payload", json!(payload)),
            ("headers", json!(headers)),
        ];
        request.extend(delivery.map(|(field, value)| (field.to_owned(), value)));

        let id = self.webhook.id(api).await?;
        let tested: Answer<Tested> = api
            .post(&["webhooks", &id, "rules", "test"], &request)
            .await?;
        let endpoints: Vec<EndpointRow> = api.get(&["endpoints"], &Nothing {}).await?.value;
        if tested.value.actor.is_some() && tested.json["envelope"]["kind"].is_null() {
            out::warning(
                "This delivery has no kind. A forge names it in a header: --header X-GitHub-Event:issues",
            );
        }
        tested.show(|tested| {
            let past_gate = tested
                .rules_would
                .as_ref()
                .map(|rules| format!("{}; {}", outcome(rules, &endpoints), rules.trace));
            let repeat = tested
                .repeat
                .then_some("; an earlier delivery has it, so this one would make no todo");
            out::facts([
                ("Outcome", outcome(&tested.decided, &endpoints)),
                ("Why", tested.decided.trace.to_string()),
                ("If trusted", or_blank(past_gate)),
                (
                    "Once key",
                    format!("{}{}", or_blank(tested.once_key.as_ref()), or_blank(repeat)),
                ),
            ]);
            if self.verbose {
                say!(
                    "\n{}",
                    out::pretty(&tested.envelope.as_ref().map(|input| json!(input)))
                );
            }
        })
    }
}

fn outcome(Decided { decision, .. }: &Decided, endpoints: &[EndpointRow]) -> String {
    let slug = |id: &EndpointId| {
        endpoints
            .iter()
            .find(|endpoint| endpoint.id == *id)
            .map_or(id.to_string(), |endpoint| endpoint.slug.clone())
    };
    match (decision.quarantine_reason, decision.disposition) {
        (Some(reason), _) => format!("held ({reason})"),
        (None, Disposition::Routed) => {
            format!(
                "routed to {}",
                decision
                    .endpoints
                    .iter()
                    .flatten()
                    .map(slug)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        (None, other) => other.to_string(),
    }
}
