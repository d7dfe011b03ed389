use super::tools::{self, Effect::*, Tool};
use crate::{
    access::Verb,
    webhooks::{self, routes, rule_edits, tester, trust},
};

pub fn tool(verb: Verb) -> Option<Tool> {
    Some(match verb {
        Verb::CreateWebhook => tools::tool(Adds, webhooks::create_webhook),
        Verb::ListWebhooks => tools::tool(Reads, webhooks::list_webhooks),
        Verb::RotateWebhook => tools::tool(Renews, webhooks::rotate_webhook),
        Verb::DeleteWebhook => tools::tool(Replaces, webhooks::delete_webhook),
        Verb::SetTrustedActors => tools::tool(Replaces, trust::set_trusted_actors),
        Verb::ClearTrustedActors => tools::tool(Replaces, trust::clear_trusted_actors),
        Verb::AddWebhookRoute => tools::tool(Settles, routes::add_webhook_route),
        Verb::ListWebhookRoutes => tools::tool(Reads, routes::list_webhook_routes),
        Verb::RemoveWebhookRoute => tools::tool(Replaces, routes::remove_webhook_route),
        Verb::ListWebhookRules => tools::tool(Reads, rule_edits::list_webhook_rules),
        Verb::SetWebhookRules => tools::tool(Replaces, rule_edits::set_webhook_rules),
        Verb::AddWebhookRule => tools::tool(Adds, rule_edits::add_webhook_rule),
        Verb::UpdateWebhookRule => tools::tool(Replaces, rule_edits::update_webhook_rule),
        Verb::MoveWebhookRule => tools::tool(Settles, rule_edits::move_webhook_rule),
        Verb::RemoveWebhookRule => tools::tool(Replaces, rule_edits::remove_webhook_rule),
        Verb::TestWebhookRules => tools::tool(Reads, tester::test_webhook_rules),
        _ => return None,
    })
}
