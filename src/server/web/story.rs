//! A subject's story, and the list of recent subjects from which to choose one.

use std::collections::HashMap;

use askama::Template;

use super::{
    action_words,
    format::{self, Label},
    log::LogText,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    audit::HistoryEntry,
    base::{
        Result, TodoId,
        text::{self, count},
    },
    story::{Chapter, Fate, ListSubjects, Story, Subjects, TellStory, TodoStory},
    todos::{AttemptRow, Outcome},
};

/// The newest todos that have been worked on show the end of their logs. The rest link to them.
const MOST_LOGS: usize = 3;

#[derive(Template)]
#[template(path = "subjects.html")]
struct SubjectList<'a> {
    visit: &'a Visit,
    recent: Subjects,
}

#[derive(Template)]
#[template(path = "story.html")]
struct StoryPage<'a> {
    visit: &'a Visit,
    story: &'a Story,
    /// For some todos, the end of the latest attempt's log.
    logs: HashMap<TodoId, LogText>,
}

pub async fn show(visit: Visit) -> Page {
    if visit.field("subject").is_none() {
        return list(visit).await;
    }
    let request = TellStory {
        subject: visit.fields.one("subject").into(),
        limit: None,
        cursor: visit.field("cursor"),
    };
    let story = match visit.call(routes::TELL_STORY, request).await {
        Ok(story) => story,
        Err(error) => return list(visit.with_error(error)).await,
    };
    let logs = latest_logs(&visit, &story).await?;
    visit.render(&StoryPage {
        visit: &visit,
        story: &story,
        logs,
    })
}

async fn list(visit: Visit) -> Page {
    let request = ListSubjects::default();
    let recent = visit.call(routes::LIST_SUBJECTS, request).await?;
    visit.render(&SubjectList {
        visit: &visit,
        recent,
    })
}

async fn latest_logs(visit: &Visit, story: &Story) -> Result<HashMap<TodoId, LogText>> {
    let mut latest_attempts = Vec::new();
    for todo in story.todos() {
        if let Some(attempt) = todo.course.attempts.last() {
            latest_attempts.push((&todo.course.row.id, attempt));
        }
    }
    latest_attempts.sort_by_key(|(_, attempt)| (attempt.ended_at.is_none(), attempt.claimed_at));

    let mut logs = HashMap::new();
    for (id, attempt) in latest_attempts.into_iter().rev().take(MOST_LOGS) {
        if let Some(log) = LogText::tail(visit, id, attempt.seq).await? {
            logs.insert(id.clone(), log);
        }
    }
    Ok(logs)
}

impl StoryPage<'_> {
    fn totals(&self) -> String {
        let todos = self.story.todos();
        let actions: usize = todos.iter().map(|todo| todo.actions.len()).sum();
        let mut totals = vec![
            count(self.story.chapters.len(), "event"),
            count(todos.len(), "todo"),
            count(actions, "action"),
        ];
        let tokens = self.story.usage.charged_tokens();
        if tokens > 0 {
            totals.push(format!("{} tokens", format::number(&tokens)));
        }
        totals.join(" · ")
    }

    fn log_of(&self, todo: &TodoStory, attempt: &AttemptRow) -> Option<&LogText> {
        if attempt.seq != todo.course.attempts.last()?.seq {
            return None;
        }
        self.logs.get(&todo.course.row.id)
    }

    /// A link to a todo, which stays on this page if the todo is here.
    fn link_to(&self, id: &TodoId) -> String {
        let todos = self.story.todos();
        if todos.iter().any(|todo| todo.course.row.id == *id) {
            return format!("#{id}");
        }
        format!("/todos/{id}")
    }

    /// The name of the rule that decided, or its id if it has none.
    fn rule(&self, chapter: &Chapter) -> Option<String> {
        let trace = chapter.trace()?;
        trace.rule_name.or(trace.rule_id)
    }

    fn fate(&self, chapter: &Chapter) -> Label {
        match chapter.fate {
            Fate::Routed => Label::new("routed", "ok"),
            Fate::Canceling => Label::new("cancels", "calm"),
            Fate::Held => Label::new("held", "warn"),
            Fate::Discarded => Label::new("discarded", "calm"),
            Fate::Repeat => Label::new("repeat", "calm"),
            Fate::Echo => Label::new("echo", "calm"),
            Fate::Dropped => Label::new("dropped", "calm"),
        }
    }

    fn ending(&self, attempt: &AttemptRow) -> Label {
        match attempt.outcome {
            None => Label::new("Working", "busy"),
            Some(Outcome::Completed) => Label::new("Completed", "ok"),
            Some(Outcome::Failed) => Label::new("Failed", "bad"),
            Some(Outcome::LeaseExpired) => Label::new("The lease lapsed", "bad"),
            Some(Outcome::Released) => Label::new("Released", "calm"),
            Some(Outcome::Canceled) => Label::new("Canceled", "calm"),
            Some(Outcome::Revoked) => Label::new("The endpoint was revoked", "calm"),
        }
    }

    fn intervention(&self, entry: &HistoryEntry) -> String {
        let done = match entry.action.as_str() {
            "retry" => "Retried",
            "release" => "Released",
            _ => "Canceled",
        };
        let operator = entry.actor_name.as_ref().unwrap_or(&entry.actor);
        format!("{done} by {operator}")
    }
}
