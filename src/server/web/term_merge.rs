//! Keeping what was typed into the editor of terms when someone else has changed the endpoint.
//!
//! Saving such a form as it is would undo the other change. So the form carries a hidden copy of
//! what each field held at first, and only what differs from that is put on top of the present terms.

use super::{form::list, term_fields::has_boxes};
use crate::{access::terms::TERMS, server::fields::Fields};

/// Starts the name of a field's hidden copy.
pub const ORIGINAL: &str = "original.";

/// Returns the hidden copies of a new form's fields.
pub fn originals_of(fields: &[(String, String)]) -> Vec<(String, String)> {
    let copy = |(name, text): &(String, String)| (format!("{ORIGINAL}{name}"), text.clone());
    fields.iter().map(copy).collect()
}

/// Returns the form `present`, with the changes that were made in the older form `typed`.
pub fn merge(typed: &Fields, present: &Fields) -> Fields {
    let original = |name: &str| typed.all(&format!("{ORIGINAL}{name}"));
    // Without the copies, nothing tells a change from an old value.
    if original("queues").is_empty() {
        return present.clone();
    }
    let mut merged: Vec<_> = present.iter().cloned().collect();
    let mut replace = |name: &str, texts: Vec<String>| {
        merged.retain(|(field, _)| field != name);
        merged.extend(texts.into_iter().map(|text| (name.to_owned(), text)));
    };
    let boxes = |name: &str| merge_entries(&original(name), typed.all(name), present.all(name));

    let original_queues = list(&original("queues").concat());
    let typed_queues = list(typed.one("queues"));
    if typed_queues != original_queues {
        let present_queues = list(present.one("queues"));
        let queues = merge_entries(&original_queues, typed_queues, present_queues);
        replace("queues", vec![queues.join(", ")]);
    }
    replace("verb", boxes("verb"));
    for term in TERMS {
        let name = term.request_name();
        if has_boxes(term) {
            replace(name, boxes(name));
        } else if typed.one(name).trim() != original(name).concat() {
            replace(name, typed.all(name));
        }
    }
    merged.into_iter().collect()
}

/// An entry stays unless either side dropped it, and comes if either side added it.
fn merge_entries(original: &[String], typed: Vec<String>, present: Vec<String>) -> Vec<String> {
    let mut merged = typed;
    merged.retain(|entry| present.contains(entry) || !original.contains(entry));
    for entry in present {
        if !original.contains(&entry) && !merged.contains(&entry) {
            merged.push(entry);
        }
    }
    merged
}
