//! What a form calls the field that an error names by its name in the API.

use std::sync::LazyLock;

use regex::Regex;

use crate::{access::terms::Term, base::text::capitalized};

/// The fields whose label is not their name with spaces.
const LABELS: &[(&str, &str)] = &[
    ("default_action", "Otherwise"),
    ("disposition", "Outcome"),
    ("every_seconds", "Interval"),
    ("hmac", "Signature"),
    ("payload_fields", "Fields"),
    ("poll_seconds", "Polling"),
    ("repos", "Repositories"),
    ("timezone", "Time zone"),
    ("url", "URL"),
];

/// Any other text stays as it is, such as a repository's name, or a label that a form has given.
pub fn field_label(field: &str) -> String {
    static OF_RULE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^rules\[(\d{1,4})\].*?(?:\.([a-z_]+))?$").expect("a valid pattern")
    });
    if let Some(found) = OF_RULE.captures(field) {
        // The form numbers its rules from 1.
        let number = found[1].parse().map_or(0, |index: usize| index + 1);
        return match found.get(2) {
            Some(part) => within(&format!("Rule {number}"), part.as_str()),
            None => format!("Rule {number}"),
        };
    }
    let is_of_a_name = |c: char| c.is_ascii_lowercase() || c == '_' || c == '.';
    if !field.chars().all(is_of_a_name) {
        return field.into();
    }
    match field.split_once('.') {
        Some((whole, part)) => within(&label(whole), part),
        None => label(field),
    }
}

fn within(whole: &str, part: &str) -> String {
    format!("{whole}, {}", label(part).to_lowercase())
}

fn label(name: &str) -> String {
    if let Some(term) = Term::requested_as(name) {
        return term.label.into();
    }
    if let Some((_, label)) = LABELS.iter().find(|(known, _)| *known == name) {
        return label.to_string();
    }
    // A form takes a span with its unit.
    let stem = name.strip_suffix("_seconds").unwrap_or(name);
    capitalized(&stem.replace(['_', '.'], " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_called_what_its_form_calls_it() {
        for (field, label) in [
            ("max_in_flight", "Most in flight"),
            ("claim_budget.window_seconds", "Claim budget, window"),
            ("grace_seconds", "Grace"),
            ("hmac.timestamp_header", "Signature, timestamp header"),
            ("rules[0] \"rule_0a1b2c3d\"", "Rule 1"),
            ("rules[2] \"a.b\".payload_fields", "Rule 3, fields"),
            ("default_action.delay", "Otherwise, delay"),
            ("acme/my_app", "acme/my_app"),
            ("Stalled after", "Stalled after"),
        ] {
            assert_eq!(field_label(field), label);
        }
    }
}
