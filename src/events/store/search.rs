//! The tables of the search index, and the titles of events as a search reads them.

use std::ops::RangeInclusive;

use super::retention::Arrival;
use crate::{
    base::{EventId, OwnerId, Result, TodoId},
    db::{Reader, Tx, record, sql},
};

record! {
    /// A segment of the index, as it was when it was built.
    #[derive(Debug, Clone)]
    pub struct Segment in "search_segments" {
        pub number: i64,
        /// How many events and todos it had.
        pub row_count: i64,
        pub oldest_todo_id: Option<TodoId>,
        pub newest_todo_id: Option<TodoId>,
    }
}

record! {
    pub struct Titled in "events" {
        pub id: EventId,
        pub owner_id: OwnerId,
        pub title: String,
    }
}

/// Oldest first.
pub async fn segments(reader: &Reader) -> Result<Vec<Segment>> {
    let all = sql!(
        "SELECT {} FROM search_segments ORDER BY number",
        Segment::COLUMNS
    );
    reader.all(all, &[]).await
}

pub async fn slices(reader: &Reader, ids: &Vec<i64>) -> Result<Vec<(i64, Vec<u8>)>> {
    let by_id = "SELECT id, bits FROM search_slices WHERE id IN numbers($1)";
    reader.all(by_id, &[ids]).await
}

pub async fn insert_segment(tx: &Tx, segment: &Segment, slices: &[(i64, Vec<u8>)]) -> Result<()> {
    tx.defer(
        "INSERT INTO search_segments (number, row_count, oldest_todo_id, newest_todo_id)
         VALUES ($1, $2, $3, $4)",
        &[
            &segment.number,
            &segment.row_count,
            &segment.oldest_todo_id,
            &segment.newest_todo_id,
        ],
    )
    .await?;
    for (id, bits) in slices {
        let insert = "INSERT INTO search_slices (id, bits) VALUES ($1, $2)";
        tx.defer(insert, &[id, bits]).await?;
    }
    Ok(())
}

pub async fn delete_segment(tx: &Tx, number: i64, slice_ids: RangeInclusive<i64>) -> Result<()> {
    let segment = "DELETE FROM search_segments WHERE number = $1";
    tx.defer(segment, &[&number]).await?;
    let slices = "DELETE FROM search_slices WHERE id BETWEEN $1 AND $2";
    tx.defer(slices, &[slice_ids.start(), slice_ids.end()])
        .await
}

/// The event with this id, or else the next.
pub async fn first_event_from(reader: &Reader, id: EventId) -> Result<Option<Arrival>> {
    let first = sql!(
        "SELECT {} FROM events WHERE id >= $1 ORDER BY id LIMIT 1",
        Arrival::COLUMNS
    );
    reader.optional(first, &[&id]).await
}

pub async fn count_in(reader: &Reader, ids: &RangeInclusive<EventId>) -> Result<i64> {
    let count = "SELECT count(*) FROM events WHERE id BETWEEN $1 AND $2";
    reader.one(count, &[ids.start(), ids.end()]).await
}

pub async fn titles_in(reader: &Reader, ids: &RangeInclusive<EventId>) -> Result<Vec<Titled>> {
    let in_range = sql!(
        "SELECT {} FROM events WHERE id BETWEEN $1 AND $2",
        Titled::COLUMNS
    );
    reader.all(in_range, &[ids.start(), ids.end()]).await
}

pub async fn titles_among(reader: &Reader, ids: &Vec<EventId>) -> Result<Vec<Titled>> {
    let listed = sql!(
        "SELECT {} FROM events WHERE id IN numbers($1)",
        Titled::COLUMNS
    );
    reader.all(listed, &[ids]).await
}
