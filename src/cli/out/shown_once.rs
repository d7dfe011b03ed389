//! The secrets that the server shows only once, and how to replace one that was lost.

use serde_json::Value;

use crate::base::Secret;

pub struct ShownOnce {
    secret: Secret,
    noun: &'static str,
    /// The commands that replace it, in order, without the word `switchboard`.
    commands: Vec<String>,
}

impl ShownOnce {
    /// Finds the new secret in an answer of the API. It goes by the names of fields, which are the
    /// API's contract, so that no command has to remember to declare its secret.
    pub fn find_in(answer: &Value) -> Option<Self> {
        let text = |field: &str| answer[field].as_str();
        if let Some(secret) = text("signing_secret") {
            let command = match text("hook_id") {
                Some(id) => format!("hook rotate {id}"),
                None => format!("webhook rotate {}", text("webhook_id")?),
            };
            return Some(Self::new(secret, "signing secret", vec![command]));
        }
        let token = text("token")?;
        if let Some(mcp_url) = text("mcp_url") {
            let slug = mcp_url.rsplit('/').next()?;
            let command = format!("endpoint rotate {slug}");
            return Some(Self::new(token, "key", vec![command]));
        }
        let revoke = format!("token revoke {}", text("id")?);
        let create = "token create NAME".to_owned();
        Some(Self::new(token, "token", vec![revoke, create]))
    }

    fn new(secret: &str, noun: &'static str, commands: Vec<String>) -> Self {
        Self {
            secret: secret.to_owned().into(),
            noun,
            commands,
        }
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        text.contains(self.secret.expose())
    }

    pub(super) fn advice(&self) -> String {
        let commands: Vec<_> = self
            .commands
            .iter()
            .map(|command| format!("`switchboard {command}`"))
            .collect();
        format!(
            "the new {} was not shown, and cannot be shown again; \
             replace it with {}",
            self.noun,
            commands.join(" and ")
        )
    }
}
