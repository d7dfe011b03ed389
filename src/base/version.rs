//! The version of a row that people edit, which tells whether it changed since they looked.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// Grows by one with each change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Version(pub i64);

impl Version {
    pub const FIRST: Self = Self(1);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// Refuses an edit that was based on another version, since it could undo someone's change.
    /// An edit that names no version is always allowed.
    pub fn require(self, seen: Option<Self>, object: impl fmt::Display) -> Result<()> {
        match seen {
            Some(seen) if seen != self => Err(Error::conflict(format!(
                "{object} has changed since you looked (version {seen} is now {self}); \
                 look again, then repeat your change"
            ))),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
