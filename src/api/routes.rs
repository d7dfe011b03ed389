//! Every route of the operator API.
//!
//! An entry gives, in order: the summary for the OpenAPI document; the constant's name; the method
//! and the path; the [`Privilege`] that the operator needs, and the [`object`] that the path's first
//! parameter leads to; the types of the arguments and the answer; the operation; and, for a route
//! that makes something, when it answers 201.

use super::{
    object,
    route::{Method, Route, Spec, Visitor, routes},
};
use crate::{
    access::{self, OwnerPermit, Privilege},
    accounts::{fleets, members, oauth, sessions, tokens},
    actions, audit,
    base::{Result, json::Nothing},
    endpoints::{self, doctor, exposure, transfer, verb_use},
    fleet, hooks, links,
    node::Node,
    polling, schedules, story,
    todos::{self, manage, queues, runs},
    webhooks::{self, WebhookRef},
};

routes! {
    // Endpoints

    /// Vend an endpoint, with its key and its webhook
    VEND_ENDPOINT: Post "/endpoints", ManageEndpoints on Owner,
        fn(endpoints::Vend) -> endpoints::Vended = endpoints::vend,
        created if |vended| vended.reveal.is_some();

    /// List endpoints
    LIST_ENDPOINTS: Get "/endpoints", Read on Owner,
        fn(Nothing) -> Vec<endpoints::EndpointRow> = endpoints::list;

    /// Show an endpoint, by slug, id or name
    GET_ENDPOINT: Get "/endpoints/{ref}", Read on Endpoint,
        fn(Nothing) -> endpoints::EndpointRow = endpoints::get;

    /// Change an endpoint in place
    EDIT_ENDPOINT: Patch "/endpoints/{ref}", ManageEndpoints on Endpoint,
        fn(endpoints::Edit) -> endpoints::Edited = endpoints::edit;

    /// End an endpoint and all its credentials
    REVOKE_ENDPOINT: Post "/endpoints/{ref}/revoke", ManageEndpoints on Endpoint,
        fn(Nothing) -> endpoints::Revoked = endpoints::revoke;

    /// Replace an endpoint's key
    ROTATE_ENDPOINT: Post "/endpoints/{ref}/rotate", ManageEndpoints on Endpoint,
        fn(endpoints::Rotate) -> endpoints::Rotated = endpoints::rotate;

    /// List agents
    LIST_AGENTS: Get "/agents", Read on Owner,
        fn(Nothing) -> Vec<endpoints::Agent> = endpoints::agents;

    /// List verbs, presets and the default grant
    LIST_VERBS: Get "/verbs", Read on Owner,
        fn(Nothing) -> access::Catalogue = list_verbs;

    /// List changes and refused calls, newest first
    LIST_HISTORY: Get "/history", Read on Owner,
        fn(audit::ListHistory) -> audit::HistoryPage = audit::history;

    /// Set verbs held against verbs used, and suggest smaller grants
    AUDIT_ENDPOINTS: Get "/audit", Read on Owner,
        fn(verb_use::Audit) -> verb_use::Audited = verb_use::audit;

    /// Say what a thief with its key could do, and what outlasts the key
    GET_EXPOSURE: Get "/endpoints/{ref}/reach", Read on Endpoint,
        fn(exposure::ShowExposure) -> exposure::Exposure = exposure::exposure;

    /// Map every way from a webhook, by its rules and by hand-offs, to a repository
    MAP_FLEET: Get "/fleet/map", Read on Owner,
        fn(Nothing) -> endpoints::map::FleetMap = endpoints::map::map;

    /// Hand its webhooks and unfinished todos to another endpoint
    MOVE_ENDPOINT: Post "/endpoints/{ref}/move", ManageEndpoints on Endpoint,
        fn(transfer::Move) -> transfer::Moved = transfer::transfer;

    // Todos and queues

    /// Put a todo on an endpoint's queue
    PUSH_TODO: Post "/endpoints/{ref}/todos", ManageTodos on Endpoint,
        fn(todos::Push) -> todos::Pushed = todos::push,
        created if |_| true;

    /// List and search an endpoint's todos
    LIST_ENDPOINT_TODOS: Get "/endpoints/{ref}/todos", Read on Endpoint,
        fn(todos::Search) -> todos::TodoPage = todos::search;

    /// Show a todo with its payload and attempts
    GET_TODO: Get "/todos/{id}", Read on Todo,
        fn(todos::GetTodo) -> todos::Detail = todos::get_todo;

    /// Show what the command of a todo's attempt printed
    GET_LOGS: Get "/todos/{id}/logs", Read on Todo,
        fn(runs::GetLogs) -> runs::Logs = runs::logs;

    /// Sum the model tokens that runs have used
    SUM_USAGE: Get "/usage", Read on Owner,
        fn(runs::SumUsage) -> runs::UsageSums = runs::sum_usage;

    /// List queues, each with its depth and status
    LIST_QUEUES: Get "/queues", Read on Owner,
        fn(queues::ListQueues) -> queues::Queues = queues::list;

    /// Stop claims on a queue; deliveries still arrive
    PAUSE_QUEUE: Post "/queues/{queue}/pause", ManageQueues on Owner,
        fn(queues::Pause) -> queues::Queues = queues::pause;

    /// Let a paused queue be claimed again
    RESUME_QUEUE: Post "/queues/{queue}/resume", ManageQueues on Owner,
        fn(queues::Pause) -> queues::Queues = queues::resume;

    /// Count arrivals and completions by the hour
    GET_ACTIVITY: Get "/activity", Read on Owner,
        fn(queues::ReadActivity) -> queues::Activity = queues::activity;

    /// Search the todos of all endpoints, newest first
    LIST_TODOS: Get "/todos", Read on Owner,
        fn(manage::SearchAll) -> manage::FoundPage = manage::search_all;

    /// Give a done or failed todo fresh attempts
    RETRY_TODO: Post "/todos/{id}/retry", ManageTodos on Todo,
        fn(manage::One) -> todos::Row = manage::retry;

    /// End the lease on a todo, whoever holds it
    RELEASE_TODO: Post "/todos/{id}/release", ManageTodos on Todo,
        fn(manage::One) -> todos::Row = manage::release;

    /// Make a todo done without working it
    CANCEL_TODO: Post "/todos/{id}/cancel", ManageTodos on Todo,
        fn(manage::One) -> todos::Row = manage::cancel;

    /// Retry, release or cancel many todos
    BULK_TODOS: Post "/endpoints/{ref}/todos/bulk", ManageTodos on Endpoint,
        fn(manage::Bulk) -> manage::Bulked = manage::bulk;

    /// List what needs attention, each with its fix
    DOCTOR: Get "/doctor", Read on Owner,
        fn(doctor::Examine) -> doctor::Findings = doctor::doctor;

    /// Hide one kind of finding until it has a new cause
    DISMISS_FINDING: Post "/endpoints/{ref}/dismiss", DismissFindings on Endpoint,
        fn(doctor::Dismiss) -> doctor::Dismissed = doctor::dismiss;

    // Actions

    /// List actions on forges, newest first
    LIST_ACTIONS: Get "/actions", Read on Owner,
        fn(actions::ListActions) -> actions::ActionPage = actions::list;

    /// Show an action, with exactly what it sends
    GET_ACTION: Get "/actions/{id}", Read on Action,
        fn(actions::ActionRef) -> actions::ActionDetail = actions::show;

    /// Show a proposal as a diff against the commit on which it is made
    GET_ACTION_DIFF: Get "/actions/{id}/diff", Read on Action,
        fn(actions::GetDiff) -> actions::ProposalDiff = actions::diff;

    /// Send an action that awaits approval
    APPROVE_ACTION: Post "/actions/{id}/approve", DecideActions on Action,
        fn(actions::DecideAction) -> actions::ListedAction = actions::approve;

    /// Give up an action that awaits approval, is queued or has failed
    REJECT_ACTION: Post "/actions/{id}/reject", DecideActions on Action,
        fn(actions::DecideAction) -> actions::ListedAction = actions::reject;

    /// Send an action again that has failed
    RETRY_ACTION: Post "/actions/{id}/retry", DecideActions on Action,
        fn(actions::DecideAction) -> actions::ListedAction = actions::retry;

    // Stories

    /// List the subjects of recent events
    LIST_SUBJECTS: Get "/subjects", Read on Owner,
        fn(story::ListSubjects) -> story::Subjects = story::list_subjects;

    /// Tell a subject's story: each event, what was decided, and each todo, attempt and action
    TELL_STORY: Get "/story", Read on Owner,
        fn(story::TellStory) -> story::Story = story::tell;

    // Schedules

    /// Have a todo made at set times
    CREATE_SCHEDULE: Post "/endpoints/{ref}/schedules", ManageSchedules on Endpoint,
        fn(schedules::CreateSchedule) -> schedules::CreatedSchedule = schedules::create,
        created if |_| true;

    /// List schedules
    LIST_SCHEDULES: Get "/schedules", Read on Owner,
        fn(schedules::ListSchedules) -> schedules::Schedules = schedules::list;

    /// Make a schedule's todo now, unless its last is unfinished
    RUN_SCHEDULE: Post "/schedules/{id}/run", ManageTodos on Schedule,
        fn(schedules::ScheduleRef) -> todos::Pushed = schedules::run,
        created if |pushed| pushed.created;

    /// Delete a schedule; its todos stay
    DELETE_SCHEDULE: Delete "/schedules/{id}", ManageSchedules on Schedule,
        fn(schedules::ScheduleRef) -> schedules::DeletedSchedule = schedules::delete;

    // Webhooks

    /// List webhooks, without their URLs
    LIST_WEBHOOKS: Get "/webhooks", Read on Owner,
        fn(Nothing) -> webhooks::AllWebhooks = webhooks::all_webhooks;

    /// List an endpoint's webhooks and its ceiling
    LIST_ENDPOINT_WEBHOOKS: Get "/endpoints/{ref}/webhooks", Read on Endpoint,
        fn(Nothing) -> webhooks::OwnWebhooks = webhooks::list_webhooks;

    /// Make a webhook, outside the ceiling
    CREATE_WEBHOOK: Post "/endpoints/{ref}/webhooks", ManageWebhooks on Endpoint,
        fn(webhooks::CreateNamedWebhook) -> webhooks::Revealed = webhooks::create_named_webhook,
        created if |webhook| !webhook.existed;

    /// Show a webhook
    GET_WEBHOOK: Get "/webhooks/{webhook_id}", Read on Webhook,
        fn(WebhookRef) -> webhooks::WebhookRow = webhooks::get_webhook;

    /// Delete a webhook; its events and todos stay
    DELETE_WEBHOOK: Delete "/webhooks/{webhook_id}", ManageWebhooks on Webhook,
        fn(WebhookRef) -> webhooks::DeletedWebhook = webhooks::delete_webhook;

    /// Replace a webhook's URL and secret
    ROTATE_WEBHOOK: Post "/webhooks/{webhook_id}/rotate", ManageWebhooks on Webhook,
        fn(webhooks::RotateWebhook) -> webhooks::Revealed = webhooks::rotate_webhook;

    /// Set the sender's signing secret
    SET_WEBHOOK_SECRET: Put "/webhooks/{webhook_id}/secret", ManageWebhooks on Webhook,
        fn(webhooks::SetSecret) -> webhooks::WebhookRow = webhooks::set_secret;

    /// Replace the list of trusted actors
    SET_TRUSTED_ACTORS: Put "/webhooks/{webhook_id}/trusted-actors", ManageWebhooks on Webhook,
        fn(webhooks::PutTrustedActors) -> webhooks::Trust = webhooks::put_trusted_actors;

    /// Add and remove trusted actors
    CHANGE_TRUSTED_ACTORS: Patch "/webhooks/{webhook_id}/trusted-actors", ManageWebhooks on Webhook,
        fn(webhooks::ChangeTrust) -> webhooks::Trust = webhooks::change_trusted_actors;

    /// Trust nobody
    CLEAR_TRUSTED_ACTORS: Delete "/webhooks/{webhook_id}/trusted-actors", ManageWebhooks on Webhook,
        fn(webhooks::DeleteTrustedActors) -> webhooks::Trust = webhooks::delete_trusted_actors;

    /// List rules with their match counts
    LIST_RULES: Get "/webhooks/{webhook_id}/rules", Read on Webhook,
        fn(WebhookRef) -> webhooks::Rules = webhooks::list_webhook_rules;

    /// Replace the rules, after trying them on recent deliveries
    SET_RULES: Put "/webhooks/{webhook_id}/rules", ManageWebhooks on Webhook,
        fn(webhooks::RuleFile) -> webhooks::Rules = webhooks::put_rules;

    /// Check rules and try them on recent deliveries as a save would, and save nothing
    PREVIEW_RULES: Post "/webhooks/{webhook_id}/rules/preview", Read on Webhook,
        fn(webhooks::RuleFile) -> webhooks::RulePreview = webhooks::preview_rules;

    /// Try rules on an event or a sample
    TEST_RULES: Post "/webhooks/{webhook_id}/rules/test", Read on Webhook,
        fn(webhooks::TestRules) -> webhooks::Tested = webhooks::test_webhook_rules;

    /// List routes, oldest first
    LIST_WEBHOOK_ROUTES: Get "/webhooks/{webhook_id}/routes", Read on Webhook,
        fn(WebhookRef) -> webhooks::Routes = webhooks::list_webhook_routes;

    /// Feed another endpoint too
    ADD_WEBHOOK_ROUTE: Post "/webhooks/{webhook_id}/routes", ManageWebhooks on Webhook,
        fn(webhooks::RouteRef) -> webhooks::Routed = webhooks::add_webhook_route;

    /// Remove a route
    REMOVE_WEBHOOK_ROUTE: Delete "/webhooks/{webhook_id}/routes/{target_endpoint_id}",
        ManageWebhooks on Webhook,
        fn(webhooks::RouteRef) -> webhooks::Unrouted = webhooks::remove_webhook_route;

    /// List held deliveries, newest first
    LIST_QUARANTINE: Get "/quarantine", Read on Owner,
        fn(webhooks::ListQuarantined) -> webhooks::QuarantinePage = webhooks::list_quarantined;

    /// Make a held delivery's todos
    RELEASE_QUARANTINED: Post "/quarantine/{event_id}/release", ReviewDeliveries on Owner,
        fn(webhooks::ReleaseDelivery) -> webhooks::Released = webhooks::release_delivery;

    /// Trust a held delivery's actor, and release it
    TRUST_QUARANTINED: Post "/quarantine/{event_id}/trust", ManageWebhooks on Owner,
        fn(webhooks::TrustDelivery) -> webhooks::Released = webhooks::trust_delivery;

    /// Drop a held delivery
    DISCARD_QUARANTINED: Post "/quarantine/{event_id}/discard", ReviewDeliveries on Owner,
        fn(webhooks::DiscardDelivery) -> webhooks::Discarded = webhooks::discard_delivery;

    // Connections and links

    /// Connect to a forge, and ask it who the secret belongs to
    ADD_CONNECTION: Post "/connections", ManageConnections on Owner,
        fn(links::AddConnection) -> links::ConnectionRow = links::add_connection,
        created if |_| true;

    /// List connections, without their secrets
    LIST_CONNECTIONS: Get "/connections", Read on Owner,
        fn(Nothing) -> links::Connections = links::list_connections;

    /// Name each permission that a linked repository lacks for the verbs in use
    CHECK_CONNECTION: Post "/connections/{name}/check", ManageConnections on Owner,
        fn(links::ConnectionRef) -> links::CheckedConnection = links::check_connection;

    /// Replace a connection's token or private key
    SET_CONNECTION_SECRET: Put "/connections/{name}/secret", ManageConnections on Owner,
        fn(links::SetConnectionSecret) -> links::ConnectionRow = links::set_connection_secret;

    /// Remove a connection and its links; its unsent actions fail
    REMOVE_CONNECTION: Delete "/connections/{name}", ManageConnections on Owner,
        fn(links::ConnectionRemoval) -> links::RemovedConnection = links::remove_connection;

    /// Give a webhook's todos an origin in these repositories
    LINK_WEBHOOK: Put "/webhooks/{webhook_id}/link", ManageConnections on Webhook,
        fn(links::PutLink) -> links::Linked = links::link_webhook;

    /// Remove a webhook's link; its unsent actions fail
    UNLINK_WEBHOOK: Delete "/webhooks/{webhook_id}/link", ManageConnections on Webhook,
        fn(WebhookRef) -> links::Unlinked = links::unlink_webhook;

    /// Ask GitHub to repeat the deliveries that failed on a webhook's installed hooks
    CATCH_UP_WEBHOOK: Post "/webhooks/{webhook_id}/catch-up", ManageWebhooks on Webhook,
        fn(WebhookRef) -> polling::CaughtUp = polling::catch_up;

    // Events and notify hooks

    /// List events, newest first
    LIST_EVENTS: Get "/events", Read on Owner,
        fn(webhooks::ListEvents) -> webhooks::EventPage = webhooks::list_webhook_events;

    /// Show an event, and where it went
    GET_EVENT: Get "/events/{id}", Read on Owner,
        fn(webhooks::GetEvent) -> webhooks::EventDetail = webhooks::get_webhook_event;

    /// Show what people wrote in an event: each title, text and author
    GET_EXCERPT: Get "/events/{id}/excerpt", Read on Owner,
        fn(webhooks::GetExcerpt) -> webhooks::Excerpt = webhooks::get_excerpt;

    /// Send a stored delivery to a URL
    REPLAY_EVENT: Post "/events/{id}/replay", ReplayEvents on Owner,
        fn(webhooks::Replay) -> webhooks::Replayed = webhooks::replay_as_operator;

    /// Run a stored delivery through today's trust gate and rules
    REROUTE_EVENT: Post "/events/{id}/reroute", ReviewDeliveries on Owner,
        fn(webhooks::Reroute) -> webhooks::Answer = webhooks::reroute_event;

    /// List every endpoint's notify hooks
    LIST_HOOKS: Get "/hooks", Read on Owner,
        fn(Nothing) -> hooks::AllHooks = hooks::list_all;

    /// List an endpoint's notify hooks
    LIST_ENDPOINT_HOOKS: Get "/endpoints/{ref}/hooks", Read on Endpoint,
        fn(Nothing) -> hooks::Hooks = hooks::list_notify_hooks;

    /// Create a notify hook
    CREATE_HOOK: Post "/endpoints/{ref}/hooks", ManageHooks on Endpoint,
        fn(hooks::CreateNamedHook) -> hooks::CreatedHook = hooks::create_named_hook,
        created if |hook| hook.signing_secret.is_some();

    /// Give a notify hook a new secret and enable it
    ROTATE_HOOK: Post "/hooks/{hook_id}/rotate", ManageHooks on Hook,
        fn(hooks::HookRef) -> hooks::RotatedHook = hooks::rotate_notify_hook;

    /// Send a notify hook a test notice, and show its receiver's answer
    TEST_HOOK: Post "/hooks/{hook_id}/test", ManageHooks on Hook,
        fn(hooks::HookRef) -> hooks::TestedHook = hooks::test_notify_hook;

    /// Delete a notify hook
    DELETE_HOOK: Delete "/hooks/{hook_id}", ManageHooks on Hook,
        fn(hooks::HookRef) -> hooks::DeletedHook = hooks::delete_notify_hook;

    // Members

    /// Add a member, or change their role
    ADD_MEMBER: Post "/members", ManageMembers on Owner,
        fn(members::AddMember) -> members::AddedMember = members::add,
        created if |added| added.role_before.is_none();

    /// List members
    LIST_MEMBERS: Get "/members", Read on Owner,
        fn(Nothing) -> members::Members = members::list;

    /// Remove a member, with their sessions, logins and tokens
    REMOVE_MEMBER: Delete "/members/{email}", ManageMembers on Owner,
        fn(members::RemoveMember) -> members::RemovedMember = members::remove;

    /// Say who is calling, with which role and in which fleet
    WHOAMI: Get "/whoami", Read on Owner,
        fn(Nothing) -> fleets::Whoami = fleets::whoami;

    // The fleet as one file

    /// Write the fleet file for what the server has, with no secret
    EXPORT_FLEET: Get "/fleet", Read on Owner,
        fn(Nothing) -> fleet::Exported = fleet::export;

    /// List the objects that a fleet file manages
    LIST_MANAGED: Get "/fleet/managed", Read on Owner,
        fn(Nothing) -> fleet::ManagedObjects = fleet::list_managed;

    /// Say what applying a fleet file would change, and change nothing
    PLAN_FLEET: Post "/fleet/plan", Read on Owner,
        fn(fleet::PlanFleet) -> fleet::Plan = fleet::plan;

    /// Apply a fleet file in one transaction
    APPLY_FLEET: Post "/fleet/apply", ApplyFleet on Owner,
        fn(fleet::ApplyFleet) -> fleet::Applied = fleet::apply;

    /// Install the hooks on forges that the applied fleet file asks for
    INSTALL_FLEET: Post "/fleet/install", ApplyFleet on Owner,
        fn(Nothing) -> fleet::Installed = fleet::install;

    // Credentials

    /// Make an operator token, for a script
    CREATE_TOKEN: Post "/tokens", ManageCredentials on Owner,
        fn(tokens::CreateToken) -> tokens::CreatedToken = tokens::create,
        created if |_| true;

    /// List operator tokens, local logins and OAuth logins
    LIST_TOKENS: Get "/tokens", ManageCredentials on Owner,
        fn(Nothing) -> Vec<tokens::TokenRow> = tokens::list;

    /// End an operator token or login
    REVOKE_TOKEN: Delete "/tokens/{id}", ManageCredentials on Owner,
        fn(tokens::RevokeToken) -> tokens::TokenRow = tokens::revoke;

    /// Make a link that signs one browser in, within 5 minutes
    CREATE_LOGIN_LINK: Post "/login-links", SignIn on Owner,
        fn(Nothing) -> sessions::LoginLink = sessions::login_link;

    /// List an endpoint's OAuth clients
    LIST_CLIENTS: Get "/endpoints/{ref}/clients", Read on Endpoint,
        fn(Nothing) -> Vec<oauth::ConnectedClient> = oauth::connected_clients;

    /// End an OAuth client's access
    DISCONNECT_CLIENT: Delete "/endpoints/{ref}/clients/{id}", ManageCredentials on Endpoint,
        fn(oauth::DisconnectClient) -> oauth::ConnectedClient = oauth::disconnect_client;
}

async fn list_verbs(_: Node, _: OwnerPermit, _: Nothing) -> Result<access::Catalogue> {
    Ok(access::catalogue())
}
