//! Segments: which events each has, and how its slices are built.

use std::ops::RangeInclusive;

use super::signature::{self, SLICES};
use crate::base::EventId;

/// More would slow every search, which reads all of the newest segment. Fewer would cost each event
/// more of a statement.
const EVENTS_PER_SEGMENT: i64 = 8192;
const BYTES_PER_SLICE: usize = EVENTS_PER_SEGMENT as usize / 8;
/// Bounds the rows that are in memory at once, since one event may have many todos.
const EVENTS_PER_BATCH: i64 = 1024;

pub fn segment_of(event: EventId) -> i64 {
    event / EVENTS_PER_SEGMENT
}

pub fn ids_of(segment: i64) -> RangeInclusive<EventId> {
    let first = segment * EVENTS_PER_SEGMENT;
    first..=first + (EVENTS_PER_SEGMENT - 1)
}

/// Cuts a segment's ids into ranges that are read one at a time, oldest first.
pub fn batches_of(segment: i64) -> Vec<RangeInclusive<EventId>> {
    let firsts = ids_of(segment).step_by(EVENTS_PER_BATCH as usize);
    let batch = |first| first..=first + (EVENTS_PER_BATCH - 1);
    firsts.map(batch).collect()
}

/// The id under which a segment's slice is stored.
pub fn slice_id(segment: i64, slice: usize) -> i64 {
    segment * SLICES as i64 + slice as i64
}

/// Events that are read with one statement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    Range(RangeInclusive<EventId>),
    Listed(Vec<EventId>),
}

/// One bit for each event of a segment.
#[derive(Clone)]
pub struct Bits(Vec<u8>);

impl Bits {
    pub fn all() -> Self {
        Self(vec![u8::MAX; BYTES_PER_SLICE])
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&byte| byte == 0)
    }

    pub fn intersect(&mut self, slice: &[u8]) {
        for (byte, other) in self.0.iter_mut().zip(slice) {
            *byte &= other;
        }
    }

    /// The events whose bits are set, newest first. If those are most of the segment, it is faster
    /// to read all of it.
    pub fn select(&self, segment: i64) -> Vec<Selection> {
        let is_set = |event: &EventId| {
            let (byte, mask) = place_of(*event);
            self.0[byte] & mask != 0
        };
        let events: Vec<EventId> = ids_of(segment).rev().filter(is_set).collect();
        if events.len() as i64 > EVENTS_PER_SEGMENT / 2 {
            let newest_first = batches_of(segment).into_iter().rev();
            return newest_first.map(Selection::Range).collect();
        }
        let batches = events.chunks(EVENTS_PER_BATCH as usize);
        batches.map(|ids| Selection::Listed(ids.into())).collect()
    }
}

/// The byte of a slice that has an event's bit, and the mask of that bit.
fn place_of(event: EventId) -> (usize, u8) {
    let place = (event % EVENTS_PER_SEGMENT) as usize;
    (place / 8, 1 << (place % 8))
}

pub struct SegmentBuilder {
    segment: i64,
    slices: Vec<Bits>,
}

impl SegmentBuilder {
    pub fn new(segment: i64) -> Self {
        Self {
            segment,
            slices: vec![Bits(vec![0; BYTES_PER_SLICE]); SLICES],
        }
    }

    /// Makes `event` a candidate of every search for a part of `text`.
    pub fn add(&mut self, event: EventId, text: &str) {
        let (byte, mask) = place_of(event);
        signature::for_each_slice(text, |slice| self.slices[slice].0[byte] |= mask);
    }

    /// The slices that have a bit set, each with its id.
    pub fn finish(self) -> Vec<(i64, Vec<u8>)> {
        let mut stored = Vec::new();
        for (slice, bits) in self.slices.into_iter().enumerate() {
            if !bits.is_empty() {
                stored.push((slice_id(self.segment, slice), bits.0));
            }
        }
        stored
    }

    /// The ids that a segment's slices may have.
    pub fn slice_ids(segment: i64) -> RangeInclusive<i64> {
        slice_id(segment, 0)..=slice_id(segment, SLICES - 1)
    }
}
