//! The thing that a delivery is about, such as a pull request.

use crate::base::{Time, sha256, text::is_unprintable};

pub const MAX_SUBJECT_BYTES: usize = 200;
const HASH_BYTES: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subject {
    /// The default subject of the delivery's todos.
    pub name: String,
    /// When the issue or pull request was last changed. It orders deliveries that arrive out of
    /// order.
    pub updated_at: Option<Time>,
}

impl Subject {
    /// A name that is too long or not printable keeps its start, and ends in a hash of the whole.
    /// So one thing still has one subject, and two things have two.
    pub(super) fn named(name: &str) -> Self {
        let mut fitting = name.to_owned();
        if name.len() > MAX_SUBJECT_BYTES || name.contains(is_unprintable) {
            let suffix = format!("…{}", hex::encode(&sha256(name)[..HASH_BYTES]));
            fitting.retain(|character| !is_unprintable(character));
            fitting.truncate(fitting.floor_char_boundary(MAX_SUBJECT_BYTES - suffix.len()));
            fitting.push_str(&suffix);
        }
        Self {
            name: fitting,
            updated_at: None,
        }
    }
}
