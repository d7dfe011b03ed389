//! Which buttons a page shows. Hiding one is a courtesy: the route that it stands for does the refusing.

use crate::access::{Operator, Privilege};

/// The privileges of the person who is signed in, in the form that a template asks for.
pub struct Can {
    pub manage_todos: bool,
    pub manage_queues: bool,
    pub review_deliveries: bool,
    pub decide_actions: bool,
    pub dismiss_findings: bool,
    pub manage_endpoints: bool,
    pub manage_webhooks: bool,
    pub manage_connections: bool,
    pub manage_hooks: bool,
    pub manage_schedules: bool,
    pub choose_origin: bool,
    pub replay_events: bool,
    pub manage_credentials: bool,
    pub manage_members: bool,
}

impl Can {
    pub fn of(operator: &Operator) -> Self {
        Self {
            manage_todos: operator.may(Privilege::ManageTodos),
            manage_queues: operator.may(Privilege::ManageQueues),
            review_deliveries: operator.may(Privilege::ReviewDeliveries),
            decide_actions: operator.may(Privilege::DecideActions),
            dismiss_findings: operator.may(Privilege::DismissFindings),
            manage_endpoints: operator.may(Privilege::ManageEndpoints),
            manage_webhooks: operator.may(Privilege::ManageWebhooks),
            manage_connections: operator.may(Privilege::ManageConnections),
            manage_hooks: operator.may(Privilege::ManageHooks),
            manage_schedules: operator.may(Privilege::ManageSchedules),
            choose_origin: operator.may(Privilege::ChooseOrigin),
            replay_events: operator.may(Privilege::ReplayEvents),
            manage_credentials: operator.may(Privilege::ManageCredentials),
            manage_members: operator.may(Privilege::ManageMembers),
        }
    }
}
