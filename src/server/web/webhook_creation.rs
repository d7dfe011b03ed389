//! Making a webhook: first its source is chosen, and then the form asks only what that source needs.

use askama::Template;
use strum::VariantArray;

use super::{
    choices, form,
    visit::{Page, Visit},
    webhook_forms,
};
use crate::{
    api::routes,
    base::{Error, Result},
    endpoints::EndpointRow,
    sources::{HmacSettings, SecretOrigin, Source},
    webhooks::{CreateNamedWebhook, CreateWebhook, Revealed, TrustedActors},
};

#[derive(Template)]
#[template(path = "webhook_new.html")]
struct NewWebhook<'a> {
    visit: &'a Visit,
    /// `None` until one is chosen.
    source: Option<Source>,
    sources: &'static [Source],
    endpoints: Vec<EndpointRow>,
}

impl NewWebhook<'_> {
    fn summary(&self, source: &Source) -> &'static str {
        match source {
            Source::Generic => "Any sender. The secret URL is the only proof",
            Source::Telemetry => "Alerts and metrics. The secret URL is the only proof",
            Source::Github => "Issues, pull requests and pushes, from the people you trust",
            Source::Gitea => "The same from Gitea or Forgejo",
            Source::Gitlab => "The same from GitLab",
            Source::Stripe => "Payments and billing",
            Source::Slack => "A Slack app’s events",
            Source::Standard => "Any sender that follows Standard Webhooks, such as Svix",
            Source::Linear => "Issues and comments",
            Source::Sentry => "Errors and alerts",
            Source::Cairn => "Artifacts, from the people you trust",
            Source::Hmac => "Any other sender that signs with an HMAC",
        }
    }

    /// Keeps an endpoint that the query has chosen already.
    fn link_to(&self, source: &Source) -> String {
        self.visit.link_with("source", &source.to_string())
    }

    fn is_hmac(&self) -> bool {
        self.source == Some(Source::Hmac)
    }

    /// What to say beside the field for the sender's secret, if the source needs that field.
    fn secret_hint(&self) -> Option<&'static str> {
        match self.source?.secret_origin() {
            SecretOrigin::None | SecretOrigin::Ours => None,
            SecretOrigin::Theirs => Some(
                "If the sender shows it only once it has the URL, leave this blank and set it later.",
            ),
            SecretOrigin::Either => Some("Left blank, one is made for you to give to the sender."),
        }
    }
}

pub async fn show(visit: Visit) -> Page {
    visit.require(routes::CREATE_WEBHOOK)?;
    let source = visit.word("source")?;
    let endpoints = choices::active_endpoints(&visit).await?;
    visit.render(&NewWebhook {
        visit: &visit,
        source,
        sources: Source::VARIANTS,
        endpoints,
    })
}

pub async fn create(visit: Visit) -> Page {
    visit.require(routes::CREATE_WEBHOOK)?;
    match create_as_typed(&visit).await {
        Ok(made) => {
            let heading = format!("Made {}", webhook_forms::describe(&made.webhook));
            visit.reveal(webhook_forms::revelation(heading, made))
        }
        Err(error) => show(visit.with_error(error)).await,
    }
}

async fn create_as_typed(visit: &Visit) -> Result<Revealed> {
    let Some(source) = visit.word("source")? else {
        return Err(Error::invalid("choose a source"));
    };
    let endpoint = choices::chosen_endpoint(visit)?;
    let webhook = CreateWebhook {
        source_type: source,
        target_queue: visit.field("queue"),
        trusted_actors: typed_trust(visit, source),
        signing_secret: visit.secret("secret"),
        hmac: typed_hmac(visit, source)?,
        if_absent: false,
    };
    let name = visit.field("name");
    let request = CreateNamedWebhook { webhook, name };
    visit
        .call_on(routes::CREATE_WEBHOOK, &endpoint, request)
        .await
}

fn typed_trust(visit: &Visit, source: Source) -> Option<TrustedActors> {
    let names = form::list(visit.fields.one("names"));
    if names.is_empty() {
        return None;
    }
    Some(TrustedActors::named(source, names, None))
}

fn typed_hmac(visit: &Visit, source: Source) -> Result<Option<HmacSettings>> {
    if source != Source::Hmac {
        return Ok(None);
    }
    // A prefix such as "HMAC " ends in a space, so it is not trimmed.
    let prefix = visit.fields.given("prefix");
    Ok(Some(HmacSettings {
        header: visit.field("header").unwrap_or_default(),
        prefix: prefix.map(String::from),
        hash: visit.word("hash")?.unwrap_or_default(),
        encoding: visit.word("encoding")?.unwrap_or_default(),
        signed: visit.field("signed"),
        timestamp_header: visit.field("timestamp_header"),
        id_header: visit.field("id_header"),
    }))
}
