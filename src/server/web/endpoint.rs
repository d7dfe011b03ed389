//! One endpoint: what it holds, uses and reaches, and the ways to cut that down.

use askama::Template;
use serde_json::Value;

use super::{
    confirm::Question,
    findings::Findings,
    format,
    terms::{self, Revealed},
    verbs,
    visit::{Done, Page, Visit, seconds},
};
use crate::{
    access::{EndpointState, Grant, Permit},
    accounts::{
        self,
        oauth::{ConnectedClient, DisconnectClient},
    },
    audit::{self, HistoryEntry, HistoryPage, ListHistory},
    base::{Error, Result, json::Nothing, text},
    endpoints::{
        self, Edit, EndpointRow, Rotate,
        reach::{self, Ability, LooseEnd, Reach, ShowReach},
        usage::{self, Audit, Usage},
    },
    hooks::{self, HookRow},
    todos::queues::{self, ListQueues, QueueRow},
    webhooks::{self, WebhookRow},
};

#[derive(Template)]
#[template(path = "endpoint.html")]
struct Shown<'a> {
    v: &'a Visit,
    endpoint: EndpointRow,
    findings: Findings<'a>,
    queues: Vec<QueueRow>,
    usage: Usage,
    reach: Reach,
    webhooks: Vec<WebhookRow>,
    hooks: Vec<HookRow>,
    clients: Vec<ConnectedClient>,
    history: HistoryPage,
}

impl Shown<'_> {
    fn listed(&self) -> Grant {
        self.usage.verbs.iter().map(|row| row.verb).collect()
    }

    /// What a thief could do, the worse part first.
    fn abilities(&self) -> Vec<(&'static str, &'static str, Vec<&Ability>)> {
        let (beyond, within): (Vec<_>, _) = self
            .reach
            .can
            .iter()
            .partition(|ability| ability.beyond_lane);
        let groups = [
            ("Past this endpoint", "warn", beyond),
            ("Within this endpoint", "calm", within),
        ];
        groups
            .into_iter()
            .filter(|(.., abilities)| !abilities.is_empty())
            .collect()
    }

    fn others(&self, slugs: &[String]) -> String {
        let named = slugs
            .iter()
            .take(5)
            .map(|slug| format::stem(slug))
            .collect::<Vec<_>>()
            .join(", ");
        match slugs.len() {
            0 => "no other endpoint".into(),
            1..=5 => named,
            all => format!("{named} and {} more", all - 5),
        }
    }

    /// The kind of credential in an actor such as `operator:cr_…`.
    fn who(&self, entry: &HistoryEntry) -> String {
        entry
            .actor
            .split(':')
            .next()
            .unwrap_or_default()
            .replace('_', " ")
    }

    fn sides<'e>(&self, entry: &'e HistoryEntry) -> Vec<(&'static str, &'e Value)> {
        let sides = [("Before", &entry.before), ("After", &entry.after)];
        sides
            .into_iter()
            .filter_map(|(side, value)| Some((side, value.as_ref()?)))
            .collect()
    }
}

pub async fn show(v: Visit) -> Page {
    let (node, permit) = (v.node, v.endpoint().await?);
    let slug = || Some(permit.endpoint().slug.clone());
    let history = ListHistory {
        endpoint: slug(),
        limit: Some(10),
        cursor: v.given("cursor"),
        action: None,
    };
    let (endpoint, findings, queues, mut audited, reach, webhooks, hooks, clients, history) = tokio::try_join!(
        endpoints::get(node, permit.clone(), Nothing {}),
        Findings::load(&v, slug()),
        queues::list(node, v.operator(), ListQueues { endpoint: slug() }),
        usage::audit(
            node,
            v.operator(),
            Audit {
                endpoint: slug(),
                since: None
            }
        ),
        reach::reach(node, permit.clone(), ShowReach::default()),
        webhooks::list_webhooks(node, permit.clone(), Nothing {}),
        hooks::list_notify_hooks(node, permit.clone(), Nothing {}),
        accounts::connected_clients(node, permit.clone(), Nothing {}),
        audit::history(node, v.operator(), history),
    )?;
    v.show(&Shown {
        v: &v,
        endpoint,
        findings,
        queues: queues.queues,
        usage: audited
            .endpoints
            .pop()
            .ok_or_else(|| Error::internal("an endpoint has no audit"))?,
        reach,
        webhooks: webhooks.webhooks,
        hooks: hooks.hooks,
        clients,
        history,
    })
}

