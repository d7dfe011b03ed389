//! The command line. Apart from `serve` and `db` it is a client, with the server's own request and result types.

mod agent;
mod api;
mod db;
mod endpoint;
mod env_file;
mod event;
mod failure;
mod fleet;
mod hook;
mod info;
mod input;
mod login;
mod out;
mod pretty;
mod terms;
mod todo;
mod token;
mod webhook;
mod worker;

use std::{process::ExitCode, time::Duration};

use api::Api;
use clap::{CommandFactory, Parser, Subcommand};
use failure::{Failure, Outcome};
use out::say;

use crate::{
    node::{LogFormat, Node, Settings},
    rules, server,
};

const EXIT_CODES: &str =
    "Exit codes: 0 done, 1 refused, 2 usage, 3 no todo to claim, 4 server unreachable.";

/// Webhooks in, durable todos out, for AI agents that each hold a narrow credential.
#[derive(Parser)]
#[command(name = "switchboard", version, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Debug, Clone, Copy, clap::Args)]
#[command(next_display_order = 900)]
pub struct Global {
    /// Print the server's answer as JSON, alone
    #[arg(long, global = true)]
    pub json: bool,
    /// Use the local login, whatever else is set
    #[arg(long, global = true)]
    pub local: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(Box<Settings>),
    /// Vend, inspect, narrow and revoke endpoints
    #[command(subcommand)]
    Endpoint(Box<endpoint::Command>),
    /// Push, inspect and work todos
    #[command(subcommand)]
    Todo(Box<todo::Command>),
    #[command(flatten)]
    Worker(worker::Command),
    #[command(flatten)]
    Fleet(fleet::Command),
    /// Connect senders, and say whom to trust and where their deliveries go
    #[command(subcommand)]
    Webhook(Box<webhook::Command>),
    /// List, release and discard held deliveries
    #[command(subcommand)]
    Quarantine(webhook::quarantine::Command),
    /// See where deliveries went and why, and replay them
    #[command(subcommand)]
    Event(event::Command),
    /// Have a URL called when an endpoint has work or trouble
    #[command(subcommand)]
    Hook(hook::Command),
    #[command(flatten)]
    Login(login::Command),
    /// Make, list and end operator tokens, for scripts
    #[command(subcommand)]
    Token(token::Command),
    /// Back up the database, or move it to another
    #[command(subcommand)]
    Db(db::Command),
    #[command(flatten)]
    Info(info::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the `switchboard` command with this process's arguments.
pub fn main() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == "rule-worker")
    {
        return rules::worker_main();
    }
    let Cli { command, global } = failure::parse_arguments();
    let mut runtime = match command {
        Command::Serve(_) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let outcome = runtime
        .enable_all()
        .build()
        .map_err(Failure::refused)
        .and_then(|runtime| {
            let outcome = runtime.block_on(run(command, global));
            runtime.shutdown_timeout(Duration::from_millis(100));
            outcome
        });
    outcome.map_or_else(|failure| failure.report(global), |()| ExitCode::SUCCESS)
}

async fn run(command: Command, global: Global) -> Outcome {
    match command {
        Command::Serve(settings) => Ok(server::serve(*settings, greet).await?),
        Command::Endpoint(command) => command.run(global).await,
        Command::Todo(command) => command.run(global).await,
        Command::Worker(command) => command.run(global).await,
        Command::Fleet(command) => command.run(global).await,
        Command::Webhook(command) => command.run(global).await,
        Command::Quarantine(command) => command.run(&Api::connect(global).await?).await,
        Command::Event(command) => command.run(Api::connect(global).await?).await,
        Command::Hook(command) => command.run(global).await,
        Command::Login(command) => command.run(global).await,
        Command::Token(command) => command.run(global).await,
        Command::Db(command) => command.run(global).await,
        Command::Info(command) => command.run(global).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "switchboard", &mut script);
            say!("{}", String::from_utf8_lossy(&script));
            Ok(())
        }
    }
}

fn greet(node: Node) {
    if node.settings.log_format == LogFormat::Json {
        return tracing::info!(
            url = node.local_url(),
            version = env!("CARGO_PKG_VERSION"),
            "listening"
        );
    }
    say!("Switchboard is listening on {}", node.local_url());
    if node.settings.local_login {
        let program = std::env::args().next().unwrap_or_default();
        let folder = node.settings.data_dir.as_ref().map(|dir| {
            format!(
                "SWITCHBOARD_DATA_DIR={} ",
                out::shell_word(&dir.to_string_lossy())
            )
        });
        say!(
            "Next, in another terminal: {}{} endpoint vend my-agent",
            folder.unwrap_or_default(),
            out::shell_word(&program)
        );
    }
}
