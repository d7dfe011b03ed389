//! The terms that a request sets. Vending is editing the standard terms, so both use this.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    access::{
        Endpoint, Grant, Terms, Verb, queue_name,
        terms::{Format, TERMS, Term},
    },
    base::{
        Code, Error, Fix, OwnerId, Result, Span, Time, json,
        text::{entries, quoted},
    },
    db::Reader,
    node::Node,
    outbound,
    sources::Source,
};

const MOST_QUEUES: usize = 64;

/// New values for terms, by their names in a request. A term that is absent stays as it is.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Changes(Map<String, Value>);

impl JsonSchema for Changes {
    fn schema_name() -> Cow<'static, str> {
        "Changes".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut properties = Map::new();
        for term in TERMS {
            let mut description = term.help.to_owned();
            if term.is_nullable() {
                description += &format!("; null means {}", term.unset);
            } else if term.is_unset(&Value::Array(Vec::new())) {
                description += &format!("; an empty list means {}", term.unset);
            }
            let mut schema = term.format.schema();
            schema["description"] = description.into();
            properties.insert(term.request_name().into(), schema);
        }
        json_schema!({"type": "object", "properties": properties})
    }
}

/// What the checks of terms need to know.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub node: Node,
    pub reader: &'a Reader,
    pub owner: &'a OwnerId,
    /// The time from which a lifetime counts.
    pub now: Time,
}

impl Changes {
    pub fn set(&mut self, term: &Term, value: Value) {
        self.0.insert(term.request_name().into(), value);
    }

    /// Whether the request names a lifetime, be it "never".
    pub(super) fn sets_lifetime(&self) -> bool {
        self.0.contains_key("ttl")
    }

    /// Returns `terms` with these changes and the grant `verbs`, if every check passes.
    pub(super) async fn apply(
        &self,
        context: Context<'_>,
        terms: &Terms,
        verbs: Grant,
    ) -> Result<Terms> {
        let mut stored = json::value(&with_grant(terms, verbs)?);
        for (term, value) in self.within_bounds()? {
            stored[term.field] = stored_form(context, term.format, value)
                .await
                .map_err(|error| error.in_field(term.request_name()))?;
        }
        checked_together(&stored)
    }

    /// Returns the terms that a new endpoint would get, after the checks that need no server. It
    /// has no queue and no end, and refers to other endpoints as the request does.
    pub fn preview(&self, verbs: Grant) -> Result<Terms> {
        let mut stored = json::value(&with_grant(&Terms::default(), verbs)?);
        for (term, value) in self.within_bounds()? {
            stored[term.field] = plain_form(term.format, value)
                .map_err(|error| error.in_field(term.request_name()))?;
        }
        checked_together(&stored)
    }

    /// The terms that a grant brings with it when none is set.
    pub fn implied_by(verbs: Grant) -> Terms {
        with_grant(&Terms::default(), verbs).unwrap_or_default()
    }

    /// The terms that are given, each with its value.
    fn within_bounds(&self) -> Result<Vec<(&'static Term, &Value)>> {
        let mut given = Vec::new();
        for (name, value) in &self.0 {
            let Some(term) = Term::requested_as(name) else {
                return Err(Error::invalid(format!("{} is not a term", quoted(name))));
            };
            if value.is_null() && !term.is_nullable() {
                continue;
            }
            term.check_bounds(value)?;
            given.push((term, value));
        }
        Ok(given)
    }
}

/// Runs the checks that concern more than one term.
fn checked_together(stored: &Value) -> Result<Terms> {
    let terms = decode(stored)?;
    check_ceiling(&terms)?;
    check_forge_terms(&terms)?;
    Ok(terms)
}

/// Gives `terms` a new grant. The ceiling comes and goes with `create_webhook`.
fn with_grant(terms: &Terms, verbs: Grant) -> Result<Terms> {
    if verbs.is_empty() {
        let fix = Fix::new("to end the endpoint, revoke it").command("endpoint revoke");
        return Err(Error::invalid("that leaves no verb").with_fix(fix));
    }
    let mut changed = terms.clone();
    changed.verbs = verbs;
    if (verbs - terms.verbs).has(Verb::CreateWebhook) {
        changed.webhook_max = 1;
        changed.source_types = vec![Source::Generic];
    }
    if (terms.verbs - verbs).has(Verb::CreateWebhook) {
        changed.webhook_max = 0;
        changed.source_types.clear();
    }
    Ok(changed)
}

fn check_ceiling(terms: &Terms) -> Result<()> {
    let has_ceiling = terms.webhook_max > 0 || !terms.source_types.is_empty();
    if has_ceiling && !terms.verbs.has(Verb::CreateWebhook) {
        let fix = Fix::new("grant it, or make the webhook yourself").command("webhook create");
        let cause = "webhook_max and source_types need the verb create_webhook";
        let on_page = "a webhook ceiling and its sources need the verb create_webhook";
        return Err(Error::invalid(cause).on_page(on_page).with_fix(fix));
    }
    Ok(())
}

