//! `switchboard story`.

use super::{
    Global, Outcome,
    api::Api,
    out::{self, say},
};
use crate::{
    actions::ListedAction,
    api::routes,
    base::text::count,
    story::{Chapter, ListSubjects, Story, Subjects, TellStory, TodoStory},
    todos::AttemptRow,
};

#[derive(clap::Args)]
pub struct Flags {
    /// Such as acme/app#12, or the address of that issue [default: list the recent subjects]
    subject: Option<String>,
    /// How many of the newest events, at most 200 [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<i64>,
    /// Go back from a later page
    #[arg(long, requires = "subject")]
    cursor: Option<String>,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        let Some(subject) = self.subject else {
            let request = ListSubjects { limit: self.limit };
            return api
                .send(routes::LIST_SUBJECTS, &request)
                .await?
                .show(print_subjects);
        };
        let request = TellStory {
            subject,
            limit: self.limit,
            cursor: self.cursor,
        };
        api.send(routes::TELL_STORY, &request)
            .await?
            .show(print_story)
    }
}

fn print_subjects(recent: &Subjects) {
    let rows = recent.subjects.iter().map(|row| {
        [
            out::line(&row.subject),
            out::when(row.last_event_at),
            out::line(&row.title),
        ]
    });
    out::table(
        ["SUBJECT", "LAST EVENT", "TITLE"],
        rows,
        "No recent event has a subject.",
    );
}

fn print_story(story: &Story) {
    let subject = out::line(&story.subject);
    if story.chapters.is_empty() {
        say!("No event about {subject} has arrived, or none is kept any longer.");
        say!("`switchboard doctor` tells of deliveries that were refused unread.");
        return;
    }
    say!("{subject}");
    if let Some(cursor) = &story.next_cursor {
        say!("\nThere are earlier events: add --cursor {cursor}");
    }
    story.chapters.iter().for_each(print_chapter);
    if story.usage.requests > 0 {
        say!(
            "\nThese attempts used {} tokens.",
            story.usage.charged_tokens()
        );
    }
}

/// Prints one line, which may hold a stranger's text, `depth` steps in.
fn print_at(depth: usize, text: &str) {
    say!("{}{}", "  ".repeat(depth), out::line(text));
}

fn print_chapter(chapter: &Chapter) {
    let event = &chapter.event;
    let mut source = event.provider.clone();
    if let Some(actor) = &chapter.actor {
        source = format!("{source}, by {actor}");
    }
    say!("");
    let when = out::when(event.received_at);
    print_at(
        0,
        &format!("Event {} ({source}), {when}: {}", event.id, event.title),
    );
    if let Some(decision) = &chapter.decision {
        print_at(1, &format!("{}: {decision}", chapter.fate));
    }
    if chapter.duplicates > 0 {
        let duplicates = count(chapter.duplicates, "duplicate");
        print_at(1, &format!("{duplicates} ignored"));
    }
    chapter.todos.iter().for_each(print_todo);
}

fn print_todo(todo: &TodoStory) {
    let row = &todo.course.row;
    let place = format!("{}, queue {}", todo.endpoint, row.queue);
    print_at(1, &format!("Todo {} on {place}. {}", row.id, todo.standing));
    if let Some(parent) = &row.parent_id {
        print_at(2, &format!("Handed off by {parent}"));
    }
    todo.course.attempts.iter().for_each(print_attempt);
    for refusal in &todo.refusals {
        let times = count(refusal.count, "time");
        print_at(2, &format!("Refused: {}, {times}", refusal.verb));
    }
    for entry in &todo.interventions {
        let operator = entry.actor_name.as_ref().unwrap_or(&entry.actor);
        print_at(
            2,
            &format!(
                "Operator: {} by {operator}, {}",
                entry.action,
                out::when(entry.at)
            ),
        );
    }
    todo.actions.iter().for_each(print_action);
    for handoff in &todo.course.handoffs {
        print_at(2, &format!("Handed off to {handoff}"));
    }
}

fn print_attempt(attempt: &AttemptRow) {
    let mut facts = vec![match attempt.outcome {
        Some(outcome) => outcome.to_string(),
        None => "running".to_owned(),
    }];
    if let Some(usage) = &attempt.usage {
        facts.push(format!("{} tokens", usage.counts.charged_tokens()));
    }
    facts.extend(attempt.note.summary.clone());
    print_at(2, &format!("Attempt {}: {}", attempt.seq, facts.join(", ")));
    for target in &attempt.blocked {
        print_at(3, &format!("Blocked: {target}"));
    }
}

fn print_action(action: &ListedAction) {
    let row = &action.row;
    let mut facts = vec![row.state.to_string()];
    facts.extend(
        action
            .actor_name
            .iter()
            .map(|name| format!("decided by {name}")),
    );
    facts.extend(row.url.clone());
    facts.extend(row.error.clone());
    print_at(
        2,
        &format!("Action {} ({}): {}", row.id, row.verb, facts.join(", ")),
    );
}
