//! Webhooks: what each has taken and refused, whom it trusts and which endpoints it feeds.

use askama::Template;

use super::{
    confirm::Question,
    format, terms, trace,
    visit::{Done, Page, Visit},
};
use crate::{
    access::Permit,
    base::{Error, Result, json::Nothing},
    server::fields::Fields,
    webhooks::{
        self, WebhookRef, WebhookRow,
        history::{self, EventRow, ListEvents},
        routes::{self, RouteRef, Routes},
        rule_edits::{self, Rules},
        trust::{self, SetTrustedActors, TrustedActors},
    },
};

#[derive(Template)]
#[template(path = "webhooks.html")]
struct List<'a> {
    v: &'a Visit,
    webhooks: Vec<WebhookRow>,
    next: Option<String>,
}

pub async fn list(v: Visit) -> Page {
    let mut webhooks = webhooks::all_webhooks(v.node, v.operator(), Nothing {})
        .await?
        .webhooks;
    webhooks.retain(|row| {
        v.finds(&[
            &row.endpoint_slug,
            &row.target_queue,
            &row.source_type.to_string(),
        ])
    });
    webhooks.sort_by_key(|row| row.quarantined == 0 && row.refusals.is_empty());
    let next = v.cut(&mut webhooks);
    v.show(&List {
        v: &v,
        webhooks,
        next,
    })
}

#[derive(Template)]
#[template(path = "webhook.html")]
struct Shown<'a> {
    v: &'a Visit,
    webhook: WebhookRow,
    rules: Rules,
    routes: Routes,
    events: Vec<EventRow>,
    /// The trust form, as saved or as typed.
    trust: Option<Fields>,
}

pub async fn permit(v: &Visit) -> Result<(Permit, WebhookRef)> {
    let permit = v.session.operator.for_webhook(v.node, &v.subject).await?;
    Ok((
        permit,
        WebhookRef {
            webhook_id: v.subject.trim().to_owned().into(),
        },
    ))
}

pub async fn recent_events(v: &Visit, webhook: &WebhookRef) -> Result<Vec<EventRow>> {
    let recent = ListEvents {
        webhook_id: Some(webhook.webhook_id.to_string()),
        limit: Some(20),
        ..ListEvents::default()
    };
    Ok(history::list_webhook_events(v.node, v.operator(), recent)
        .await?
        .events)
}

pub async fn show(v: Visit) -> Page {
    let (permit, id) = permit(&v).await?;
    let (webhook, rules, routes, events) = tokio::try_join!(
        webhooks::get_webhook(v.node, permit.clone(), id.clone()),
        rule_edits::list_webhook_rules(v.node, permit.clone(), id.clone()),
        routes::list_webhook_routes(v.node, permit.clone(), id.clone()),
        recent_events(&v, &id),
    )?;
    let trust = v
        .given("whom")
        .map(|_| v.fields.clone())
        .or(webhook.trusted_actors.as_ref().map(trust_fields));
    v.show(&Shown {
        v: &v,
        webhook,
        rules,
        routes,
        events,
        trust,
    })
}

fn trust_fields(trusted: &TrustedActors) -> Fields {
    let fields = [
        (
            "whom",
            if trusted.allow_all {
                "everyone"
            } else {
                "listed"
            }
            .into(),
        ),
        ("names", trusted.names().join(", ")),
        (
            "match",
            format::spaced(&trusted.matching.unwrap_or_default()),
        ),
    ];
    fields
        .into_iter()
        .map(|(name, value)| (name.into(), value))
        .collect::<Fields>()
        .with_base()
}

pub async fn set_trust(v: Visit) -> Page {
    let (permit, id) = permit(&v).await?;
    let webhook = webhooks::get_webhook(v.node, permit.clone(), id.clone()).await?;
    if webhook
        .trusted_actors
        .as_ref()
        .is_some_and(|present| v.fields.is_stale(&trust_fields(present)))
    {
        let why = "The trusted actors have changed since you began. These are the ones now; make your change again.";
        return show(Visit {
            fields: Fields::default(),
            ..v.refused(Error::conflict(why))
        })
        .await;
    }
    let trusted_actors = match v.fields.one("whom") {
        "everyone" if !v.confirmed().await? => {
            let lead = "Anyone who can open an issue or leave a comment will be able to put text before your agents.";
            return ask(&v, "Trust everyone?".into(), lead, "Trust everyone");
        }
        "everyone" => TrustedActors {
            allow_all: true,
            ..TrustedActors::default()
        },
        _ => TrustedActors::named(
            webhook.source_type,
            terms::list(v.fields.one("names")),
            v.word("match")?,
        ),
    };
    let set = SetTrustedActors {
        webhook_id: id.webhook_id,
        trusted_actors,
    };
    let outcome = trust::set_trusted_actors(v.node, permit, set).await;
    conclude(v, outcome, Done::Saved).await
}

async fn route(v: &Visit) -> Result<(Permit, RouteRef)> {
    let (permit, WebhookRef { webhook_id }) = permit(v).await?;
    Ok((
        permit,
        RouteRef {
            webhook_id,
            target_endpoint_id: v.fields.one("target").into(),
        },
    ))
}

pub async fn add_route(v: Visit) -> Page {
    let (permit, route) = route(&v).await?;
    let outcome = routes::add_webhook_route(v.node, permit, route).await;
    let lacks_queue = outcome
        .as_ref()
        .is_ok_and(|routed| routed.warning.is_some());
    conclude(
        v,
        outcome,
        if lacks_queue {
            Done::RoutedToNoQueue
        } else {
            Done::Saved
        },
    )
    .await
}

pub async fn remove_route(v: Visit) -> Page {
    let (permit, route) = route(&v).await?;
    if !v.confirmed().await? {
        let heading = format!("Stop feeding {}?", route.target_endpoint_id);
        return ask(
            &v,
            heading,
            "It keeps the todos that it has, and gets no more from here.",
            "Remove the route",
        );
    }
    let outcome = routes::remove_webhook_route(v.node, permit, route).await;
    conclude(v, outcome, Done::Removed).await
}

fn ask(v: &Visit, heading: String, lead: &'static str, button: &'static str) -> Page {
    v.ask(Question {
        heading,
        lead,
        button,
        destructive: true,
        cancel: Some(path(v)),
        ..Question::default()
    })
}

fn path(v: &Visit) -> String {
    format!("/webhooks/{}", v.subject.trim())
}

async fn conclude<T>(v: Visit, outcome: Result<T>, done: Done) -> Page {
    let path = path(&v);
    v.conclude(outcome, (&path, done), show).await
}
