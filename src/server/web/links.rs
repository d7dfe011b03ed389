//! Linking a webhook to repositories, and choosing how it hears of them.

use askama::Template;

use super::{
    confirm::Question,
    done::Done,
    form,
    visit::{Page, Visit},
    webhook_forms,
    webhooks::webhook_in_path,
};
use crate::{
    api::routes,
    base::{Result, Span, json::Nothing},
    connections::Link,
    links::{ConnectionRow, Linked, PutLink},
    webhooks::WebhookRow,
};

const SUGGESTED_INTERVAL: Span = Span(30);

#[derive(Template)]
#[template(path = "link.html")]
struct LinkEditor<'a> {
    visit: &'a Visit,
    webhook: WebhookRow,
    /// Those of the webhook's kind of forge.
    connections: Vec<ConnectionRow>,
    form: LinkForm,
}

struct LinkForm {
    connection: String,
    repos: String,
    /// How events arrive: `install`, `poll` or `by_hand`.
    arrival: String,
    interval: String,
}

impl LinkForm {
    fn saved(link: Option<&Link>) -> Self {
        let Some(link) = link else {
            return Self {
                connection: String::new(),
                repos: String::new(),
                arrival: "by_hand".into(),
                interval: SUGGESTED_INTERVAL.to_string(),
            };
        };
        let arrival = match link.poll_seconds {
            Some(_) => "poll",
            None if link.install => "install",
            None => "by_hand",
        };
        let repos: Vec<String> = link.repos.iter().map(ToString::to_string).collect();
        let interval = link.poll_seconds.map_or(SUGGESTED_INTERVAL, Span);
        Self {
            connection: link.connection.clone(),
            repos: repos.join("\n"),
            arrival: arrival.into(),
            interval: interval.to_string(),
        }
    }

    fn typed(visit: &Visit) -> Self {
        Self {
            connection: visit.fields.one("connection").into(),
            repos: visit.fields.one("repos").into(),
            arrival: visit.fields.one("arrival").into(),
            interval: visit.fields.one("interval").into(),
        }
    }

    fn arrives_by(&self, way: &str) -> bool {
        self.arrival == way
    }
}

pub async fn editor(visit: Visit) -> Page {
    visit.require(routes::LINK_WEBHOOK)?;
    let webhook = webhook_forms::load(&visit).await?;
    let listed = visit.call(routes::LIST_CONNECTIONS, Nothing {}).await?;
    let mut connections = listed.connections;
    connections.retain(|connection| connection.can_link(webhook.source_type));
    let form = if visit.is_form {
        LinkForm::typed(&visit)
    } else {
        LinkForm::saved(webhook.link.as_ref())
    };
    visit.render(&LinkEditor {
        visit: &visit,
        webhook,
        connections,
        form,
    })
}

pub async fn save(visit: Visit) -> Page {
    visit.require(routes::LINK_WEBHOOK)?;
    let outcome = link_as_typed(&visit).await.map(describe);
    let path = format!("/webhooks/{}", visit.path_parameter);
    visit.conclude(outcome, &path, editor).await
}

async fn link_as_typed(visit: &Visit) -> Result<Linked> {
    let typed = LinkForm::typed(visit);
    let mut poll_seconds = None;
    if typed.arrives_by("poll") {
        let interval = form::seconds("How often", typed.interval.trim())?;
        poll_seconds = Some(interval.unwrap_or(SUGGESTED_INTERVAL.0));
    }
    let request = PutLink {
        webhook_id: webhook_in_path(visit).webhook_id,
        install: typed.arrives_by("install"),
        repos: form::list(&typed.repos),
        connection: typed.connection,
        poll_seconds,
    };
    visit.call(routes::LINK_WEBHOOK, request).await
}

fn describe(linked: Linked) -> Done {
    let mut sentence = format!("Linked to {}.", linked.link);
    if !linked.installed.is_empty() {
        sentence += &format!(" Installed its hook on {}.", linked.installed.join(", "));
    }
    match linked.page_warning {
        // The warning comes first, since a long list of repositories is cut off.
        Some(warning) => Done::warning(format!("{warning} {sentence}")),
        None => Done::new(sentence),
    }
}

pub async fn unlink(visit: Visit) -> Page {
    visit.require(routes::UNLINK_WEBHOOK)?;
    let webhook = webhook_forms::load(&visit).await?;
    if let Some(link) = &webhook.link
        && !visit.is_confirmed()
    {
        let mut question = Question {
            heading: format!("Unlink {}?", webhook_forms::describe(&webhook)),
            lead: "Its todos can no longer act on the forge, and their unsent actions fail. Any \
                   polling stops, and any hook stays on the forge.",
            button: "Unlink the webhook",
            ..webhook_forms::about(&webhook)
        };
        question.facts.push(("Linked to".into(), link.to_string()));
        return visit.ask(question);
    }
    let id = webhook_in_path(&visit);
    let outcome = visit.call(routes::UNLINK_WEBHOOK, id).await;
    let outcome = outcome.map(|answer| {
        if answer.unlinked {
            Done::new("Unlinked. Its todos can no longer act on the forge.")
        } else {
            Done::warning("It had no link.")
        }
    });
    webhook_forms::conclude(visit, outcome).await
}

pub async fn catch_up(visit: Visit) -> Page {
    visit.require(routes::CATCH_UP_WEBHOOK)?;
    let id = webhook_in_path(&visit);
    let outcome = visit.call(routes::CATCH_UP_WEBHOOK, id).await;
    let outcome = outcome.map(|caught_up| Done::new(caught_up.sentence()));
    webhook_forms::conclude(visit, outcome).await
}
