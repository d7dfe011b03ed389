//! The difference between two sets of terms, and what about it deserves a warning.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    access::{Terms, terms::TERMS},
    base::json,
};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub field: String,
    pub before: Value,
    pub after: Value,
}

impl Change {
    /// Lists the fields that differ, by name.
    pub(super) fn between(before: &Terms, after: &Terms) -> Vec<Self> {
        let before = json::value(before);
        let after = json::value(after);
        let mut fields = vec!["queues", "verbs"];
        fields.extend(TERMS.iter().map(|term| term.field));
        fields.sort_unstable();

        let mut changes = Vec::new();
        for field in fields {
            if before[field] != after[field] {
                changes.push(Self {
                    field: field.into(),
                    before: before[field].clone(),
                    after: after[field].clone(),
                });
            }
        }
        changes
    }

    /// Whether this is a list that has the same entries in another order, and means the same.
    pub(super) fn only_reorders(&self) -> bool {
        // Of the patterns that match a path, the last decides.
        if self.field == "protected_paths" {
            return false;
        }
        let (Value::Array(before), Value::Array(after)) = (&self.before, &self.after) else {
            return false;
        };
        before.len() == after.len() && before.iter().all(|entry| after.contains(entry))
    }
}

/// Says what a change of terms opens up, or makes useless, that is easily overlooked.
pub(super) fn warnings(before: &Terms, after: &Terms) -> Vec<&'static str> {
    let warnings = [
        scope_warning(before, after),
        replay_warning(before, after),
        ceiling_warning(before, after),
        claim_warning(before, after),
    ];
    warnings.into_iter().flatten().collect()
}

fn ceiling_warning(before: &Terms, after: &Terms) -> Option<&'static str> {
    if before.has_useless_ceiling() || !after.has_useless_ceiling() {
        return None;
    }
    Some(
        "With a webhook ceiling of 0, or with no source, create_webhook can create nothing. Allow \
         a webhook and a source, or drop the verb.",
    )
}

fn claim_warning(before: &Terms, after: &Terms) -> Option<&'static str> {
    if !before.can_claim() || after.can_claim() {
        return None;
    }
    Some("With neither claim nor claim_next, it can work none of the todos that reach its queues.")
}

fn scope_warning(before: &Terms, after: &Terms) -> Option<&'static str> {
    if before.has_unscoped_admin_verbs() || !after.has_unscoped_admin_verbs() {
        return None;
    }
    Some(
        "With no admin scope, its webhook-admin verbs reach every endpoint. To confine them, set \
         the admin scope to the endpoints that they need, or to none.",
    )
}

/// Warns when a change lets the endpoint replay anywhere: by granting the verb with no targets,
/// or by emptying the targets, which could be mistaken for a narrowing.
fn replay_warning(before: &Terms, after: &Terms) -> Option<&'static str> {
    if before.replays_to_any_url() || !after.replays_to_any_url() {
        return None;
    }
    Some(
        "With no replay target, replay_webhook_event can send any stored delivery to any URL. \
         To stop that, name its targets or drop the verb.",
    )
}
