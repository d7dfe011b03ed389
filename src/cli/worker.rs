//! The flags of `work` and `bridge`, which [`crate::runner`] carries out.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use clap::{Args, Subcommand};

use super::{
    agent::AgentFlags,
    db,
    failure::{Failure, Outcome},
    input::read_text,
    out,
};
use crate::{
    base::{Error, files},
    client::variable,
    node::Settings,
    runner::{
        self, Connection, Console, LONGEST_PROMPT, Progress, Secrets, Writers, reaper,
        sandbox::reapers,
    },
    work_options::WorkOptions,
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
    #[command(name = reapers::OUTER_SUBCOMMAND, hide = true)]
    OuterReaper {
        folder: PathBuf,
        bwrap: OsString,
        arguments: Vec<OsString>,
    },
    #[command(name = reapers::INNER_SUBCOMMAND, hide = true)]
    InnerReaper {
        program: OsString,
        arguments: Vec<OsString>,
    },
}

#[derive(Args)]
pub struct WorkFlags {
    #[command(flatten)]
    options: WorkOptions,
    /// Refuse any mount that would show this file
    #[arg(long, value_name = "PATH", help_heading = "Sandbox")]
    secret_file: Vec<PathBuf>,
    /// Never pass on this variable, or another that holds its value
    #[arg(long, value_name = "NAME", help_heading = "Sandbox")]
    secret_env: Vec<String>,
    #[command(flatten)]
    endpoint: AgentFlags,
}

impl Command {
    pub async fn run(self) -> Outcome {
        match self {
            Self::Work(flags) => with_console(async |console| work(*flags, console).await).await,
            Self::Bridge(flags) => {
                with_console(async |console| bridge(*flags, console).await).await
            }
            Self::Reaper { program, arguments } => Ok(reaper::run(&program, &arguments).await?),
            Self::OuterReaper {
                folder,
                bwrap,
                arguments,
            } => Ok(reapers::run_outer(&folder, &bwrap, &arguments).await?),
            Self::InnerReaper { program, arguments } => {
                Ok(reapers::run_inner(&program, &arguments).await?)
            }
        }
    }
}

async fn work(flags: WorkFlags, console: Console) -> Outcome {
    let options = flags.options;
    runner::check_options(&options).map_err(as_mistake_in_flag)?;
    // This comes first, since nothing else that the user could mend would help.
    runner::check_system(&options, std::env::consts::OS)?;
    let prompt = options
        .prompt_file
        .as_deref()
        .map(read_prompt)
        .transpose()?;
    let mut secrets = Secrets {
        files: flags.secret_file,
        variables: flags.secret_env,
        values: server_secrets(),
    };
    secrets.files.extend(flags.endpoint.env_file.clone());
    let connection = connect(flags.endpoint, console.clone())?;
    match runner::work(options, prompt, secrets, connection, console).await? {
        Progress::Done => Ok(()),
        Progress::NoTodo => Err(Failure::NoTodo),
    }
}

/// An option's name is its flag's, with `_` for `-`.
fn as_mistake_in_flag(mut error: Error) -> Failure {
    error.field = error
        .field
        .map(|field| format!("--{}", field.replace('_', "-")));
    Failure::usage(error)
}

fn read_prompt(path: &Path) -> Outcome<String> {
    let prompt = read_text(path)?.replace("\r\n", "\n");
    let fault = if prompt.trim().is_empty() {
        "it is empty; write there what the agent is to do"
    } else if prompt.len() > LONGEST_PROMPT {
        "it is over 100 KiB; move the details to files that the agent can read"
    } else if prompt.contains('\0') {
        "it is not text; save it as UTF-8"
    } else {
        return Ok(prompt);
    };
    Err(files::failure("use the prompt file", path, fault).into())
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

pub(super) async fn with_console(run: impl AsyncFnOnce(Console) -> Outcome) -> Outcome {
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
