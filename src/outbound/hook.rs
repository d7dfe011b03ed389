//! A notify hook's record.

use super::Topic;
use crate::{
    base::{EndpointId, HookId, Result, Span, Time},
    db::{Reader, record, sql},
};

record! {
    #[derive(Debug, Clone)]
    pub struct Hook in "hooks" {
        pub id: HookId,
        pub sealed_url: Vec<u8>,
        /// All of its URL that history, errors and logs may show.
        pub origin: String,
        /// Empty is every queue.
        pub queues: Vec<String>,
        pub topics: Vec<Topic>,
        pub sealed_secret: Vec<u8>,
        pub sealed_previous: Option<Vec<u8>>,
        /// The actor, as history names it.
        pub created_by: String,
        pub created_at: Time,
        pub rotated_at: Option<Time>,
        pub disabled_reason: Option<String>,
        /// Notices given up since one was last delivered.
        pub consecutive_failures: i64,
        pub last_status: Option<i64>,
        pub last_error: Option<String>,
        pub last_attempt_at: Option<Time>,
    }
}

impl Hook {
    /// How long after a rotation notices also carry the earlier secret's signature.
    pub const GRACE: Span = Span::hours(24);

    /// Oldest first.
    pub async fn all(reader: &Reader, endpoint: &EndpointId) -> Result<Vec<Self>> {
        reader
            .all(
                sql!(
                    "SELECT {} FROM hooks WHERE endpoint_id = $1 ORDER BY id",
                    Hook::COLUMNS
                ),
                &[endpoint],
            )
            .await
    }
}
