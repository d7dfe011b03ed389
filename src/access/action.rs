//! What an operator asks to do.

/// The kind of thing that an operator's request does. It is to an operator what a
/// [`Verb`](super::Verb) is to an agent: each route names one, and a permit is for that one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    /// Look at anything. A permit for this cannot run a mutation.
    Read,
    /// Push, retry, release and cancel todos, and run a schedule.
    ManageTodos,
    /// Pause and resume queues.
    ManageQueues,
    /// Release and discard quarantined deliveries.
    ReviewDeliveries,
    DismissFindings,
    /// Vend, edit, rotate, revoke and move endpoints.
    ManageEndpoints,
    /// Make and change webhooks, with their trust, routes and rules.
    ManageWebhooks,
    /// Make, change and test notify hooks.
    ManageHooks,
    /// Make and delete schedules.
    ManageSchedules,
    ReplayEvents,
    /// List, make and end operator tokens, and approve and disconnect OAuth clients.
    ManageCredentials,
    /// Start and end a browser session of one's own.
    SignIn,
}
