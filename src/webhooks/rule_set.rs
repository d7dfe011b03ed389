//! Rules and their actions, and what makes a set of them fit to save.

use std::fmt;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::{record::Webhook, routes};
use crate::{
    access::{Endpoint, Permit, queue_name},
    base::{
        Code, EndpointId, Error, Result, Time,
        json::is_false,
        sha256,
        text::{is_unprintable, nearest, quoted},
    },
    db::{Reader, json_columns},
    events::Fields,
    node::Node,
    rules::{Program, check_params},
};

const MOST_RULES: usize = 32;
const MOST_ENDPOINTS: usize = 16;
const LONGEST_NAME: usize = 200;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    /// Make a todo on each target that has this queue
    pub queue: Option<String>,
    /// Store the delivery and make no todo
    #[serde(default, skip_serializing_if = "is_false")]
    pub drop: bool,
    /// Hold the delivery for the operator
    #[serde(default, skip_serializing_if = "is_false")]
    pub quarantine: bool,
    /// With queue: only these targets, by id, slug or name
    pub endpoints: Option<Vec<String>>,
    /// With queue: only the first target that has it
    #[serde(default, skip_serializing_if = "is_false")]
    pub exclusive: bool,
    /// With queue: only the first delivery about an issue or artifact
    #[serde(default, skip_serializing_if = "is_false")]
    pub once: bool,
    /// With queue: the todo shows only these paths of the payload
    pub payload_fields: Option<Vec<String>>,
    /// With queue: attach a work order that says what authorized the todo
    #[serde(default, skip_serializing_if = "is_false")]
    pub work_order: bool,
}

impl Action {
    pub(super) fn to(queue: &str) -> Self {
        Self {
            queue: Some(queue.into()),
            ..Self::default()
        }
    }

    pub(super) fn admits(&self, target: &EndpointId) -> bool {
        self.endpoints
            .as_ref()
            .is_none_or(|ids| ids.iter().any(|id| **id == **target))
    }

    fn check_shape(&mut self) -> Result<()> {
        let refuse = |why: &str| Err(Code::InvalidRule.because(why));
        if [self.queue.is_some(), self.drop, self.quarantine]
            .into_iter()
            .filter(|given| *given)
            .count()
            != 1
        {
            return refuse(
                r#"an action is exactly one of {"queue": NAME}, {"drop": true} and {"quarantine": true}"#,
            );
        }
        let Some(queue) = &mut self.queue else {
            let bare = Self {
                drop: self.drop,
                quarantine: self.quarantine,
                ..Self::default()
            };
            return match *self == bare {
                true => Ok(()),
                false => refuse(
                    "endpoints, exclusive, once, payload_fields and work_order go only with queue",
                ),
            };
        };
        let as_rule = |e: Error| Code::InvalidRule.because(e.message());
        *queue = queue_name(queue).map_err(as_rule)?;
        if self
            .endpoints
            .as_ref()
            .is_some_and(|named| !(1..=MOST_ENDPOINTS).contains(&named.len()))
        {
            return refuse(&format!(
                "endpoints takes 1 to {MOST_ENDPOINTS} targets; leave it out for all of them"
            ));
        }
        match self
            .payload_fields
            .as_deref()
            .map(Fields::parse)
            .transpose()
            .map_err(as_rule)?
        {
            Some(None) => {
                refuse("payload_fields names no path; leave it out to show the whole payload")
            }
            _ => Ok(()),
        }
    }

