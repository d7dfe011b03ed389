//! The editor's page, and what each of its buttons does.

use std::collections::BTreeSet;

use askama::Template;

use super::{
    draft::{Draft, Row, choice_of, once_of},
    trial::{Trial, describe_unmatched},
};
use crate::{
    api::routes,
    base::{Code, Error, Result, text::count},
    server::web::{
        done::Done,
        format, names, trace,
        visit::{Page, Visit},
        webhooks::webhook_in_path,
    },
    webhooks::{RuleAction, RuleDraft, RuleFile, RuleSet, Rules},
};

#[derive(Template)]
#[template(path = "rules.html")]
struct Editor {
    visit: Visit,
    webhook_title: String,
    saved: Rules,
    draft: Draft,
    trial: Option<Trial>,
    /// The index of the rule that gets the focus: one that was just added, moved or refused.
    focus: Option<usize>,
}

/// A button of the form. Those that belong to one rule carry its index.
enum Button {
    Add,
    Remove(usize),
    Restore(usize),
    MoveUp(usize),
    MoveDown(usize),
    Try,
}

impl Button {
    /// Parses a value such as `add` or `up 2`. Whatever is unknown only tries, which is harmless.
    fn parse(value: &str, rule_count: usize) -> Self {
        let (name, index) = value.split_once(' ').unwrap_or((value, ""));
        match (name, index.parse::<usize>()) {
            ("add", _) => Self::Add,
            (_, Ok(index)) if index >= rule_count => Self::Try,
            ("remove", Ok(index)) => Self::Remove(index),
            ("restore", Ok(index)) => Self::Restore(index),
            ("up", Ok(index)) => Self::MoveUp(index),
            ("down", Ok(index)) => Self::MoveDown(index),
            _ => Self::Try,
        }
    }
}

pub async fn show(visit: Visit) -> Page {
    let saved = load_saved(&visit).await?;
    let draft = Draft::of_saved(&saved);
    Editor::new(visit, saved, draft).await?.into_page()
}

/// Saves the draft, or does what another button says and shows the form again.
pub async fn edit(visit: Visit) -> Page {
    // Every other button changes only the draft, which anyone may try.
    let is_save = visit.fields.one("do") == "save";
    if is_save {
        visit.require(routes::SET_RULES)?;
    }
    let saved = load_saved(&visit).await?;
    let draft = Draft::of_form(&visit)?;
    let mut editor = Editor::new(visit, saved, draft).await?;
    if is_save {
        let path = format!("/webhooks/{}", editor.saved.webhook_id);
        return match editor.save().await {
            Ok(done) => editor.visit.redirect(done, &path),
            Err(error) => editor.with_error(error).into_page(),
        };
    }
    let button = Button::parse(editor.visit.fields.one("do"), editor.draft.rows.len());
    if let Err(error) = editor.press(button).await {
        editor = editor.with_error(error);
    }
    editor.into_page()
}

fn describe_save(saved: Rules) -> Done {
    let run = saved.dry_run.unwrap_or_default();
    let tried = match run.checked {
        0 => "There was no trusted delivery to try them on.".into(),
        _ => format!(
            "Of {}, {} would now go elsewhere.",
            count(run.checked, "recent trusted event"),
            run.changed
        ),
    };
    let warnings = [saved.page_warning, describe_unmatched(&run)];
    let warnings: Vec<String> = warnings.into_iter().flatten().collect();
    if warnings.is_empty() {
        return Done::new(format!("Saved the rules. {tried}"));
    }
    Done::warning(format!("Saved the rules. {tried} {}", warnings.join(" ")))
}

async fn load_saved(visit: &Visit) -> Result<Rules> {
    visit.call(routes::LIST_RULES, webhook_in_path(visit)).await
}

impl Editor {
    async fn new(visit: Visit, saved: Rules, draft: Draft) -> Result<Self> {
        let title = names::of_webhook(visit.node, &visit.session, &visit.path_parameter).await?;
        Ok(Self {
            visit,
            webhook_title: title.unwrap_or_else(|| saved.webhook_id.to_string()),
            saved,
            draft,
            trial: None,
            focus: None,
        })
    }

    fn into_page(self) -> Page {
        self.visit.render(&self)
    }

