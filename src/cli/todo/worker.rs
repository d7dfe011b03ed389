//! The `todo` commands of a worker. With `--endpoint`, the operator can list, get and release.

use serde::{Serialize, de::DeserializeOwned};
use tokio::time::Instant;

use super::{
    json_flag,
    manage::{self, Selection},
    show,
};
use crate::{
    access::{Verb, View},
    base::{Secret, Span},
    cli::{
        Failure, Global, Outcome,
        agent::AgentFlags,
        api::{Answer, Api},
        out::{self, Consent, say},
        terms::{self, given},
    },
    todos::{
        self, ClaimOptions, Claimed, Closed, Next, PayloadOptions, Report, Search, ShownState,
        manage::Action,
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List todos, newest first
    List(List),
    /// Show a todo with its payload and attempts
    Get {
        id: String,
        /// Look as the operator, at this endpoint
        #[arg(long, value_name = "REF")]
        endpoint: Option<String>,
        #[command(flatten)]
        payload: PayloadFlags,
        #[command(flatten)]
        agent: AgentFlags,
    },
    /// Claim the next ready todo; exits 3 if there is none
    Next {
        /// Only this queue
        #[arg(short, long)]
        queue: Option<String>,
        /// Wait this long for one
        #[arg(long, value_name = "DURATION", value_parser = terms::span)]
        wait: Option<Span>,
        #[command(flatten)]
        claim: ClaimFlags,
    },
    /// Claim one todo
    Claim {
        id: String,
        #[command(flatten)]
        claim: ClaimFlags,
    },
    /// Renew a lease
    Heartbeat {
        id: String,
        /// The new length [default: the claim's]
        #[arg(long, value_name = "DURATION", value_parser = terms::span)]
        lease_ttl: Option<Span>,
        /// From the claim
        #[arg(long, value_name = "TOKEN")]
        lease_token: Option<Secret>,
        #[command(flatten)]
        agent: AgentFlags,
    },
    /// Mark a claimed todo as done
    Complete {
        id: String,
        /// JSON, @FILE or @-, up to 64 KiB
        #[arg(long, value_name = "JSON")]
        result: Option<String>,
        #[command(flatten)]
        next: NextFlags,
        #[command(flatten)]
        report: ReportFlags,
    },
    /// Fail a claimed todo, to be retried later
    Fail {
        id: String,
        /// JSON, @FILE or @-, up to 64 KiB
        #[arg(long, value_name = "JSON")]
        result: Option<String>,
        #[command(flatten)]
        report: ReportFlags,
    },
    /// Hand a claimed todo back without spending an attempt
    Release {
        #[arg(required_unless_present = "claimed")]
        id: Option<String>,
        /// Act as the operator, on this endpoint: end the lease, whoever holds it
        #[arg(long, value_name = "REF", conflicts_with_all = ["lease_token", "summary", "artifact"])]
        endpoint: Option<String>,
        /// In place of an id, every todo of the endpoint that is under a lease
        #[arg(long, requires = "endpoint", conflicts_with = "id")]
        claimed: bool,
        /// With --claimed, only this queue
        #[arg(short, long, conflicts_with = "id")]
        queue: Option<String>,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        report: ReportFlags,
    },
}

#[derive(clap::Args)]
pub struct List {
    /// Look as the operator, at this endpoint
    #[arg(long, value_name = "REF")]
    endpoint: Option<String>,
    /// Only this queue
    #[arg(short, long)]
    queue: Option<String>,
    /// Only this state
    #[arg(long, ignore_case = true)]
    state: Option<ShownState>,
    /// Only dead letters
    #[arg(long, requires = "endpoint")]
    dead: bool,
    /// Only titles or ids that hold this text
    #[arg(long, value_name = "TEXT", requires = "endpoint")]
    search: Option<String>,
    /// At most this many, up to 200 [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<i64>,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
    /// Also show these payload paths, such as issue.number
    #[arg(long, value_name = "PATHS")]
    fields: Vec<String>,
    #[command(flatten)]
    agent: AgentFlags,
}

#[derive(clap::Args)]
pub struct PayloadFlags {
    /// Only these payload paths, such as issue.title,commits[].id
    #[arg(long, value_name = "PATHS")]
    fields: Vec<String>,
    /// How much of the payload to show [default: the endpoint's setting]
    #[arg(long, ignore_case = true)]
    view: Option<View>,
}

#[derive(clap::Args)]
pub struct ClaimFlags {
    /// The lease's length [default: the endpoint's]
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    lease_ttl: Option<Span>,
    /// Refuse later calls that lack the lease token
    #[arg(long)]
    fence: bool,
    /// A name for this worker, shown in the todo's attempts
    #[arg(long, value_name = "NAME")]
    claimant: Option<String>,
    /// Also get a todo token, which can work this todo only
    #[arg(long)]
    delegate: bool,
    #[command(flatten)]
    payload: PayloadFlags,
    #[command(flatten)]
    agent: AgentFlags,
}

#[derive(clap::Args)]
pub struct ReportFlags {
    /// From the claim
    #[arg(long, value_name = "TOKEN")]
    lease_token: Option<Secret>,
    /// What happened
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
    /// An https:// or mcp:// link to the work
    #[arg(long, value_name = "URL")]
    artifact: Option<String>,
    #[command(flatten)]
    agent: AgentFlags,
}

#[derive(clap::Args)]
pub struct NextFlags {
    /// Hand the work on to this endpoint
    #[arg(long, value_name = "REF", requires = "next_title")]
    next_to: Option<String>,
    /// The title of the todo made there
    #[arg(
        long,
        value_name = "TITLE",
        requires = "next_to",
        allow_hyphen_values = true
    )]
    next_title: Option<String>,
    /// Its queue [default: that endpoint's first]
    #[arg(long, value_name = "QUEUE", requires = "next_to")]
    next_queue: Option<String>,
    /// Its payload: JSON, @FILE or @-
    #[arg(long, value_name = "JSON", requires = "next_to")]
    next_payload: Option<String>,
}

