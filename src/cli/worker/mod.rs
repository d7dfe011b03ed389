//! The long-running commands on an agent's side: `work` and `bridge`.
//!
//! ```text
//! work ──socket──▶ keeper ──▶ COMMAND ──▶ whatever that starts
//! endpoint key         └─────── one session, one todo token ──────┘
//! ```

mod attempt;
mod bridge;
mod child;
mod environment;
mod keeper;
mod link;
mod output;
mod pace;
mod work;

use std::ffi::OsString;

use super::{Global, Outcome, agent::AgentFlags};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a program for each todo, with a credential for that todo alone
    #[command(after_help = work::HELP)]
    Work(Box<work::Flags>),
    /// Serve an endpoint over stdio, doorbell included, for MCP clients that start their servers
    Bridge(Box<AgentFlags>),
    #[command(name = keeper::COMMAND, hide = true)]
    Keeper {
        program: OsString,
        arguments: Vec<OsString>,
    },
}

impl Command {
    pub async fn run(self, _: Global) -> Outcome {
        match self {
            Self::Work(flags) => work::run(*flags).await,
            Self::Bridge(endpoint) => bridge::run(*endpoint).await,
            Self::Keeper { program, arguments } => keeper::run(&program, &arguments).await,
        }
    }
}

/// JSON on one line. A line break in JSON can only be white space.
fn json_line(json: &str) -> String {
    json.replace(['\n', '\r'], " ") + "\n"
}
