//! The form of an endpoint's terms: the wizard for a new endpoint, and the editor for an old one.
//!
//! Its fields come from the table of terms, and have the names that the API gives them. A form is
//! sent twice: the first time it is a dry run, whose outcome is shown as a question, and the second
//! time it is the answer.

use askama::Template;
use serde_json::Value;

use super::{
    confirm::Question,
    done::Done,
    form::list,
    key::NewKey,
    leftovers,
    verbs::{Verbs, families},
    visit::{Page, Visit},
};
use crate::{
    access::{
        Endpoint, Grant, Terms, Verb,
        terms::{Format, Section, TERMS, Term},
    },
    api::routes,
    base::{Error, Result, json},
    endpoints::{Change, Changes, Edit, Edited, Vend, Vended},
    server::fields::Fields,
};

#[derive(Template)]
#[template(path = "terms.html")]
struct Form<'a> {
    visit: &'a Visit,
    /// `None` in the wizard.
    endpoint: Option<&'a Endpoint>,
    fields: &'a Fields,
    verbs: Verbs,
    presets: Vec<(&'static str, Grant)>,
}

impl Form<'_> {
    fn terms_in(&self, section: &Section) -> Vec<&'static Term> {
        TERMS
            .iter()
            .filter(|term| term.section == *section)
            .collect()
    }

    /// What a blank field means.
    fn placeholder(&self, term: &Term) -> &'static str {
        if term.format == Format::Lifetime && self.endpoint.is_some() {
            return "as it is; or never";
        }
        term.unset
    }
}

fn render_form(visit: &Visit, endpoint: Option<&Endpoint>, fields: &Fields) -> Page {
    // Without JavaScript, a preset's button sends the form and gets it back with its verbs ticked.
    let ticked = match visit.field("preset") {
        Some(preset) => vec![preset],
        None => fields.all("verb"),
    };
    let verbs = Verbs {
        offered: Verb::ALL.iter().copied().collect(),
        ticked: Grant::resolve(&ticked).unwrap_or_default(),
    };
    let mut presets = vec![("default", Grant::standard())];
    presets.extend(Grant::presets());
    visit.render(&Form {
        visit,
        endpoint,
        fields,
        verbs,
        presets,
    })
}

/// Shows the form again as it was sent, under the reason for which it was refused.
fn render_refusal(visit: Visit, endpoint: Option<&Endpoint>, mut error: Error) -> Page {
    // A field within a term, such as `claim_budget.claims`, has no label of its own.
    let name = error
        .field
        .as_deref()
        .and_then(|field| field.split('.').next());
    if let Some(term) = name.and_then(Term::requested_as) {
        error.field = Some(term.label.into());
    }
    let visit = visit.with_error(error);
    render_form(&visit, endpoint, &visit.fields)
}

/// Whether the form was sent only to be shown again.
fn is_unfinished(visit: &Visit) -> bool {
    visit.field("preset").is_some() || visit.field("back").is_some()
}

pub async fn wizard(visit: Visit) -> Page {
    visit.require(routes::VEND_ENDPOINT)?;
    let standard = Terms {
        queues: vec!["inbox".into()],
        verbs: Grant::standard(),
        ..Terms::default()
    };
    render_form(&visit, None, &fields_of(&standard).into_iter().collect())
}

pub async fn vend(visit: Visit) -> Page {
    visit.require(routes::VEND_ENDPOINT)?;
    if is_unfinished(&visit) {
        return render_form(&visit, None, &visit.fields);
    }
    let is_confirmed = visit.is_confirmed().await?;
    let mut request = match vend_request(&visit.fields) {
        Ok(request) => request,
        Err(error) => return render_refusal(visit, None, error),
    };
    request.dry_run = !is_confirmed;
    let vended = match visit.call(routes::VEND_ENDPOINT, request).await {
        Ok(vended) => vended,
        Err(error) => return render_refusal(visit, None, error),
    };

    let Some(reveal) = &vended.reveal else {
        return visit.ask(vend_question(&vended));
    };
    let webhook = vended.webhook.as_ref();
    visit.show_once(&NewKey {
        visit: &visit,
        endpoint: &vended.endpoint,
        reveal,
        ingest_url: webhook.map(|webhook| webhook.ingest_url.expose()),
    })
}

