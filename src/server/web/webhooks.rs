//! Webhooks: what each has taken and refused, whom it trusts and which endpoints it feeds.

use askama::Template;

use super::{
    confirm::Question,
    done::Done,
    format, trace,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    base::{EndpointId, Result, json::Nothing},
    sources::Source,
    webhooks::{
        EventRow, ListEvents, PutTrustedActors, RouteRef, Routes, Rules, SecretMaker,
        TrustedActors, WebhookRef, WebhookRow,
    },
};

const RECENT_EVENTS: i64 = 20;

#[derive(Template)]
#[template(path = "webhooks.html")]
struct WebhookList<'a> {
    visit: &'a Visit,
    webhooks: Vec<WebhookRow>,
    next_cursor: Option<String>,
}

pub async fn list(visit: Visit) -> Page {
    let listed = visit.call(routes::LIST_WEBHOOKS, Nothing {}).await?;
    let mut webhooks = listed.webhooks;
    webhooks.retain(|row| {
        let source = row.source_type.to_string();
        let name = row.name.as_deref().unwrap_or_default();
        visit.matches_search(&[name, &row.endpoint_slug, &row.target_queue, &source])
    });
    // Those that hold or refuse deliveries come first.
    webhooks.sort_by_key(|row| row.quarantined == 0 && row.refusals.is_empty());
    let next_cursor = visit.keep_one_page(&mut webhooks);
    visit.render(&WebhookList {
        visit: &visit,
        webhooks,
        next_cursor,
    })
}

#[derive(Template)]
#[template(path = "webhook.html")]
struct OneWebhook<'a> {
    visit: &'a Visit,
    webhook: WebhookRow,
    rules: Rules,
    routes: Routes,
    events: Vec<EventRow>,
    /// `None` if the webhook's source has no trust gate.
    trust: Option<TrustForm>,
}

/// The fields of the form that sets a webhook's trusted actors.
struct TrustForm {
    trusts_everyone: bool,
    names: String,
    matching: String,
    allows_unnamed: bool,
    /// Whom the webhook trusts now, if it has changed since the form was filled in.
    would_replace: Option<String>,
}

impl TrustForm {
    /// While everyone is trusted, the form holds the earlier list, so that one click restores it.
    fn saved(webhook: &WebhookRow, trusted: &TrustedActors) -> Self {
        let list = webhook.earlier_trusted_actors.as_ref().unwrap_or(trusted);
        Self {
            trusts_everyone: trusted.allow_all,
            names: list.names().join(", "),
            matching: list.matching.unwrap_or_default().to_string(),
            allows_unnamed: list.allow_unnamed,
            would_replace: None,
        }
    }

    fn typed(visit: &Visit) -> Self {
        Self {
            trusts_everyone: visit.fields.one("whom") == "everyone",
            names: visit.fields.one("names").into(),
            matching: visit.fields.one("match").into(),
            allows_unnamed: visit.field("allow_unnamed").is_some(),
            would_replace: None,
        }
    }

    /// Shows a refused form as it was typed.
    fn to_show(visit: &Visit, webhook: &WebhookRow, trusted: &TrustedActors) -> Self {
        let was_sent = visit.is_form && visit.field("whom").is_some();
        if !was_sent {
            return Self::saved(webhook, trusted);
        }
        let mut form = Self::typed(visit);
        if matches!(visit.version_seen(), Ok(Some(seen)) if seen != webhook.version) {
            form.would_replace = Some(trusted.to_string());
        }
        form
    }
}

pub async fn show(visit: Visit) -> Page {
    let id = webhook_in_path(&visit);
    let webhook = visit.call(routes::GET_WEBHOOK, id.clone()).await?;
    let rules = visit.call(routes::LIST_RULES, id.clone()).await?;
    let routes = visit.call(routes::LIST_WEBHOOK_ROUTES, id).await?;
    let events = recent_events(&visit).await?;
    let trusted = webhook.trusted_actors.as_ref();
    let trust = trusted.map(|trusted| TrustForm::to_show(&visit, &webhook, trusted));
    visit.render(&OneWebhook {
        visit: &visit,
        webhook,
        rules,
        routes,
        events,
        trust,
    })
}

