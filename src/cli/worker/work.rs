//! `switchboard work`: holds the endpoint's key, claims todos, and runs a command for each.

use std::{cell::RefCell, ffi::OsString, pin::pin, time::Duration};

use futures_util::future::{join_all, select_all};
use serde_json::value::RawValue;
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::{Mutex, watch},
    time::{Instant, sleep_until, timeout},
};

use super::{
    attempt::{Attempt, Job},
    child::Program,
    link::Link,
    pace::Pace,
};
use crate::{
    access::{Grant, Verb, View},
    base::{Error, Span},
    cli::{Failure, Outcome, agent::AgentFlags, out, terms},
    todos::{self, ClaimNext, ClaimOptions, PayloadOptions},
};

pub const HELP: &str = "COMMAND gets the claim as JSON on standard input, and SWITCHBOARD_TODO_ID, \
    SWITCHBOARD_MCP_URL, SWITCHBOARD_ENDPOINT_TOKEN (good for this todo only) and SWITCHBOARD_MCP_CONFIG in its \
    environment. Its exit code decides: 0 completes the todo, 75 releases it, any other fails it.";

const NEEDED: [Verb; 5] = [
    Verb::ClaimNext,
    Verb::Complete,
    Verb::Fail,
    Verb::Release,
    Verb::Heartbeat,
];
const CLAIM_WAIT: Span = Span(25);
/// A claim that is under way when `work` stops may have taken a todo, and gets this long to say so.
const CLAIM_ANSWER_TIME: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Flags {
    /// The program and its arguments, run without a shell
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    /// Only this queue
    #[arg(short, long)]
    queue: Option<String>,
    /// Todos worked at the same time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=128))]
    concurrency: u16,
    /// End a command that runs longer, and fail its todo
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = some_time)]
    timeout: Span,
    /// Work one todo; exits 3 if none is ready
    #[arg(long, conflicts_with = "drain")]
    once: bool,
    /// Stop when no todo is ready
    #[arg(long)]
    drain: bool,
    /// How long a todo stays claimed after the last heartbeat [default: the endpoint's]
    #[arg(long, value_name = "DURATION", value_parser = some_time)]
    lease_ttl: Option<Span>,
    /// A name for this worker, shown in each todo's attempts
    #[arg(long, value_name = "NAME")]
    claimant: Option<String>,
    /// Pass on only these payload paths, such as issue.title,commits[].id
    #[arg(long, value_name = "PATHS")]
    fields: Vec<String>,
    /// How much of the payload to pass on [default: the endpoint's setting]
    #[arg(long, ignore_case = true)]
    view: Option<View>,
    #[command(flatten)]
    endpoint: AgentFlags,
}

fn some_time(text: &str) -> Result<Span, String> {
    terms::span(text).and_then(|span| {
        if span.0 > 0 {
            Ok(span)
        } else {
            Err("write 1s or more".into())
        }
    })
}

pub struct Supervisor {
    pub link: Link,
    pub verbs: Grant,
    pub program: Program,
    pub timeout: Span,
    once: bool,
    wait: Span,
    request: ClaimNext,
    pace: RefCell<Pace>,
    /// Held by the one slot that is claiming.
    claiming: Mutex<()>,
    stop_children: watch::Sender<bool>,
    stop_claims: watch::Sender<bool>,
}

pub async fn run(flags: Flags) -> Outcome {
    let Flags {
        command,
        queue,
        concurrency,
        timeout,
        once,
        drain,
        lease_ttl,
        claimant,
        fields,
        view,
        endpoint,
    } = flags;
    // Children run as the same user, who could otherwise read the key in this process's memory and environment.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)
        .map_err(Failure::refused)?;
    let (link, mut signalled) = (Link::open(endpoint)?, pin!(stop_signal()?));
    let (slots, wait) = (
        if once { 1 } else { concurrency },
        if once || drain { Span(0) } else { CLAIM_WAIT },
    );
    let verbs = tokio::select! {
        verbs = check_grant(&link, wait.0 > 0) => verbs?,
        () = &mut signalled => return Ok(()),
    };
    if wait.0 > 0 {
        out::warn(&format!("Waiting for todos at {}", link.endpoint().url));
    }
    let options = ClaimOptions {
        lease_ttl_seconds: lease_ttl.map(|span| span.0),
        require_fence: None,
        claimant,
        delegate: Some(true),
        payload: PayloadOptions {
            payload_fields: terms::given(fields),
            payload_view: view,
        },
    };
    let work = Supervisor {
        link,
        verbs,
        program: Program::new(command, slots > 1),
        timeout,
        once,
        wait,
        request: ClaimNext {
            queue,
            wait_seconds: Some(wait.0),
            options,
        },
        pace: RefCell::default(),
        claiming: Mutex::new(()),
        stop_children: watch::Sender::new(false),
        stop_claims: watch::Sender::new(false),
    };
    let slots = join_all((0..slots).map(async |_| {
        let outcome = work.fill_slot().await;
        if outcome.is_err() {
            work.stop().await;
        }
        outcome
    }));
    let stop_on_signal = async {
        signalled.await;
        work.stop().await;
        std::future::pending().await
    };
    tokio::select! {
        outcomes = slots => outcomes.into_iter().collect(),
        never = stop_on_signal => never,
    }
}

