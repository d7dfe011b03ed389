//! The tree of commands.

use clap::{CommandFactory, Parser, Subcommand};

use super::{
    action,
    api::Api,
    connection, db, endpoint, event,
    failure::{EXIT_CODES, Outcome},
    fleet, fleet_file,
    global::Global,
    hook, info, login, member, out, schedule, serve, story, todo, token, usage, webhook, worker,
};
use crate::node::Settings;

/// Webhooks in, durable todos out, for AI agents that each hold a narrow credential.
#[derive(Parser)]
#[command(name = "switchboard", version, after_help = EXIT_CODES, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the server
    Serve(Box<Settings>),
    #[command(flatten)]
    FleetFile(fleet_file::Command),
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
    /// Tell all that happened about one issue or pull request, and why
    Story(story::Flags),
    /// Sum the model tokens that runs have used
    Usage(usage::Flags),
    /// Connect senders, and say whom to trust and where their deliveries go
    #[command(subcommand)]
    Webhook(Box<webhook::Command>),
    /// Connect to GitHub or Gitea, so that agents can act there with no token of their own
    #[command(subcommand)]
    Connection(connection::Command),
    /// List, release and discard held deliveries
    #[command(subcommand)]
    Quarantine(webhook::quarantine::Command),
    /// See where deliveries went and why, and replay them
    #[command(subcommand)]
    Event(event::Command),
    /// Have todos made at set times
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// Read, approve, reject and retry what agents do on a forge
    #[command(subcommand)]
    Action(action::Command),
    /// Have a URL called when an endpoint has work or trouble
    #[command(subcommand)]
    Hook(hook::Command),
    #[command(flatten)]
    Login(login::Command),
    /// Share this fleet with people, each as a viewer, maintainer or admin
    #[command(subcommand)]
    Member(member::Command),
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

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        match self {
            Self::Serve(settings) => serve::run(*settings).await,
            Self::FleetFile(command) => command.run(global).await,
            Self::Endpoint(command) => command.run(global).await,
            Self::Todo(command) => command.run(global).await,
            Self::Worker(command) => command.run().await,
            Self::Fleet(command) => command.run(global).await,
            Self::Story(flags) => flags.run(global).await,
            Self::Usage(flags) => flags.run(global).await,
            Self::Webhook(command) => command.run(global).await,
            Self::Connection(command) => command.run(global).await,
            Self::Quarantine(command) => command.run(&Api::connect(global).await?).await,
            Self::Event(command) => command.run(Api::connect(global).await?).await,
            Self::Schedule(command) => command.run(global).await,
            Self::Action(command) => command.run(global).await,
            Self::Hook(command) => command.run(global).await,
            Self::Login(command) => command.run(global).await,
            Self::Member(command) => command.run(global).await,
            Self::Token(command) => command.run(global).await,
            Self::Db(command) => command.run(global).await,
            Self::Info(command) => command.run(global).await,
            Self::Completions { shell } => {
                print_completions(shell);
                Ok(())
            }
        }
    }
}

fn print_completions(shell: clap_complete::Shell) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "switchboard", &mut script);
    out::print(&String::from_utf8_lossy(&script));
}
