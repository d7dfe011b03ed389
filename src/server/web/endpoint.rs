//! One endpoint: what it holds, uses and exposes, and the ways to cut that down.

use askama::Template;

use super::{
    confirm::Question,
    done::Done,
    findings::Findings,
    form, format,
    history::Entries,
    key::NewKey,
    leftovers, verbs,
    visit::{Page, Visit},
};
use crate::{
    access::{Endpoint, EndpointState, Grant},
    accounts::oauth::{ConnectedClient, DisconnectClient},
    api::routes,
    base::{Error, Result, json::Nothing, text},
    endpoints::{
        Edit, EndpointRow, Rotate,
        exposure::{Ability, Exposure, ShowExposure},
        verb_use::{Audit, EndpointAudit},
    },
    hooks::HookRow,
    todos::queues::{ListQueues, QueueRow},
    webhooks::WebhookRow,
};

#[derive(Template)]
#[template(path = "endpoint.html")]
struct EndpointPage<'a> {
    visit: &'a Visit,
    endpoint: EndpointRow,
    findings: Findings<'a>,
    queues: Vec<QueueRow>,
    audit: EndpointAudit,
    exposure: Exposure,
    webhooks: Vec<WebhookRow>,
    hooks: Vec<HookRow>,
    clients: Vec<ConnectedClient>,
    history: Entries<'a>,
}

struct AbilityGroup<'a> {
    heading: &'static str,
    tone: &'static str,
    abilities: Vec<&'a Ability>,
}

impl EndpointPage<'_> {
    /// The verbs that the endpoint holds, or has tried to call.
    fn listed_verbs(&self) -> Grant {
        self.audit.verbs.iter().map(|row| row.verb).collect()
    }

    /// What a thief could do, the worse part first.
    fn ability_groups(&self) -> Vec<AbilityGroup<'_>> {
        let abilities = self.exposure.can.iter();
        let (beyond, within) = abilities.partition(|ability| ability.beyond_endpoint);
        let mut groups = vec![
            AbilityGroup {
                heading: "Past this endpoint",
                tone: "warn",
                abilities: beyond,
            },
            AbilityGroup {
                heading: "Within this endpoint",
                tone: "calm",
                abilities: within,
            },
        ];
        groups.retain(|group| !group.abilities.is_empty());
        groups
    }

    /// Names the first few of these endpoints, and counts the rest.
    fn name_some(&self, slugs: &[String]) -> String {
        if slugs.is_empty() {
            return "no other endpoint".into();
        }
        format::some_endpoints(slugs)
    }
}

pub async fn show(visit: Visit) -> Page {
    let endpoint = visit.call(routes::GET_ENDPOINT, Nothing {}).await?;
    let slug = &endpoint.slug;
    let findings = Findings::load(&visit, Some(slug.clone())).await?;
    let queues = queues_of(&visit, slug).await?;
    let audit = audit_of(&visit, slug).await?;
    let history = Entries::of_endpoint(&visit, slug).await?;
    let exposure = visit
        .call(routes::GET_EXPOSURE, ShowExposure::default())
        .await?;
    let webhooks = visit
        .call(routes::LIST_ENDPOINT_WEBHOOKS, Nothing {})
        .await?;
    let hooks = visit.call(routes::LIST_ENDPOINT_HOOKS, Nothing {}).await?;
    let clients = visit.call(routes::LIST_CLIENTS, Nothing {}).await?;
    visit.render(&EndpointPage {
        visit: &visit,
        endpoint,
        findings,
        queues,
        audit,
        exposure,
        webhooks: webhooks.webhooks,
        hooks: hooks.hooks,
        clients,
        history,
    })
}

async fn queues_of(visit: &Visit, slug: &str) -> Result<Vec<QueueRow>> {
    let filter = ListQueues {
        endpoint: Some(slug.into()),
    };
    Ok(visit.call(routes::LIST_QUEUES, filter).await?.queues)
}

async fn audit_of(visit: &Visit, slug: &str) -> Result<EndpointAudit> {
    let filter = Audit {
        endpoint: Some(slug.into()),
        since: None,
    };
    let mut audited = visit.call(routes::AUDIT_ENDPOINTS, filter).await?;
    let audit = audited.endpoints.pop();
    audit.ok_or_else(|| Error::internal("an endpoint has no audit"))
}

/// Drops the verbs that the page showed as surplus, unless one has been used since.
pub async fn narrow(visit: Visit) -> Page {
    let permit = visit.permit(routes::EDIT_ENDPOINT).await?;
    let endpoint = permit.endpoint();
    let surplus = Grant::resolve(&visit.fields.all("drop"))?;
    let is_confirmed = visit.is_confirmed();
    let edit = Edit {
        drop_verbs: Some(surplus.names()),
        if_version: visit.version_seen()?,
        if_unused_since: Some(audit_of(&visit, &endpoint.slug).await?.observed_since),
        dry_run: !is_confirmed,
        ..Edit::default()
    };
    let outcome = visit.call(routes::EDIT_ENDPOINT, edit).await;
    if !is_confirmed && outcome.is_ok() {
        let kept = endpoint.terms.verbs - surplus;
        let kept_count = text::count(kept.len(), "verb");
        return visit.ask(Question {
            heading: format!("Narrow {} to {kept_count}?", endpoint.slug),
            facts: vec![
                ("Drop".into(), surplus.names().join(", ")),
                ("Keep".into(), kept.names().join(", ")),
            ],
            button: "Narrow the endpoint",
            ..taking_authority(&visit, endpoint).await?
        });
    }
    let done = Done::new("Narrowed. Open sessions are bound by the smaller grant already.");
    conclude(visit, outcome.map(|_| done)).await
}

