//! The `todo` commands that work a todo with an endpoint's own key.

use tokio::time::Instant;

use super::{
    json_flag,
    manage::Selection,
    read::{PayloadFlags, call},
    show,
};
use crate::{
    access::Verb,
    base::{Secret, Span},
    cli::{Failure, Global, Outcome, agent::AgentFlags, answer::Answer, out::Consent, terms},
    todos::{
        Claim, ClaimNext, ClaimOptions, Claimed, Complete, Fail, Handoff, Heartbeat, Next, Release,
        Report, manage::Action,
    },
};

#[derive(clap::Args)]
struct LeaseFlags {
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

impl LeaseFlags {
    fn options(&self) -> ClaimOptions {
        ClaimOptions {
            lease_ttl_seconds: self.lease_ttl.map(|span| span.0),
            require_fence: Some(self.fence),
            claimant: self.claimant.clone(),
            delegate: Some(self.delegate),
            payload: self.payload.options(),
        }
    }
}

#[derive(clap::Args)]
pub struct NextFlags {
    /// Only this queue
    #[arg(short, long)]
    queue: Option<String>,
    /// Wait this long for one
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    wait: Option<Span>,
    #[command(flatten)]
    lease: LeaseFlags,
}

impl NextFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let agent = self.lease.agent.connect()?;
        let deadline = Instant::now() + self.wait.unwrap_or(Span(0)).duration();
        let seconds_left = || (deadline - Instant::now()).as_secs_f64().round() as i64;
        // The server waits 50 s at most, so a longer wait takes several calls.
        let answer = loop {
            let request = ClaimNext {
                queue: self.queue.clone(),
                wait_seconds: Some(seconds_left()),
                options: self.lease.options(),
            };
            let text = agent.call_as(Verb::ClaimNext, &request).await?;
            let answer = Answer::<Next>::parse(text, global)?;
            if !answer.value.empty || seconds_left() == 0 {
                break answer;
            }
        };
        answer.show(|next| show::next(next, answer.text()))?;
        if answer.value.empty {
            return Err(Failure::NoTodo);
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct ClaimFlags {
    id: String,
    #[command(flatten)]
    lease: LeaseFlags,
}

impl ClaimFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let claim = Claim {
            id: self.id.into(),
            options: self.lease.options(),
        };
        let answer = call::<Claimed>(global, &self.lease.agent, Verb::Claim, &claim).await?;
        answer.show(|claimed| show::claimed(&claimed.todo, &claimed.lease, answer.text()))
    }
}

#[derive(clap::Args)]
pub struct HeartbeatFlags {
    id: String,
    /// The new length [default: the claim's]
    #[arg(long, value_name = "DURATION", value_parser = terms::span)]
    lease_ttl: Option<Span>,
    /// From the claim
    #[arg(long, value_name = "TOKEN")]
    lease_token: Option<Secret>,
    #[command(flatten)]
    agent: AgentFlags,
}

impl HeartbeatFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let heartbeat = Heartbeat {
            id: self.id.into(),
            lease_ttl_seconds: self.lease_ttl.map(|span| span.0),
            lease_token: self.lease_token,
        };
        let answer = call(global, &self.agent, Verb::Heartbeat, &heartbeat).await?;
        answer.show(show::closed)
    }
}

#[derive(clap::Args)]
struct ReportFlags {
    /// From the claim
    #[arg(long, value_name = "TOKEN")]
    lease_token: Option<Secret>,
    /// What happened
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
    /// An https://, http:// or mcp:// link to the work
    #[arg(long, value_name = "URL")]
    artifact: Option<String>,
    #[command(flatten)]
    agent: AgentFlags,
}

impl ReportFlags {
    fn report(&self, id: String) -> Report {
        Report {
            id: id.into(),
            summary: self.summary.clone(),
            artifact: self.artifact.clone(),
            lease_token: self.lease_token.clone(),
        }
    }
}

#[derive(clap::Args)]
struct HandoffFlags {
    /// Hand the work on to this endpoint
    #[arg(long, value_name = "REF", requires = "next_title")]
    next_to: Option<String>,
    /// The title of the todo made there
    #[arg(long, value_name = "TITLE", requires = "next_to")]
    #[arg(allow_hyphen_values = true)]
    next_title: Option<String>,
    /// Its queue [default: that endpoint's first]
    #[arg(long, value_name = "QUEUE", requires = "next_to")]
    next_queue: Option<String>,
    /// Its payload: JSON, @FILE or @-
    #[arg(long, value_name = "JSON", requires = "next_to")]
    next_payload: Option<String>,
}

impl HandoffFlags {
    fn handoff(self) -> Outcome<Option<Handoff>> {
        let (Some(to), Some(title)) = (self.next_to, self.next_title) else {
            return Ok(None);
        };
        Ok(Some(Handoff {
            to,
            queue: self.next_queue,
            title,
            payload: json_flag::as_tree("--next-payload", self.next_payload)?,
        }))
    }
}

#[derive(clap::Args)]
pub struct CompleteFlags {
    id: String,
    /// JSON, @FILE or @-, up to 64 KiB
    #[arg(long, value_name = "JSON")]
    result: Option<String>,
    #[command(flatten)]
    handoff: HandoffFlags,
    #[command(flatten)]
    report: ReportFlags,
}

impl CompleteFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let complete = Complete {
            report: self.report.report(self.id),
            result: json_flag::as_tree("--result", self.result)?,
            next: self.handoff.handoff()?,
        };
        let answer = call(global, &self.report.agent, Verb::Complete, &complete).await?;
        answer.show(show::closed)
    }
}

#[derive(clap::Args)]
pub struct FailFlags {
    id: String,
    /// JSON, @FILE or @-, up to 64 KiB
    #[arg(long, value_name = "JSON")]
    result: Option<String>,
    /// Make it a dead letter at once
    #[arg(long)]
    no_retry: bool,
    #[command(flatten)]
    report: ReportFlags,
}

impl FailFlags {
    pub async fn run(self, global: Global) -> Outcome {
        let fail = Fail {
            report: self.report.report(self.id),
            result: json_flag::as_tree("--result", self.result)?,
            retry: if self.no_retry { Some(false) } else { None },
        };
        let answer = call(global, &self.report.agent, Verb::Fail, &fail).await?;
        answer.show(show::closed)
    }
}

#[derive(clap::Args)]
pub struct ReleaseFlags {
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
    /// Not ready again for this long, at most 1d
    #[arg(long, value_name = "DURATION", value_parser = terms::span, conflicts_with = "endpoint")]
    delay: Option<Span>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    report: ReportFlags,
}

impl ReleaseFlags {
    pub async fn run(self, global: Global) -> Outcome {
        if let Some(endpoint) = self.endpoint {
            let selection = Selection::leases(self.id, endpoint, self.queue, self.consent);
            return selection.run(global, Action::Release).await;
        }
        let release = Release {
            report: self.report.report(self.id.unwrap_or_default()),
            delay_seconds: self.delay.map(|delay| delay.0),
        };
        let answer = call(global, &self.report.agent, Verb::Release, &release).await?;
        answer.show(show::closed)
    }
}
