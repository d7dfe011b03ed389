//! The form of an endpoint's terms: the wizard for a new endpoint, and the editor for an old one.
//!
//! A form is sent twice: the first time it is a dry run, whose outcome is shown as a question, and
//! the second time it is the answer.

use askama::Template;
use serde_json::Value;

use super::{
    confirm::Question,
    done::Done,
    form::list,
    format::plain,
    key::NewKey,
    leftovers,
    term_fields::{describe_blank, fields_of, typed_changes},
    term_merge::{ORIGINAL, merge, originals_of},
    verbs::{Verbs, families},
    visit::{Page, Visit},
};
use crate::{
    access::{
        Endpoint, EndpointState, Family, Grant, Terms, Verb,
        terms::{Format, Section, TERMS, Term},
    },
    api::routes,
    base::{Error, Result},
    endpoints::{Change, DEFAULT_QUEUE, Edit, Edited, Vend, Vended},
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
    presets: Vec<Preset>,
}

struct Preset {
    name: &'static str,
    grant: Grant,
    /// Whether its button ticks further verbs, where the others replace the ticks.
    adds: bool,
}

/// A preset with no todo verb would leave an endpoint unable to work, so it is added to the rest.
fn presets() -> Vec<Preset> {
    let mut presets = Vec::new();
    for (name, grant) in [("default", Grant::standard())]
        .into_iter()
        .chain(Grant::presets())
    {
        let adds = !grant.has_any(Family::Todo);
        presets.push(Preset { name, grant, adds });
    }
    presets.sort_by_key(|preset| preset.adds);
    presets
}

impl Form<'_> {
    fn terms_in(&self, section: &Section) -> Vec<&'static Term> {
        TERMS
            .iter()
            .filter(|term| term.section == *section)
            .collect()
    }

    /// What a blank field means.
    fn placeholder(&self, term: &Term) -> String {
        if term.format == Format::Lifetime && self.endpoint.is_some() {
            return "as it is; or never".into();
        }
        describe_blank(term)
    }

    fn originals(&self) -> Vec<&(String, String)> {
        let fields = self.fields.iter();
        fields
            .filter(|(name, _)| name.starts_with(ORIGINAL))
            .collect()
    }

    fn is_ticked(&self, name: &str, word: &str) -> bool {
        self.fields.all(name).iter().any(|ticked| ticked == word)
    }
}

fn render_form(visit: &Visit, endpoint: Option<&Endpoint>, fields: &Fields) -> Page {
    // Without JavaScript, a preset's button sends the form and gets it back with its verbs ticked.
    let mut ticked = match visit.field("preset") {
        Some(preset) => vec![preset],
        None => fields.all("verb"),
    };
    ticked.extend(visit.field("add_preset"));
    let verbs = Verbs {
        offered: Verb::ALL.iter().copied().collect(),
        ticked: Grant::resolve(&ticked).unwrap_or_default(),
    };
    visit.render(&Form {
        visit,
        endpoint,
        fields,
        verbs,
        presets: presets(),
    })
}

/// Shows the form again as it was sent, under the reason for which it was refused.
fn render_refusal(visit: Visit, endpoint: Option<&Endpoint>, error: Error) -> Page {
    let visit = visit.with_error(error);
    render_form(&visit, endpoint, &visit.fields)
}

/// Whether the form was sent only to be shown again.
fn is_unfinished(visit: &Visit) -> bool {
    let buttons = ["preset", "add_preset", "back"];
    buttons.iter().any(|button| visit.field(button).is_some())
}

pub async fn wizard(visit: Visit) -> Page {
    visit.require(routes::VEND_ENDPOINT)?;
    render_form(&visit, None, &standard_fields())
}

pub async fn vend(visit: Visit) -> Page {
    visit.require(routes::VEND_ENDPOINT)?;
    if is_unfinished(&visit) {
        return render_form(&visit, None, &visit.fields);
    }
    let is_confirmed = visit.is_confirmed();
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
        return visit.ask(vend_question(&vended, &visit.fields));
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
    let verbs = ticked_verbs(fields)?;
    Ok(Vend {
        name: fields.one("name").into(),
        queues: Some(list(fields.one("queues"))),
        verbs: Some(verbs.names()),
        changes: typed_changes(fields, &standard_fields(), verbs)?,
        webhook: Some(fields.given("no_webhook").is_none()),
        ..Vend::default()
    })
}

fn standard_fields() -> Fields {
    let standard = Terms {
        queues: vec![DEFAULT_QUEUE.into()],
        verbs: Grant::standard(),
        ..Terms::default()
    };
    fields_of(&standard).into_iter().collect()
}

