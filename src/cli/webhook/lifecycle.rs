//! `webhook create`, `rotate`, `secret` and `delete`.

use std::path::{Path, PathBuf};

use reqwest::Method;
use serde_json::Value;

use super::{Named, show, trust};
use crate::{
    base::{Secret, Span, json::Nothing},
    cli::{
        Outcome,
        api::{Answer, Api},
        input,
        out::{self, Consent, say},
        terms,
    },
    events::TrustMode,
    sources::Source,
    webhooks::{
        self, CreateWebhook, Revealed, RotateWebhook, WebhookRow,
        trust::{Match, TrustedActors},
    },
};

#[derive(clap::Args)]
pub struct Create {
    /// The endpoint's slug, id or name
    endpoint: String,
    /// generic, telemetry, github, gitea, gitlab, stripe, slack, standard, linear, sentry or cairn
    #[arg(long, value_parser = |text: &str| text.parse::<Source>().map_err(|e| e.message()))]
    source: Source,
    /// Where deliveries go when no rule matches [default: the endpoint's first queue]
    #[arg(short, long)]
    queue: Option<String>,
    /// Whose deliveries may become work; the rest are held
    #[arg(long, value_name = "LOGINS")]
    trust: Vec<String>,
    /// Who must be among those logins [default: sender]
    #[arg(
        long = "match",
        value_name = "WHO",
        ignore_case = true,
        requires = "trust"
    )]
    matching: Option<Match>,
    /// Trust everyone, as for a private repository
    #[arg(long, conflicts_with = "trust")]
    trust_all: bool,
    /// The sender's signing secret; - is standard input
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
    /// Make nothing if the endpoint has a webhook with this source and queue
    #[arg(long)]
    if_absent: bool,
}

fn read_secret(path: &Path) -> Outcome<Secret> {
    input::read_text(path).map(Secret::from)
}

impl Create {
    pub async fn run(self, api: &Api) -> Outcome {
        let named = terms::given(terms::split(&self.trust))
            .map(|names| TrustedActors::named(self.source, names, self.matching));
        let request = CreateWebhook {
            source_type: self.source,
            target_queue: self.queue,
            trusted_actors: named.or(self.trust_all.then(trust::everyone)),
            signing_secret: self.secret_file.as_deref().map(read_secret).transpose()?,
            if_absent: self.if_absent,
        };
        let made: Answer<Revealed> = api
            .post(&["endpoints", &self.endpoint, "webhooks"], &request)
            .await?;
        let id = &made.value.webhook.webhook_id;
        match made.value.existed {
            true => reveal(
                &made,
                &format!("Webhook {id} exists already; nothing was changed."),
            ),
            false => reveal(&made, &format!("Created webhook {id}.")),
        }
    }
}

fn reveal(answer: &Answer<Revealed>, headline: &str) -> Outcome {
    answer.show(
        |Revealed {
             webhook,
             signing_secret,
             existed,
         }| {
            say!("{headline}\n");
            out::facts(show::basics(
                webhook,
                signing_secret.as_ref().map(Secret::expose),
            ));
            match signing_secret {
                Some(_) => say!(
                    "\nGive the URL and the secret to the sender. The secret is shown only now."
                ),
                None if !existed => say!("\nGive the URL to the sender."),
                None => {}
            }
        },
    )?;
    answer.value.webhook.warning.iter().for_each(out::warning);
    Ok(())
}

#[derive(clap::Args)]
pub struct Rotate {
    #[command(flatten)]
    webhook: Named,
    /// Let the old URL and secret work for this long, up to 7d. Without it they end now
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    grace: Option<Span>,
    #[command(flatten)]
    consent: Consent,
}

impl Rotate {
    pub async fn run(self, api: &Api) -> Outcome {
        let (id, grace) = (
            self.webhook.id(api).await?,
            self.grace.filter(|grace| grace.0 > 0),
        );
        if grace.is_none() {
            self.consent.ask(&format!(
                "Rotate {id} with no --grace? Its sender is refused until it has the new URL."
            ))?;
        }
        let request = RotateWebhook {
            webhook_id: id.clone(),
            grace_seconds: grace.map(|grace| grace.0),
        };
        let end = grace.map_or("has stopped working".into(), |grace| {
            format!("works for another {grace}")
        });
        let rotated: Answer<Revealed> = api.post(&["webhooks", &id, "rotate"], &request).await?;
        reveal(&rotated, &format!("Rotated {id}. The old URL {end}."))?;
        if rotated.value.signing_secret.is_none()
            && rotated.value.webhook.trust_mode == TrustMode::Signed
        {
            out::warn(
                "The secret is one that you supplied, and it was kept; `switchboard webhook secret` replaces it.",
            );
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct SetSecret {
    #[command(flatten)]
    webhook: Named,
    /// The sender's signing secret; - is standard input
    #[arg(long, value_name = "FILE")]
    secret_file: PathBuf,
}

impl SetSecret {
    pub async fn run(self, api: &Api) -> Outcome {
        let id = self.webhook.id(api).await?;
        let request = webhooks::SetSecret {
            webhook_id: id.clone(),
            signing_secret: read_secret(&self.secret_file)?,
        };
        let row: Answer<WebhookRow> = api
            .call(Method::PUT, &["webhooks", &id, "secret"], &request)
            .await?;
        row.show(|_| say!("Set the signing secret of {id}. Its URL is the same."))
    }
}

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    webhook: Named,
    #[command(flatten)]
    consent: Consent,
}

impl Delete {
    pub async fn run(self, api: &Api) -> Outcome {
        let id = self.webhook.id(api).await?;
        let row: WebhookRow = api.get(&["webhooks", &id], &Nothing {}).await?.value;
        let (source, slug) = (row.source_type, row.endpoint_slug);
        self.consent.ask(&format!(
            "Delete {id}, the {source} webhook of {slug}, with its URL, rules and routes?"
        ))?;
        let deleted: Answer<Value> = api
            .call(Method::DELETE, &["webhooks", &id], &Nothing {})
            .await?;
        deleted.show(|_| say!("Deleted {id}. Its events, todos and held deliveries stay."))
    }
}