impl PayloadFlags {
    fn options(&self) -> PayloadOptions {
        PayloadOptions {
            payload_fields: given(self.fields.clone()),
            payload_view: self.view,
        }
    }
}

impl ClaimFlags {
    fn options(&self) -> ClaimOptions {
        ClaimOptions {
            lease_ttl_seconds: self.lease_ttl.map(|span| span.0),
            require_fence: self.fence.then_some(true),
            claimant: self.claimant.clone(),
            delegate: self.delegate.then_some(true),
            payload: self.payload.options(),
        }
    }
}

impl ReportFlags {
    fn report(&self, id: String) -> Report {
        let Self {
            lease_token,
            summary,
            artifact,
            ..
        } = self;
        Report {
            id: id.into(),
            summary: summary.clone(),
            artifact: artifact.clone(),
            lease_token: lease_token.clone(),
        }
    }
}

async fn call<T: DeserializeOwned>(
    global: Global,
    agent: &AgentFlags,
    verb: Verb,
    arguments: &impl Serialize,
) -> Outcome<Answer<T>> {
    Answer::of(agent.connect()?.call(verb, arguments).await?, global)
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::List(list) => list.run(global).await,
            Self::Get {
                id,
                endpoint,
                payload,
                agent,
            } => match endpoint {
                Some(endpoint) => manage::get(
                    &Api::connect(global).await?,
                    &endpoint,
                    &id,
                    &payload.options(),
                )
                .await?
                .show(show::detail),
                None => {
                    let get = todos::GetTodo {
                        id: id.into(),
                        attempts_limit: None,
                        payload: payload.options(),
                    };
                    call(global, &agent, Verb::GetTodo, &get)
                        .await?
                        .show(show::detail)
                }
            },
            Self::Next { queue, wait, claim } => {
                next(global, queue, wait.unwrap_or(Span(0)), claim).await
            }
            Self::Claim { id, claim } => {
                let claimed = call(
                    global,
                    &claim.agent,
                    Verb::Claim,
                    &todos::Claim {
                        id: id.into(),
                        options: claim.options(),
                    },
                )
                .await?;
                claimed.show(|claimed: &Claimed| show::claimed(&claimed.todo, &claimed.lease))
            }
            Self::Heartbeat {
                id,
                lease_ttl,
                lease_token,
                agent,
            } => {
                let renew = todos::Heartbeat {
                    id: id.into(),
                    lease_ttl_seconds: lease_ttl.map(|span| span.0),
                    lease_token,
                };
                call(global, &agent, Verb::Heartbeat, &renew)
                    .await?
                    .show(closed)
            }
            Self::Complete {
                id,
                result,
                next,
                report,
            } => {
                let (queue, payload) = (
                    next.next_queue,
                    json_flag("--next-payload", next.next_payload)?,
                );
                let next = next
                    .next_to
                    .zip(next.next_title)
                    .map(|(to, title)| todos::Handoff {
                        to,
                        queue,
                        title,
                        payload,
                    });
                let outcome = todos::Fail {
                    report: report.report(id),
                    result: json_flag("--result", result)?,
                };
                call(
                    global,
                    &report.agent,
                    Verb::Complete,
                    &todos::Complete { outcome, next },
                )
                .await?
                .show(closed)
            }
            Self::Fail { id, result, report } => {
                let fail = todos::Fail {
                    report: report.report(id),
                    result: json_flag("--result", result)?,
                };
                call(global, &report.agent, Verb::Fail, &fail)
                    .await?
                    .show(closed)
            }
            Self::Release {
                id,
                endpoint: Some(endpoint),
                queue,
                consent,
                ..
            } => {
                Selection::leases(id, endpoint, queue, consent)
                    .run(global, Action::Release)
                    .await
            }
            Self::Release { id, report, .. } => call(
                global,
                &report.agent,
                Verb::Release,
                &report.report(id.unwrap_or_default()),
            )
            .await?
            .show(closed),
        }
    }
}

