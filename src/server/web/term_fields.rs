//! An endpoint's terms as the fields of a form: filling them in, and reading what was typed.
//!
//! The fields come from the table of terms, and have the names that the API gives them. A blank
//! field stands for what the API does when the term is not given.

use serde_json::Value;

use crate::{
    access::{
        Grant, Terms,
        terms::{Format, TERMS, Term},
    },
    base::{Result, json},
    endpoints::Changes,
    server::fields::Fields,
};

/// Fills in the form's fields, as pairs of a name and its text.
pub fn fields_of(terms: &Terms) -> Vec<(String, String)> {
    let mut fields = vec![("queues".into(), terms.queues.join(", "))];
    for verb in terms.verbs.iter() {
        fields.push(("verb".into(), verb.to_string()));
    }
    let stored = json::value(terms);
    for term in TERMS {
        for text in texts_of(term, &stored[term.field], terms.verbs) {
            fields.push((term.request_name().into(), text));
        }
    }
    fields
}

/// Returns the text of a term's field, or the values of its ticked boxes.
fn texts_of(term: &Term, value: &Value, verbs: Grant) -> Vec<String> {
    // A lifetime counts from now, so filling it in would renew it on every save.
    if term.format == Format::Lifetime {
        return Vec::new();
    }
    if has_boxes(term) {
        let entries = value.as_array().into_iter().flatten();
        return entries
            .filter_map(Value::as_str)
            .map(String::from)
            .collect();
    }
    if term.is_unset(value) && *value == blank_value(term, verbs) {
        return Vec::new();
    }
    vec![term.describe(value)]
}

/// Whether the term is a list whose entries are ticked, and not typed.
pub fn has_boxes(term: &Term) -> bool {
    !term.format.entry_choices().is_empty()
}

/// The value that a blank field stands for. Some verbs bring a value with them, as `create_webhook`
/// does its ceiling.
fn blank_value(term: &Term, verbs: Grant) -> Value {
    json::value(&Changes::implied_by(verbs))[term.field].take()
}

/// Says what a blank field stands for, on an endpoint to which the term applies.
pub fn describe_blank(term: &Term) -> String {
    term.describe(&blank_value(term, term.verb.into_iter().collect()))
}

/// Reads what was typed over `shown`, for an endpoint that is to hold `verbs`. A field that is absent
/// or left as it was changes nothing.
pub fn typed_changes(typed: &Fields, shown: &Fields, verbs: Grant) -> Result<Changes> {
    let mut changes = Changes::default();
    for term in TERMS {
        let name = term.request_name();
        let text = text_in(typed, term);
        if typed.all(name).is_empty() || text == text_in(shown, term) {
            continue;
        }
        let value = parse(term, &text, verbs).map_err(|error| error.in_field(name))?;
        changes.set(term, value);
    }
    Ok(changes)
}

/// Returns a term's field as one text. Ticked boxes are sorted, since their order means nothing.
fn text_in(fields: &Fields, term: &Term) -> String {
    let name = term.request_name();
    if !has_boxes(term) {
        return fields.one(name).trim().into();
    }
    let mut ticked = fields.all(name);
    ticked.retain(|word| !word.is_empty());
    ticked.sort();
    ticked.join(", ")
}

fn parse(term: &Term, text: &str, verbs: Grant) -> Result<Value> {
    if text.is_empty() {
        return Ok(blank_value(term, verbs));
    }
    term.format.require_unit(text)?;
    if let Format::Urls { .. } = term.format {
        // A URL may hold a comma, but never a space.
        let urls = text.split_whitespace().map(|url| url.trim_end_matches(','));
        return term.parse(&urls.collect::<Vec<_>>());
    }
    term.parse(&[text])
}
