//! Webhooks: taking deliveries in, and deciding where they go.
//!
//! A delivery is read into `Facts`. `decide::judge` puts those through the trust gate and the rules,
//! outside any transaction, since rules run in another process. Inside one, the ruling meets the
//! webhook's targets and becomes todos or a hold. Intake, the tester, the check on save and release
//! from quarantine all go this way, so they cannot disagree.

mod decide;
mod door;
mod dry_run;
mod facts;
pub mod headers;
pub mod history;
mod intake;
mod lifecycle;
mod list;
mod place;
pub mod quarantine;
mod record;
pub mod replay;
pub mod routes;
pub mod rule_edits;
pub mod rule_set;
pub mod tester;
pub mod trust;
pub mod wiring;

pub use decide::{Decided, HoldReason, Trace};
pub use door::{Door, IngestTarget};
pub use intake::{Arrival, Receipt, receive};
pub use lifecycle::{
    CreateWebhook, Minted, Revealed, RotateWebhook, SetSecret, create_webhook, delete_webhook,
    mint_generic, rotate_webhook, set_secret,
};
pub use list::{AllWebhooks, OwnWebhooks, WebhookRow, all_webhooks, get_webhook, list_webhooks};
pub use record::WebhookRef;
pub use wiring::fed_queues;