fn vend_question(vended: &Vended, fields: &Fields) -> Question {
    let terms = &vended.endpoint.terms;
    let webhook = match fields.given("no_webhook") {
        Some(_) => "none".into(),
        None => format!("a secret URL that feeds {}", vended.queue),
    };
    let mut facts = vec![
        ("Queues".into(), terms.queues.join(", ")),
        ("Webhook".into(), webhook),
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
    // An expired endpoint is edited to renew it.
    if endpoint.state() == EndpointState::Revoked {
        endpoint.require_active()?;
    }
    render_form(&visit, Some(endpoint), &editor_fields(endpoint))
}

pub async fn edit(visit: Visit) -> Page {
    let permit = visit.permit(routes::EDIT_ENDPOINT).await?;
    let endpoint = permit.endpoint();
    let seen = visit.version_seen()?;
    if let Err(error) = endpoint.version.require(seen, &endpoint.slug) {
        let error = error.on_page(format!(
            "{} has changed since you looked. The form now has its present terms, with your \
             changes on top: review them again.",
            endpoint.slug
        ));
        let merged = merge(&visit.fields, &editor_fields(endpoint));
        return render_form(&visit.with_error(error), Some(endpoint), &merged);
    }
    if is_unfinished(&visit) {
        return render_form(&visit, Some(endpoint), &visit.fields);
    }
    let is_confirmed = visit.is_confirmed();
    let mut request = match edit_request(&visit.fields, endpoint) {
        Ok(request) => request,
        Err(error) => return render_refusal(visit, Some(endpoint), error),
    };
    request.dry_run = !is_confirmed;
    let edited = match visit.call(routes::EDIT_ENDPOINT, request).await {
        Ok(edited) => edited,
        Err(error) => return render_refusal(visit, Some(endpoint), error),
    };

    let path = format!("/endpoints/{}", endpoint.slug);
    if edited.changes.is_empty() {
        let done = Done::warning("Nothing was saved: those are its terms already.");
        return visit.redirect(done, &path);
    }
    if is_confirmed {
        let changed: Vec<_> = edited.changes.iter().map(label_of).collect();
        let changed = changed.join(", ").to_lowercase();
        return visit.redirect(Done::new(format!("Saved. Changed: {changed}.")), &path);
    }
    let question = edit_question(&visit, endpoint, edited).await?;
    visit.ask(question)
}

fn edit_request(fields: &Fields, endpoint: &Endpoint) -> Result<Edit> {
    let queues = list(fields.one("queues"));
    let mut dropped_queues = endpoint.terms.queues.clone();
    dropped_queues.retain(|queue| !queues.contains(queue));
    let verbs = ticked_verbs(fields)?;
    Ok(Edit {
        verbs: Some(verbs.names()),
        add_queues: Some(queues.clone()),
        queue_order: Some(queues),
        drop_queues: Some(dropped_queues),
        changes: typed_changes(fields, &editor_fields(endpoint), verbs)?,
        if_version: Some(endpoint.version),
        ..Edit::default()
    })
}

async fn edit_question(visit: &Visit, endpoint: &Endpoint, edited: Edited) -> Result<Question> {
    let before = endpoint.terms.verbs;
    let after = edited.endpoint.terms.verbs;
    let mut question = Question {
        heading: format!("Change {}?", endpoint.slug),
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

fn label_of(change: &Change) -> &'static str {
    match Term::stored_as(&change.field) {
        Some(term) => term.label,
        None if change.field == "queues" => "Queues",
        None => "Verbs",
    }
}

/// Returns a label and the change in words. Of the verbs it names only those that come and go.
fn describe_change(change: &Change) -> (String, String) {
    let Change { before, after, .. } = change;
    let words = match Term::stored_as(&change.field) {
        Some(term) => term.describe_change(before, after),
        None if change.field == "queues" => format!("{} → {}", plain(before), plain(after)),
        None => added_and_dropped(change),
    };
    (label_of(change).into(), words)
}

fn added_and_dropped(change: &Change) -> String {
    let mut steps = Vec::new();
    let added = names_only_in(&change.after, &change.before);
    if !added.is_empty() {
        steps.push(format!("add {}", added.join(", ")));
    }
    let dropped = names_only_in(&change.before, &change.after);
    if !dropped.is_empty() {
        steps.push(format!("drop {}", dropped.join(", ")));
    }
    steps.join("; ")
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

fn editor_fields(endpoint: &Endpoint) -> Fields {
    let mut fields = fields_of(&endpoint.terms);
    fields.extend(originals_of(&fields));
    fields.push(("version".into(), endpoint.version.to_string()));
    fields.into_iter().collect()
}

/// To the API an empty list means the default grant. Here it means that every box was unticked.
fn ticked_verbs(fields: &Fields) -> Result<Grant> {
    let verbs = fields.all("verb");
    if verbs.is_empty() {
        return Err(Error::invalid(
            "No verb is ticked. Tick at least one, or choose a preset.",
        ));
    }
    Grant::resolve(&verbs)
}
