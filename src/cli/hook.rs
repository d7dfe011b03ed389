//! `hook list`, `create`, `rotate` and `delete`.

use reqwest::Method;

use crate::{
    base::{Secret, json::Nothing},
    cli::{
        Failure, Global, Outcome,
        api::{Answer, Api},
        out::{self, Consent, or_blank, say},
    },
    hooks::{AllHooks, CreateHook, CreatedHook, DeletedHook, HookRow, RotatedHook},
    outbound::Topic,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List notify hooks, and how each is faring
    List {
        /// Only this endpoint's
        endpoint: Option<String>,
    },
    /// Create a notify hook, and show its signing secret once
    Create {
        /// The endpoint's slug, id or name
        endpoint: String,
        /// Where notices are POSTed: your own server, or a chat service's incoming webhook
        url: Secret,
        /// Any of todo.ready, todo.dead_lettered, queue.stalled, verb.refused, delivery.held, delivery.refused
        /// [default: the first two]
        #[arg(long, value_name = "LIST")]
        types: Vec<String>,
        /// Only this queue's notices [default: all]
        #[arg(short, long = "queue", alias = "queues", value_name = "QUEUE")]
        queues: Vec<String>,
        /// Succeed without a change if the endpoint already has this hook
        #[arg(long)]
        if_absent: bool,
    },
    /// Give a hook a new signing secret, and enable it again. Notices carry both signatures for 24h
    Rotate {
        /// The hook's id
        id: String,
        /// Rotating breaks nothing at once, so it never asks; scripts may say so all the same.
        #[arg(short, long, hide = true)]
        yes: bool,
    },
    /// Delete a hook, and the notices that wait for it
    Delete {
        /// The hook's id
        id: String,
        #[command(flatten)]
        consent: Consent,
    },
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        if let Self::Create { types, .. } = &self {
            Topic::resolve(types).map_err(Failure::usage)?;
        }
        let api = Api::connect(global).await?;
        match self {
            Self::List { endpoint } => {
                let path = endpoint.as_ref().map_or(vec!["hooks"], |endpoint| {
                    vec!["endpoints", endpoint, "hooks"]
                });
                api.get::<AllHooks>(&path, &Nothing {})
                    .await?
                    .show(|all| list(&all.hooks))
            }
            Self::Create {
                endpoint,
                url,
                types,
                queues,
                if_absent,
            } => {
                let request = CreateHook {
                    url,
                    queues: Some(queues),
                    types: Some(types),
                    format: None,
                    if_absent: Some(if_absent),
                };
                api.post(&["endpoints", &endpoint, "hooks"], &request)
                    .await?
                    .show(created)
            }
            Self::Rotate { id, .. } => {
                let rotated: Answer<RotatedHook> =
                    api.post(&["hooks", &id, "rotate"], &Nothing {}).await?;
                rotated.show(|hook| {
                    say!("Rotated {}. It is enabled.\n", hook.hook_id);
                    out::facts([("Signing secret", hook.signing_secret.expose().into())]);
                    say!(
                        "\nNotices are also signed with the earlier secret until {}.",
                        hook.previous_secret_valid_until
                    );
                })
            }
            Self::Delete { id, consent } => {
                consent.ask(&format!(
                    "Delete {}? Notices that wait for it are dropped.",
                    out::line(&id)
                ))?;
                let deleted: Answer<DeletedHook> = api
                    .call(Method::DELETE, &["hooks", &id], &Nothing {})
                    .await?;
                deleted.show(|hook| say!("Deleted {}.", hook.hook_id))
            }
        }
    }
}

fn queues(queues: &[String]) -> String {
    if queues.is_empty() {
        "all".into()
    } else {
        queues.join(",")
    }
}

fn created(hook: &CreatedHook) {
    let Some(secret) = &hook.signing_secret else {
        return say!(
            "{} already sends these notices there; nothing was changed.",
            hook.hook_id
        );
    };
    say!("Created {}.\n", hook.hook_id);
    out::facts([
        ("Types", Topic::names(&hook.types).join(", ")),
        ("Queues", queues(&hook.queues)),
        ("Signing secret", secret.expose().into()),
    ]);
    say!("\nThe secret is shown only now. Any Standard Webhooks library verifies notices with it.");
}

fn list(hooks: &[HookRow]) {
    let row = |hook: &HookRow| {
        let state = match hook {
            HookRow { enabled: false, .. } => "disabled",
            HookRow {
                last_error: Some(_),
                ..
            } => "failing",
            HookRow {
                last_attempt_at: Some(_),
                ..
            } => "ok",
            _ => "new",
        };
        [
            hook.hook_id.to_string(),
            hook.endpoint.clone(),
            hook.origin.clone(),
            Topic::names(&hook.types).join(","),
            queues(&hook.queues),
            state.into(),
            hook.waiting.to_string(),
            or_blank(hook.last_attempt_at.map(out::when)),
        ]
    };
    out::table(
        [
            "ID",
            "ENDPOINT",
            "ORIGIN",
            "TYPES",
            "QUEUES",
            "STATE",
            "WAITING",
            "LAST CALL",
        ],
        hooks.iter().map(row),
        "No notify hooks. `switchboard hook create ENDPOINT URL` makes one.",
    );
    for HookRow {
        hook_id: id,
        disabled_reason,
        last_error,
        ..
    } in hooks
    {
        match (disabled_reason, last_error) {
            (Some(why), _) => say!(
                "\n{id}: {}\nMend the receiver, then: switchboard hook rotate {id}",
                out::line(why)
            ),
            (_, Some(why)) => say!("\n{id}: {}", out::line(why)),
            _ => {}
        }
    }
}
