//! What goes on working after a key has ended, each with the command that would end it too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{power::Power, surroundings::Surroundings};
use crate::{
    access::{Endpoint, Verb},
    audit::{self, Total},
    base::{Result, Span, Time, text::count},
    db::Reader,
    hooks::{self, Hook},
    node::Stat,
    schedules::{self, Schedule},
    todos,
    webhooks::Wiring,
};

/// A call is counted as it starts, so a rotation that it made is up to this much younger.
const LONGEST_CALL: Span = Span(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "LooseEndKind")]
pub enum LeftoverKind {
    Todos,
    Webhook,
    Route,
    Rules,
    Hook,
    Handoff,
    Pause,
    Schedule,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "LooseEnd")]
pub struct Leftover {
    pub kind: LeftoverKind,
    pub text: String,
    /// A credential of the endpoint made it, changed it or could see its secret.
    pub exposed: bool,
    pub fix: Option<String>,
    /// The path of the page that shows it.
    #[serde(skip)]
    pub page: Option<String>,
}

impl Leftover {
    fn new(kind: LeftoverKind, text: String) -> Self {
        Self {
            kind,
            text,
            exposed: false,
            fix: None,
            page: None,
        }
    }

    /// Adds a remark to the text, after a comma.
    fn remark(mut self, remark: &str) -> Self {
        self.text = format!("{}, {remark}", self.text);
        self
    }

    fn shown_at(mut self, path: String) -> Self {
        self.page = Some(path);
        self
    }

    fn exposed(mut self) -> Self {
        self.exposed = true;
        self
    }

    fn fixed_by(mut self, command: String) -> Self {
        self.fix = Some(format!("switchboard {command}"));
        self
    }
}

/// Lists what would outlast a rotation, a revocation or a narrower grant.
pub(super) async fn of_key(
    reader: &Reader,
    surroundings: &Surroundings<'_>,
) -> Result<Vec<Leftover>> {
    let endpoint = surroundings.endpoint;
    let mut leftovers = Vec::new();
    leftovers.extend(unfinished_todos(reader, endpoint).await?);
    leftovers.extend(webhooks_and_routing(reader, surroundings).await?);
    for hook in hooks::of_endpoint(reader, &endpoint.id).await? {
        leftovers.push(notify_hook(surroundings, &hook));
    }
    if !endpoint.is_active() {
        leftovers.extend(handoffs(surroundings, "NEW_ENDPOINT"));
    }
    for schedule in schedules::of_endpoint(reader, &endpoint.id).await? {
        if schedule.is_stopped() {
            let text = format!("schedule {}, which no longer ticks", schedule.name);
            let leftover = Leftover::new(LeftoverKind::Schedule, text);
            leftovers.push(leftover.fixed_by(move_command(endpoint)));
        }
    }
    Ok(leftovers)
}

/// Lists what a move leaves behind, and what it takes along that the old key could have touched.
/// Call it before the webhooks are handed over.
pub async fn leftovers_of_move(
    reader: &Reader,
    from: &Endpoint,
    to: &Endpoint,
) -> Result<Vec<Leftover>> {
    let surroundings = Surroundings::load(reader, from, from.terms.verbs).await?;
    let mut leftovers = webhooks_and_routing(reader, &surroundings).await?;
    leftovers.retain(|leftover| leftover.exposed);
    leftovers.extend(handoffs(&surroundings, &to.slug));

    for hook in hooks::of_endpoint(reader, &from.id).await? {
        let text = format!(
            "notify hook {} to {} stays with {}",
            hook.id, hook.origin, from.slug
        );
        let command = format!("hook create {} URL", to.slug);
        leftovers.push(Leftover::new(LeftoverKind::Hook, text).fixed_by(command));
    }
    for queue in from.pauses.keys() {
        if to.terms.has_queue(queue) && !to.pauses.contains_key(queue) {
            let text = format!("{queue} is paused on {} but not on {}", from.slug, to.slug);
            let command = format!("queue pause {queue} --endpoint {}", to.slug);
            leftovers.push(Leftover::new(LeftoverKind::Pause, text).fixed_by(command));
        }
    }
    leftovers.extend(schedules_left_behind(reader, from, to).await?);
    Ok(leftovers)
}

