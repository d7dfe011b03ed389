//! The rule editor. The draft lives in the form, so adding, moving and trying rules store nothing.

use askama::Template;

use super::{
    format,
    terms::list,
    trace,
    visit::{Page, Visit},
    webhooks::{permit, recent_events},
};
use crate::{
    access::Permit,
    base::{Code, Error, Result},
    server::fields::{Fields, base_of},
    webhooks::{
        Decided, WebhookRef,
        history::EventRow,
        rule_edits::{self, Rules, SetRules},
        rule_set::{Action, Draft, RuleSet},
        tester::{self, TestRules},
    },
};

#[derive(Template)]
#[template(path = "rules.html")]
struct Editor<'a> {
    visit: &'a Visit,
    saved: Rules,
    draft: Sheet,
    trial: Option<Trial>,
    /// The rule that was just added or moved, which gets the focus.
    focus: Option<usize>,
}

/// Rules as they stand in the form.
struct Sheet {
    rules: Vec<Draft>,
    otherwise: Action,
    params: String,
    /// A digest of the saved rules that this began as.
    base: String,
}

impl Sheet {
    fn of(saved: &Rules) -> Self {
        let rules = saved.rules.iter().map(|counted| counted.rule.clone());
        let rules: Vec<_> = rules
            .map(|rule| Draft {
                id: Some(rule.id),
                name: rule.name,
                expr: rule.expr,
                action: rule.action,
                ..Draft::default()
            })
            .collect();
        let base = base_of(&(&rules, &saved.default_action, &saved.params));
        let params = if saved.params.is_empty() {
            String::new()
        } else {
            format::pretty(&saved.params)
        };
        Self {
            rules,
            otherwise: saved.default_action.clone().unwrap_or_default(),
            params,
            base,
        }
    }

    fn typed(visit: &Visit) -> Self {
        let rule = |n: String| Draft {
            id: visit.given(&format!("{n}.id")),
            name: visit.given(&format!("{n}.name")),
            // Browsers send every line break as CRLF.
            expr: visit.fields.one(&format!("{n}.expr")).replace("\r\n", "\n"),
            action: action(&visit.fields, &n),
            ..Draft::default()
        };
        Self {
            rules: (0..)
                .map(|n: usize| n.to_string())
                .map_while(|n| visit.given(&format!("{n}.action")).map(|_| rule(n)))
                .collect(),
            otherwise: action(&visit.fields, "otherwise"),
            params: visit.fields.one("params").into(),
            base: visit.fields.one("base").into(),
        }
    }

    fn to_save(&self, webhook: &WebhookRef) -> Result<SetRules> {
        let params = serde_json::from_str(
            Some(self.params.trim())
                .filter(|text| !text.is_empty())
                .unwrap_or("{}"),
        );
        let params = params.map_err(|e| {
            Error::invalid(format!(
                "$params must be one JSON object; it goes wrong at line {}, column {}",
                e.line(),
                e.column()
            ))
        })?;
        Ok(SetRules {
            webhook_id: webhook.webhook_id.clone(),
            rules: self.rules.clone(),
            default_action: Some(self.otherwise.clone())
                .filter(|action| *action != Action::default()),
            params: Some(params),
        })
    }
}

/// The action in the fields that start with `prefix`. The options count only beside a queue, as the form says.
fn action(fields: &Fields, prefix: &str) -> Action {
    let field = |name| fields.one(&format!("{prefix}.{name}"));
    let listed = |name| Some(list(field(name))).filter(|items| !items.is_empty());
    match field("action").strip_prefix("queue ") {
        None => Action {
            drop: field("action") == "drop",
            quarantine: field("action") == "quarantine",
            ..Action::default()
        },
        Some(queue) => Action {
            queue: Some(queue.into()),
            endpoints: listed("endpoints"),
            payload_fields: listed("payload_fields"),
            exclusive: !field("exclusive").is_empty(),
            once: !field("once").is_empty(),
            work_order: !field("work_order").is_empty(),
            ..Action::default()
        },
    }
}

impl Editor<'_> {
    /// What an action's select holds: the action without its options.
    fn choice(&self, action: &Action) -> String {
        match action.queue.is_some() || action.drop || action.quarantine {
            true => Action {
                queue: action.queue.clone(),
                drop: action.drop,
                ..Action::default()
            }
            .to_string(),
            false => String::new(),
        }
    }

    fn choices(&self, action: &Action) -> Vec<String> {
        let queues: std::collections::BTreeSet<_> = self
            .saved
            .grant
            .queues
            .iter()
            .chain(&action.queue)
            .collect();
        queues
            .into_iter()
            .map(|queue| format!("queue {queue}"))
            .chain(["drop".into(), "quarantine".into()])
            .collect()
    }

    fn has_options(&self, action: &Action) -> bool {
        action.queue.is_some()
            && *action
                != Action {
                    queue: action.queue.clone(),
                    ..Action::default()
                }
    }

    fn matches(&self, draft: &Draft) -> Option<i64> {
        let same = self
            .saved
            .rules
            .iter()
            .find(|c| Some(&c.rule.id) == draft.id.as_ref() && c.rule.expr == draft.expr);
        same.map(|counted| counted.matches)
    }
}

