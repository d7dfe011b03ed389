//! State that is kept for each share of a resource, for as long as someone uses it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

/// One `T` for each name that is in use.
pub struct Shares<T> {
    by_name: Mutex<HashMap<String, Weak<T>>>,
}

impl<T> Default for Shares<T> {
    fn default() -> Self {
        Self {
            by_name: Mutex::default(),
        }
    }
}

impl<T> Shares<T> {
    pub fn get(&self, name: &str) -> Option<Arc<T>> {
        self.by_name.lock().unwrap().get(name)?.upgrade()
    }

    pub fn get_or_create(&self, name: &str, create: impl FnOnce() -> T) -> Arc<T> {
        let mut by_name = self.by_name.lock().unwrap();
        if let Some(share) = by_name.get(name).and_then(Weak::upgrade) {
            return share;
        }
        // Unused names are forgotten only when the map would otherwise grow.
        if by_name.len() == by_name.capacity() {
            by_name.retain(|_, share| share.strong_count() > 0);
        }
        let share = Arc::new(create());
        by_name.insert(name.to_owned(), Arc::downgrade(&share));
        share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_lasts_while_it_is_used_and_is_then_forgotten() {
        let shares = Shares::default();
        let _kept = shares.get_or_create("kept", || 7);
        for number in 0..1000 {
            shares.get_or_create(&number.to_string(), || number);
        }
        assert_eq!(*shares.get_or_create("kept", || 0), 7);
        assert!(shares.by_name.lock().unwrap().len() < 10);
    }
}
