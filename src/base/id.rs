//! Ids. Each kind has its own type and prefix, so neither the compiler nor a reader mixes them.

use std::sync::atomic::{AtomicI64, Ordering};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::random_hex;

/// Ids sort by the time they were made: lists page on them, and indexes grow at one end.
fn mint(prefix: &str) -> String {
    static LAST: AtomicI64 = AtomicI64::new(0);
    let now = jiff::Timestamp::now().as_microsecond();
    let next = |last: i64| now.max(last + 1);
    let micros = next(LAST.update(Ordering::Relaxed, Ordering::Relaxed, next));
    format!("{prefix}_{micros:013x}{}", random_hex::<5>())
}

macro_rules! ids {
    ($($name:ident $prefix:literal,)*) => {$(
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn mint() -> Self {
                Self(mint($prefix))
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }
    )*};
}

ids! {
    OwnerId "own",
    AgentId "ag",
    EndpointId "ep",
    CredentialId "cr",
    TodoId "td",
    WebhookId "wh",
    HookId "hk",
    NoticeId "msg",
    ClientId "cl",
}

/// Events are numbered by the database.
pub type EventId = i64;
