//! A grant in plain words: the worst that its holder could do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Surroundings;
use crate::access::{Endpoint, Family, Grant, Verb, Verb::*};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Ability {
    pub text: String,
    /// The held verbs that give it.
    pub verbs: Grant,
    /// It touches more than this endpoint's own todos and settings.
    pub beyond_lane: bool,
}

/// Verbs that give the same power to a thief.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Power {
    ReadTodos,
    HoldTodos,
    FinishTodos,
    SpoilTodos,
    ReadLease,
    SetLease,
    MakeWebhooks,
    LearnUrls,
    CutSenders,
    Steer,
    AddRoutes,
    ReadWiring,
    TestRules,
    ReadEvents,
    Replay,
    MakeHooks,
    ManageHooks,
}

impl Power {
    /// No arm is a catch-all, so a new verb does not compile until it is described.
    pub fn of(verb: Verb) -> Self {
        match verb {
            ListTodos | GetTodo => Self::ReadTodos,
            Claim | ClaimNext | Heartbeat => Self::HoldTodos,
            Complete => Self::FinishTodos,
            Fail | Release => Self::SpoilTodos,
            GetDefaultLease => Self::ReadLease,
            SetDefaultLease => Self::SetLease,
            CreateWebhook => Self::MakeWebhooks,
            ListWebhooks | RotateWebhook => Self::LearnUrls,
            DeleteWebhook => Self::CutSenders,
            SetTrustedActors | ClearTrustedActors | RemoveWebhookRoute | SetWebhookRules
            | AddWebhookRule | UpdateWebhookRule | MoveWebhookRule | RemoveWebhookRule => {
                Self::Steer
            }
            AddWebhookRoute => Self::AddRoutes,
            ListWebhookRoutes | ListWebhookRules => Self::ReadWiring,
            TestWebhookRules => Self::TestRules,
            ListWebhookEvents | GetWebhookEvent => Self::ReadEvents,
            ReplayWebhookEvent => Self::Replay,
            CreateNotifyHook => Self::MakeHooks,
            ListNotifyHooks | RotateNotifyHook | DeleteNotifyHook => Self::ManageHooks,
        }
    }

    fn describe(self, held: Grant, endpoint: &Endpoint) -> String {
        let terms = &endpoint.terms;
        let queues = terms.queues.join(", ");
        match self {
            Self::ReadTodos => format!("read every todo in {queues}, payloads included"),
            Self::HoldTodos => format!("take or hold todos in {queues}, keeping them from the real worker"),
            Self::FinishTodos if terms.handoff_to.is_empty() => "mark todos done without doing them".into(),
            Self::FinishTodos => format!(
                "mark todos done without doing them, and hand todos in its own words to {}",
                terms.handoff_to.join(", ")
            ),
            Self::SpoilTodos if held.has(Fail) => "fail todos until they are dead letters".into(),
            Self::SpoilTodos => "hand todos back unfinished".into(),
            Self::ReadLease => "read the endpoint's default lease".into(),
            Self::SetLease => "change the endpoint's default lease".into(),
            Self::MakeWebhooks => {
                format!("create webhooks (at most {}), whose URLs outlast the key", terms.webhook_max)
            }
            Self::LearnUrls if held.has(RotateWebhook) => {
                "take over the endpoint's ingest URLs and signing secrets, cut off the real senders and forge deliveries"
                    .into()
            }
            Self::LearnUrls => "learn the endpoint's ingest URLs, and post to those that need no signature".into(),
            Self::CutSenders => "delete the endpoint's webhooks, so that their senders are refused".into(),
            Self::Steer => "change which of the endpoint's deliveries are let in, dropped or sent on".into(),
            Self::AddRoutes => "route the endpoint's webhooks into any other endpoint".into(),
            Self::ReadWiring => "read where the endpoint's deliveries are sent".into(),
            Self::TestRules => "read the endpoint's stored deliveries whole, held and dropped ones too".into(),
            Self::ReadEvents if held.has(GetWebhookEvent) => "read every endpoint's deliveries, bodies included".into(),
            Self::ReadEvents => "list every endpoint's deliveries, without their bodies".into(),
            Self::Replay if terms.replay_targets.is_empty() => {
                "have the server send any endpoint's deliveries to a URL of the thief's".into()
            }
            Self::Replay => "have the server send any endpoint's deliveries to this endpoint's replay targets".into(),
            Self::MakeHooks => {
                "have the server send todo titles to a URL of the thief's, for longer than the key lasts".into()
            }
            Self::ManageHooks if held == Grant::from_iter([ListNotifyHooks]) => "read the endpoint's notify hooks".into(),
            Self::ManageHooks => "tamper with the endpoint's notify hooks, and so silence its alerts".into(),
        }
    }
}

impl Surroundings<'_> {
    pub(super) fn has(&self, power: Power) -> bool {
        self.verbs.iter().any(|verb| Power::of(verb) == power)
    }

    pub(super) fn can(&self) -> Vec<Ability> {
        let ability = |verb: Verb| {
            let power = Power::of(verb);
            let verbs: Grant = self
                .verbs
                .iter()
                .filter(|other| Power::of(*other) == power)
                .collect();
            let hands_off = verb == Complete && !self.endpoint.terms.handoff_to.is_empty();
            let beyond_lane = hands_off || verb.family().warning().is_some();
            (verbs.iter().next() == Some(verb)).then(|| Ability {
                text: power.describe(verbs, self.endpoint),
                verbs,
                beyond_lane,
            })
        };
        self.verbs.iter().filter_map(ability).collect()
    }

    pub(super) fn cannot(&self) -> Vec<String> {
        [
            (true, "widen the grant, mint a key or use the operator API"),
            (true, "claim or close another endpoint's todos"),
            (
                !self.verbs.has_any(Family::WebhookAdmin),
                "see or change webhooks, routing or event history",
            ),
            (
                !self.has(Power::Replay) && !self.has(Power::MakeHooks),
                "make the server call a URL of its choosing",
            ),
        ]
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, text)| text.into())
        .collect()
    }

    pub(super) fn feeds(&self) -> Vec<String> {
        let has_webhook = self.has(Power::MakeWebhooks) || self.own_webhooks().next().is_some();
        let anywhere = has_webhook && self.has(Power::AddRoutes);
        let drives_webhooks = self.has(Power::LearnUrls) || self.has(Power::Steer);
        let fed = |other: &&Endpoint| {
            let mut routes = self.own_webhooks().flat_map(|webhook| &webhook.routes);
            anywhere
                || self.verbs.has(Complete) && self.endpoint.terms.handoff_to.contains(&other.slug)
                || drives_webhooks && routes.any(|route| route.target_endpoint_id == other.id)
        };
        self.active_others()
            .filter(fed)
            .map(|other| other.slug.clone())
            .collect()
    }

    /// Events outlive their endpoint, so ended endpoints count.
    pub(super) fn reads(&self) -> Vec<String> {
        let replays_anywhere =
            self.has(Power::Replay) && self.endpoint.terms.replay_targets.is_empty();
        let read = |other: &&Endpoint| {
            let mut routes = self.own_webhooks().flat_map(|webhook| &webhook.routes);
            self.has(Power::ReadEvents)
                || replays_anywhere
                || self.has(Power::TestRules)
                    && routes.any(|route| route.target_endpoint_id == other.id)
        };
        self.others
            .iter()
            .filter(read)
            .map(|other| other.slug.clone())
            .collect()
    }
}
