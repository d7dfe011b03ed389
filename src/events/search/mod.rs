//! Searching the titles of events and todos, and the ids of todos.
//!
//! The index is a bit-sliced signature file. Events are cut into *segments* by their ids. An event
//! sets a few bits for each three letters of its title and of its todos' titles and ids. A *slice*
//! holds one of those bits for all the events of a segment. A search intersects the slices that its
//! words call for, which leaves a few *candidates*, and compares only those with the words.
//!
//! A duty builds a segment in one go, once no more events can join it. So intake, claims and
//! completions write nothing for the index. In a segment that has not been built, every event is a
//! candidate: the index makes a search faster, and has no say in what matches.
//!
//! Letter case is folded here and never in SQL, so both databases agree whatever their locale.

mod candidates;
mod segment;
mod signature;
mod words;

pub use candidates::{Candidates, find_candidates, unbuilt_segments};
pub use segment::{SegmentBuilder, Selection, batches_of, ids_of};
pub use words::Words;
