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
        let deleted = api.send(routes::DELETE_WEBHOOK, &webhook).await?;
        deleted.show(|_| say!("Deleted {id}. Its events, todos and held deliveries stay."))
    }
}