    async fn press(&mut self, button: Button) -> Result<()> {
        match button {
            Button::Add => {
                self.focus = Some(self.draft.rows.len());
                self.draft.rows.push(Row::of(RuleDraft {
                    action: RuleAction::to_queue(&self.saved.target_queue),
                    ..RuleDraft::default()
                }));
            }
            Button::Remove(index) => {
                self.draft.rows[index].is_removed = true;
                self.focus = Some(index);
            }
            Button::Restore(index) => {
                self.draft.rows[index].is_removed = false;
                self.focus = Some(index);
            }
            Button::MoveUp(index) => self.move_rule(index, self.row_above(&index)),
            Button::MoveDown(index) => self.move_rule(index, self.row_below(&index)),
            Button::Try => {
                let request = self.draft.to_request(&self.saved.webhook_id)?;
                self.trial = Some(Trial::run(&self.visit, request).await?);
            }
        }
        Ok(())
    }

    fn move_rule(&mut self, from: usize, to: Option<usize>) {
        if let Some(to) = to {
            self.draft.rows.swap(from, to);
            self.focus = Some(to);
        }
    }

    async fn save(&mut self) -> Result<Done> {
        let request = self.draft.to_request(&self.saved.webhook_id)?;
        let file = RuleFile::new(request, self.draft.version);
        let error = match self.visit.call(routes::SET_RULES, file).await {
            Ok(saved) => return Ok(describe_save(saved)),
            Err(error) => error,
        };

        let present = load_saved(&self.visit).await?.version;
        let is_out_of_date = self.draft.version.is_some_and(|seen| seen != present);
        if error.code != Code::Conflict || !is_out_of_date {
            return Err(error);
        }
        // A draft is too much work to throw away. The person has been told, so the next save counts.
        self.draft.version = Some(present);
        Err(Error::conflict(
            "The webhook has changed since you began. Save again to replace its rules with this \
             draft.",
        ))
    }

    /// The API names a rule by its index and its id, and the form by its number.
    fn with_error(mut self, mut error: Error) -> Self {
        if let Some(place) = RuleSet::index_in(&error) {
            error.field = Some(format!("Rule {}", place + 1));
            self.focus = self.draft.kept().get(place).copied();
        }
        self.visit = self.visit.with_error(error);
        self
    }
}

/// What the template asks.
impl Editor {
    /// The number of the rule in this row. Removed rules are not counted.
    fn number(&self, index: &usize) -> usize {
        self.draft.kept().partition_point(|kept| kept < index) + 1
    }

    fn row_above(&self, index: &usize) -> Option<usize> {
        self.draft.kept().into_iter().rfind(|kept| kept < index)
    }

    fn row_below(&self, index: &usize) -> Option<usize> {
        self.draft.kept().into_iter().find(|kept| kept > index)
    }

    /// The values of an action's `<select>`. A queue that no target has any more is kept among them.
    fn choices(&self, action: &RuleAction) -> Vec<String> {
        let mut queues: BTreeSet<&String> = self.saved.grant.queues.iter().collect();
        queues.extend(&action.queue);
        let mut actions: Vec<_> = queues
            .into_iter()
            .map(|queue| RuleAction::to_queue(queue))
            .collect();
        actions.push(RuleAction {
            cancel: true,
            ..RuleAction::default()
        });
        actions.push(RuleAction::to_drop());
        actions.push(RuleAction::to_quarantine());
        actions.iter().map(choice_of).collect()
    }

    fn chosen(&self, action: &RuleAction) -> String {
        choice_of(action)
    }

    fn once(&self, action: &RuleAction) -> &'static str {
        once_of(action)
    }

    /// An option as its field shows it, which is empty if the option is not set.
    fn shown(&self, option: &Option<impl ToString>) -> String {
        option.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    fn has_options(&self, action: &RuleAction) -> bool {
        match &action.queue {
            Some(queue) => *action != RuleAction::to_queue(queue),
            None => action.subject.is_some() || action.queues.is_some(),
        }
    }

    /// How often a rule has matched, if it is saved with this very expression.
    fn matches(&self, rule: &RuleDraft) -> Option<i64> {
        let id = rule.id.as_ref()?;
        let mut saved = self.saved.rules.iter();
        let same =
            saved.find(|counted| counted.rule.id == *id && counted.rule.expr == rule.expr)?;
        Some(same.matches)
    }
}
