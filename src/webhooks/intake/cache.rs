//! Parsed webhooks, so that a delivery need not read and parse its webhook's rules.
//!
//! An entry is used only for the version that the database has just given, so nothing ever has to
//! be invalidated, on this node or on another.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use crate::{
    base::{Version, WebhookId, json},
    webhooks::store::webhooks::WebhookWithTargets,
};

/// The bound on all entries together, in bytes of their JSON.
const CAPACITY: usize = 4 << 20;
/// What an entry is taken to cost beside its rules and trusted actors.
const ENTRY_OVERHEAD: usize = 512;

#[derive(Default)]
pub struct WebhookCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_id: HashMap<WebhookId, Entry>,
    total_size: usize,
}

struct Entry {
    parsed: Arc<WebhookWithTargets>,
    size: usize,
}

impl WebhookCache {
    pub fn get(&self, id: &WebhookId, version: Version) -> Option<Arc<WebhookWithTargets>> {
        let entries = self.0.lock().unwrap();
        let entry = entries.by_id.get(id)?;
        if entry.parsed.webhook.version != version {
            return None;
        }
        Some(entry.parsed.clone())
    }

    /// Replaces any other version of the webhook. A full cache is emptied: that is rare, and costs
    /// each webhook one read.
    pub fn insert(&self, parsed: Arc<WebhookWithTargets>) {
        let webhook = &parsed.webhook;
        let id = webhook.id.clone();
        let size =
            ENTRY_OVERHEAD + json::text(&webhook.rules).len() + json::text(&webhook.trust).len();

        let mut entries = self.0.lock().unwrap();
        if let Some(replaced) = entries.by_id.remove(&id) {
            entries.total_size -= replaced.size;
        }
        if entries.total_size + size > CAPACITY {
            *entries = Entries::default();
        }
        entries.total_size += size;
        entries.by_id.insert(id, Entry { parsed, size });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{sources::Source, webhooks::routing::webhook::Webhook};

    fn parsed(id: &WebhookId, version: Version) -> Arc<WebhookWithTargets> {
        let mut webhook = Webhook::new(
            id.clone(),
            "own_1".to_owned().into(),
            "ep_1".to_owned().into(),
            Source::Generic,
            "inbox".into(),
        );
        webhook.version = version;
        Arc::new(WebhookWithTargets {
            webhook,
            target_ids: Vec::new(),
        })
    }

    #[test]
    fn only_the_version_that_is_asked_for_is_returned() {
        let cache = WebhookCache::default();
        let id = WebhookId::mint();
        cache.insert(parsed(&id, Version(1)));
        assert!(cache.get(&id, Version(1)).is_some());
        assert!(cache.get(&id, Version(2)).is_none());

        cache.insert(parsed(&id, Version(2)));
        assert!(cache.get(&id, Version(1)).is_none());
        assert!(cache.get(&id, Version(2)).is_some());
    }

    #[test]
    fn the_cache_is_bounded() {
        let cache = WebhookCache::default();
        let most_entries = CAPACITY / ENTRY_OVERHEAD;
        for _ in 0..=most_entries {
            cache.insert(parsed(&WebhookId::mint(), Version::FIRST));
        }
        assert!(cache.0.lock().unwrap().by_id.len() < most_entries);
    }
}