/// What an old key saw or made, and that outlasts it.
pub async fn staying_live(v: &Visit, permit: &Permit) -> Result<Vec<LooseEnd>> {
    Ok(reach::reach(v.node, permit.clone(), ShowReach::default())
        .await?
        .stays_live)
}

/// Drops the verbs that the page showed as surplus, whatever has been used since.
pub async fn narrow(v: Visit) -> Page {
    let (permit, surplus) = (v.endpoint().await?, Grant::resolve(&v.fields.all("drop"))?);
    let endpoint = permit.endpoint();
    if !v.confirmed().await? {
        let kept = endpoint.terms.verbs - surplus;
        return v.ask(Question {
            heading: format!(
                "Narrow {} to {}?",
                endpoint.agent_name,
                text::count(kept.len(), "verb")
            ),
            facts: vec![
                ("Drop".into(), surplus.names().join(", ")),
                ("Keep".into(), kept.names().join(", ")),
            ],
            button: "Narrow the endpoint",
            ..about(&v, &permit).await?
        });
    }
    let outcome = endpoints::edit(
        v.node,
        permit,
        Edit {
            drop_verbs: Some(surplus.names()),
            ..Edit::default()
        },
    )
    .await;
    conclude(v, outcome, Done::Narrowed).await
}

pub async fn rotate(v: Visit) -> Page {
    let permit = v.endpoint().await?;
    if !v.confirmed().await? {
        return v.ask(Question {
            heading: format!("Replace the key of {}?", permit.endpoint().agent_name),
            lead: "Its earlier keys end, and so does every OAuth client’s access. Its todos and ingest URLs stay.",
            offers_grace: true,
            button: "Rotate the key",
            ..about(&v, &permit).await?
        });
    }
    let grace_seconds = seconds("Grace", v.fields.one("grace"))?;
    match endpoints::rotate(v.node, permit, Rotate { grace_seconds }).await {
        Ok(rotated) => v.show(&Revealed {
            v: &v,
            endpoint: &rotated.endpoint,
            reveal: &rotated.reveal,
            ingest_url: None,
        }),
        Err(error) => show(v.refused(error)).await,
    }
}

pub async fn revoke(v: Visit) -> Page {
    let permit = v.endpoint().await?;
    if !v.confirmed().await? {
        return v.ask(Question {
            heading: format!("Revoke {}?", permit.endpoint().agent_name),
            lead: "Every credential of this endpoint stops working at once. This cannot be undone.",
            button: "Revoke the endpoint",
            ..about(&v, &permit).await?
        });
    }
    let outcome = endpoints::revoke(v.node, permit, Nothing {}).await;
    conclude(v, outcome, Done::Revoked).await
}

pub async fn disconnect(v: Visit) -> Page {
    let permit = v.endpoint().await?;
    if !v.confirmed().await? {
        return v.ask(Question {
            heading: "Disconnect this client?".into(),
            lead: "Its tokens stop working at once. To come back it needs your approval again.",
            button: "Disconnect",
            destructive: true,
            cancel: Some(path(&permit)),
            ..Question::default()
        });
    }
    let client = DisconnectClient {
        id: v.fields.one("client").into(),
    };
    let outcome = accounts::disconnect_client(v.node, permit, client).await;
    conclude(v, outcome, Done::Removed).await
}

/// What every question about taking authority away has in common.
async fn about(v: &Visit, permit: &Permit) -> Result<Question> {
    let staying = staying_live(v, permit).await?;
    Ok(Question {
        staying,
        destructive: true,
        cancel: Some(path(permit)),
        ..Question::default()
    })
}

fn path(permit: &Permit) -> String {
    format!("/endpoints/{}", permit.endpoint().slug)
}

pub async fn conclude<T>(v: Visit, outcome: Result<T>, done: Done) -> Page {
    let path = path(&v.endpoint().await?);
    v.conclude(outcome, (&path, done), show).await
}
