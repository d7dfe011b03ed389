//! Commands that only tell.

use serde_json::json;

use super::{
    Global, Outcome,
    api::Api,
    out::{self, say},
};
use crate::{
    access::{self, EndpointState},
    base::{json::Nothing, text::count},
    endpoints::{Agent, EndpointRow},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// The agents that endpoints were vended to
    #[command(subcommand)]
    Agent(AgentCommand),
    /// List every verb, the presets and the default grant
    Verbs,
    /// Show which server and login operator commands use
    Status,
    /// Print the version
    Version,
}

#[derive(clap::Subcommand)]
pub enum AgentCommand {
    /// List agents
    List,
}

impl Command {
    pub async fn run(self, global: Global) -> Outcome {
        let version = env!("CARGO_PKG_VERSION");
        match self {
            Self::Agent(AgentCommand::List) => Api::connect(global)
                .await?
                .get(&["agents"], &Nothing {})
                .await?
                .show(|agents: &Vec<Agent>| {
                    let rows = agents.iter().map(|agent| {
                        [
                            agent.id.to_string(),
                            agent.name.clone(),
                            agent.description.clone(),
                        ]
                    });
                    out::table(
                        ["ID", "NAME", "DESCRIPTION"],
                        rows,
                        "No agents yet. Make one with `switchboard endpoint vend NAME`.",
                    );
                })?,
            Self::Verbs if global.json => out::json(&access::catalogue()),
            Self::Verbs => verbs(),
            Self::Status => status(Api::connect(global).await?).await?,
            Self::Version if global.json => out::json(&json!({"version": version})),
            Self::Version => say!("switchboard {version}"),
        }
        Ok(())
    }
}

fn verbs() {
    let catalogue = access::catalogue();
    let row = |verb: &_| {
        let access::Listed {
            name,
            family,
            summary,
        } = verb;
        [
            name.to_string(),
            family.to_string(),
            if catalogue.default.has(*name) {
                "yes"
            } else {
                ""
            }
            .into(),
            summary.to_string(),
        ]
    };
    out::table(
        ["VERB", "FAMILY", "DEFAULT", "ALLOWS"],
        catalogue.verbs.iter().map(row),
        "",
    );
    let presets = access::Grant::presets().map(|(name, grant)| format!("{name} ({})", grant.len()));
    say!(
        "\nPresets: {}. Notify-hook verbs are in none: grant them by name.",
        presets.join(", ")
    );
}

async fn status(api: Api) -> Outcome {
    let (server, login) = (&api.login.base_url, &api.login.source);
    if !api.global.json {
        out::facts([("Server", server.clone()), ("Login", login.clone())]);
    }
    let endpoints = api
        .get::<Vec<EndpointRow>>(&["endpoints"], &Nothing {})
        .await?;
    let active = endpoints
        .value
        .iter()
        .filter(|endpoint| endpoint.state == EndpointState::Active)
        .count();
    match api.global.json {
        true => out::json(&json!({"base_url": server, "login": login, "active_endpoints": active})),
        false => say!("The login works: {}.", count(active, "active endpoint")),
    }
    Ok(())
}