/// A schedule cannot move to an endpoint that has one of the same name.
async fn schedules_left_behind(
    reader: &Reader,
    from: &Endpoint,
    to: &Endpoint,
) -> Result<Vec<Leftover>> {
    let already_there = schedules::of_endpoint(reader, &to.id).await?;
    let mut leftovers = Vec::new();
    for schedule in schedules::of_endpoint(reader, &from.id).await? {
        let has_same_name = |other: &Schedule| other.name == schedule.name;
        if already_there.iter().any(has_same_name) {
            let text = format!(
                "schedule {} stays with {}, because {} has one of that name",
                schedule.name, from.slug, to.slug
            );
            let command = format!("schedule delete {}", schedule.id);
            leftovers.push(Leftover::new(LeftoverKind::Schedule, text).fixed_by(command));
        }
    }
    Ok(leftovers)
}

async fn unfinished_todos(reader: &Reader, endpoint: &Endpoint) -> Result<Option<Leftover>> {
    let backlogs = todos::store::count_unfinished(reader, &endpoint.id).await?;
    let unfinished: i64 = backlogs.iter().map(|backlog| backlog.count).sum();
    if unfinished == 0 {
        return Ok(None);
    }
    let mut leftover = Leftover::new(LeftoverKind::Todos, count(unfinished, "unfinished todo"))
        .shown_at(format!("/todos?endpoint={}", endpoint.slug));
    if !endpoint.is_active() {
        leftover = leftover
            .remark("which nobody can claim here")
            .fixed_by(move_command(endpoint));
    }
    Ok(Some(leftover))
}

/// Past calls count beside present verbs: a URL that was read stays known after the verb has gone.
async fn webhooks_and_routing(
    reader: &Reader,
    surroundings: &Surroundings<'_>,
) -> Result<Vec<Leftover>> {
    let endpoint = surroundings.endpoint;
    let calls = audit::totals(reader, &endpoint.id, Stat::Called, Time(0)).await?;
    let urls_read_at = last_use(&calls, Power::LearnIngestUrls);

    let mut leftovers = Vec::new();
    for wiring in &surroundings.webhooks {
        let live_routes = live_routes(surroundings, wiring);
        let leftover = webhook(surroundings, wiring, urls_read_at);
        let takes_deliveries = endpoint.is_active() || !live_routes.is_empty();
        leftovers.push(match (leftover.exposed, takes_deliveries) {
            (true, true) => leftover,
            (true, false) => leftover.remark("and whose senders are refused"),
            (false, true) => leftover.remark("which goes on taking deliveries"),
            (false, false) => leftover
                .remark("whose senders are refused until it has a live endpoint")
                .fixed_by(move_command(endpoint)),
        });
        leftovers.extend(live_routes);
    }
    if let Some(at) = last_use(&calls, Power::ChangeRouting) {
        let text =
            format!("the endpoint's changes to rules, routes or trusted actors, the last at {at}");
        let leftover = Leftover::new(LeftoverKind::Rules, text)
            .shown_at(format!("/endpoints/{}#history", endpoint.slug))
            .exposed();
        leftovers.push(leftover.fixed_by(format!("endpoint history {}", endpoint.slug)));
    }
    Ok(leftovers)
}

fn last_use(calls: &[Total], power: Power) -> Option<Time> {
    let gives_power = |name: &str| {
        name.parse()
            .is_ok_and(|verb: Verb| Power::of(verb) == power)
    };
    calls
        .iter()
        .filter(|call| gives_power(&call.name))
        .map(|call| call.last_at)
        .max()
}

