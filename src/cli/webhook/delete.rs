//! `webhook delete`.

use super::named::Named;
use crate::{
    api::routes,
    cli::{
        Outcome,
        api::Api,
        out::{Consent, say},
    },
};

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    webhook: Named,
    #[command(flatten)]
    consent: Consent,
}

impl Delete {
    pub async fn run(self, api: &Api) -> Outcome {
        let webhook = self.webhook.reference(api).await?;
        let id = &webhook.webhook_id;
        let row = api.send(routes::GET_WEBHOOK, &webhook).await?.value;
        self.consent.ask(&format!(
            "Delete {id}, the {} webhook of {}, with its URL, rules and routes?",
            row.source_type, row.endpoint_slug
        ))?;
        // TRANSITIONAL: `routes::DELETE_WEBHOOK`.
        let deleted: crate::cli::api::Answer<serde_json::Value> = api
            .call(reqwest::Method::DELETE, &["webhooks", id], &())
            .await?;
        deleted.show(|_| say!("Deleted {id}. Its events, todos and held deliveries stay."))
    }
}
