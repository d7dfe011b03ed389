//! Webhooks: taking deliveries in, and deciding where they go.
//!
//! Each part uses only those above it.
//!
//! | Part | Job |
//! |---|---|
//! | `routing` | The trust gate and the rules: what should become of a delivery |
//! | `store` | The SQL |
//! | `retry` | Starting again when a webhook changes under prepared work |
//! | `placement` | Making the todos that a ruling calls for |
//! | `manage` | Making and changing webhooks, with their keys, trust, routes and rules |
//! | `quarantine` | Deliveries that wait for the operator |
//! | `intake` | From a sender's request to a stored event and its todos |
//! | `trust_at_origin` | Whose words an agent may read on the forge |
//! | `history` | Listing, showing and replaying events |

mod history;
mod intake;
mod manage;
mod placement;
mod quarantine;
mod retry;
mod routing;
pub mod store;
mod trust_at_origin;

pub use history::{
    EventDetail, EventPage, EventRow, EventTodo, Excerpt, GetEvent, GetExcerpt, ListEvents, Replay,
    Replayed, get_excerpt, get_webhook_event, list_webhook_events, replay_as_operator,
    replay_webhook_event,
};
pub use intake::{
    Answer, Arrival, IngestTarget, PolledDelivery, Receipt, Reroute, receive, receive_polled,
    reroute_event,
};
pub use manage::*;
pub use quarantine::{
    DiscardDelivery, Discarded, ListQuarantined, QuarantinePage, QuarantinedDelivery,
    ReleaseDelivery, Released, TrustDelivery, discard_delivery, list_quarantined, release_delivery,
    trust_delivery,
};
pub use routing::{
    action::RuleAction,
    gate::Actor,
    once::Once,
    rule_set::{Params, Rule, RuleDraft, RuleSet, rule_title},
    ruling::Decision,
    trace::{Outcome, QuarantineReason, Trace},
    trusted_actors::{Match, TrustedActors},
    webhook::{SecretMaker, Webhook},
};
pub use store::routes::Route;
pub use trust_at_origin::trust_at_origin;