fn vend_request(fields: &Fields) -> Result<Vend> {
    let mut changes = typed_changes(fields, &Fields::default())?;
    // The API gives `create_webhook` a ceiling of 1 unasked, but the blank field promises 0.
    if fields.one("webhook_max").trim().is_empty()
        && let Some(ceiling) = Term::requested_as("webhook_max")
    {
        changes.set(ceiling, ceiling.unset_value());
    }
    Ok(Vend {
        name: fields.one("name").into(),
        queues: Some(list(fields.one("queues"))),
        verbs: Some(ticked_verbs(fields)?),
        changes,
        ..Vend::default()
    })
}

fn vend_question(vended: &Vended) -> Question {
    let terms = &vended.endpoint.terms;
    let mut facts = vec![
        ("Queues".into(), terms.queues.join(", ")),
        ("Verbs".into(), terms.verbs.headline()),
    ];
    for (family, verbs) in families(terms.verbs) {
        facts.push((format!("{family} verbs"), verbs.names().join(", ")));
    }
    for fact in terms.facts() {
        facts.push((fact.label.into(), fact.text));
    }
    if let Some(warning) = &vended.warning {
        facts.push(("Warning".into(), warning.clone()));
    }
    Question {
        heading: format!("Vend {}?", vended.endpoint.agent_name),
        facts,
        granting: terms.verbs,
        button: "Vend the endpoint",
        ..Question::default()
    }
}

pub async fn editor(visit: Visit) -> Page {
    let permit = visit.permit(routes::EDIT_ENDPOINT).await?;
    let endpoint = permit.endpoint();
    render_form(&visit, Some(endpoint), &editor_fields(endpoint))
}

pub async fn edit(visit: Visit) -> Page {
    let permit = visit.permit(routes::EDIT_ENDPOINT).await?;
    let endpoint = permit.endpoint();
    // A stale form is replaced by the present terms, since saving it would undo someone's change.
    if let Err(error) = endpoint
        .version
        .require(visit.version_seen()?, &endpoint.slug)
    {
        return render_form(
            &visit.with_error(error),
            Some(endpoint),
            &editor_fields(endpoint),
        );
    }
    if is_unfinished(&visit) {
        return render_form(&visit, Some(endpoint), &visit.fields);
    }
    let is_confirmed = visit.is_confirmed().await?;
    let mut request = match edit_request(&visit.fields, endpoint) {
        Ok(request) => request,
        Err(error) => return render_refusal(visit, Some(endpoint), error),
    };
    request.dry_run = !is_confirmed;
    let edited = match visit.call(routes::EDIT_ENDPOINT, request).await {
        Ok(edited) => edited,
        Err(error) => return render_refusal(visit, Some(endpoint), error),
    };

    if is_confirmed || edited.changes.is_empty() {
        let path = format!("/endpoints/{}", endpoint.slug);
        return visit.redirect(Done::new("Saved."), &path);
    }
    let question = edit_question(&visit, endpoint, edited).await?;
    visit.ask(question)
}

fn edit_request(fields: &Fields, endpoint: &Endpoint) -> Result<Edit> {
    let queues = list(fields.one("queues"));
    let mut dropped_queues = endpoint.terms.queues.clone();
    dropped_queues.retain(|queue| !queues.contains(queue));
    Ok(Edit {
        verbs: Some(ticked_verbs(fields)?),
        add_queues: Some(queues),
        drop_queues: Some(dropped_queues),
        changes: typed_changes(fields, &editor_fields(endpoint))?,
        if_version: Some(endpoint.version),
        ..Edit::default()
    })
}

