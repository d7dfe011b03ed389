//! `webhook route …`.

use reqwest::Method;
use serde_json::Value;

use super::Named;
use crate::{
    base::json::Nothing,
    cli::{
        Outcome,
        api::{Answer, Api},
        out::{self, say},
    },
    endpoints::EndpointRow,
    webhooks::routes::{Route, RouteRef, Routed, Routes},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the endpoints that a webhook feeds beside its own, oldest first
    List(Named),
    /// Feed another endpoint too
    Add(Ends),
    /// Stop feeding an endpoint
    Remove(Ends),
}

#[derive(clap::Args)]
pub struct Ends {
    #[command(flatten)]
    webhook: Named,
    /// The endpoint's slug, id or name
    endpoint: String,
}

impl Ends {
    /// With the endpoint's slug, so that a mistyped name is an error and not a removal of nothing.
    async fn find(&self, api: &Api) -> Outcome<RouteRef> {
        let endpoint: Answer<EndpointRow> =
            api.get(&["endpoints", &self.endpoint], &Nothing {}).await?;
        Ok(RouteRef {
            webhook_id: self.webhook.id(api).await?,
            target_endpoint_id: endpoint.value.slug,
        })
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Outcome {
        match self {
            Self::List(webhook) => {
                let routes: Answer<Routes> = api
                    .get(
                        &["webhooks", &webhook.id(api).await?, "routes"],
                        &Nothing {},
                    )
                    .await?;
                let row = |route: &Route| {
                    [
                        route.target_slug.clone(),
                        out::when(route.granted_at),
                        route.made_by.clone(),
                    ]
                };
                routes.show(|Routes { routes, .. }| {
                    out::table(
                        ["ENDPOINT", "ADDED", "BY"],
                        routes.iter().map(row),
                        "No routes; it feeds only its own endpoint.",
                    )
                })
            }
            Self::Add(ends) => {
                let route = ends.find(api).await?;
                let routed: Answer<Routed> = api
                    .post(&["webhooks", &route.webhook_id, "routes"], &route)
                    .await?;
                routed
                    .show(|_| say!("{} feeds {}.", route.webhook_id, route.target_endpoint_id))?;
                routed.value.warning.iter().for_each(out::warning);
                Ok(())
            }
            Self::Remove(ends) => {
                let RouteRef {
                    webhook_id: id,
                    target_endpoint_id: slug,
                } = ends.find(api).await?;
                let removed: Answer<Value> = api
                    .call(
                        Method::DELETE,
                        &["webhooks", &id, "routes", &slug],
                        &Nothing {},
                    )
                    .await?;
                removed.show(|_| say!("{id} no longer feeds {slug}."))
            }
        }
    }
}