pub async fn set_trust(visit: Visit) -> Page {
    visit.require(routes::SET_TRUSTED_ACTORS)?;
    let id = webhook_in_path(&visit);
    let webhook = visit.call(routes::GET_WEBHOOK, id.clone()).await?;
    let typed = TrustForm::typed(&visit);
    if typed.trusts_everyone && !visit.is_confirmed() {
        return visit.ask(Question {
            heading: "Trust everyone?".into(),
            lead: "Anyone who can open an issue or leave a comment will be able to put text \
                   before your agents. The list of names is kept, for when you go back to it.",
            button: "Trust everyone",
            destructive: true,
            cancel: Some(path_of_webhook(&visit)),
            ..Question::default()
        });
    }

    let trusted_actors = if typed.trusts_everyone {
        TrustedActors::everyone()
    } else {
        let names = TrustedActors::split_names(webhook.source_type, &typed.names);
        TrustedActors {
            allow_unnamed: typed.allows_unnamed,
            ..TrustedActors::named(webhook.source_type, names, visit.word("match")?)
        }
    };
    let request = PutTrustedActors {
        webhook_id: id.webhook_id,
        trusted_actors,
        if_version: visit.version_seen()?,
    };
    let outcome = visit.call(routes::SET_TRUSTED_ACTORS, request).await;
    let outcome = outcome.map(|trust| describe_trust(&trust.trusted_actors, webhook.quarantined));
    conclude(visit, outcome).await
}

/// Trust applies to later deliveries, which surprises someone who came to let a held one in.
fn describe_trust(trusted: &TrustedActors, quarantined: i64) -> Done {
    let saved = format!("Saved. This webhook now trusts {trusted}.");
    match quarantined {
        0 => Done::new(saved),
        1 => Done::warning(format!(
            "{saved} 1 delivery stays held until you release it."
        )),
        _ => Done::warning(format!(
            "{saved} {quarantined} deliveries stay held until you release them."
        )),
    }
}

pub async fn add_route(visit: Visit) -> Page {
    visit.require(routes::ADD_WEBHOOK_ROUTE)?;
    let id = webhook_in_path(&visit);
    let before = visit.call(routes::LIST_WEBHOOK_ROUTES, id).await?;
    let route = named_route(&visit);
    let outcome = visit.call(routes::ADD_WEBHOOK_ROUTE, route).await;
    let target = visit.fields.one("target").trim();
    let outcome = outcome.map(|routed| match routed.warning {
        _ if feeds(&before, &routed.target_endpoint_id) => Done::warning(format!(
            "Nothing was saved: this webhook feeds {target} already."
        )),
        None => Done::new(format!("Saved. This webhook now feeds {target} too.")),
        Some(_) => Done::warning(format!(
            "Saved. But {target} gets nothing until it has a queue that this webhook feeds."
        )),
    });
    conclude(visit, outcome).await
}

fn feeds(routes: &Routes, endpoint: &EndpointId) -> bool {
    let mut others = routes.routes.iter();
    routes.owner_endpoint_id == *endpoint
        || others.any(|route| route.target_endpoint_id == *endpoint)
}

pub async fn remove_route(visit: Visit) -> Page {
    visit.permit(routes::REMOVE_WEBHOOK_ROUTE).await?;
    let route = named_route(&visit);
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: format!("Stop feeding {}?", route.target_endpoint_id),
            lead: "It keeps the todos that it has, and gets no more from here.",
            button: "Remove the route",
            destructive: true,
            cancel: Some(path_of_webhook(&visit)),
            ..Question::default()
        });
    }
    let outcome = visit.call(routes::REMOVE_WEBHOOK_ROUTE, route).await;
    let outcome = outcome.map(|unrouted| {
        let target = unrouted.target_endpoint_id;
        Done::new(format!("Removed. This webhook no longer feeds {target}."))
    });
    conclude(visit, outcome).await
}

pub fn webhook_in_path(visit: &Visit) -> WebhookRef {
    WebhookRef {
        webhook_id: visit.path_parameter.clone().into(),
    }
}

/// Lists the latest events of the webhook in the path, newest first.
pub async fn recent_events(visit: &Visit) -> Result<Vec<EventRow>> {
    let filter = ListEvents {
        webhook_id: Some(visit.path_parameter.clone()),
        limit: Some(RECENT_EVENTS),
        ..ListEvents::default()
    };
    Ok(visit.call(routes::LIST_EVENTS, filter).await?.events)
}

fn named_route(visit: &Visit) -> RouteRef {
    RouteRef {
        webhook_id: webhook_in_path(visit).webhook_id,
        target_endpoint_id: visit.fields.one("target").into(),
    }
}

fn path_of_webhook(visit: &Visit) -> String {
    format!("/webhooks/{}", visit.path_parameter)
}

async fn conclude(visit: Visit, outcome: Result<Done>) -> Page {
    let path = path_of_webhook(&visit);
    visit.conclude(outcome, &path, show).await
}
