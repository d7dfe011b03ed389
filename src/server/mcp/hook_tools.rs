//! The tools for event history, replay and notify hooks.

use super::tools::{self, Effect::*, Tool};
use crate::{
    access::Verb,
    hooks,
    webhooks::{history, replay},
};

pub fn tool(verb: Verb) -> Option<Tool> {
    Some(match verb {
        Verb::ListWebhookEvents => tools::tool(Reads, history::list_webhook_events),
        Verb::GetWebhookEvent => tools::tool(Reads, history::get_webhook_event),
        Verb::ReplayWebhookEvent => tools::tool(CallsOut, replay::replay_webhook_event),
        Verb::CreateNotifyHook => tools::tool(CallsOut, hooks::create_notify_hook),
        Verb::ListNotifyHooks => tools::tool(Reads, hooks::list_notify_hooks),
        Verb::RotateNotifyHook => tools::tool(Renews, hooks::rotate_notify_hook),
        Verb::DeleteNotifyHook => tools::tool(Replaces, hooks::delete_notify_hook),
        _ => return None,
    })
}