/// Rotating and revoking name no version. An agent can change its endpoint's version, and a thief
/// must not be able to put off the end of a stolen key.
pub async fn rotate(visit: Visit) -> Page {
    let permit = visit.permit(routes::ROTATE_ENDPOINT).await?;
    let endpoint = permit.endpoint();
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: format!("Replace the key of {}?", endpoint.slug),
            lead: "Its earlier keys end, and so does every OAuth client’s access. Its todos and \
                   ingest URLs stay.",
            offers_grace: true,
            button: "Rotate the key",
            ..taking_authority(&visit, endpoint).await?
        });
    }
    let grace_seconds = form::seconds("Grace", visit.fields.one("grace"))?;
    match visit
        .call(routes::ROTATE_ENDPOINT, Rotate { grace_seconds })
        .await
    {
        Ok(rotated) => visit.show_once(&NewKey {
            visit: &visit,
            endpoint: &rotated.endpoint,
            reveal: &rotated.reveal,
            ingest_url: None,
        }),
        Err(error) => show(visit.with_error(error)).await,
    }
}

pub async fn revoke(visit: Visit) -> Page {
    let permit = visit.permit(routes::REVOKE_ENDPOINT).await?;
    let endpoint = permit.endpoint();
    if !visit.is_confirmed() {
        return visit.ask(Question {
            heading: format!("Revoke {}?", endpoint.slug),
            lead: "Every credential of this endpoint stops working at once, and no work can be handed \
                   to it. A webhook that feeds no other endpoint answers 410 and keeps nothing. This \
                   cannot be undone.",
            leftovers: leftovers::of_revocation(&visit).await?,
            button: "Revoke the endpoint",
            destructive: true,
            cancel: Some(path_of(endpoint)),
            ..Question::default()
        });
    }
    let outcome = visit.call(routes::REVOKE_ENDPOINT, Nothing {}).await;
    let outcome = outcome.map(|revoked| {
        let slug = revoked.slug;
        Done::new(format!(
            "Revoked. Every credential of {slug} has stopped working."
        ))
    });
    conclude(visit, outcome).await
}

pub async fn disconnect(visit: Visit) -> Page {
    let permit = visit.permit(routes::DISCONNECT_CLIENT).await?;
    if !visit.is_confirmed() {
        let client = named_client(&visit).await?;
        let name = text::quoted(&client.client_name);
        let mut facts = vec![(
            "Approved".into(),
            format::exact(&client.approved_at).to_string(),
        )];
        if let Some(approver) = client.approved_by {
            facts.push(("Approved by".into(), approver));
        }
        return visit.ask(Question {
            heading: format!("Disconnect {name} from {}?", permit.endpoint().slug),
            facts,
            lead: "Its tokens stop working at once. To come back it needs your approval again.",
            button: "Disconnect",
            destructive: true,
            cancel: Some(path_of(permit.endpoint())),
            ..Question::default()
        });
    }
    let client = DisconnectClient {
        id: visit.fields.one("client").into(),
    };
    let outcome = visit.call(routes::DISCONNECT_CLIENT, client).await;
    let outcome = outcome.map(|client| {
        Done::new(format!(
            "Disconnected {}.",
            text::quoted(&client.client_name)
        ))
    });
    conclude(visit, outcome).await
}

async fn named_client(visit: &Visit) -> Result<ConnectedClient> {
    let clients = visit.call(routes::LIST_CLIENTS, Nothing {}).await?;
    let id = visit.fields.one("client");
    let named = clients.into_iter().find(|client| &*client.id == id);
    named.ok_or_else(|| Error::not_found("that client is no longer connected"))
}

/// What all questions about taking authority away have in common.
async fn taking_authority(visit: &Visit, endpoint: &Endpoint) -> Result<Question> {
    Ok(Question {
        leftovers: leftovers::of(visit).await?,
        destructive: true,
        cancel: Some(path_of(endpoint)),
        ..Question::default()
    })
}

fn path_of(endpoint: &Endpoint) -> String {
    format!("/endpoints/{}", endpoint.slug)
}

/// Ends a form by leading back to the endpoint's page.
pub async fn conclude(visit: Visit, outcome: Result<Done>) -> Page {
    let permit = visit.permit(routes::GET_ENDPOINT).await?;
    let path = path_of(permit.endpoint());
    visit.conclude(outcome, &path, show).await
}
