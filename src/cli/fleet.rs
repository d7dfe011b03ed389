//! `switchboard queue` and `switchboard doctor`.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::{
    api::routes,
    base::{Span, text::count},
    cli::{
        Failure, Global, Outcome,
        api::Api,
        out::{self, or_blank, say},
    },
    endpoints::doctor::{Dismiss, Examine, Finding, Findings, Kind},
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
        #[arg(value_parser = dismissible_kind())]
        dismiss: Option<Kind>,
        /// Hide only the finding that has this topic, as its fix gives it
        #[arg(long, requires = "dismiss")]
        topic: Option<String>,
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

fn dismissible_kind() -> impl TypedValueParser<Value = Kind> {
    let names = Kind::DISMISSIBLE.map(<&str>::from);
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Kind>())
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let api = Api::connect(global).await?;
        match self {
            Self::Queue(queue) => queue.run(&api).await,
            Self::Doctor {
                endpoint: Some(endpoint),
                dismiss: Some(kind),
                topic,
            } => dismiss(&api, &endpoint, kind, topic).await,
            Self::Doctor { endpoint, .. } => doctor(&api, endpoint).await,
        }
    }
}

impl Queue {
    async fn run(self, api: &Api) -> Outcome {
        match self {
            Self::List { endpoint } => {
                let list = api
                    .send(routes::LIST_QUEUES, &ListQueues { endpoint })
                    .await?;
                list.show(show_queues)
            }
            Self::Pause(flags) => {
                let pause = Pause::from(flags);
                let answer = api.send(routes::PAUSE_QUEUE, &pause).await?;
                answer.show(|queues| show_switched("Paused", &pause, queues))
            }
            Self::Resume(flags) => {
                let resume = Pause::from(flags);
                let answer = api.send(routes::RESUME_QUEUE, &resume).await?;
                answer.show(|queues| show_switched("Resumed", &resume, queues))
            }
        }
    }
}

impl From<PauseFlags> for Pause {
    fn from(flags: PauseFlags) -> Self {
        Self {
            queue: flags.queue,
            endpoint: flags.endpoint,
            reason: flags.reason,
            if_reason: None,
        }
    }
}

fn show_switched(past_tense: &str, request: &Pause, switched: &Queues) {
    let endpoints = count(switched.queues.len(), "endpoint");
    say!("{past_tense} {} on {endpoints}.\n", request.queue.trim());
    show_queues(switched);
}

fn show_queues(list: &Queues) {
    let header = [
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
    ];
    let when_empty = "No queues. `switchboard endpoint vend NAME` makes an endpoint with one.";
    out::table(header, list.queues.iter().map(queue_cells), when_empty);
}

fn queue_cells(row: &QueueRow) -> [String; 10] {
    let oldest = row
        .oldest_pending_seconds
        .map(|seconds| Span(seconds).rounded());
    let listening = if row.listening { "yes" } else { "no" };
    [
        row.endpoint.clone(),
        row.queue.clone(),
        row.status.to_string(),
        row.pending.to_string(),
        row.claimed.to_string(),
        row.retrying.to_string(),
        row.dead.to_string(),
        or_blank(oldest),
        listening.into(),
        or_blank(row.reason.as_ref()),
    ]
}

async fn doctor(api: &Api, endpoint: Option<String>) -> Outcome {
    let answer = api.send(routes::DOCTOR, &Examine { endpoint }).await?;
    answer.show(show_findings)?;
    if answer.value.findings.is_empty() {
        Ok(())
    } else {
        Err(Failure::Found)
    }
}

async fn dismiss(api: &Api, endpoint: &str, kind: Kind, topic: Option<String>) -> Outcome {
    let dismissal = Dismiss {
        kind,
        topic,
        as_of: None,
    };
    let answer = api
        .send_for(routes::DISMISS_FINDING, endpoint, &dismissal)
        .await?;
    answer.show(|dismissed| {
        say!(
            "Dismissed {kind} on {}, until it has a new cause.",
            dismissed.endpoint
        );
    })
}

fn show_findings(Findings { findings, advice }: &Findings) {
    for finding in findings {
        say!("{}\n", describe(finding));
    }
    if findings.is_empty() {
        say!("Nothing needs attention.");
    } else {
        say!("{}.", count(findings.len(), "finding"));
    }
    for finding in advice {
        say!("\nAdvice: {}", describe(finding));
    }
}

fn describe(finding: &Finding) -> String {
    let mut heading = finding.kind.to_string();
    if !finding.endpoint.is_empty() {
        heading += &format!(" on {}", finding.endpoint);
    }
    let message = out::block(&finding.message);
    format!("{heading}\n{message}\n    Fix: {}", finding.fix)
}
