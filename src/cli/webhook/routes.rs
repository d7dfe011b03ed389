//! `webhook route …`.

use super::{named::Named, print};
use crate::{
    api::routes,
    base::json::Nothing,
    cli::{
        Outcome,
        api::Api,
        out::{self, say},
    },
    webhooks::{Route, RouteRef},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the endpoints that a webhook feeds beside its own, oldest first
    List(Named),
    /// Feed another endpoint too
    Add(RouteArguments),
    /// Stop feeding an endpoint
    Remove(RouteArguments),
}

#[derive(clap::Args)]
pub struct RouteArguments {
    #[command(flatten)]
    webhook: Named,
    /// The endpoint's slug, id or name
    endpoint: String,
}

impl RouteArguments {
    /// Looks the endpoint up, so that a mistyped name is an error and not a removal of nothing.
    async fn resolve(&self, api: &Api) -> Outcome<RouteRef> {
        let endpoint = api
            .send_for(routes::GET_ENDPOINT, &self.endpoint, &Nothing {})
            .await?;
        Ok(RouteRef {
            webhook_id: self.webhook.id(api).await?,
            target_endpoint_id: endpoint.value.slug,
        })
    }
}

impl Command {
    pub async fn run(self, api: &Api) -> Outcome {
        match self {
            Self::List(webhook) => list(api, &webhook).await,
            Self::Add(route) => add(api, &route.resolve(api).await?).await,
            Self::Remove(route) => remove(api, &route.resolve(api).await?).await,
        }
    }
}

async fn list(api: &Api, webhook: &Named) -> Outcome {
    let webhook = webhook.reference(api).await?;
    let answer = api.send(routes::LIST_WEBHOOK_ROUTES, &webhook).await?;
    answer.show(|listed| {
        out::table(
            ["ENDPOINT", "ADDED", "BY"],
            listed.routes.iter().map(table_row),
            "No routes; it feeds only its own endpoint.",
        );
    })
}

fn table_row(route: &Route) -> [String; 3] {
    [
        route.target_slug.clone(),
        out::when(route.granted_at),
        route.made_by.clone(),
    ]
}

async fn add(api: &Api, route: &RouteRef) -> Outcome {
    let answer = api.send(routes::ADD_WEBHOOK_ROUTE, route).await?;
    answer.show(|_| say!("{} feeds {}.", route.webhook_id, route.target_endpoint_id))?;
    print::warning(&answer.value.warning);
    Ok(())
}

async fn remove(api: &Api, route: &RouteRef) -> Outcome {
    let answer = api.send(routes::REMOVE_WEBHOOK_ROUTE, route).await?;
    let slug = &route.target_endpoint_id;
    answer.show(|_| say!("{} no longer feeds {slug}.", route.webhook_id))
}
