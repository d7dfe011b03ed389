//! The `todo` commands that only the operator has.

use super::{json_flag, manage::Selection};
use crate::{
    cli::{Global, Outcome, api::Api, out::say},
    todos::{Push, Pushed, manage::Action},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put a todo on an endpoint (operator)
    Push {
        /// The endpoint's slug, id or name
        endpoint: String,
        /// One line of up to 200 characters
        title: String,
        /// [default: the endpoint's first]
        #[arg(short, long)]
        queue: Option<String>,
        /// JSON, @FILE, or @- for standard input
        #[arg(long, value_name = "JSON")]
        payload: Option<String>,
        /// [default: task]
        #[arg(long)]
        kind: Option<String>,
        /// While a todo with this key is live, make no other
        #[arg(long)]
        key: Option<String>,
    },
    /// Give done or failed todos fresh attempts (operator)
    Retry(Selection),
    /// Make todos done without working them (operator)
    Cancel(Selection),
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Retry(selection) => selection.run(global, Action::Retry).await,
            Self::Cancel(selection) => selection.run(global, Action::Cancel).await,
            Self::Push {
                endpoint,
                title,
                queue,
                payload,
                kind,
                key,
            } => {
                let push = Push {
                    title,
                    queue,
                    kind,
                    key,
                    payload: json_flag("--payload", payload)?
                        .and_then(|value| serde_json::value::to_raw_value(&value).ok()),
                };
                Api::connect(global)
                    .await?
                    .post(&["endpoints", &endpoint, "todos"], &push)
                    .await?
                    .show(|pushed: &Pushed| {
                        let Pushed {
                            id,
                            slug,
                            queue,
                            state,
                            ..
                        } = pushed;
                        match pushed.created {
                            true => say!("Pushed {id} to {queue} on {slug}."),
                            false => {
                                say!("{id} has that key and is still {state}. Nothing was made.")
                            }
                        }
                    })
            }
        }
    }
}
