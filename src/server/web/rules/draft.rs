//! A webhook's rules as they stand in the editor's form.
//!
//! The fields of the first rule are named `0.expr`, `0.action` and so on. Those of the default
//! action start with `otherwise.`.

use crate::{
    base::{Error, Result, Span, Version, WebhookId, json},
    server::web::{form, format, visit::Visit},
    webhooks::{Once, RuleAction, RuleDraft, Rules, SetRules},
};

pub struct Draft {
    pub rows: Vec<Row>,
    /// An empty action stands for the webhook's own queue.
    pub otherwise: RuleAction,
    pub params: String,
    /// The webhook's version when this draft began.
    pub version: Option<Version>,
}

pub struct Row {
    pub rule: RuleDraft,
    /// A removed rule keeps its place in the form until the draft is saved. So the removal can be
    /// undone, and no other rule's buttons move up to meet a second click.
    pub is_removed: bool,
}

impl Row {
    pub fn of(rule: RuleDraft) -> Self {
        Self {
            rule,
            is_removed: false,
        }
    }
}

impl Draft {
    pub fn of_saved(saved: &Rules) -> Self {
        let rules = saved.rules.iter().map(|counted| RuleDraft {
            id: Some(counted.rule.id.clone()),
            name: counted.rule.name.clone(),
            own: counted.rule.own,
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
            rows: rules.map(Row::of).collect(),
            otherwise: saved.default_action.clone().unwrap_or_default(),
            params,
            version: Some(saved.version),
        }
    }

    pub fn of_form(visit: &Visit) -> Result<Self> {
        let mut rows = Vec::new();
        // Every rule in the form has an action, so the first without one is past the end.
        while visit.field(&format!("{}.action", rows.len())).is_some() {
            rows.push(Row {
                rule: typed_rule(visit, rows.len())?,
                is_removed: visit.field(&format!("{}.removed", rows.len())).is_some(),
            });
        }
        Ok(Self {
            rows,
            otherwise: typed_action(visit, "otherwise")?,
            params: visit.fields.one("params").into(),
            version: visit.version_seen()?,
        })
    }

    /// The indexes of the rows that are not removed. A rule's place among them is its number, less one.
    pub fn kept(&self) -> Vec<usize> {
        let indexes = 0..self.rows.len();
        indexes
            .filter(|&index| !self.rows[index].is_removed)
            .collect()
    }

    pub fn to_request(&self, webhook_id: &WebhookId) -> Result<SetRules> {
        let params = match self.params.trim() {
            "" => "{}",
            text => text,
        };
        json::require_exact_numbers(params).map_err(|error| error.in_field("$params"))?;
        let params = serde_json::from_str(params).map_err(|error| {
            Error::invalid(format!(
                "$params must be one JSON object; it goes wrong at line {}, column {}",
                error.line(),
                error.column()
            ))
        })?;
        let mut rules = Vec::new();
        for (place, index) in self.kept().into_iter().enumerate() {
            let rule = &self.rows[index].rule;
            require_unit(&rule.action)
                .map_err(|error| error.in_field(format!("rules[{place}]")))?;
            rules.push(rule.clone());
        }
        require_unit(&self.otherwise)?;
        let default_action = if self.otherwise == RuleAction::default() {
            None
        } else {
            Some(self.otherwise.clone())
        };
        Ok(SetRules {
            webhook_id: webhook_id.clone(),
            rules,
            default_action,
            params: Some(params),
        })
    }
}

fn require_unit(action: &RuleAction) -> Result<()> {
    action.delay.as_deref().map_or(Ok(()), Span::require_unit)
}

fn typed_rule(visit: &Visit, index: usize) -> Result<RuleDraft> {
    Ok(RuleDraft {
        id: visit.field(&format!("{index}.id")),
        name: visit.field(&format!("{index}.name")),
        own: visit.field(&format!("{index}.own")).is_some(),
        expr: typed_expression(visit, &format!("{index}.expr")),
        action: typed_action(visit, &index.to_string())?,
        ..RuleDraft::default()
    })
}

/// Browsers send every line break as CRLF.
fn typed_expression(visit: &Visit, name: &str) -> String {
    visit.fields.one(name).replace("\r\n", "\n")
}

/// Reads the action in the fields that start with `prefix`. An option counts only beside an action
/// that takes it.
fn typed_action(visit: &Visit, prefix: &str) -> Result<RuleAction> {
    let name = |option: &str| format!("{prefix}.{option}");
    let field = |option: &str| visit.fields.one(&name(option));
    let is_ticked = |option: &str| !field(option).is_empty();
    let list = |option: &str| {
        let entries = form::list(field(option));
        if entries.is_empty() {
            None
        } else {
            Some(entries)
        }
    };
    let mut subject = None;
    if !field("subject").trim().is_empty() {
        subject = Some(typed_expression(visit, &name("subject")));
    }

    let choice = field("action");
    if let Some(queue) = choice.strip_prefix("queue ") {
        return Ok(RuleAction {
            subject,
            delay: visit.field(&name("delay")),
            supersede: visit.word(&name("supersede"))?,
            priority: visit.word(&name("priority"))?,
            endpoints: list("endpoints"),
            payload_fields: list("payload_fields"),
            exclusive: is_ticked("exclusive"),
            once: match field("once") {
                "" => Once::No,
                "subject" => Once::Subject,
                _ => Once::Issue,
            },
            work_order: is_ticked("work_order"),
            ..RuleAction::to_queue(queue)
        });
    }
    Ok(match choice {
        "cancel" => RuleAction {
            cancel: true,
            subject,
            queues: list("queues"),
            ..RuleAction::default()
        },
        "drop" => RuleAction::to_drop(),
        "quarantine" => RuleAction::to_quarantine(),
        _ => RuleAction::default(),
    })
}

/// The value of the `<select>` for an action's `once`.
pub fn once_of(action: &RuleAction) -> &'static str {
    match action.once {
        Once::No => "",
        Once::Issue => "issue",
        Once::Subject => "subject",
    }
}

/// The value of an action's `<select>`: the action without its options.
pub fn choice_of(action: &RuleAction) -> String {
    if let Some(queue) = &action.queue {
        format!("queue {queue}")
    } else if action.cancel {
        "cancel".into()
    } else if action.drop {
        "drop".into()
    } else if action.quarantine {
        "quarantine".into()
    } else {
        String::new()
    }
}
