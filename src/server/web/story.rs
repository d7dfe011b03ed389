//! A subject's story, and the list of recent subjects from which to choose one.

use std::collections::HashMap;

use askama::Template;

use super::{
    action_words,
    excerpt::{self, Excerpt},
    format::{self, Label},
    log::LogText,
    visit::{Page, Visit},
};
use crate::{
    api::routes,
    audit::HistoryEntry,
    base::{
        EventId, Result, TodoId,
        text::{self, count},
    },
    story::{Chapter, Fate, ListSubjects, Story, Subjects, TellStory, TodoStory},
    todos::AttemptRow,
};

/// The newest todos that have been worked on show the end of their logs. The rest link to them.
const MOST_LOGS: usize = 3;
/// An excerpt takes reading a body at each live update, so only the newest deliveries have one.
const MOST_EXCERPTS: usize = 5;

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
    excerpts: HashMap<EventId, Excerpt>,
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
    let excerpts = latest_excerpts(&visit, &story).await?;
    visit.render(&StoryPage {
        visit: &visit,
        story: &story,
        logs,
        excerpts,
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

async fn latest_excerpts(visit: &Visit, story: &Story) -> Result<HashMap<EventId, Excerpt>> {
    let mut deliveries = Vec::new();
    for chapter in &story.chapters {
        if chapter.event.webhook_id.is_some() && chapter.fate != Fate::Echo {
            deliveries.push(chapter.event.id);
        }
    }
    let mut excerpts = HashMap::new();
    for id in deliveries.into_iter().rev().take(MOST_EXCERPTS) {
        let excerpt = excerpt::preview(visit, id).await?;
        if !excerpt.is_empty() {
            excerpts.insert(id, excerpt);
        }
    }
    Ok(excerpts)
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

    fn decision(&self, chapter: &Chapter) -> Option<String> {
        Some(chapter.trace()?.page_sentence())
    }

    fn excerpt_of(&self, chapter: &Chapter) -> Option<&Excerpt> {
        self.excerpts.get(&chapter.event.id)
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