fn stop_signal() -> Outcome<impl Future<Output = ()>> {
    let listen = |kind| signal(kind).map_err(Failure::refused);
    let mut signals = [
        listen(SignalKind::interrupt())?,
        listen(SignalKind::terminate())?,
    ];
    Ok(
        async move { drop(select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await) },
    )
}

/// A service may start before its server does. A single run reports a server that is away.
async fn check_grant(link: &Link, is_service: bool) -> Outcome<Grant> {
    let verbs = match link.endpoint().verbs().await {
        Err(failure @ Failure::Unreachable(_)) if !is_service => return Err(failure),
        Err(_) => {
            link.insist(Duration::ZERO, async |endpoint| endpoint.verbs().await)
                .await?
        }
        Ok(verbs) => verbs,
    };
    let missing = (Grant::from_iter(NEEDED) - verbs).names().join(",");
    if missing.is_empty() {
        return Ok(verbs);
    }
    let url = link.endpoint().url;
    let slug = url
        .path()
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    Err(Error::forbidden(format!(
        "work needs {missing}, which this credential lacks, so nothing was claimed; \
         the operator can mend that with `switchboard endpoint edit {slug} --add-verbs {missing}`"
    ))
    .into())
}

impl Supervisor {
    async fn fill_slot(&self) -> Outcome {
        while let Some(attempt) = self.next().await? {
            attempt.run().await?;
            if self.once {
                break;
            }
        }
        Ok(())
    }

    /// `None` when this slot's work is over.
    async fn next(&self) -> Outcome<Option<Attempt<'_>>> {
        let _turn = self.claiming.lock().await;
        let resumes_at = || self.pace.borrow().resumes_at(Instant::now());
        while !self.is_stopping() {
            if let Some(later) = resumes_at() {
                tokio::select! {
                    () = sleep_until(later) => continue,
                    () = raised(&self.stop_claims) => break,
                }
            }
            match self.claim().await?.map(|job| Attempt { work: self, job }) {
                Some(attempt) if resumes_at().is_some() => tokio::select! {
                    handed = attempt.hand_back("the worker is holding off") => handed?,
                    () = raised(&self.stop_claims) => return Ok(Some(attempt)),
                },
                Some(attempt) => return Ok(Some(attempt)),
                None if self.once && !self.is_stopping() => {
                    out::warn("No todo is ready.");
                    return Err(Failure::NoTodo);
                }
                None if self.wait.0 == 0 => break,
                None => {}
            }
        }
        Ok(None)
    }

    async fn claim(&self) -> Outcome<Option<Job>> {
        self.link.take_newest_key().await;
        let claim = self.link.insist(self.wait.duration(), async |endpoint| {
            endpoint.call_as(Verb::ClaimNext, &self.request).await
        });
        let mut claim = pin!(claim);
        let claimed: Box<RawValue> = tokio::select! {
            claimed = &mut claim => claimed?,
            () = raised(&self.stop_claims) => match timeout(CLAIM_ANSWER_TIME, claim).await {
                Ok(Ok(claimed)) => claimed,
                _ => return Ok(None),
            },
        };
        Job::of(&claimed).map_err(|_| {
            Failure::refused("the claim has an unknown shape; use the server's version of the CLI")
        })
    }

    pub fn pace(&self, outcome: todos::Outcome) {
        let wait = self.pace.borrow_mut().record(outcome, Instant::now());
        if let Some(wait) = wait.filter(|_| !self.once) {
            out::warn(&format!("Waiting {wait} before the next claim."));
        }
    }

    /// Claims stop first, or a waiting one would take what the children give back.
    pub async fn stop(&self) {
        self.stop_claims.send_replace(true);
        drop(self.claiming.lock().await);
        self.stop_children.send_replace(true);
    }

    pub fn is_stopping(&self) -> bool {
        *self.stop_claims.borrow()
    }

    pub async fn stopping(&self) {
        raised(&self.stop_children).await;
    }
}

async fn raised(flag: &watch::Sender<bool>) {
    let _ = flag.subscribe().wait_for(|raised| *raised).await;
}
