//! The form of an endpoint's terms. Filled in for a new endpoint it is the wizard; for an existing one, the editor.

use askama::Template;
use serde_json::{Value, json};

use super::{
    Verbs,
    confirm::Question,
    format,
    verbs::families,
    visit::{Done, Page, Visit, number, seconds},
};
use crate::{
    access::{Endpoint, Family, Grant, Terms, Verb},
    base::{Error, Result, Span, json, text::entries},
    endpoints::{self, Change, Changes, Edit, EndpointRow, Reveal, Vend},
    server::fields::Fields,
};

#[derive(Template)]
#[template(path = "terms.html")]
struct Form<'a> {
    v: &'a Visit,
    /// `None` in the wizard.
    endpoint: Option<&'a Endpoint>,
    fields: &'a Fields,
    verbs: Verbs,
    presets: Vec<(&'static str, Grant)>,
}

fn form(v: &Visit, endpoint: Option<&Endpoint>, fields: &Fields) -> Page {
    // Without JavaScript, a preset's button sends the form and gets it back with those verbs ticked.
    let ticked = v
        .given("preset")
        .map_or_else(|| fields.all("verb"), |preset| vec![preset]);
    let verbs = Verbs {
        offered: Verb::ALL.iter().copied().collect(),
        ticked: Grant::resolve(&ticked).unwrap_or_default(),
    };
    let presets = [("default", Grant::standard())]
        .into_iter()
        .chain(Grant::presets())
        .collect();
    v.show(&Form {
        v,
        endpoint,
        fields,
        verbs,
        presets,
    })
}

/// Whether the form was sent only to be shown again.
fn is_unfinished(v: &Visit) -> bool {
    v.given("preset").or(v.given("back")).is_some()
}

fn filled_with(terms: &Terms) -> Fields {
    let whole = |n: Option<i64>| n.map(|n| n.to_string()).unwrap_or_default();
    let span = |seconds: Option<i64>| seconds.map(|n| Span(n).to_string()).unwrap_or_default();
    let sources: Vec<_> = terms.source_types.iter().map(ToString::to_string).collect();
    let fields = [
        ("queues", terms.queues.join(", ")),
        (
            "webhook_max",
            whole(Some(terms.webhook_max).filter(|max| *max > 0)),
        ),
        ("source_types", sources.join(", ")),
        ("lease", span(terms.default_lease_ttl_seconds)),
        ("max_in_flight", whole(terms.max_in_flight)),
        ("max_attempts", whole(terms.max_attempts)),
        ("stall_after", span(terms.stall_after_seconds)),
        ("handoff_to", terms.handoff_to.join(", ")),
    ];
    let verbs = terms.verbs.iter().map(|verb| ("verb", verb.to_string()));
    fields
        .into_iter()
        .chain(verbs)
        .map(|(name, value)| (name.to_owned(), value))
        .collect::<Fields>()
        .with_base()
}

/// What was typed over `before`. A field left as it was asks for no change.
fn changes(typed: &Fields, before: &Fields) -> Result<Changes> {
    let changed = |name| Some(typed.one(name).trim()).filter(|text| *text != before.one(name));
    Ok(Changes {
        webhook_max: changed("webhook_max")
            .map(|t| number("The ceiling", t))
            .transpose()?
            .map(|n| n.unwrap_or(0)),
        source_types: changed("source_types").map(list),
        ttl: changed("ttl").map(|text| Some(text.into())),
        default_lease_ttl_seconds: changed("lease")
            .map(|text| seconds("Lease", text))
            .transpose()?,
        max_in_flight: changed("max_in_flight")
            .map(|text| number("Most in flight", text))
            .transpose()?,
        max_attempts: changed("max_attempts")
            .map(|text| number("Attempts", text))
            .transpose()?,
        stall_after_seconds: changed("stall_after")
            .map(|text| seconds("Stalled after", text))
            .transpose()?,
        handoff_to: changed("handoff_to").map(list),
        ..Changes::default()
    })
}

/// The entries of a field, which commas or new lines separate.
pub fn list(text: &str) -> Vec<String> {
    entries(&text.lines().collect::<Vec<_>>())
        .map(String::from)
        .collect()
}

