//! Asking the index which events may match.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use super::{
    segment::{Bits, Selection, ids_of, segment_of, slice_id},
    signature,
    words::Words,
};
use crate::{
    base::Result,
    db::Reader,
    events::store::search::{self, Segment},
};

/// Few, so that a segment with no candidate left is soon dropped from the reading.
const SLICES_PER_READ: usize = 4;
/// Bounds the memory of one read to 1 MiB.
const SEGMENTS_PER_READ: usize = 256;

/// The events of one segment that may match, or whose todos may.
pub struct Candidates {
    pub segment: i64,
    /// What the index knows of the segment. `None` if it has not been built.
    pub built: Option<Segment>,
    bits: Bits,
}

impl Candidates {
    /// Newest first.
    pub fn batches(&self) -> Vec<Selection> {
        self.bits.select(self.segment)
    }
}

/// Returns the segments that have candidates, newest first. They are of all owners.
pub async fn find_candidates(reader: &Reader, words: &Words) -> Result<Vec<Candidates>> {
    let built = search::segments(reader).await?;
    let mut found = Vec::new();
    for segment in unbuilt_segments(reader, &built).await? {
        found.push(Candidates {
            segment,
            built: None,
            bits: Bits::all(),
        });
    }
    let slices = signature::slices_to_read(words);
    for segments in built.chunks(SEGMENTS_PER_READ) {
        found.extend(narrow(reader, segments, &slices).await?);
    }
    found.sort_by_key(|candidates| Reverse(candidates.segment));
    Ok(found)
}

/// The segments that have events and are not among `built`, oldest first.
pub async fn unbuilt_segments(reader: &Reader, built: &[Segment]) -> Result<Vec<i64>> {
    let built: BTreeSet<i64> = built.iter().map(|segment| segment.number).collect();
    let mut unbuilt = Vec::new();
    let mut next = 0;
    loop {
        while built.contains(&next) {
            next += 1;
        }
        let Some(event) = search::first_event_from(reader, *ids_of(next).start()).await? else {
            return Ok(unbuilt);
        };
        let segment = segment_of(event.id);
        if !built.contains(&segment) {
            unbuilt.push(segment);
        }
        next = segment + 1;
    }
}

/// Intersects these slices in each of `segments`.
async fn narrow(
    reader: &Reader,
    segments: &[Segment],
    slices: &[usize],
) -> Result<Vec<Candidates>> {
    let whole = |segment: &Segment| Candidates {
        segment: segment.number,
        built: Some(segment.clone()),
        bits: Bits::all(),
    };
    let mut left: Vec<Candidates> = segments.iter().map(whole).collect();
    for slices in slices.chunks(SLICES_PER_READ) {
        if left.is_empty() {
            break;
        }
        let mut ids = Vec::new();
        for candidates in &left {
            ids.extend(slices.iter().map(|&n| slice_id(candidates.segment, n)));
        }
        let stored: HashMap<_, _> = search::slices(reader, &ids).await?.into_iter().collect();
        left.retain_mut(|candidates| {
            for &slice in slices {
                // A slice with no bit set is not stored.
                let Some(bits) = stored.get(&slice_id(candidates.segment, slice)) else {
                    return false;
                };
                candidates.bits.intersect(bits);
            }
            !candidates.bits.is_empty()
        });
    }
    Ok(left)
}
