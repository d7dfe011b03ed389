//! SQL is written once, and each database's few differences are replaced word for word.
//!
//! | Written | Meaning |
//! |---|---|
//! | `$1` | A parameter |
//! | `now_ms()` | The database's clock, in milliseconds |
//! | `FOR UPDATE`, `SKIP LOCKED` | Row locks. SQLite runs one job at a time, and drops them |
//! | `IN numbers($1)` | Membership in a `Vec<i64>`, as the first parameter only |
//! | `IN ids($1)` | The same for a `Vec<String>` of ids, which hold no punctuation but `_` |
//! | `IN keys($1)` | The same for a few values of a unique index, which is then probed for each |
//!
//! One planner hint works on both: `column || ''` keeps a planner off that column's index. A
//! statement that uses it says which index it wants instead.

use std::{collections::BTreeMap, sync::RwLock};

pub(super) struct Dialect {
    /// Pairs of what is written and what this database needs, applied in order.
    replacements: &'static [(&'static str, &'static str)],
    /// Translations by the address and length of their statement, which is a constant.
    translated: RwLock<BTreeMap<(usize, usize), &'static str>>,
}

impl Dialect {
    pub const fn new(replacements: &'static [(&'static str, &'static str)]) -> Self {
        Self {
            replacements,
            translated: RwLock::new(BTreeMap::new()),
        }
    }

    pub fn translate(&self, sql: &str) -> String {
        let mut sql = sql.to_owned();
        for (written, needed) in self.replacements {
            sql = sql.replace(written, needed);
        }
        sql
    }

    /// Translates each statement once. The program has a fixed number, so they are never freed.
    pub fn translate_cached(&self, sql: &'static str) -> &'static str {
        let key = (sql.as_ptr().addr(), sql.len());
        if let Some(translation) = self.translated.read().unwrap().get(&key) {
            return translation;
        }
        let translation: &'static str = self.translate(sql).leak();
        tracing::trace!(sql = translation, "first use of a statement");
        self.translated.write().unwrap().insert(key, translation);
        translation
    }
}