/// An empty list would mean the default grant to the API. Here it means that every box was unticked.
fn ticked(fields: &Fields) -> Result<Vec<String>> {
    let verbs = Some(fields.all("verb")).filter(|verbs| !verbs.is_empty());
    verbs.ok_or_else(|| Error::invalid("No verb is ticked. Tick at least one, or choose a preset."))
}

pub async fn wizard(v: Visit) -> Page {
    form(
        &v,
        None,
        &filled_with(&Terms {
            queues: vec!["inbox".into()],
            verbs: Grant::standard(),
            ..Terms::default()
        }),
    )
}

pub async fn vend(mut v: Visit) -> Page {
    if !is_unfinished(&v) {
        let dry_run = !v.confirmed().await?;
        match async { endpoints::vend(v.node, v.operator(), asked(&v.fields, dry_run)?).await }
            .await
        {
            Ok(vended) => {
                let Some(reveal) = &vended.reveal else {
                    return v.ask(review(&vended.endpoint));
                };
                let ingest_url = vended
                    .webhook
                    .as_ref()
                    .map(|webhook| webhook.ingest_url.expose());
                return v.show(&Revealed {
                    v: &v,
                    endpoint: &vended.endpoint,
                    reveal,
                    ingest_url,
                });
            }
            Err(error) => v = v.refused(error),
        }
    }
    form(&v, None, &v.fields)
}

fn asked(fields: &Fields, dry_run: bool) -> Result<Vend> {
    let mut changes = changes(fields, &Fields::default())?;
    changes.webhook_max.get_or_insert(0);
    Ok(Vend {
        name: fields.one("name").into(),
        queues: Some(list(fields.one("queues"))),
        verbs: Some(ticked(fields)?),
        changes,
        dry_run,
        ..Vend::default()
    })
}

fn review(endpoint: &EndpointRow) -> Question {
    let terms = &endpoint.terms;
    let mut facts = vec![
        ("Queues".into(), terms.queues.join(", ")),
        ("Verbs".into(), terms.verbs.headline()),
    ];
    facts.extend(
        families(terms.verbs)
            .into_iter()
            .map(|(family, part)| (format!("{family} verbs"), part.names().join(", "))),
    );
    facts.extend([
        ("Webhook ceiling".into(), terms.webhook_max.to_string()),
        ("Lease".into(), terms.lease().to_string()),
        (
            "Expires".into(),
            terms
                .expires_at
                .as_ref()
                .map_or("never".into(), format::exact),
        ),
    ]);
    facts.extend(limits(terms));
    let heading = format!("Vend {}?", endpoint.agent_name);
    Question {
        heading,
        facts,
        granting: terms.verbs,
        button: "Vend the endpoint",
        ..Question::default()
    }
}

/// The optional terms that are set.
pub fn limits(terms: &Terms) -> Vec<(String, String)> {
    let listed = |items: &[String]| Some(items.join(", ")).filter(|text| !text.is_empty());
    let limits = [
        ("Most in flight", terms.max_in_flight.map(|n| n.to_string())),
        (
            "Claim budget",
            terms
                .claim_budget
                .map(|b| format!("{} in {}", b.claims, Span(b.window_seconds))),
        ),
        ("Attempts", terms.max_attempts.map(|n| n.to_string())),
        (
            "Stalled after",
            terms
                .stall_after_seconds
                .map(|seconds| Span(seconds).to_string()),
        ),
        (
            "Payload view",
            terms.payload_view.as_ref().map(format::spaced),
        ),
        ("Hands off to", listed(&terms.handoff_to)),
        ("Replays to", listed(&terms.replay_targets)),
    ];
    limits
        .into_iter()
        .filter_map(|(label, value)| Some((label.into(), value?)))
        .collect()
}

/// A key, the one time that it is shown.
#[derive(Template)]
#[template(path = "reveal.html")]
pub struct Revealed<'a> {
    pub v: &'a Visit,
    pub endpoint: &'a EndpointRow,
    pub reveal: &'a Reveal,
    pub ingest_url: Option<&'a str>,
}

