//! An endpoint among its owner's others, and the grant that it is judged by.

use super::power::Power;
use crate::{
    access::{Endpoint, Grant},
    base::Result,
    db::Reader,
    webhooks::{Wiring, wirings},
};

pub(super) struct Surroundings<'a> {
    pub endpoint: &'a Endpoint,
    pub verbs: Grant,
    /// The owner's other endpoints, in any state.
    pub others: Vec<Endpoint>,
    /// The endpoint's own webhooks, with their routes.
    pub webhooks: Vec<Wiring>,
}

impl<'a> Surroundings<'a> {
    pub async fn load(reader: &Reader, endpoint: &'a Endpoint, verbs: Grant) -> Result<Self> {
        let mut others = Endpoint::all(reader, &endpoint.owner_id).await?;
        others.retain(|other| other.id != endpoint.id);
        let mut webhooks = wirings(reader, &endpoint.owner_id).await?;
        webhooks.retain(|webhook| webhook.endpoint_id == endpoint.id);
        Ok(Self {
            endpoint,
            verbs,
            others,
            webhooks,
        })
    }

    pub fn has(&self, power: Power) -> bool {
        self.verbs.iter().any(|verb| Power::of(verb) == power)
    }

    pub fn active_others(&self) -> impl Iterator<Item = &Endpoint> {
        self.others.iter().filter(|other| other.is_active())
    }

    /// Whether one of the endpoint's webhooks has a route to `other`.
    pub fn routes_to(&self, other: &Endpoint) -> bool {
        self.webhooks
            .iter()
            .flat_map(|webhook| &webhook.routes)
            .any(|route| route.target_endpoint_id == other.id)
    }
}
