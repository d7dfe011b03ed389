//! What goes on working after a key has ended, each with the command that would end it too.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Surroundings, abilities::Power};
use crate::{
    access::{Endpoint, Verb},
    audit,
    base::{Result, Span, Time, text::count},
    db::{Reader, sql},
    node::Stat,
    outbound::Hook,
    todos::UNFINISHED,
    webhooks::wiring::Wiring,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LooseEndKind {
    Todos,
    Webhook,
    Route,
    Rules,
    Hook,
    Handoff,
    Pause,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LooseEnd {
    pub kind: LooseEndKind,
    pub text: String,
    /// A credential of the endpoint made it, changed it or could see its secret.
    pub exposed: bool,
    pub fix: Option<String>,
}

impl LooseEndKind {
    fn says(self, text: String) -> LooseEnd {
        LooseEnd {
            kind: self,
            text,
            exposed: false,
            fix: None,
        }
    }
}

impl LooseEnd {
    fn fix(self, command: String) -> Self {
        Self {
            fix: Some(format!("switchboard {command}")),
            ..self
        }
    }

    fn exposed(self, command: String) -> Self {
        Self {
            exposed: true,
            ..self.fix(command)
        }
    }
}

fn by_an_endpoint(actor: &str) -> bool {
    !actor.starts_with("operator")
}

impl Surroundings<'_> {
    pub(super) async fn stays_live(&self, reader: &Reader) -> Result<Vec<LooseEnd>> {
        let mut ends = Vec::from_iter(self.todos(reader).await?);
        ends.extend(self.wiring(reader).await?);
        ends.extend(
            Hook::all(reader, &self.endpoint.id)
                .await?
                .iter()
                .map(|hook| self.hook(hook)),
        );
        if !self.endpoint.is_active() {
            ends.extend(self.handoffs(None));
        }
        Ok(ends)
    }

    async fn todos(&self, reader: &Reader) -> Result<Option<LooseEnd>> {
        let unfinished = sql!("SELECT count(*) FROM todos WHERE endpoint_id = $1 AND {UNFINISHED}");
        let unfinished: i64 = reader.one(unfinished, &[&self.endpoint.id]).await?;
        let todos = count(unfinished, "unfinished todo");
        Ok((unfinished > 0).then(|| match self.endpoint.is_active() {
            true => LooseEndKind::Todos.says(todos),
            false => LooseEndKind::Todos
                .says(format!("{todos}, which nobody can claim here"))
                .fix(self.move_away()),
        }))
    }

    fn move_away(&self) -> String {
        format!("endpoint move {} --to NEW_ENDPOINT", self.endpoint.slug)
    }

    /// Past calls count beside present verbs: a URL that was read stays known after the verb has gone.
    async fn wiring(&self, reader: &Reader) -> Result<Vec<LooseEnd>> {
        let calls = audit::totals(reader, &self.endpoint.id, Stat::Called, Time(0)).await?;
        let last_use = |power| {
            let uses = calls.iter().filter(|call| {
                call.name
                    .parse::<Verb>()
                    .is_ok_and(|verb| Power::of(verb) == power)
            });
            uses.map(|call| call.last_at).max()
        };
        let mut ends = Vec::new();
        for webhook in self.own_webhooks() {
            ends.push(self.webhook(webhook, last_use(Power::LearnUrls)));
            ends.extend(self.routes(webhook));
        }
        if let Some(at) = last_use(Power::Steer) {
            let text = format!(
                "the endpoint's changes to rules, routes or trusted actors, the last at {at}"
            );
            ends.push(
                LooseEndKind::Rules
                    .says(text)
                    .exposed(format!("endpoint history {}", self.endpoint.slug)),
            );
        }
        Ok(ends)
    }

    fn webhook(&self, webhook: &Wiring, last_shown: Option<Time>) -> LooseEnd {
        let id = &webhook.webhook_id;
        let says = |what: &str| {
            LooseEndKind::Webhook.says(format!("{} webhook {id}{what}", webhook.source))
        };
        // A call is counted as it starts, so the rotation that it made is a moment younger.
        let shown = last_shown
            .is_some_and(|at| at + Span(5) >= webhook.rotated_at.unwrap_or(webhook.created_at));
        let still_feeds = self.endpoint.is_active()
            || self.active_others().any(|other| {
                webhook
                    .routes
                    .iter()
                    .any(|r| r.target_endpoint_id == other.id)
            });
        if by_an_endpoint(&webhook.made_by) {
            says(&format!(", made by the endpoint ({})", webhook.made_by))
                .exposed(format!("webhook delete {id}"))
        } else if shown {
            says(", whose URL the endpoint has asked for").exposed(format!("webhook rotate {id}"))
        } else if self.has(Power::LearnUrls) {
            says(", whose URL the endpoint's verbs could reveal")
                .exposed(format!("webhook rotate {id}"))
        } else if still_feeds {
            says(", which goes on taking deliveries")
        } else {
            says(", whose senders are refused until it has a live endpoint").fix(self.move_away())
        }
    }

    fn routes(&self, webhook: &Wiring) -> Vec<LooseEnd> {
        let id = &webhook.webhook_id;
        let live = webhook.routes.iter().filter(|r| {
            self.active_others()
                .any(|other| other.id == r.target_endpoint_id)
        });
        live.map(|route| {
            let says = |what: &str| {
                LooseEndKind::Route.says(format!("route from {id} to {}{what}", route.target_slug))
            };
            match by_an_endpoint(&route.made_by) {
                true => says(&format!(", made by the endpoint ({})", route.made_by))
                    .exposed(format!("webhook route remove {id} {}", route.target_slug)),
                false => says(""),
            }
        })
        .collect()
    }

    fn hook(
        &self,
        Hook {
            id,
            origin,
            created_by,
            ..
        }: &Hook,
    ) -> LooseEnd {
        let says =
            |what: &str| LooseEndKind::Hook.says(format!("notify hook {id} to {origin}{what}"));
        if by_an_endpoint(created_by) {
            says(&format!(", made by the endpoint ({created_by})"))
                .exposed(format!("hook delete {id}"))
        } else if self.has(Power::ManageHooks) {
            says(", which the endpoint's verbs could read or change")
                .exposed(format!("hook rotate {id}"))
        } else {
            says("")
        }
    }

    /// Endpoints that hand work to this one. Their lists are part of their grants, so only the operator changes them.
    fn handoffs(&self, successor: Option<&str>) -> Vec<LooseEnd> {
        let slug = &self.endpoint.slug;
        let report = |other: &Endpoint| {
            let kept = other
                .terms
                .handoff_to
                .iter()
                .filter(|endpoint| *endpoint != slug)
                .map(String::as_str);
            let list: Vec<_> = kept.chain([successor.unwrap_or("NEW_ENDPOINT")]).collect();
            let fix = format!(
                "endpoint edit {} --handoff-to {}",
                other.slug,
                list.join(",")
            );
            LooseEndKind::Handoff
                .says(format!("{} still hands its work to {slug}", other.slug))
                .fix(fix)
        };
        self.active_others()
            .filter(|other| other.terms.handoff_to.contains(slug))
            .map(report)
            .collect()
    }
}

/// What a move from `from` leaves behind, and what it takes along that the old key had a hand in.
/// It is asked while the webhooks are still there.
pub async fn after_move(reader: &Reader, from: &Endpoint, to: &Endpoint) -> Result<Vec<LooseEnd>> {
    let around = Surroundings::load(reader, from, from.terms.verbs).await?;
    let mut ends: Vec<_> = around
        .wiring(reader)
        .await?
        .into_iter()
        .filter(|end| end.exposed)
        .collect();
    ends.extend(around.handoffs(Some(&to.slug)));
    for Hook { id, origin, .. } in Hook::all(reader, &from.id).await? {
        let text = format!("notify hook {id} to {origin} stays with {}", from.slug);
        ends.push(
            LooseEndKind::Hook
                .says(text)
                .fix(format!("hook create {} URL", to.slug)),
        );
    }
    for queue in from
        .pauses
        .keys()
        .filter(|queue| to.terms.has_queue(queue) && !to.pauses.contains_key(*queue))
    {
        let text = format!("{queue} is paused on {} but not on {}", from.slug, to.slug);
        ends.push(
            LooseEndKind::Pause
                .says(text)
                .fix(format!("queue pause {queue} --endpoint {}", to.slug)),
        );
    }
    Ok(ends)
}
