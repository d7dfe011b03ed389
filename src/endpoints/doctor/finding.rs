//! A finding, and the kinds that there are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{access::Endpoint, base::WebhookId};

// Findings are listed in this order, the most urgent first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    DiskFull,
    DiskLow,
    Stalled,
    NobodyListening,
    StrandedTodos,
    EndedHandoff,
    PollingFailing,
    RefusedDeliveries,
    OutdatedHook,
    ExposedLink,
    RefusedVerbs,
    ExpiringKey,
    ExpiringToken,
    FailedActions,
    StuckActions,
    ActionsAwaitingApproval,
    DeadLetters,
    PausedBacklog,
    HeldDeliveries,
    DisabledHook,
    UnusedAdminVerbs,
    UnscopedAdminVerbs,
    UnmatchedRules,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// Work is being refused or left undone now.
    Urgent,
    Warning,
    /// Nothing is broken.
    Hint,
}

impl Kind {
    /// The kinds whose cause may be just what the operator wants.
    pub const DISMISSIBLE: [Self; 11] = [
        Self::RefusedDeliveries,
        Self::ExposedLink,
        Self::RefusedVerbs,
        Self::FailedActions,
        Self::StuckActions,
        Self::ActionsAwaitingApproval,
        Self::PausedBacklog,
        Self::HeldDeliveries,
        Self::UnusedAdminVerbs,
        Self::UnscopedAdminVerbs,
        Self::UnmatchedRules,
    ];

    pub fn is_dismissible(self) -> bool {
        Self::DISMISSIBLE.contains(&self)
    }

    /// Whether a healthy fleet may have this, so that it must not fail a script's `doctor`.
    pub fn is_advice(self) -> bool {
        self == Self::UnscopedAdminVerbs
    }

    pub fn is_about_disk(self) -> bool {
        matches!(self, Self::DiskFull | Self::DiskLow)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::DiskFull => "Disk full",
            Self::DiskLow => "Disk low",
            Self::Stalled => "Stalled",
            Self::NobodyListening => "No worker",
            Self::StrandedTodos => "Stranded todos",
            Self::EndedHandoff => "Broken hand-off",
            Self::PollingFailing => "Polling",
            Self::RefusedDeliveries => "Refused sender",
            Self::OutdatedHook => "Outdated hook",
            Self::ExposedLink => "Exposed link",
            Self::RefusedVerbs => "Refused verb",
            Self::ExpiringKey => "Expiring",
            Self::ExpiringToken => "Expiring token",
            Self::FailedActions => "Failed actions",
            Self::StuckActions => "Stuck actions",
            Self::ActionsAwaitingApproval => "To approve",
            Self::DeadLetters => "Dead letters",
            Self::PausedBacklog => "Paused backlog",
            Self::HeldDeliveries => "Quarantine",
            Self::DisabledHook => "Disabled hook",
            Self::UnusedAdminVerbs => "Unused verbs",
            Self::UnscopedAdminVerbs => "No admin scope",
            Self::UnmatchedRules => "Idle rules",
        }
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::DiskFull | Self::DiskLow | Self::Stalled | Self::NobodyListening => {
                Severity::Urgent
            }
            Self::UnusedAdminVerbs | Self::UnscopedAdminVerbs | Self::UnmatchedRules => {
                Severity::Hint
            }
            _ => Severity::Warning,
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The endpoint's slug. Empty if the finding concerns no one endpoint.
    pub endpoint: String,
    pub kind: Kind,
    /// The summary and the advice, with the commands that the advice needs.
    pub message: String,
    /// A shell command, after which the finding is gone. For the disk, which no command of ours
    /// can mend, it shows the free space.
    pub fix: String,
    pub queue: Option<String>,
    pub webhook_id: Option<WebhookId>,
    /// Tells it from the endpoint's other findings of its kind, so that it can be dismissed alone.
    pub topic: Option<String>,
    /// What is wrong, in one sentence with no full stop.
    pub summary: String,
    /// What to do, naming no command.
    pub advice: String,
    /// The path of the page on which to act.
    pub page: String,
    pub dismissible: bool,
}

/// A check starts a finding with `new` or `on`, adds advice, and ends with its fix.
impl Finding {
    /// Starts a finding that concerns no one endpoint.
    pub(super) fn new(kind: Kind, summary: String) -> Self {
        Self {
            endpoint: String::new(),
            kind,
            message: format!("{summary}."),
            fix: String::new(),
            queue: None,
            webhook_id: None,
            topic: None,
            summary,
            advice: String::new(),
            page: "/".into(),
            dismissible: kind.is_dismissible(),
        }
    }

    pub(super) fn on(endpoint: &Endpoint, kind: Kind, summary: String) -> Self {
        Self {
            endpoint: endpoint.slug.clone(),
            page: format!("/endpoints/{}", endpoint.slug),
            ..Self::new(kind, summary)
        }
    }

    /// Names the queue, and leads to the list of its todos that are in `state`.
    pub(super) fn in_queue(mut self, queue: &str, state: &str) -> Self {
        self.queue = Some(queue.into());
        self.page = format!(
            "/todos?endpoint={}&queue={queue}&state={state}",
            self.endpoint
        );
        self
    }

    pub(super) fn of_webhook(mut self, id: &WebhookId) -> Self {
        self.webhook_id = Some(id.clone());
        self.page = format!("/webhooks/{id}");
        self
    }

    pub(super) fn about(mut self, topic: &str) -> Self {
        self.topic = Some(topic.into());
        self
    }

    pub(super) fn page(mut self, path: String) -> Self {
        self.page = path;
        self
    }

    /// Adds a sentence of advice, which is given without its full stop.
    pub(super) fn advise(self, sentence: &str) -> Self {
        self.add_advice(sentence, sentence)
    }

    /// Adds a sentence of advice with the command that follows it. Pages show only the sentence.
    pub(super) fn advise_command(self, sentence: &str, command: &str) -> Self {
        self.add_advice(
            sentence,
            &format!("{sentence} with `switchboard {command}`"),
        )
    }

    fn add_advice(mut self, for_pages: &str, for_terminals: &str) -> Self {
        if !self.advice.is_empty() {
            self.advice.push(' ');
        }
        self.advice += &format!("{for_pages}.");
        self.message += &format!(" {for_terminals}.");
        self
    }

    /// Adds a command to the fix. Slugs, ids and queue names need no quoting in it.
    pub(super) fn fixed_by(mut self, command: &str) -> Self {
        if !self.fix.is_empty() {
            self.fix += " && ";
        }
        self.fix += &format!("switchboard {command}");
        self
    }

    pub(super) fn fixed_by_dismissal(self) -> Self {
        let mut command = format!("doctor {} --dismiss {}", self.endpoint, self.kind);
        if let Some(topic) = &self.topic {
            command += &format!(" --topic={topic}");
        }
        self.fixed_by(&command)
    }
}
