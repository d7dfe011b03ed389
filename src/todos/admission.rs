//! Admitting an event: storing it, unless it repeats one that is stored already.

use crate::{
    base::{EventId, Result},
    db::Tx,
    events::{NewEvent, store::duplicates},
};

/// How an event is recognised when it comes again. A key includes whose it is, such as the id of
/// its webhook.
#[derive(Debug, Clone)]
pub enum Duplicates {
    Allowed,
    /// For as long as the event is kept, whatever became of its todos.
    Ever(Vec<u8>),
    /// Only while one of its todos is live. The same thing later is new work.
    WhileLive(Vec<u8>),
}

impl Duplicates {
    pub fn key(&self) -> Option<&Vec<u8>> {
        match self {
            Self::Allowed => None,
            Self::Ever(key) | Self::WhileLive(key) => Some(key),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    New(EventId),
    Duplicate(EventId),
}

impl Admission {
    pub fn event_id(self) -> EventId {
        match self {
            Self::New(id) | Self::Duplicate(id) => id,
        }
    }
}

/// A unique index decides which event has a key, so two that arrive together cannot both be new.
pub async fn admit(tx: &Tx, event: &NewEvent, rule: &Duplicates) -> Result<Admission> {
    let key = rule.key();
    // The insert is tried again whenever the key turns out to be free after all.
    loop {
        if let Some(id) = event.insert(tx, key).await? {
            return Ok(Admission::New(id));
        }
        let Some(earlier) = duplicates::event_with_key(tx, key).await? else {
            continue;
        };
        if let Duplicates::WhileLive(_) = rule {
            if duplicates::free_key_unless_live(tx, earlier).await? {
                continue;
            }
            // Retention may have removed the earlier event just now.
            if !duplicates::is_kept(tx, earlier).await? {
                continue;
            }
        }
        return Ok(Admission::Duplicate(earlier));
    }
}
