//! A webhook's rules, and the edits that can be made to them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::action::RuleAction;
use crate::{
    base::{
        Code, EndpointId, Error, Result, Time,
        json::is_false,
        sha256,
        text::{is_unprintable, quoted},
    },
    db::json_columns,
    rules::Program,
};

const MOST_RULES: usize = 32;
const LONGEST_ID: usize = 64;
const LONGEST_NAME: usize = 200;
const MADE_UP_ID_BYTES: usize = 4;

/// The value of `$params`.
pub type Params = Map<String, Value>;

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub id: String,
    pub name: Option<String>,
    /// It also sees the echoes of our own actions on a forge.
    #[serde(default, skip_serializing_if = "is_false")]
    pub own: bool,
    pub expr: String,
    pub action: RuleAction,
}

impl Rule {
    /// Whether someone chose the id, so that it says something to people.
    pub fn has_chosen_id(&self) -> bool {
        !is_made_up(&self.id)
    }
}

fn is_made_up(id: &str) -> bool {
    let is_hash = |end: &str| end.len() == 2 * MADE_UP_ID_BYTES && hex::decode(end).is_ok();
    id.strip_prefix("rule_").is_some_and(is_hash)
}

/// Names a rule for people: by its name, or by an id that someone chose, or else by its place.
pub fn rule_title(index: usize, id: &str, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("rule “{name}”"),
        None if is_made_up(id) => format!("rule {}", index + 1),
        None => format!("rule {id}"),
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Draft")]
pub struct RuleDraft {
    /// Up to 64 letters, digits, - and _; made up if left out
    pub id: Option<String>,
    /// A label for people
    pub name: Option<String>,
    /// Also see the echoes of our own actions on a forge
    #[serde(default, skip_serializing_if = "is_false")]
    pub own: bool,
    /// A jq expression; it matches unless its first output is false, null or absent
    pub expr: String,
    /// Exactly one of queue, drop, quarantine and cancel
    pub action: RuleAction,
    /// Ignored, so that listed rules can be sent back
    pub matches: Option<i64>,
    /// Ignored too
    pub last_matched_at: Option<Time>,
}

impl From<Rule> for RuleDraft {
    fn from(rule: Rule) -> Self {
        Self {
            id: Some(rule.id),
            name: rule.name,
            own: rule.own,
            expr: rule.expr,
            action: rule.action,
            matches: None,
            last_matched_at: None,
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleSet {
    pub rules: Vec<Rule>,
    pub default_action: Option<RuleAction>,
    pub params: Params,
}

json_columns!(RuleSet);

impl RuleSet {
    /// The actions of the rules, then the default action.
    pub fn actions(&self) -> impl Iterator<Item = &RuleAction> {
        let of_rules = self.rules.iter().map(|rule| &rule.action);
        of_rules.chain(&self.default_action)
    }

    pub fn actions_mut(&mut self) -> impl Iterator<Item = &mut RuleAction> {
        let of_rules = self.rules.iter_mut().map(|rule| &mut rule.action);
        of_rules.chain(&mut self.default_action)
    }

    /// The place of the default action among [`Self::actions`].
    pub fn default_index(&self) -> usize {
        self.rules.len()
    }

    /// Whether routing a delivery needs a rule worker.
    pub fn has_expressions(&self) -> bool {
        !self.rules.is_empty() || self.actions().any(|action| action.subject.is_some())
    }

    /// What a rule worker runs.
    pub fn program(&self) -> Program {
        Program {
            exprs: self.rules.iter().map(|rule| rule.expr.clone()).collect(),
            params: self.params.clone(),
        }
    }

    /// What a rule worker runs for one of our own echoes. The rules that do not see it keep their
    /// places, so that a verdict's index means the same.
    pub fn program_for_echo(&self) -> Program {
        let mut program = self.program();
        for (rule, expr) in self.rules.iter().zip(&mut program.exprs) {
            if !rule.own {
                *expr = "false".to_owned();
            }
        }
        program
    }

    /// Makes every action that names the endpoint `from` name `to`.
    pub fn retarget(&mut self, from: &EndpointId, to: &EndpointId) {
        let from = from.to_string();
        for action in self.actions_mut() {
            for id in action.endpoints.iter_mut().flatten() {
                if *id == from {
                    *id = to.to_string();
                }
            }
        }
    }

    pub fn position_of(&self, id: &str) -> Result<usize> {
        let position = self.rules.iter().position(|rule| rule.id == id.trim());
        position.ok_or_else(|| {
            Code::RuleNotFound
                .because(format!(
                    "no rule {}; list_webhook_rules shows their ids",
                    quoted(id)
                ))
                .on_page("that rule is no longer there")
        })
    }

    /// Adds rules from `position` on, or at the end if that is past it.
    pub fn insert(&mut self, position: usize, drafts: &[RuleDraft]) -> Result<()> {
        let total = self.rules.len() + drafts.len();
        if total > MOST_RULES {
            return Err(Code::TooManyRules.because(format!(
                "a webhook takes {MOST_RULES} rules, not {total}; join those that share an \
                 action with `or`"
            )));
        }
        let start = position.min(self.rules.len());
        for (offset, draft) in drafts.iter().cloned().enumerate() {
            let rule = Rule {
                id: draft.id.unwrap_or_else(|| self.unused_id(&draft.expr)),
                name: draft.name,
                own: draft.own,
                expr: draft.expr,
                action: draft.action,
            };
            self.rules.insert(start + offset, rule);
        }
        Ok(())
    }

    /// The id follows from the expression, so a file that is saved again keeps its ids, and with
    /// them its counts of matches.
    fn unused_id(&self, expr: &str) -> String {
        let mut attempt = 0;
        loop {
            let hash = sha256(format!("{attempt} {expr}"));
            let id = format!("rule_{}", hex::encode(&hash[..MADE_UP_ID_BYTES]));
            if self.rules.iter().all(|rule| rule.id != id) {
                return id;
            }
            attempt += 1;
        }
    }

    /// Replaces the rules and the default action. The params stay.
    pub fn replace(&mut self, drafts: &[RuleDraft], default: Option<RuleAction>) -> Result<()> {
        self.rules.clear();
        self.default_action = default;
        self.insert(0, drafts)
    }

    /// Refuses a rule whose id or name cannot be used.
    pub fn check_id_and_name(&self, index: usize) -> Result<()> {
        let rule = &self.rules[index];
        let is_id_character = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if !(1..=LONGEST_ID).contains(&rule.id.len()) || !rule.id.chars().all(is_id_character) {
            return Err(Code::InvalidRule.because(format!(
                "an id is 1 to {LONGEST_ID} letters, digits, - and _; put other words in name"
            )));
        }
        if self.rules[..index].iter().any(|other| other.id == rule.id) {
            return Err(Code::InvalidRule.because("another rule has this id; give each its own"));
        }
        if let Some(name) = &rule.name
            && (name.chars().count() > LONGEST_NAME || name.contains(is_unprintable))
        {
            return Err(Code::InvalidRule.because(format!(
                "a name is up to {LONGEST_NAME} characters, with no line break, tab or other \
                 control character"
            )));
        }
        Ok(())
    }

    /// The field by which an error names the rule at `index`, or the default action.
    pub fn field_of(&self, index: usize) -> String {
        match self.rules.get(index) {
            Some(rule) => format!("rules[{index}] {}", quoted(&rule.id)),
            None => "default_action".to_owned(),
        }
    }

    /// The index of the rule that an error's field names, if it names one.
    pub fn index_in(error: &Error) -> Option<usize> {
        let after_bracket = error.field.as_ref()?.strip_prefix("rules[")?;
        let (index, _) = after_bracket.split_once(']')?;
        index.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(expr: &str) -> RuleDraft {
        RuleDraft {
            expr: expr.into(),
            action: RuleAction::to_drop(),
            ..RuleDraft::default()
        }
    }

    #[test]
    fn made_up_ids_are_distinct_and_the_same_on_every_save() {
        let drafts = [draft("true"), draft("true")];
        let mut set = RuleSet::default();
        set.replace(&drafts, None).unwrap();
        let first_save = set.clone();
        set.replace(&drafts, None).unwrap();
        assert_eq!(set, first_save);
        assert_ne!(set.rules[0].id, set.rules[1].id);
    }

    #[test]
    fn an_error_leads_back_to_its_rule_by_its_field_alone() {
        let mut set = RuleSet::default();
        set.insert(0, &[draft("1"), draft("2")]).unwrap();
        let in_rule = Error::invalid("wrong").in_field(set.field_of(1));
        assert_eq!(RuleSet::index_in(&in_rule), Some(1));
        assert_eq!(RuleSet::index_in(&Error::invalid("rules[1] wrong")), None);
    }
}