/// Describes a webhook, and how it is exposed if it is.
fn webhook(surroundings: &Surroundings, wiring: &Wiring, urls_read_at: Option<Time>) -> Leftover {
    let id = &wiring.webhook_id;
    let text = format!("{} webhook {id}", wiring.source);
    let leftover = Leftover::new(LeftoverKind::Webhook, text).shown_at(format!("/webhooks/{id}"));
    if is_an_agent(&wiring.made_by) {
        return leftover
            .remark(&format!("made by the endpoint ({})", wiring.made_by))
            .exposed()
            .fixed_by(format!("webhook delete {id}"));
    }
    let url_made_at = wiring.rotated_at.unwrap_or(wiring.created_at);
    let remark = if urls_read_at.is_some_and(|at| at + LONGEST_CALL >= url_made_at) {
        "whose URL the endpoint has asked for"
    } else if surroundings.has(Power::LearnIngestUrls) {
        "whose URL the endpoint's verbs could reveal"
    } else {
        return leftover;
    };
    leftover
        .remark(remark)
        .exposed()
        .fixed_by(format!("webhook rotate {id}"))
}

/// Lists a webhook's routes to active endpoints.
fn live_routes(surroundings: &Surroundings, wiring: &Wiring) -> Vec<Leftover> {
    let id = &wiring.webhook_id;
    let mut leftovers = Vec::new();
    for route in &wiring.routes {
        let mut active = surroundings.active_others();
        if !active.any(|other| other.id == route.target_endpoint_id) {
            continue;
        }
        let target = &route.target_slug;
        let text = format!("route from {id} to {target}");
        let mut leftover =
            Leftover::new(LeftoverKind::Route, text).shown_at(format!("/webhooks/{id}"));
        if is_an_agent(&route.made_by) {
            leftover = leftover
                .remark(&format!("made by the endpoint ({})", route.made_by))
                .exposed()
                .fixed_by(format!("webhook route remove {id} {target}"));
        }
        leftovers.push(leftover);
    }
    leftovers
}

fn notify_hook(surroundings: &Surroundings, hook: &Hook) -> Leftover {
    let id = &hook.id;
    let text = format!("notify hook {id} to {}", hook.origin);
    let page = format!("/hooks/{}", hook.id);
    let leftover = Leftover::new(LeftoverKind::Hook, text).shown_at(page);
    if is_an_agent(&hook.created_by) {
        leftover
            .remark(&format!("made by the endpoint ({})", hook.created_by))
            .exposed()
            .fixed_by(format!("hook delete {id}"))
    } else if surroundings.has(Power::ManageHooks) {
        leftover
            .remark("which the endpoint's verbs could read or change")
            .exposed()
            .fixed_by(format!("hook rotate {id}"))
    } else {
        leftover
    }
}

/// Lists the endpoints that hand work to this one. Their hand-off targets are among their terms,
/// so nothing changes them but the operator's edit.
fn handoffs(surroundings: &Surroundings, successor: &str) -> Vec<Leftover> {
    let slug = &surroundings.endpoint.slug;
    let mut leftovers = Vec::new();
    for other in surroundings.active_others() {
        if !other.terms.handoff_to.contains(slug) {
            continue;
        }
        let mut targets = other.terms.handoff_to.clone();
        targets.retain(|target| target != slug);
        targets.push(successor.into());
        let text = format!("{} still hands its work to {slug}", other.slug);
        let command = format!(
            "endpoint edit {} --handoff-to {}",
            other.slug,
            targets.join(",")
        );
        let leftover = Leftover::new(LeftoverKind::Handoff, text)
            .shown_at(format!("/endpoints/{}/edit", other.slug));
        leftovers.push(leftover.fixed_by(command));
    }
    leftovers
}

fn move_command(endpoint: &Endpoint) -> String {
    format!("endpoint move {} --to NEW_ENDPOINT", endpoint.slug)
}

/// Whether an actor, as history names it, is a credential of an endpoint.
fn is_an_agent(actor: &str) -> bool {
    !actor.starts_with("operator")
}
