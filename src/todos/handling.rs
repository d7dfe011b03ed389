//! The choices that whoever makes a todo has about its order and time, and their limits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    base::{Error, Result, Span},
    db::{Cell, Cells, Decode, Encode},
};

const LONGEST_SUBJECT: usize = 200;
const LONGEST_DELAY: Span = Span::days(30);

// Among ready todos, the higher priority is claimed first. It sorts first, too.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
    clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Priority {
    High = 0,
    #[default]
    Normal = 1,
    Low = 2,
}

impl Encode for Priority {
    fn encode(&self) -> Cell<'_> {
        Cell::Int(*self as i64)
    }
}

impl Decode for Priority {
    fn decode(cells: &mut Cells) -> Result<Self> {
        match i64::decode(cells)? {
            0 => Ok(Self::High),
            1 => Ok(Self::Normal),
            2 => Ok(Self::Low),
            other => Err(Error::internal(format!("{other} is not a priority"))),
        }
    }
}

/// Refuses a text that cannot be a subject. The caller names the field.
pub fn check_subject(subject: &str) -> Result<()> {
    if subject.is_empty() || subject.len() > LONGEST_SUBJECT {
        let cause = format!(
            "must be 1 to {LONGEST_SUBJECT} bytes, not {}",
            subject.len()
        );
        return Err(Error::invalid(cause));
    }
    if subject.contains('\0') {
        return Err(Error::invalid("cannot hold a NUL character; remove it"));
    }
    Ok(())
}

/// Refuses a delay that a new todo cannot have. The caller names the field.
pub fn check_delay(delay: Span) -> Result<()> {
    check_delay_within(delay, LONGEST_DELAY)
}

pub(super) fn check_delay_within(delay: Span, longest: Span) -> Result<()> {
    if delay.0 < 0 || delay > longest {
        let cause = format!("must be from 0 to {longest} ({} seconds)", longest.0);
        return Err(Error::invalid(cause));
    }
    Ok(())
}