    /// Checks what it names against `reach`, and turns its endpoints into ids.
    async fn resolve(&mut self, reader: &Reader, permit: &Permit, reach: &Reach) -> Result<()> {
        if let Some(queue) = self
            .queue
            .as_ref()
            .filter(|queue| !reach.queues.contains(queue))
        {
            let hint = nearest(queue, reach.queues.iter().map(String::as_str))
                .map(|name| format!(" (the nearest is {name})"));
            return Err(Error::forbidden(format!(
                "no active endpoint has the queue {queue}{}; add it with `switchboard endpoint edit REF --add-queue {queue}`",
                hint.unwrap_or_default()
            )));
        }
        for named in self.endpoints.iter_mut().flatten() {
            let found = routes::find_endpoint(reader, permit, named).await?;
            let target = found
                .filter(|found| reach.endpoints.contains(&found.id))
                .ok_or_else(|| {
                    Error::forbidden(format!(
                        "{} is not an active target of this webhook; add a route to it first",
                        quoted(named)
                    ))
                })?;
            *named = target.id.to_string();
        }
        Ok(())
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(queue) = &self.queue else {
            return f.write_str(if self.drop { "drop" } else { "quarantine" });
        };
        write!(f, "queue {queue}")?;
        let options = [
            (self.endpoints.is_some(), "some targets"),
            (self.exclusive, "exclusive"),
            (self.once, "once"),
            (self.payload_fields.is_some(), "some fields"),
            (self.work_order, "work order"),
        ];
        options
            .iter()
            .filter(|(given, _)| *given)
            .try_for_each(|(_, option)| write!(f, ", {option}"))
    }
}

/// What the actions of a webhook may name.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reach {
    pub queues: Vec<String>,
    pub endpoints: Vec<EndpointId>,
}