/// Refuses a verb that its own term would make useless.
fn check_forge_terms(terms: &Terms) -> Result<()> {
    if terms.verbs.has(Verb::SetLabels) && terms.labels.is_empty() {
        let cause = "the verb set_labels needs the labels that it may set, such as bug or area/*";
        return Err(Error::invalid(cause).in_field("labels"));
    }
    if terms.verbs.has(Verb::AddReview) && terms.review_verdicts.0.is_empty() {
        let cause = "the verb add_review needs a verdict that it may give, such as comment";
        return Err(Error::invalid(cause).in_field("review_verdicts"));
    }
    Ok(())
}

/// Runs the check of a format that has one, and returns the value to store.
async fn stored_form(context: Context<'_>, format: Format, value: &Value) -> Result<Value> {
    if value.is_null() {
        return Ok(Value::Null);
    }
    let stored = match format {
        Format::Lifetime => json::value(&expiry(&decode::<String>(value)?, context.now)?),
        Format::Urls { most } => callable_urls(context.node, decode(value)?, most)?.into(),
        Format::Endpoints { most } => active_slugs(context, decode(value)?, most).await?.into(),
        _ => plain_form(format, value)?,
    };
    Ok(stored)
}

/// Like [`stored_form`], as far as that goes without a server or a clock.
fn plain_form(format: Format, value: &Value) -> Result<Value> {
    if value.is_null() {
        return Ok(Value::Null);
    }
    let stored = match format {
        Format::Lifetime => expiry(&decode::<String>(value)?, Time(0)).map(|_| Value::Null)?,
        Format::Sources => json::value(&sources(&decode::<Vec<String>>(value)?)?),
        Format::Urls { most } => distinct(parsed_urls(decode(value)?)?, most)?.into(),
        Format::Endpoints { most } => distinct(decode::<Vec<String>>(value)?, most)?.into(),
        Format::Choices { words } => distinct(list_entries(format, value)?, words.len())?.into(),
        Format::Labels { most } => distinct(list_entries(format, value)?, most)?.into(),
        // The last pattern that matches decides, so a repeat may have a meaning.
        Format::Paths { most } => at_most(list_entries(format, value)?, most)?.into(),
        Format::Switch
        | Format::Count { .. }
        | Format::Seconds { .. }
        | Format::Rate { .. }
        | Format::Choice { .. } => value.clone(),
    };
    Ok(stored)
}

fn decode<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T> {
    T::deserialize(value).map_err(|error| Error::invalid(error.to_string()))
}

fn list_entries(format: Format, value: &Value) -> Result<Vec<&str>> {
    let written: Vec<&str> = decode(value)?;
    written
        .into_iter()
        .map(|entry| format.entry(entry))
        .collect()
}

fn at_most<T>(items: Vec<T>, most: usize) -> Result<Vec<T>> {
    if items.len() > most {
        return Err(Error::invalid(format!("takes at most {most}")));
    }
    Ok(items)
}

fn expiry(lifetime: &str, now: Time) -> Result<Option<Time>> {
    if lifetime.trim().eq_ignore_ascii_case("never") {
        return Ok(None);
    }
    let lifetime: Span = lifetime.parse()?;
    if lifetime == Span(0) {
        return Err(Error::invalid("must be above 0; for no end write never"));
    }
    Ok(Some(now + lifetime))
}

fn sources(names: &[String]) -> Result<Vec<Source>> {
    let sources = entries(names).map(str::parse).collect::<Result<_>>()?;
    distinct(sources, usize::MAX)
}

fn parsed_urls(written: Vec<&str>) -> Result<Vec<String>> {
    let mut urls = Vec::new();
    for url in written {
        urls.push(outbound::parse_url(url)?.to_string());
    }
    Ok(urls)
}

fn callable_urls(node: Node, written: Vec<String>, most: usize) -> Result<Vec<String>> {
    let mut urls = Vec::new();
    for url in written {
        urls.push(outbound::check_url(node, &url)?.to_string());
    }
    distinct(urls, most)
}

async fn active_slugs(
    context: Context<'_>,
    references: Vec<String>,
    most: usize,
) -> Result<Vec<String>> {
    let mut slugs = Vec::new();
    for reference in distinct(references, most)? {
        let found = Endpoint::find(context.reader, context.owner, &reference).await;
        // The endpoint that the request is about does exist, so a bad reference is no 404.
        let endpoint = found.map_err(|error| match error.code {
            Code::NotFound | Code::Conflict => error.with_code(Code::InvalidArgument),
            _ => error,
        })?;
        endpoint.require_active()?;
        slugs.push(endpoint.slug);
    }
    distinct(slugs, most)
}

/// Checks queue names, and returns them without repeats.
pub fn queue_names<'a>(written: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in written {
        names.push(queue_name(name)?);
    }
    distinct(names, MOST_QUEUES).map_err(|error| error.in_field("queues"))
}

/// Returns the items in the order given, without repeats.
fn distinct<T: PartialEq>(items: Vec<T>, most: usize) -> Result<Vec<T>> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
        if kept.len() > most {
            return Err(Error::invalid(format!("takes at most {most}")));
        }
    }
    Ok(kept)
}
