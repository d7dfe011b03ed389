//! `endpoint list`.

use crate::{
    api::routes,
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
        let api = Api::connect(global).await?;
        let endpoints = api.send(routes::LIST_ENDPOINTS, &Nothing {}).await?;
        endpoints.show(|endpoints| self.print(endpoints))
    }

    fn print(&self, endpoints: &[EndpointRow]) {
        let header = [
            "SLUG", "AGENT", "STATE", "QUEUES", "VERBS", "LEASE", "EXPIRES",
        ];
        let when_empty = "No endpoints yet. Make one with `switchboard endpoint vend NAME`.";
        out::table(header, endpoints.iter().map(row), when_empty);
        if self.verbose {
            for endpoint in endpoints {
                let verbs = endpoint.terms.verbs.names().join(", ");
                say!("\n{}: {verbs}", endpoint.slug);
            }
        }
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
