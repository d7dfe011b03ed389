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
//! | `history` | Listing, showing and replaying events |

pub mod history;
mod intake;
mod manage;
mod placement;
pub mod quarantine;
mod retry;
mod routing;
pub mod store;

pub use history::{
    EventDetail, EventPage, EventRow, EventTodo, EventViewer, GetEvent, ListEvents, Replay,
    Replayed, get_webhook_event, list_webhook_events, replay_as_operator, replay_webhook_event,
};
pub use intake::{Answer, Arrival, IngestTarget, Receipt, Reroute, receive, reroute_event};
pub use manage::*;
pub use placement::Placed;
pub use quarantine::{
    DiscardDelivery, Discarded, ListQuarantined, QuarantinePage, QuarantinedDelivery,
    ReleaseDelivery, Released, TrustDelivery, discard_delivery, list_quarantined, release_delivery,
    trust_delivery,
};
pub use routing::{
    action::RuleAction,
    gate::Actor,
    once::Once,
    rule_set::{Params, Rule, RuleDraft, RuleSet},
    ruling::{Decided, Decision},
    trace::{Outcome, QuarantineReason, Trace},
    trusted_actors::{Match, TrustedActors},
};
pub use store::routes::Route;

// TRANSITIONAL: all that follows, and the `pub` of `history` and `quarantine` above.
pub use QuarantineReason as HoldReason;
pub mod replay {
    pub use super::{Replay, Replayed, replay_as_operator, replay_webhook_event};
}
pub mod routes {
    pub use super::{Route, manage::*};
}
pub mod rule_edits {
    pub use super::manage::*;
}
pub mod rule_set {
    pub use super::{Params, Rule, RuleAction as Action, RuleDraft as Draft, RuleSet};
}
pub mod tester {
    pub use super::manage::*;
}
pub mod trust {
    pub use super::{Actor, Match, TrustedActors, change_trusted_actors as change, manage::*};
}
pub mod wiring {
    pub use super::manage::*;
}
impl RuleSet {
    pub fn unlabel(message: &str) -> Option<(usize, &str)> {
        let (index, rest) = message.strip_prefix("rules[")?.split_once(']')?;
        Some((index.parse().ok()?, &rest[rest.find(": ")?..]))
    }
}