/// What the draft makes of recent deliveries.
struct Trial {
    rows: Vec<Tried>,
    /// What the rules see of the newest.
    input: Option<String>,
}

struct Tried {
    event: EventRow,
    saved: Decided,
    draft: Decided,
    /// The trust gate holds it, whatever the rules say.
    held: bool,
}

impl Tried {
    fn changed(&self) -> bool {
        self.saved.decision != self.draft.decision
    }

    /// The form shows rules by their numbers, and a new one has no id yet.
    fn verdict(&self) -> String {
        let mut trace = self.draft.trace.clone();
        trace.rule_id = trace.rule_index.map(|index| (index + 1).to_string());
        trace
            .faults
            .iter_mut()
            .for_each(|fault| fault.rule_id = (fault.rule_index + 1).to_string());
        trace.to_string()
    }
}

impl Trial {
    async fn run(
        visit: &Visit,
        permit: &Permit,
        webhook: &WebhookRef,
        draft: SetRules,
    ) -> Result<Self> {
        let mut trial = Self {
            rows: Vec::new(),
            input: None,
        };
        for event in recent_events(visit, webhook).await? {
            let saved = TestRules {
                webhook_id: webhook.webhook_id.clone(),
                event_id: Some(event.id),
                payload: None,
                headers: None,
                rules: None,
                default_action: None,
                params: None,
                omit_envelope: trial.input.is_some(),
            };
            let SetRules {
                rules,
                default_action,
                params,
                ..
            } = draft.clone();
            let drafted = TestRules {
                rules: Some(rules),
                default_action,
                params,
                omit_envelope: true,
                ..saved.clone()
            };
            let drafted =
                match tester::test_webhook_rules(visit.node, permit.clone(), drafted).await {
                    Err(pruned) if pruned.code == Code::NotFound => continue,
                    drafted => drafted?,
                };
            let saved = tester::test_webhook_rules(visit.node, permit.clone(), saved).await?;
            trial.input = trial
                .input
                .or(saved.envelope.map(|input| format::body(input.raw().get())));
            trial.rows.push(Tried {
                event,
                saved: saved.rules_would.unwrap_or(saved.decided),
                draft: drafted.rules_would.unwrap_or(drafted.decided),
                held: drafted.held,
            });
        }
        trial.rows.sort_by_key(|row| !row.changed());
        Ok(trial)
    }

    fn changed(&self) -> usize {
        self.rows.iter().filter(|row| row.changed()).count()
    }
}

pub async fn editor(visit: Visit) -> Page {
    let (permit, webhook) = permit(&visit).await?;
    let saved = rule_edits::list_webhook_rules(visit.node, permit, webhook).await?;
    visit.show(&Editor {
        visit: &visit,
        draft: Sheet::of(&saved),
        saved,
        trial: None,
        focus: None,
    })
}

/// Does what the pressed button says, and shows the form again.
pub async fn edit(mut visit: Visit) -> Page {
    let (permit, webhook) = permit(&visit).await?;
    let mut saved =
        rule_edits::list_webhook_rules(visit.node, permit.clone(), webhook.clone()).await?;
    let (mut draft, mut trial, mut focus) = (Sheet::typed(&visit), None, None);
    let pressed = async {
        let (button, index) = visit
            .fields
            .one("do")
            .split_once(' ')
            .unwrap_or((visit.fields.one("do"), ""));
        match (
            button,
            index
                .parse::<usize>()
                .ok()
                .filter(|n| *n < draft.rules.len()),
        ) {
            ("add", _) => {
                focus = Some(draft.rules.len());
                let action = Action {
                    queue: Some(saved.target_queue.clone()),
                    ..Action::default()
                };
                draft.rules.push(Draft {
                    action,
                    ..Draft::default()
                });
            }
            ("remove", Some(n)) => drop(draft.rules.remove(n)),
            ("up", Some(n @ 1..)) => draft.rules.swap(n, *focus.insert(n - 1)),
            ("down", Some(n)) if n + 1 < draft.rules.len() => {
                draft.rules.swap(n, *focus.insert(n + 1))
            }
            ("save", _) => {
                let (current, set) = (Sheet::of(&saved).base, draft.to_save(&webhook)?);
                if std::mem::replace(&mut draft.base, current) != draft.base {
                    return Err(Error::conflict(
                        "The saved rules have changed since you began. Save again to replace them with this draft.",
                    ));
                }
                saved = rule_edits::set_webhook_rules(visit.node, permit, set).await?;
                draft = Sheet::of(&saved);
            }
            _ => {
                trial = Some(Trial::run(&visit, &permit, &webhook, draft.to_save(&webhook)?).await?)
            }
        }
        Ok(())
    };
    visit.error = pressed.await.err();
    // The API names a rule by its index and id, and the form by its number.
    if let Some(error) = &mut visit.error
        && let Some((index, rest)) = RuleSet::unlabel(&error.message())
    {
        (error.cause, focus) = (format!("Rule {}{rest}", index + 1), Some(index));
    }
    visit.show(&Editor {
        visit: &visit,
        saved,
        draft,
        trial,
        focus,
    })
}
