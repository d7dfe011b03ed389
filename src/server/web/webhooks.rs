//! Webhooks: what each has taken and refused, whom it trusts and which endpoints it feeds.

use askama::Template;

use super::{
    confirm::Question,
    done::Done,
    format, terms, trace,
    visit::{Page, Visit},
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
    visit: &'a Visit,
    webhooks: Vec<WebhookRow>,
    next_cursor: Option<String>,
}

pub async fn list(visit: Visit) -> Page {
    let mut webhooks = webhooks::all_webhooks(visit.node, visit.operator(), Nothing {})
        .await?
        .webhooks;
    webhooks.retain(|row| {
        visit.matches_search(&[
            &row.endpoint_slug,
            &row.target_queue,
            &row.source_type.to_string(),
        ])
    });
    webhooks.sort_by_key(|row| row.quarantined == 0 && row.refusals.is_empty());
    let next = visit.keep_one_page(&mut webhooks);
    visit.show(&List {
        visit: &visit,
        webhooks,
        next_cursor: next,
    })
}

#[derive(Template)]
#[template(path = "webhook.html")]
struct Shown<'a> {
    visit: &'a Visit,
    webhook: WebhookRow,
    rules: Rules,
    routes: Routes,
    events: Vec<EventRow>,
    /// The trust form, as saved or as typed.
    trust: Option<Fields>,
}

pub async fn permit(visit: &Visit) -> Result<(Permit, WebhookRef)> {
    let permit = visit.permit(crate::api::routes::SET_RULES).await?;
    Ok((
        permit,
        WebhookRef {
            webhook_id: visit.path_parameter.trim().to_owned().into(),
        },
    ))
}

pub async fn recent_events(visit: &Visit, webhook: &WebhookRef) -> Result<Vec<EventRow>> {
    let recent = ListEvents {
        webhook_id: Some(webhook.webhook_id.to_string()),
        limit: Some(20),
        ..ListEvents::default()
    };
    Ok(
        history::list_webhook_events(visit.node, visit.operator(), recent)
            .await?
            .events,
    )
}

pub async fn show(visit: Visit) -> Page {
    let (permit, id) = permit(&visit).await?;
    let (webhook, rules, routes, events) = tokio::try_join!(
        webhooks::get_webhook(visit.node, permit.clone(), id.clone()),
        rule_edits::list_webhook_rules(visit.node, permit.clone(), id.clone()),
        routes::list_webhook_routes(visit.node, permit.clone(), id.clone()),
        recent_events(&visit, &id),
    )?;
    let trust = visit
        .given("whom")
        .map(|_| visit.fields.clone())
        .or(webhook.trusted_actors.as_ref().map(trust_fields));
    visit.show(&Shown {
        visit: &visit,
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

pub async fn set_trust(visit: Visit) -> Page {
    let (permit, id) = permit(&visit).await?;
    let webhook = webhooks::get_webhook(visit.node, permit.clone(), id.clone()).await?;
    if webhook
        .trusted_actors
        .as_ref()
        .is_some_and(|present| visit.fields.is_stale(&trust_fields(present)))
    {
        let why = "The trusted actors have changed since you began. These are the ones now; make your change again.";
        return show(Visit {
            fields: Fields::default(),
            ..visit.refused(Error::conflict(why))
        })
        .await;
    }
    let trusted_actors = match visit.fields.one("whom") {
        "everyone" if !visit.confirmed().await? => {
            let lead = "Anyone who can open an issue or leave a comment will be able to put text before your agents.";
            return ask(&visit, "Trust everyone?".into(), lead, "Trust everyone");
        }
        "everyone" => TrustedActors {
            allow_all: true,
            ..TrustedActors::default()
        },
        _ => TrustedActors::named(
            webhook.source_type,
            terms::list(visit.fields.one("names")),
            visit.word("match")?,
        ),
    };
    let set = SetTrustedActors {
        webhook_id: id.webhook_id,
        trusted_actors,
    };
    let outcome = trust::set_trusted_actors(visit.node, permit, set).await;
    conclude(visit, outcome, Done::Saved).await
}

async fn route(visit: &Visit) -> Result<(Permit, RouteRef)> {
    let (permit, WebhookRef { webhook_id }) = permit(visit).await?;
    Ok((
        permit,
        RouteRef {
            webhook_id,
            target_endpoint_id: visit.fields.one("target").into(),
        },
    ))
}

pub async fn add_route(visit: Visit) -> Page {
    let (permit, route) = route(&visit).await?;
    let outcome = routes::add_webhook_route(visit.node, permit, route).await;
    let lacks_queue = outcome
        .as_ref()
        .is_ok_and(|routed| routed.warning.is_some());
    conclude(
        visit,
        outcome,
        if lacks_queue {
            Done::RoutedToNoQueue
        } else {
            Done::Saved
        },
    )
    .await
}

pub async fn remove_route(visit: Visit) -> Page {
    let (permit, route) = route(&visit).await?;
    if !visit.confirmed().await? {
        let heading = format!("Stop feeding {}?", route.target_endpoint_id);
        return ask(
            &visit,
            heading,
            "It keeps the todos that it has, and gets no more from here.",
            "Remove the route",
        );
    }
    let outcome = routes::remove_webhook_route(visit.node, permit, route).await;
    conclude(visit, outcome, Done::Removed).await
}

fn ask(visit: &Visit, heading: String, lead: &'static str, button: &'static str) -> Page {
    visit.ask(Question {
        heading,
        lead,
        button,
        destructive: true,
        cancel: Some(path(visit)),
        ..Question::default()
    })
}

fn path(visit: &Visit) -> String {
    format!("/webhooks/{}", visit.path_parameter.trim())
}

async fn conclude<T>(visit: Visit, outcome: Result<T>, done: Done) -> Page {
    let path = path(&visit);
    visit.conclude(outcome, done, &path, show).await
}
