//! The duty that builds the search index, which [`crate::events::search`] describes.
//!
//! Each round builds the segments that no more events can join. It also looks again at one that
//! is built, and builds that afresh if it has gained rows or lost most of them. So the index
//! shrinks behind retention, and gains the todos that a release or a reroute has made. Any number
//! of nodes may do this at once.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::{
    base::{Result, Span},
    db::{Lock, Reader, Tx},
    events::{
        search::{SegmentBuilder, batches_of, ids_of, unbuilt_segments},
        store::search::{self as events, Segment, Titled},
    },
    node::Node,
    todos::store::search::{self as todos, Searchable},
};

const ROUND_INTERVAL: Duration = Duration::from_secs(2);
/// PostgreSQL may commit events out of the order of their ids. So a segment is built only once a
/// later event is this old, by when the transactions that began before it have ended.
const SETTLING_TIME: Span = Span(30);
/// The share of the processor under which the building is counted.
const SHARE: &str = "search index";
const USUAL_ROW_BYTES: usize = 100;

/// Runs until the server stops.
pub async fn run(node: Node) {
    let mut rounds = 0;
    while timeout(ROUND_INTERVAL, node.stopping()).await.is_err() {
        // A failure has been logged, and the next round tries again.
        let _ = build_settled(node).await;
        let _ = revisit(node, rounds).await;
        rounds += 1;
    }
}

async fn build_settled(node: Node) -> Result<()> {
    // Another node may be building too, so this asks again after each segment.
    while let Some(number) = node.db.read(next_to_build).await? {
        let began = Instant::now();
        build(node, number).await?;
        // While it catches up, this leaves the database to others for half of the time.
        sleep(began.elapsed()).await;
    }
    Ok(())
}

async fn next_to_build(reader: &Reader) -> Result<Option<i64>> {
    let built = events::segments(reader).await?;
    let Some(&oldest) = unbuilt_segments(reader, &built).await?.first() else {
        return Ok(None);
    };
    let Some(later) = events::first_event_from(reader, ids_of(oldest).end() + 1).await? else {
        return Ok(None);
    };
    if reader.now().await?.since(later.received_at) < SETTLING_TIME {
        return Ok(None);
    }
    Ok(Some(oldest))
}

/// Looks at the segment whose turn it is, and builds it again if it is out of date.
async fn revisit(node: Node, turn: usize) -> Result<()> {
    let check = async move |reader: &Reader| {
        let built = events::segments(reader).await?;
        if built.is_empty() {
            return Ok(None);
        }
        let segment = &built[turn % built.len()];
        let ids = ids_of(segment.number);
        let event_count = events::count_in(reader, &ids).await?;
        let row_count = event_count + todos::count_of_events_in(reader, &ids).await?;
        let is_out_of_date = row_count > segment.row_count || row_count <= segment.row_count / 2;
        Ok(is_out_of_date.then_some(segment.number))
    };
    match node.db.read(check).await? {
        Some(number) => build(node, number).await,
        None => Ok(()),
    }
}

/// Replaces a segment with what its events and todos now are. One with no event is only deleted.
async fn build(node: Node, number: i64) -> Result<()> {
    // These are read first, so that the segment gains each of them.
    let mut late = node.db.read(todos::late).await?;
    late.retain(|todo| ids_of(number).contains(&todo.event_id));
    let late_ids = late.iter().map(|todo| todo.id.to_string()).collect();

    let mut draft = Draft::new(number);
    for ids in batches_of(number) {
        let read = async move |reader: &Reader| {
            let events = events::titles_in(reader, &ids).await?;
            Ok((events, todos::of_events_in(reader, &ids).await?))
        };
        let (events, todos) = node.db.read(read).await?;
        let size = (events.len() + todos.len()) * USUAL_ROW_BYTES;
        let add = move || draft.with(events, todos);
        draft = node.work.run(SHARE, size, add).await?;
    }
    let slices = draft.builder.finish();
    let segment = draft.segment;
    let todos_read = draft.todo_count;

    let replace = async move |tx: &Tx| {
        tx.lock("search index", Lock::Exclusive);
        // Another node may have built this segment since, with a late todo that the draft lacks.
        if todos::count_of_events_in(tx, &ids_of(number)).await? > todos_read {
            return Ok(());
        }
        events::delete_segment(tx, number, SegmentBuilder::slice_ids(number)).await?;
        if segment.row_count > 0 {
            events::insert_segment(tx, &segment, &slices).await?;
        }
        todos::unmark_late(tx, &late_ids).await
    };
    node.db.write_without_authority(replace).await
}

/// A segment, as far as its rows have been read.
struct Draft {
    segment: Segment,
    builder: SegmentBuilder,
    todo_count: i64,
}

impl Draft {
    fn new(number: i64) -> Self {
        Self {
            segment: Segment {
                number,
                row_count: 0,
                oldest_todo_id: None,
                newest_todo_id: None,
            },
            builder: SegmentBuilder::new(number),
            todo_count: 0,
        }
    }

    fn with(mut self, events: Vec<Titled>, todos: Vec<Searchable>) -> Self {
        for event in &events {
            self.builder.add(event.id, &event.title);
        }
        for todo in &todos {
            self.builder.add(todo.event_id, &todo.title);
            self.builder.add(todo.event_id, &todo.id);
        }
        self.todo_count += todos.len() as i64;

        let segment = &mut self.segment;
        segment.row_count += (events.len() + todos.len()) as i64;
        let mut ids: Vec<_> = todos.into_iter().map(|todo| todo.id).collect();
        ids.extend(segment.oldest_todo_id.take());
        ids.extend(segment.newest_todo_id.take());
        segment.oldest_todo_id = ids.iter().min().cloned();
        segment.newest_todo_id = ids.into_iter().max();
        self
    }
}
