//! The operations that make, show and change webhooks, for the API, MCP and the pages alike.

mod change;
mod create;
mod delete;
mod destinations;
mod keys;
mod list;
mod lookup;
mod name;
mod routes;
mod rule_checks;
mod rule_edits;
mod rule_list;
mod rule_once;
mod rule_preview;
mod rule_save;
mod rule_tester;
mod rule_trial;
mod sample;
mod scope;
mod steps;
mod summary;
mod titles;
mod trust;
mod warning;
mod wiring;

pub use create::{
    CreateWebhook, Creation as WebhookCreation, Minted, check_hmac, create_webhook, mint_generic,
};
pub use delete::{DeletedWebhook, delete_webhook};
pub use keys::{Revealed, RotateWebhook, SetSecret, rotate_webhook, set_secret};
pub use list::{AllWebhooks, OwnWebhooks, WebhookRow, all_webhooks, get_webhook, list_webhooks};
pub use lookup::{WebhookRef, find_webhook, lock_webhook, no_such_webhook};
pub use name::{CreateNamedWebhook, create_named_webhook};
pub use routes::{
    RouteRef, Routed, Routes, Unrouted, add_webhook_route, list_webhook_routes,
    remove_webhook_route,
};
pub use rule_edits::{
    RuleFile, SetRules, add_webhook_rule, move_webhook_rule, put_rules, remove_webhook_rule,
    set_webhook_rules, update_webhook_rule,
};
pub use rule_list::{CountedRule, Rules, list_webhook_rules};
pub use rule_preview::{RulePreview, preview_rules};
pub use rule_tester::{TestRules, Tested, test_webhook_rules};
pub use rule_trial::{DryRun, try_rules};
pub use sample::{Sample, SampleOutcome, judge_sample};
pub use steps::WebhookSteps;
pub use titles::webhook_titles;
pub(super) use trust::save_trusted_actors;
pub use trust::{
    ChangeTrust, DeleteTrustedActors, PutTrustedActors, Trust, change_trusted_actors,
    clear_trusted_actors, delete_trusted_actors, put_trusted_actors, set_trusted_actors,
};
pub use wiring::{WiredWebhook, Wiring, fed_queues, hand_over, wired_webhooks, wirings};
