//! `endpoint list`.

use crate::{
    base::{Span, json::Nothing},
    cli::{
        Global, Outcome,
        api::Api,
        out::{self, say},
    },
    endpoints::EndpointRow,
};

#[derive(clap::Args)]
pub struct Flags {
    /// Also name each endpoint's verbs
    #[arg(short, long)]
    verbose: bool,
}

impl Flags {
    pub async fn run(self, global: Global) -> Outcome {
        Api::connect(global)
            .await?
            .get(&["endpoints"], &Nothing {})
            .await?
            .show(|endpoints: &Vec<EndpointRow>| {
                let header = [
                    "SLUG", "AGENT", "STATE", "QUEUES", "VERBS", "LEASE", "EXPIRES",
                ];
                out::table(
                    header,
                    endpoints.iter().map(row),
                    "No endpoints yet. Make one with `switchboard endpoint vend NAME`.",
                );
                for endpoint in endpoints.iter().filter(|_| self.verbose) {
                    say!(
                        "\n{}: {}",
                        endpoint.slug,
                        endpoint.terms.verbs.names().join(", ")
                    );
                }
            })
    }
}

fn row(endpoint: &EndpointRow) -> [String; 7] {
    [
        endpoint.slug.clone(),
        endpoint.agent_name.clone(),
        endpoint.state.to_string(),
        endpoint.terms.queues.join(","),
        endpoint.terms.verbs.headline(),
        Span(endpoint.effective_lease_ttl_seconds).to_string(),
        endpoint.terms.expires_at.map_or("never".into(), out::when),
    ]
}