impl Reach {
    pub(super) async fn of(reader: &Reader, webhook: &Webhook) -> Result<Self> {
        let (all, targets) = (
            Endpoint::all(reader, &webhook.owner_id).await?,
            routes::targets(reader, &webhook.id).await?,
        );
        let mut queues: Vec<_> = all
            .into_iter()
            .filter(Endpoint::is_active)
            .flat_map(|endpoint| endpoint.terms.queues)
            .collect();
        queues.sort();
        queues.dedup();
        Ok(Self {
            queues,
            endpoints: targets
                .into_iter()
                .filter(Endpoint::is_active)
                .map(|target| target.id)
                .collect(),
        })
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub id: String,
    pub name: Option<String>,
    pub expr: String,
    pub action: Action,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    /// Up to 64 letters, digits, - and _; made up if left out
    pub id: Option<String>,
    /// A label for people
    pub name: Option<String>,
    /// A jq expression; it matches unless its first output is false, null or absent
    pub expr: String,
    /// Exactly one of queue, drop and quarantine
    pub action: Action,
    /// Ignored, so that listed rules can be sent back
    pub matches: Option<i64>,
    /// Ignored too
    pub last_matched_at: Option<Time>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleSet {
    pub rules: Vec<Rule>,
    pub default_action: Option<Action>,
    pub params: Map<String, Value>,
}

json_columns!(RuleSet);

impl RuleSet {
    pub(super) fn actions(&self) -> impl Iterator<Item = &Action> {
        self.rules
            .iter()
            .map(|rule| &rule.action)
            .chain(&self.default_action)
    }

    pub(super) fn program(&self) -> Program {
        Program {
            exprs: self.rules.iter().map(|rule| rule.expr.clone()).collect(),
            params: self.params.clone(),
        }
    }

    pub(super) fn retarget(&mut self, from: &EndpointId, to: &EndpointId) {
        let actions = self
            .rules
            .iter_mut()
            .map(|rule| &mut rule.action)
            .chain(&mut self.default_action);
        for id in actions
            .flat_map(|action| action.endpoints.iter_mut().flatten())
            .filter(|id| ***id == **from)
        {
            *id = to.to_string();
        }
    }

    /// Adds rules from `position` on. An id that is made up follows from the expression, so a file
    /// that is saved again keeps its ids and their counts.
    pub(super) fn insert(&mut self, position: usize, drafts: &[Draft]) -> Result<()> {
        let total = self.rules.len() + drafts.len();
        if total > MOST_RULES {
            return Err(Code::TooManyRules.because(format!(
                "a webhook takes {MOST_RULES} rules, not {total}; join those that share an action with `or`"
            )));
        }
        for (
            at,
            Draft {
                id,
                name,
                expr,
                action,
                ..
            },
        ) in (position.min(self.rules.len())..).zip(drafts.iter().cloned())
        {
            let made_up =
                (0..).map(|n| format!("rule_{}", hex::encode(&sha256(format!("{n} {expr}"))[..4])));
            let id = id
                .into_iter()
                .chain(made_up.filter(|id| self.rules.iter().all(|rule| rule.id != *id)))
                .next();
            self.rules.insert(
                at,
                Rule {
                    id: id.unwrap_or_default(),
                    name,
                    expr,
                    action,
                },
            );
        }
        Ok(())
    }

    /// Replaces the rules and default action, and the params if there are new ones.
    pub(super) fn replace(
        &mut self,
        drafts: &[Draft],
        default_action: Option<&Action>,
        params: Option<&Params>,
    ) -> Result<()> {
        *self = Self {
            rules: Vec::new(),
            default_action: default_action.cloned(),
            params: params.unwrap_or(&self.params).clone(),
        };
        self.insert(0, drafts)
    }

    /// This set as it would be stored in place of the webhook's. What the webhook has already passes,
    /// so that an endpoint which has since been revoked blocks no other edit.
    pub(super) async fn checked(
        mut self,
        node: Node,
        permit: &Permit,
        webhook: &Webhook,
    ) -> Result<Self> {
        check_params(&self.params.clone().into())?;
        for index in 0..self.rules.len() {
            let (rule, label) = (&self.rules[index], self.label(index));
            check_naming(rule, &self.rules[..index]).map_err(|e| e.in_field(&label))?;
            if !webhook.rules.rules.iter().any(|old| old.expr == rule.expr) {
                node.rules
                    .check(&webhook.owner_id, &label, &rule.expr)
                    .await?;
            }
        }
        let (permit, webhook) = (permit.clone(), webhook.clone());
        let resolve = async move |tx: &Reader| {
            let reach = Reach::of(tx, &webhook).await?;
            for index in 0..=self.rules.len() {
                let label = self.label(index);
                let action = self
                    .rules
                    .get_mut(index)
                    .map(|rule| &mut rule.action)
                    .or(self.default_action.as_mut());
                if let Some(action) =
                    action.filter(|action| !webhook.rules.actions().any(|old| old == &**action))
                {
                    action.check_shape().map_err(|e| e.in_field(&label))?;
                    action
                        .resolve(tx, &permit, &reach)
                        .await
                        .map_err(|e| e.in_field(&label))?;
                }
            }
            Ok(self)
        };
        node.db.read(resolve).await
    }

    /// How an error names a rule; past the last one, the default action.
    pub(super) fn label(&self, index: usize) -> String {
        self.rules
            .get(index)
            .map_or("default_action".into(), |rule| {
                format!("rules[{index}] {}", quoted(&rule.id))
            })
    }

    /// Of a message that starts with a rule's label: the rule's index, and all that follows the label.
    pub fn unlabel(message: &str) -> Option<(usize, &str)> {
        let label = Regex::new(r#"^rules\[(\d+)\] "(?:[^"\\]|\\.)*"…?"#)
            .ok()?
            .captures(message)?;
        Some((label[1].parse().ok()?, &message[label[0].len()..]))
    }
}

pub type Params = Map<String, Value>;

fn check_naming(Rule { id, name, .. }: &Rule, earlier: &[Rule]) -> Result<()> {
    let fault = if !(1..=64).contains(&id.len())
        || !id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    {
        "an id is 1 to 64 letters, digits, - and _; put other words in name".into()
    } else if earlier.iter().any(|rule| rule.id == *id) {
        "another rule has this id; give each its own".into()
    } else if name
        .as_ref()
        .is_some_and(|name| name.chars().count() > LONGEST_NAME || name.contains(is_unprintable))
    {
        format!(
            "a name is up to {LONGEST_NAME} characters, with no line break, tab or other control character"
        )
    } else {
        return Ok(());
    };
    Err(Code::InvalidRule.because(fault))
}
