//! `switchboard queue` and `switchboard doctor`.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{
    Failure, Global, Outcome,
    api::Api,
    out::{self, or_blank, say},
};
use crate::{
    base::{Span, text::count},
    endpoints::doctor::{Dismiss, Dismissed, Examine, Findings, Kind},
    todos::queues::{ListQueues, Pause, QueueRow, Queues},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// See which queues move; pause and resume them
    #[command(subcommand)]
    Queue(Queue),
    /// List what needs attention, each with a command that ends it; exits 1 if anything does
    Doctor {
        /// Only this endpoint
        #[arg(value_name = "REF")]
        endpoint: Option<String>,
        /// Hide the endpoint's findings of this kind until they have a new cause
        #[arg(long, value_name = "KIND", requires = "endpoint")]
        #[arg(value_parser = PossibleValuesParser::new(Kind::DISMISSIBLE.map(<&str>::from)).try_map(|kind| kind.parse::<Kind>()))]
        dismiss: Option<Kind>,
    },
}

#[derive(clap::Subcommand)]
pub enum Queue {
    /// List queues, each with its depth and status
    List {
        /// Only this endpoint's
        #[arg(long, value_name = "REF")]
        endpoint: Option<String>,
    },
    /// Stop claims on a queue; deliveries still arrive
    Pause(PauseFlags),
    /// Let a paused queue be claimed again
    Resume(PauseFlags),
}

#[derive(clap::Args)]
pub struct PauseFlags {
    /// The queue's name
    queue: String,
    /// Only on this endpoint [default: every endpoint that has the queue]
    #[arg(long, value_name = "REF")]
    endpoint: Option<String>,
    /// Why, for the list and the history
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        match self {
            Self::Queue(Queue::List { endpoint }) => api
                .get(&["queues"], &ListQueues { endpoint })
                .await?
                .show(table),
            Self::Queue(Queue::Pause(flags)) => flags.send(&api, "pause", "Paused").await,
            Self::Queue(Queue::Resume(flags)) => flags.send(&api, "resume", "Resumed").await,
            Self::Doctor {
                endpoint: Some(endpoint),
                dismiss: Some(kind),
            } => api
                .post(&["endpoints", &endpoint, "dismiss"], &Dismiss { kind })
                .await?
                .show(|done: &Dismissed| {
                    say!(
                        "Dismissed {kind} on {}, until it has a new cause.",
                        done.endpoint
                    )
                }),
            Self::Doctor { endpoint, .. } => {
                let found = api
                    .get::<Findings>(&["doctor"], &Examine { endpoint })
                    .await?;
                found.show(findings)?;
                if found.value.findings.is_empty() {
                    Ok(())
                } else {
                    Err(Failure::Found)
                }
            }
        }
    }
}

fn findings(Findings { findings }: &Findings) {
    for finding in findings {
        say!(
            "{} on {}\n{}\n    Fix: {}\n",
            finding.kind,
            finding.endpoint,
            out::block(&finding.message),
            finding.fix
        );
    }
    match findings.len() {
        0 => say!("Nothing needs attention."),
        n => say!("{}.", count(n, "finding")),
    }
}

impl PauseFlags {
    async fn send(self, api: &Api, verb: &str, done: &str) -> Outcome {
        let request = Pause {
            queue: self.queue,
            endpoint: self.endpoint,
            reason: self.reason,
        };
        api.post(&["queues", &request.queue, verb], &request)
            .await?
            .show(|switched: &Queues| {
                say!(
                    "{done} {} on {}.\n",
                    request.queue.trim(),
                    count(switched.queues.len(), "endpoint")
                );
                table(switched);
            })
    }
}

fn table(list: &Queues) {
    let row = |row: &QueueRow| {
        [
            row.endpoint.clone(),
            row.queue.clone(),
            row.status.to_string(),
            row.pending.to_string(),
            row.claimed.to_string(),
            row.retrying.to_string(),
            row.dead.to_string(),
            or_blank(
                row.oldest_pending_seconds
                    .map(|seconds| Span(seconds).rounded()),
            ),
            if row.listening { "yes" } else { "no" }.into(),
            or_blank(row.reason.as_ref()),
        ]
    };
    out::table(
        [
            "ENDPOINT",
            "QUEUE",
            "STATUS",
            "PENDING",
            "CLAIMED",
            "RETRYING",
            "DEAD",
            "OLDEST",
            "LISTENING",
            "REASON",
        ],
        list.queues.iter().map(row),
        "No queues. `switchboard endpoint vend NAME` makes an endpoint with one.",
    );
}
