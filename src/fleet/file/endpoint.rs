//! `[endpoints.NAME]`. Its keys come from the table of terms, so a new term needs no change here.

use std::{borrow::Cow, collections::BTreeSet};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

use super::references::unknown;
use crate::{
    access::{
        Grant, Terms, queue_name,
        terms::{Format, TERMS, Term},
    },
    base::{Error, Result, Span, json},
    endpoints::{self, Changes},
    work_options::WorkOptions,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct EndpointSpec {
    /// The endpoint's queues; default inbox
    #[serde(default)]
    pub queues: Vec<String>,
    /// Verbs and presets; default: the 10 todo and lease verbs
    pub verbs: Option<Vec<String>>,
    #[serde(flatten)]
    pub terms: TermValues,
    /// What `switchboard up` runs for each todo: the flags of `switchboard work`
    pub run: Option<WorkOptions>,
    /// For an endpoint that exists and has a lifetime: how much of that is left.
    #[serde(skip)]
    pub time_left: Option<Span>,
}

/// The terms that are set, under their keys in the file, written as their flags take them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TermValues(Map<String, Value>);

/// A term's key in the file.
pub fn key_of(term: &Term) -> String {
    term.flag.replace('-', "_")
}

impl JsonSchema for TermValues {
    fn schema_name() -> Cow<'static, str> {
        "TermValues".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let mut properties = Map::new();
        for term in TERMS {
            let mut schema = match term.format {
                Format::Switch => json!({"type": "boolean"}),
                Format::Count { .. } | Format::Seconds { .. } | Format::Lifetime => {
                    json!({"type": ["integer", "string"]})
                }
                format if format.is_list() => json!({"type": "array", "items": {"type": "string"}}),
                _ => json!({"type": "string"}),
            };
            schema["description"] = format!("{}; left out, {}", term.help, term.unset).into();
            properties.insert(key_of(term), schema);
        }
        json_schema!({"type": "object", "properties": properties})
    }
}

impl TermValues {
    /// Writes stored terms. A lifetime is stored as its end, so it is left to [`Self::set_lifetime`].
    pub fn of(terms: &Terms) -> Self {
        let stored = json::value(terms);
        // Granting a verb may set a term, and leaving that term's key out then means this value.
        let implied = json::value(&Changes::implied_by(terms.verbs));
        let mut values = Self::default();
        for term in TERMS {
            let value = &stored[term.field];
            let is_default = term.is_unset(value) && term.is_unset(&implied[term.field]);
            if !is_default && term.format != Format::Lifetime {
                values.set(term, value);
            }
        }
        values
    }

    /// How long a key works, from the apply that sets or changes this.
    pub fn lifetime(&self) -> Option<Span> {
        self.value(lifetime_term()).as_str()?.parse().ok()
    }

    pub fn set_lifetime(&mut self, lifetime: Span) {
        self.set(lifetime_term(), &lifetime.to_string().into());
    }

    /// Sets a term to a value in the form that a request has.
    fn set(&mut self, term: &Term, value: &Value) {
        let written = match value {
            Value::Array(_) | Value::Bool(_) => value.clone(),
            _ if matches!(term.format, Format::Count { .. }) => value.clone(),
            _ => term.write(value).into(),
        };
        self.0.insert(key_of(term), written);
    }

    /// A term's value in the form that a request has, if the file sets it.
    fn parse(&self, term: &Term) -> Result<Option<Value>> {
        let pieces: Vec<String> = match self.0.get(&key_of(term)) {
            None => return Ok(None),
            Some(Value::Array(entries)) => entries.iter().map(as_typed).collect(),
            Some(value) => vec![as_typed(value)],
        };
        if term.format == Format::Lifetime {
            term.format.require_unit(&pieces.concat())?;
        }
        term.parse(&pieces).map(Some)
    }

    /// The value that holds for a term of a normalized spec, in the form that a request has.
    pub fn value(&self, term: &Term) -> Value {
        let set = self.parse(term).ok().flatten();
        set.unwrap_or_else(|| term.unset_value())
    }
}

fn lifetime_term() -> &'static Term {
    Term::requested_as("ttl").expect("the lifetime is a declared term")
}

fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl EndpointSpec {
    /// The grant of a normalized spec.
    pub fn grant(&self) -> Grant {
        Grant::resolve(self.verbs.as_deref().unwrap_or_default()).unwrap_or_default()
    }

    /// Trims `name`, or gives the first queue in its place, and checks that the endpoint has it.
    pub(super) fn queue(&self, name: Option<&str>) -> Result<String> {
        let name = name.unwrap_or(&self.queues[0]).trim();
        if !self.queues.iter().any(|queue| queue == name) {
            return Err(unknown("its endpoint", "queue", name, &self.queues));
        }
        Ok(name.to_owned())
    }

    /// `endpoints` has the names of all the file's endpoints.
    pub(super) fn normalize(&mut self, endpoints: &BTreeSet<String>) -> Result<()> {
        for (index, name) in self.queues.iter().enumerate() {
            queue_name(name).map_err(|error| error.in_field(format!("queues[{index}]")))?;
        }
        self.queues = endpoints::queue_names(&self.queues)?;
        if self.queues.is_empty() {
            self.queues.push(endpoints::DEFAULT_QUEUE.to_owned());
        }
        let grant = self.written_grant()?;
        self.verbs = Some(grant.names());
        self.normalize_terms(grant, endpoints)?;
        if let Some(run) = &mut self.run {
            run.sandbox.get_or_insert(true);
            run.check().map_err(|error| error.in_field("run"))?;
        }
        if let Some(name) = self.run.as_ref().and_then(|run| run.queue.as_deref()) {
            self.queue(Some(name))
                .map_err(|error| error.in_field("run.queue"))?;
        }
        Ok(())
    }

    fn written_grant(&self) -> Result<Grant> {
        let Some(words) = &self.verbs else {
            return Ok(Grant::standard());
        };
        for (index, word) in words.iter().enumerate() {
            Grant::resolve(&[word]).map_err(|error| error.in_field(format!("verbs[{index}]")))?;
        }
        Grant::resolve(words).map_err(|error| error.in_field("verbs"))
    }

    fn normalize_terms(&mut self, grant: Grant, endpoints: &BTreeSet<String>) -> Result<()> {
        let mut changes = Changes::default();
        for term in TERMS {
            let in_key = |error: Error| error.in_field(key_of(term));
            let Some(value) = self.terms.parse(term).map_err(in_key)? else {
                continue;
            };
            if let Format::Endpoints { .. } = term.format {
                check_references(&value, endpoints).map_err(in_key)?;
            }
            changes.set(term, value);
        }

        let terms = changes.preview(grant).map_err(named_as_in_file)?;
        let lifetime = self.terms.lifetime();
        self.terms = TermValues::of(&terms);
        if let Some(lifetime) = lifetime {
            self.terms.set_lifetime(lifetime);
        }
        Ok(())
    }
}

fn check_references(names: &Value, endpoints: &BTreeSet<String>) -> Result<()> {
    let names = names.as_array().into_iter().flatten();
    for name in names.filter_map(Value::as_str) {
        if !endpoints.contains(name) {
            return Err(unknown("the file", "endpoint", name, endpoints));
        }
    }
    Ok(())
}

/// Gives an error that names a term as a request does the term's key in the file.
pub fn named_as_in_file(mut error: Error) -> Error {
    let field = error.field.as_deref().unwrap_or_default();
    let name = field.split('.').next().unwrap_or_default();
    if let Some(term) = Term::requested_as(name) {
        error.field = Some(key_of(term));
    }
    error
}