impl Revealed<'_> {
    fn mcp_url(&self) -> String {
        self.v.node.mcp_url(&self.endpoint.slug)
    }

    fn warnings(&self) -> Vec<&'static str> {
        self.endpoint
            .terms
            .verbs
            .risky_families()
            .filter_map(Family::warning)
            .collect()
    }

    fn oauth_stanza(&self) -> Value {
        json!({"mcpServers": {"switchboard": {"type": "http", "url": self.mcp_url()}}})
    }

    fn bridge_stanza(&self) -> Value {
        let env = json!({"SWITCHBOARD_MCP_URL": self.mcp_url(), "SWITCHBOARD_ENDPOINT_TOKEN": self.reveal.token});
        json!({"mcpServers": {"switchboard": {"command": "switchboard", "args": ["bridge"], "env": env}}})
    }
}

pub async fn editor(v: Visit) -> Page {
    let permit = v.endpoint().await?;
    form(
        &v,
        Some(permit.endpoint()),
        &filled_with(&permit.endpoint().terms),
    )
}

pub async fn edit(mut v: Visit) -> Page {
    let permit = v.endpoint().await?;
    let endpoint = permit.endpoint();
    let present = filled_with(&endpoint.terms);
    if v.fields.is_stale(&present) {
        let why = "This endpoint has changed since you began. These are its terms now; make your change again.";
        return form(&v.refused(Error::conflict(why)), Some(endpoint), &present);
    }
    if !is_unfinished(&v) {
        let dry_run = !v.confirmed().await?;
        match async {
            endpoints::edit(
                v.node,
                permit.clone(),
                edited(&v.fields, &present, endpoint, dry_run)?,
            )
            .await
        }
        .await
        {
            Ok(edited) if dry_run && !edited.changes.is_empty() => {
                let (before, after) = (endpoint.terms.verbs, edited.endpoint.terms.verbs);
                let narrows = !(before - after).is_empty();
                return v.ask(Question {
                    heading: format!("Change {}?", endpoint.agent_name),
                    facts: edited
                        .changes
                        .iter()
                        .map(difference)
                        .chain(edited.warning.map(|why| ("Warning".into(), why)))
                        .collect(),
                    staying: if narrows {
                        super::endpoint::staying_live(&v, &permit).await?
                    } else {
                        Vec::new()
                    },
                    granting: after - before,
                    button: "Save changes",
                    ..Question::default()
                });
            }
            Ok(_) => return Done::Saved.at(&format!("/endpoints/{}", endpoint.slug)),
            Err(error) => v = v.refused(error),
        }
    }
    form(&v, Some(endpoint), &v.fields)
}

fn edited(fields: &Fields, present: &Fields, endpoint: &Endpoint, dry_run: bool) -> Result<Edit> {
    let queues = list(fields.one("queues"));
    Ok(Edit {
        verbs: Some(ticked(fields)?),
        drop_queues: Some(
            endpoint
                .terms
                .queues
                .iter()
                .filter(|queue| !queues.contains(queue))
                .cloned()
                .collect(),
        ),
        add_queues: Some(queues),
        changes: changes(fields, present)?,
        dry_run,
        ..Edit::default()
    })
}

/// A change in words. Of a list, only what comes and goes.
fn difference(
    Change {
        field,
        before,
        after,
    }: &Change,
) -> (String, String) {
    let value = |value: &Value| match value.as_i64().filter(|_| field.ends_with("_seconds")) {
        Some(seconds) => Span(seconds).to_string(),
        None => format::plain(value),
    };
    let said = match (before, after) {
        (Value::Array(before), Value::Array(after)) => {
            let only = |word, these: &[Value], those: &[Value]| {
                let items: Vec<_> = these.iter().filter(|item| !those.contains(item)).collect();
                (!items.is_empty())
                    .then(|| format!("{word} {}", format::plain(&json::value(&items))))
            };
            [only("add", after, before), only("drop", before, after)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("; ")
        }
        _ => format!("{} → {}", value(before), value(after)),
    };
    (
        format::spaced(&field.trim_end_matches("_seconds").trim_end_matches("_ttl")),
        said,
    )
}
