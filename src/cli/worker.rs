//! The flags of `work` and `bridge`, which [`crate::runner`] carries out.

use std::{ffi::OsString, thread, time::Duration};

use clap::{Args, Subcommand};

use super::{
    agent::AgentFlags,
    db,
    failure::{Failure, Outcome},
    out, terms,
};
use crate::{
    access::View,
    base::Span,
    client::variable,
    node::Settings,
    runner::{self, Connection, Console, Mode, Options, Progress, Writers, reaper},
    todos::{ClaimOptions, PayloadOptions},
};

const WORK_HELP: &str = "COMMAND gets the claim as JSON on standard input, and \
    SWITCHBOARD_TODO_ID, SWITCHBOARD_MCP_URL, SWITCHBOARD_ENDPOINT_TOKEN (good for this todo \
    only) and SWITCHBOARD_MCP_CONFIG in its environment. Its exit code decides: 0 completes the \
    todo, 75 releases it, any other fails it.";

/// How long a runner that has finished waits for someone to read its last output.
const LAST_OUTPUT_TIME: Duration = Duration::from_secs(2);

#[derive(Subcommand)]
pub enum Command {
    /// Run a program for each todo, with a credential for that todo alone
    #[command(after_help = WORK_HELP)]
    Work(Box<WorkFlags>),
    /// Serve an endpoint over stdio, doorbell included, for MCP clients that start their servers
    Bridge(Box<AgentFlags>),
    #[command(name = reaper::SUBCOMMAND, alias = reaper::FORMER_SUBCOMMAND, hide = true)]
    Reaper {
        program: OsString,
        arguments: Vec<OsString>,
    },
}

#[derive(Args)]
pub struct WorkFlags {
    /// The program and its arguments, run without a shell
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    /// Only this queue
    #[arg(short, long)]
    queue: Option<String>,
    /// Todos worked at the same time
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1,
        value_parser = clap::value_parser!(u16).range(1..=128)
    )]
    concurrency: u16,
    /// End a command that runs longer, and fail its todo
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = positive_span)]
    timeout: Span,
    /// Work one todo; exits 3 if none is ready
    #[arg(long, conflicts_with = "drain")]
    once: bool,
    /// Stop when no todo is ready
    #[arg(long)]
    drain: bool,
    /// How long a todo stays claimed after the last heartbeat [default: the endpoint's]
    #[arg(long, value_name = "DURATION", value_parser = positive_span)]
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

fn positive_span(text: &str) -> Result<Span, String> {
    let span = terms::span(text)?;
    if span.0 <= 0 {
        return Err("write 1s or more".into());
    }
    Ok(span)
}

impl Command {
    pub async fn run(self) -> Outcome {
        match self {
            Self::Work(flags) => with_console(async |console| work(*flags, console).await).await,
            Self::Bridge(flags) => {
                with_console(async |console| bridge(*flags, console).await).await
            }
            Self::Reaper { program, arguments } => Ok(reaper::run(&program, &arguments).await?),
        }
    }
}

async fn work(flags: WorkFlags, console: Console) -> Outcome {
    let mode = if flags.once {
        Mode::Once
    } else if flags.drain {
        Mode::Drain
    } else {
        Mode::Service
    };
    let options = Options {
        command: flags.command,
        queue: flags.queue,
        mode,
        concurrency: flags.concurrency,
        timeout: flags.timeout,
        claim: ClaimOptions {
            lease_ttl_seconds: flags.lease_ttl.map(|span| span.0),
            claimant: flags.claimant,
            payload: PayloadOptions {
                payload_fields: terms::given(flags.fields),
                payload_view: flags.view,
            },
            ..ClaimOptions::default()
        },
        server_secrets: server_secrets(),
    };
    let connection = connect(flags.endpoint, console.clone())?;
    match runner::work(options, connection, console).await? {
        Progress::Done => Ok(()),
        Progress::NoTodo => Err(Failure::NoTodo),
    }
}

async fn bridge(flags: AgentFlags, console: Console) -> Outcome {
    let connection = connect(flags, console)?;
    Ok(runner::bridge(connection).await?)
}

fn connect(flags: AgentFlags, console: Console) -> Outcome<Connection> {
    let client = flags.connect()?;
    let key_source = Box::new(move || flags.reconnect());
    Ok(Connection::new(client, key_source, console))
}

/// The values of the variables that `serve` and `db` hide in their help.
fn server_secrets() -> Vec<String> {
    let serve = Settings::augment_args(clap::Command::new("serve"));
    let db = db::Command::augment_subcommands(clap::Command::new("db"));
    let mut secrets = Vec::new();
    for command in db.get_subcommands().chain([&serve]) {
        for setting in command.get_arguments() {
            if setting.is_hide_env_values_set()
                && let Some(name) = setting.get_env()
            {
                secrets.extend(variable(&name.to_string_lossy()));
            }
        }
    }
    secrets
}

async fn with_console(run: impl AsyncFnOnce(Console) -> Outcome) -> Outcome {
    let (console, writers) = Console::open(out::write_stdout, out::write_stderr);
    let outcome = run(console).await;
    finish_output(writers, &outcome);
    outcome
}

/// Waits for the last output to be written. If nobody reads it, the process exits all the same,
/// because `work` has taken over SIGTERM and nothing else would end it.
fn finish_output(writers: Writers, outcome: &Outcome) {
    let exit_code = outcome.as_ref().map_or_else(Failure::exit_code, |()| 0);
    thread::spawn(move || {
        thread::sleep(LAST_OUTPUT_TIME);
        std::process::exit(exit_code.into());
    });
    writers.finish();
}
