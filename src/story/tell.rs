//! Telling a subject's story, a page at a time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    chapter::Chapter,
    subjects,
    todo::{Endpoints, TodoStory, explain_waits},
};
use crate::{
    access::OwnerPermit,
    base::{Error, Result, page},
    db::Reader,
    events::store::routing::{self, Filter},
    node::Node,
    todos::UsageCounts,
};

/// Room for a thread's address, which is longer than any subject.
const LONGEST_TYPED: usize = 2000;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct TellStory {
    /// Such as acme/app#12, or the web address of that issue or pull request
    pub subject: String,
    /// How many of the newest events; default 50, at most 200
    pub limit: Option<i64>,
    /// next_cursor of another page, to get the events before that page's
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Story {
    /// As it is stored, which may differ from how it was typed.
    pub subject: String,
    /// The sum over the attempts on this page.
    pub usage: UsageCounts,
    /// Set if there are earlier events.
    pub next_cursor: Option<String>,
    /// One for each event, oldest first.
    pub chapters: Vec<Chapter>,
}

impl Story {
    /// Oldest first.
    pub fn todos(&self) -> Vec<&TodoStory> {
        let chapters = self.chapters.iter();
        chapters.flat_map(|chapter| &chapter.todos).collect()
    }
}

/// A subject of which nothing is known has a story with no chapters, since that too answers why
/// nothing was done.
pub async fn tell(node: Node, operator: OwnerPermit, args: TellStory) -> Result<Story> {
    check_typed(&args.subject).map_err(|error| error.in_field("subject"))?;
    let limit = page::limit(args.limit);
    let mut filter = Filter::newest(operator.owner().clone(), limit + 1);
    filter.before = page::numeric_cursor(args.cursor.as_deref())?;

    let read = async move |reader: &Reader| {
        let subject = subjects::resolve(reader, &filter.owner, &args.subject).await?;
        filter.subject = Some(subject.clone());
        let mut events = routing::list(reader, &filter).await?;
        let next_cursor = page::cut(&mut events, limit, |event| event.id.to_string());

        let mut endpoints = Endpoints::default();
        let mut chapters = Vec::new();
        for event in events.into_iter().rev() {
            chapters.push(Chapter::load(reader, &mut endpoints, event).await?);
        }
        let story = Story {
            subject,
            usage: usage_of(&chapters),
            next_cursor,
            chapters,
        };
        Ok((story, endpoints))
    };
    let (mut story, endpoints) = node.db.read(read).await?;

    let mut todos = Vec::new();
    for chapter in &mut story.chapters {
        todos.extend(&mut chapter.todos);
    }
    explain_waits(node, &operator, &endpoints, todos).await?;
    Ok(story)
}

fn check_typed(subject: &str) -> Result<()> {
    if subject.is_empty() || subject.len() > LONGEST_TYPED || subject.contains('\0') {
        return Err(Error::invalid(
            "must be a subject such as acme/app#12, or the address of an issue or pull request",
        ));
    }
    Ok(())
}

fn usage_of(chapters: &[Chapter]) -> UsageCounts {
    let mut sum = UsageCounts::default();
    for todo in chapters.iter().flat_map(|chapter| &chapter.todos) {
        for attempt in &todo.course.attempts {
            if let Some(usage) = &attempt.usage {
                sum += usage.counts;
            }
        }
    }
    sum
}
