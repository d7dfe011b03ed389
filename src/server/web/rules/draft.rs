//! A webhook's rules as they stand in the editor's form.
//!
//! The fields of the first rule are named `0.expr`, `0.action` and so on. Those of the default
//! action start with `otherwise.`.

use crate::{
    base::{Error, Result, Version, WebhookId},
    server::web::{form, format, visit::Visit},
    webhooks::{Once, RuleAction, RuleDraft, Rules, SetRules},
};

pub struct Draft {
    pub rules: Vec<RuleDraft>,
    /// An empty action stands for the webhook's own queue.
    pub otherwise: RuleAction,
    pub params: String,
    /// The webhook's version when this draft began.
    pub version: Option<Version>,
}

impl Draft {
    pub fn of_saved(saved: &Rules) -> Self {
        let rules = saved.rules.iter().map(|counted| RuleDraft {
            id: Some(counted.rule.id.clone()),
            name: counted.rule.name.clone(),
            expr: counted.rule.expr.clone(),
            action: counted.rule.action.clone(),
            ..RuleDraft::default()
        });
        let params = if saved.params.is_empty() {
            String::new()
        } else {
            format::pretty(&saved.params)
        };
        Self {
            rules: rules.collect(),
            otherwise: saved.default_action.clone().unwrap_or_default(),
            params,
            version: Some(saved.version),
        }
    }

    pub fn of_form(visit: &Visit) -> Result<Self> {
        let mut rules = Vec::new();
        while let Some(rule) = typed_rule(visit, rules.len()) {
            rules.push(rule);
        }
        Ok(Self {
            rules,
            otherwise: typed_action(visit, "otherwise"),
            params: visit.fields.one("params").into(),
            version: visit.version_seen()?,
        })
    }

    pub fn to_request(&self, webhook_id: &WebhookId) -> Result<SetRules> {
        let params = match self.params.trim() {
            "" => "{}",
            text => text,
        };
        let params = serde_json::from_str(params).map_err(|error| {
            Error::invalid(format!(
                "$params must be one JSON object; it goes wrong at line {}, column {}",
                error.line(),
                error.column()
            ))
        })?;
        let default_action = if self.otherwise == RuleAction::default() {
            None
        } else {
            Some(self.otherwise.clone())
        };
        Ok(SetRules {
            webhook_id: webhook_id.clone(),
            rules: self.rules.clone(),
            default_action,
            params: Some(params),
        })
    }
}

fn typed_rule(visit: &Visit, index: usize) -> Option<RuleDraft> {
    // Every rule in the form has an action, so the first without one is past the end.
    visit.field(&format!("{index}.action"))?;
    let expr = visit.fields.one(&format!("{index}.expr"));
    Some(RuleDraft {
        id: visit.field(&format!("{index}.id")),
        name: visit.field(&format!("{index}.name")),
        // Browsers send every line break as CRLF.
        expr: expr.replace("\r\n", "\n"),
        action: typed_action(visit, &index.to_string()),
        ..RuleDraft::default()
    })
}

/// Reads the action in the fields that start with `prefix`. Options count only beside a queue.
fn typed_action(visit: &Visit, prefix: &str) -> RuleAction {
    let field = |name: &str| visit.fields.one(&format!("{prefix}.{name}"));
    let is_ticked = |name: &str| !field(name).is_empty();
    let list = |name: &str| {
        let entries = form::list(field(name));
        if entries.is_empty() {
            None
        } else {
            Some(entries)
        }
    };

    let choice = field("action");
    if let Some(queue) = choice.strip_prefix("queue ") {
        return RuleAction {
            endpoints: list("endpoints"),
            payload_fields: list("payload_fields"),
            exclusive: is_ticked("exclusive"),
            once: if is_ticked("once") {
                Once::Issue
            } else {
                Once::No
            },
            work_order: is_ticked("work_order"),
            ..RuleAction::to_queue(queue)
        };
    }
    match choice {
        "drop" => RuleAction::to_drop(),
        "quarantine" => RuleAction::to_quarantine(),
        _ => RuleAction::default(),
    }
}

/// The value of an action's `<select>`: the action without its options.
pub fn choice_of(action: &RuleAction) -> String {
    if let Some(queue) = &action.queue {
        format!("queue {queue}")
    } else if action.drop {
        "drop".into()
    } else if action.quarantine {
        "quarantine".into()
    } else {
        String::new()
    }
}
