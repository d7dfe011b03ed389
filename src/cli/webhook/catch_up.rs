//! `webhook catch-up`.

use super::named::Named;
use crate::{
    api::routes,
    cli::{Outcome, api::Api, out::say},
};

pub async fn run(api: &Api, webhook: &Named) -> Outcome {
    let webhook = webhook.reference(api).await?;
    let answer = api.send(routes::CATCH_UP_WEBHOOK, &webhook).await?;
    answer.show(|caught_up| say!("{}", caught_up.sentence()))
}