fn closed(Closed { row, next_id }: &Closed) {
    say!(
        "{} is {}.{}",
        row.id,
        show::state(row),
        out::or_blank(next_id.as_ref().map(|id| format!(" Handed on as {id}.")))
    );
}

impl List {
    async fn run(self, global: Global) -> Outcome {
        let Self {
            endpoint,
            queue,
            state,
            dead,
            search,
            limit,
            cursor,
            fields,
            agent,
        } = self;
        let list = todos::ListTodos {
            queue,
            state,
            limit,
            cursor,
            payload_fields: given(fields),
        };
        let page = match endpoint {
            Some(endpoint) => {
                let search = Search {
                    list,
                    dead: dead.then_some(true),
                    q: search,
                };
                Api::connect(global)
                    .await?
                    .get(&["endpoints", &endpoint, "todos"], &search)
                    .await?
            }
            None => call(global, &agent, Verb::ListTodos, &list).await?,
        };
        page.show(show::page)
    }
}

/// The server waits 50 s at most, so a longer wait is several.
async fn next(global: Global, queue: Option<String>, wait: Span, claim: ClaimFlags) -> Outcome {
    let (agent, deadline) = (claim.agent.connect()?, Instant::now() + wait.duration());
    let left = || (deadline - Instant::now()).as_secs_f64().round() as i64;
    let next = loop {
        let request = todos::ClaimNext {
            queue: queue.clone(),
            wait_seconds: Some(left()),
            options: claim.options(),
        };
        let next: Answer<Next> = Answer::of(agent.call(Verb::ClaimNext, &request).await?, global)?;
        if !next.value.empty || left() == 0 {
            break next;
        }
    };
    next.show(|next| match (&next.todo, &next.lease) {
        (Some(todo), Some(lease)) => show::claimed(todo, lease),
        _ => say!(
            "No todo is ready{}.",
            out::or_blank(next.reason.map(|reason| format!(" ({reason})")))
        ),
    })?;
    if next.value.empty {
        Err(Failure::NoTodo)
    } else {
        Ok(())
    }
}
