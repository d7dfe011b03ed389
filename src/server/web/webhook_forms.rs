//! Rotating a webhook, setting its secret, and deleting it.

use super::{
    confirm::Question,
    done::Done,
    form,
    revelation::{LabelledSecret, Revelation},
    visit::{Page, Visit},
    webhooks::{self, webhook_in_path},
};
use crate::{
    api::routes,
    base::{Result, Span, text::count},
    webhooks::{Revealed, RotateWebhook, SecretMaker, SetSecret, WebhookRow},
};

pub async fn rotate(visit: Visit) -> Page {
    visit.require(routes::ROTATE_WEBHOOK)?;
    let webhook = load(&visit).await?;
    if !visit.is_confirmed() {
        let lead = match webhook.secret_origin {
            SecretMaker::Minted => {
                "It gets a new ingest URL and a new signing secret. The sender needs both."
            }
            SecretMaker::Provider => {
                "It gets a new ingest URL, which the sender needs. The sender’s secret stays."
            }
            SecretMaker::None => "It gets a new ingest URL, which the sender needs.",
        };
        return visit.ask(Question {
            heading: format!("Rotate {}?", describe(&webhook)),
            lead,
            offers_grace: true,
            button: "Rotate the webhook",
            ..about(&webhook)
        });
    }

    let grace = form::seconds("grace", visit.fields.one("grace"))?;
    let request = RotateWebhook {
        webhook_id: webhook.webhook_id.clone(),
        grace_seconds: grace,
    };
    match visit.call(routes::ROTATE_WEBHOOK, request).await {
        Ok(rotated) => visit.reveal(after_rotation(rotated, Span(grace.unwrap_or(0)))),
        Err(error) => webhooks::show(visit.with_error(error)).await,
    }
}

fn after_rotation(rotated: Revealed, grace: Span) -> Revelation {
    let has_installed_hooks = has_installed_hooks(&rotated.webhook);
    let heading = format!("Rotated {}", describe(&rotated.webhook));
    let mut revelation = revelation(heading, rotated);
    if grace == Span(0) {
        revelation.lead += " The old URL has stopped working.";
    } else {
        revelation.lead += &format!(" The old URL works for up to {grace} more.");
    }
    if has_installed_hooks {
        let warning =
            "The hooks on the forge still have the old URL. Save the link to update them.";
        revelation.warnings.push(warning.into());
        revelation.next_path += "/link";
        revelation.next_label = "Go to the link";
    }
    revelation
}

fn has_installed_hooks(webhook: &WebhookRow) -> bool {
    webhook.link.as_ref().is_some_and(|link| link.install)
}

/// Shows what the sender needs of a webhook that has just been made or rotated.
pub fn revelation(heading: String, revealed: Revealed) -> Revelation {
    let webhook = revealed.webhook;
    let next_path = path_of(&webhook);
    let mut lead = "Give the URL to the sender.";
    let mut secrets = Vec::new();
    if let Some(url) = webhook.ingest_url {
        secrets.push(LabelledSecret::new("Ingest URL", url));
    }
    if let Some(secret) = revealed.signing_secret {
        lead = "Give the URL and the secret to the sender. The secret is shown only now.";
        secrets.push(LabelledSecret::new("Signing secret", secret));
    }
    Revelation {
        heading,
        lead: lead.into(),
        secrets,
        warnings: webhook.page_warning.into_iter().collect(),
        next_path,
        next_label: "Go to the webhook",
    }
}

pub async fn set_secret(visit: Visit) -> Page {
    visit.require(routes::SET_WEBHOOK_SECRET)?;
    let request = SetSecret {
        webhook_id: webhook_in_path(&visit).webhook_id,
        signing_secret: visit.fields.one("secret").to_owned().into(),
    };
    let outcome = visit.call(routes::SET_WEBHOOK_SECRET, request).await;
    let outcome = outcome.map(|webhook| {
        let saved = "Saved. Deliveries must now be signed with that secret.";
        if has_installed_hooks(&webhook) {
            return Done::warning(format!(
                "{saved} The hooks on the forge still have the old one: save the link to update them."
            ));
        }
        Done::new(saved)
    });
    conclude(visit, outcome).await
}

pub async fn delete(visit: Visit) -> Page {
    visit.require(routes::DELETE_WEBHOOK)?;
    let webhook = load(&visit).await?;
    if !visit.is_confirmed() {
        let mut question = Question {
            heading: format!("Delete {}?", describe(&webhook)),
            lead: "Its ingest URL stops working at once, and its rules and routes go with it. Its \
                   events, todos and held deliveries stay.",
            button: "Delete the webhook",
            ..about(&webhook)
        };
        let rules = count(webhook.rule_count, "rule");
        question.facts.push(("It has".into(), rules));
        if let Some(link) = &webhook.link {
            let effect = format!("{link}. Its todos’ unsent actions fail.");
            question.facts.push(("Linked to".into(), effect));
        }
        return visit.ask(question);
    }
    let id = webhook_in_path(&visit);
    let outcome = visit.call(routes::DELETE_WEBHOOK, id).await;
    let outcome = outcome.map(|_| Done::new(format!("Deleted {}.", describe(&webhook))));
    visit.conclude(outcome, "/webhooks", webhooks::show).await
}

/// Starts a question about a change to `webhook` that cannot be undone.
pub fn about(webhook: &WebhookRow) -> Question {
    Question {
        facts: vec![
            ("Endpoint".into(), webhook.endpoint_slug.clone()),
            ("Webhook".into(), webhook.webhook_id.to_string()),
        ],
        destructive: true,
        cancel: Some(path_of(webhook)),
        ..Question::default()
    }
}

/// Names a webhook within a sentence.
pub fn describe(webhook: &WebhookRow) -> String {
    match &webhook.name {
        Some(name) => format!("the webhook {name}"),
        None => format!(
            "the {} webhook of {}",
            webhook.source_type, webhook.endpoint_slug
        ),
    }
}

fn path_of(webhook: &WebhookRow) -> String {
    format!("/webhooks/{}", webhook.webhook_id)
}

pub async fn load(visit: &Visit) -> Result<WebhookRow> {
    visit
        .call(routes::GET_WEBHOOK, webhook_in_path(visit))
        .await
}

/// Ends a form on the page of the webhook in the path.
pub async fn conclude(visit: Visit, outcome: Result<Done>) -> Page {
    let path = format!("/webhooks/{}", visit.path_parameter);
    visit.conclude(outcome, &path, webhooks::show).await
}
