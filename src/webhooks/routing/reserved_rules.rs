//! Rules that cancel or supersede are reserved for the operator.
//!
//! Such a rule ends todos, on any of the webhook's targets. An agent that could write one could
//! throw away other endpoints' work. So an agent may keep such a rule as it is, or remove it, and
//! may do nothing that changes what it says.

use super::{
    action::RuleAction,
    rule_set::{Rule, RuleSet},
};
use crate::base::{Error, Fix, Result, WebhookId};

/// Refuses an agent's edit of `old` into `new` that adds or changes a reserved rule.
pub fn check_agents_edit(webhook: &WebhookId, old: &RuleSet, new: &RuleSet) -> Result<()> {
    let refuse = |what: &str, field: String| {
        let cause = format!("only the operator may {what} a rule that cancels or supersedes");
        let fix = Fix::new("save it").command(format!("webhook rules set {webhook} --file FILE"));
        Err(Error::forbidden(cause).in_field(field).with_fix(fix))
    };

    for (index, rule) in new.rules.iter().enumerate() {
        let old_index = old.rules.iter().position(|saved| saved.id == rule.id);
        let old_rule = old_index.map(|index| &old.rules[index]);
        let was_reserved = old_rule.is_some_and(|saved| saved.action.ends_todos());
        if !was_reserved && !rule.action.ends_todos() {
            continue;
        }
        if old_rule != Some(rule) {
            return refuse("add or change", new.field_of(index));
        }
        let were_ahead = &old.rules[..old_index.unwrap_or(0)];
        if has_any_of(&new.rules[index..], were_ahead) {
            return refuse("move ahead", new.field_of(index));
        }
    }

    let is_default_reserved = new
        .default_action
        .as_ref()
        .is_some_and(RuleAction::ends_todos);
    if is_default_reserved && new.default_action != old.default_action {
        return refuse("add or change", "default_action".to_owned());
    }
    if new.params != old.params && reserved_rules_use_params(new) {
        return refuse("change the params of", "params".to_owned());
    }
    Ok(())
}

fn has_any_of(rules: &[Rule], others: &[Rule]) -> bool {
    let is_among_others = |rule: &Rule| others.iter().any(|other| other.id == rule.id);
    rules.iter().any(is_among_others)
}

fn reserved_rules_use_params(set: &RuleSet) -> bool {
    let mut expressions = Vec::new();
    for rule in &set.rules {
        if rule.action.ends_todos() {
            expressions.push(&rule.expr);
        }
    }
    for action in set.actions() {
        if action.ends_todos() {
            expressions.extend(&action.subject);
        }
    }
    expressions.iter().any(|expr| expr.contains("$params"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn saved() -> Value {
        json!({
            "rules": [
                {"id": "bots", "expr": "false", "action": {"drop": true}},
                {"id": "closed", "expr": "$params.on", "action": {"cancel": true}},
                {"id": "rest", "expr": "true", "action": {"queue": "inbox"}},
            ],
            "params": {"on": false},
        })
    }

    fn is_allowed(edit: impl FnOnce(&mut Value)) -> bool {
        let mut edited = saved();
        edit(&mut edited);
        let old = serde_json::from_value(saved()).unwrap();
        let new = serde_json::from_value(edited).unwrap();
        check_agents_edit(&WebhookId::mint(), &old, &new).is_ok()
    }

    fn rules(set: &mut Value) -> &mut Vec<Value> {
        set["rules"].as_array_mut().unwrap()
    }

    #[test]
    fn an_agent_may_keep_or_remove_a_reserved_rule_and_edit_the_others() {
        assert!(is_allowed(|_| {}));
        assert!(is_allowed(|set| drop(rules(set).remove(1))));
        assert!(is_allowed(|set| set["rules"][2]["expr"] = "false".into()));
        assert!(is_allowed(|set| rules(set).swap(1, 2)));
    }

    #[test]
    fn an_agent_may_not_add_or_change_one() {
        let supersede = json!({"queue": "inbox", "supersede": "waiting"});
        assert!(!is_allowed(|set| set["rules"][2]["action"] = supersede));
        assert!(!is_allowed(|set| set["rules"][1]["expr"] = "true".into()));
        assert!(!is_allowed(
            |set| set["rules"][1]["action"] = json!({"drop": true})
        ));
        assert!(!is_allowed(
            |set| set["default_action"] = json!({"cancel": true})
        ));
        assert!(!is_allowed(|set| set["params"]["on"] = true.into()));
        assert!(!is_allowed(|set| rules(set).swap(0, 1)));
    }
}