async fn edit_question(visit: &Visit, endpoint: &Endpoint, edited: Edited) -> Result<Question> {
    let before = endpoint.terms.verbs;
    let after = edited.endpoint.terms.verbs;
    let mut question = Question {
        heading: format!("Change {}?", endpoint.agent_name),
        facts: edited.changes.iter().map(describe_change).collect(),
        granting: after - before,
        button: "Save changes",
        ..Question::default()
    };
    if let Some(warning) = edited.warning {
        question.facts.push(("Warning".into(), warning));
    }
    if !(before - after).is_empty() {
        question.leftovers = leftovers::of(visit).await?;
    }
    Ok(question)
}

/// Returns a label and the change in words. Of the queues and the verbs it names only those that
/// come and go.
fn describe_change(change: &Change) -> (String, String) {
    if let Some(term) = Term::stored_as(&change.field) {
        return (
            term.label.into(),
            term.describe_change(&change.before, &change.after),
        );
    }
    let mut steps = Vec::new();
    let added = names_only_in(&change.after, &change.before);
    if !added.is_empty() {
        steps.push(format!("add {}", added.join(", ")));
    }
    let dropped = names_only_in(&change.before, &change.after);
    if !dropped.is_empty() {
        steps.push(format!("drop {}", dropped.join(", ")));
    }
    (change.field.clone(), steps.join("; "))
}

fn names_only_in<'a>(list: &'a Value, other: &Value) -> Vec<&'a str> {
    let (Some(list), Some(other)) = (list.as_array(), other.as_array()) else {
        return Vec::new();
    };
    list.iter()
        .filter(|name| !other.contains(name))
        .filter_map(Value::as_str)
        .collect()
}

/// Fills in the form's fields, as pairs of a name and its text.
fn fields_of(terms: &Terms) -> Vec<(String, String)> {
    let mut fields = vec![("queues".into(), terms.queues.join(", "))];
    for verb in terms.verbs.iter() {
        fields.push(("verb".into(), verb.to_string()));
    }
    let stored = json::value(terms);
    for term in TERMS {
        // A lifetime counts from now, so filling it in would renew it on every save.
        if term.format != Format::Lifetime {
            fields.push((term.request_name().into(), term.write(&stored[term.field])));
        }
    }
    fields
}

fn editor_fields(endpoint: &Endpoint) -> Fields {
    let mut fields = fields_of(&endpoint.terms);
    fields.push(("version".into(), endpoint.version.to_string()));
    fields.into_iter().collect()
}

/// Reads what was typed over `shown`. A field that is absent or left as it was changes nothing, and
/// one that was emptied unsets its term.
fn typed_changes(typed: &Fields, shown: &Fields) -> Result<Changes> {
    let mut changes = Changes::default();
    for term in TERMS {
        let name = term.request_name();
        let text = typed.one(name).trim();
        if typed.all(name).is_empty() || text == shown.one(name) {
            continue;
        }
        let value = parse_field(term, text).map_err(|error| error.in_field(name))?;
        changes.set(term, value);
    }
    Ok(changes)
}

fn parse_field(term: &Term, text: &str) -> Result<Value> {
    if text.is_empty() {
        return Ok(term.unset_value());
    }
    if let Format::Urls { .. } = term.format {
        // A URL may hold a comma, but never a space.
        let urls = text.split_whitespace().map(|url| url.trim_end_matches(','));
        return term.parse(&urls.collect::<Vec<_>>());
    }
    term.parse(&[text])
}

/// To the API an empty list means the default grant. Here it means that every box was unticked.
fn ticked_verbs(fields: &Fields) -> Result<Vec<String>> {
    let verbs = fields.all("verb");
    if verbs.is_empty() {
        return Err(Error::invalid(
            "No verb is ticked. Tick at least one, or choose a preset.",
        ));
    }
    Ok(verbs)
}
