//! Warnings about a webhook that works, but probably not as its operator wants.

use crate::webhooks::routing::webhook::Webhook;

pub struct Warning {
    /// A sentence without its full stop.
    problem: String,
    /// The command that mends it, without the word `switchboard`.
    command: Option<String>,
}

impl Warning {
    pub fn new(problem: impl Into<String>, command: String) -> Self {
        Self {
            problem: problem.into(),
            command: Some(command),
        }
    }

    /// Says that the webhook's trusted actors let everything through, or nothing.
    pub fn about_trust(webhook: &Webhook) -> Option<Self> {
        let list = webhook.trust.as_ref()?;
        if list.allow_all {
            let problem = "Everyone is trusted: anyone who can cause an event can put text before your agents";
            return Some(Self {
                problem: problem.to_owned(),
                command: None,
            });
        }
        if list.names().is_empty() {
            let problem = "Nobody is trusted, so deliveries are held in quarantine";
            let command = format!("webhook trust {} NAME", webhook.id);
            return Some(Self::new(problem, command));
        }
        None
    }

    /// Says that an action has both `once` and `supersede`, of which only `once` can take effect.
    pub fn about_once_and_supersede(webhook: &Webhook) -> Option<Self> {
        let mut actions = webhook.rules.actions();
        if !actions.any(|action| action.supersede.is_some() && !action.once.is_no()) {
            return None;
        }
        let problem = "An action has both once and supersede: a later delivery is a repeat, so it \
                       supersedes nothing";
        Some(Self {
            problem: problem.to_owned(),
            command: None,
        })
    }

    pub fn for_api(&self) -> String {
        match &self.command {
            Some(command) => format!("{}: `switchboard {command}`.", self.problem),
            None => self.for_page(),
        }
    }

    /// A page names no command.
    pub fn for_page(&self) -> String {
        format!("{}.", self.problem)
    }
}
