//! What a form offers to choose from.

use super::visit::Visit;
use crate::{
    access::EndpointState,
    api::routes,
    base::{Error, Result, json::Nothing},
    endpoints::EndpointRow,
};

/// Lists the endpoints that can be given something, by name.
pub async fn active_endpoints(visit: &Visit) -> Result<Vec<EndpointRow>> {
    let mut endpoints = visit.call(routes::LIST_ENDPOINTS, Nothing {}).await?;
    endpoints.retain(|endpoint| endpoint.state == EndpointState::Active);
    endpoints.sort_by_key(|endpoint| endpoint.agent_name.to_lowercase());
    Ok(endpoints)
}

/// Returns the slug that was chosen from [`active_endpoints`].
pub fn chosen_endpoint(visit: &Visit) -> Result<String> {
    let chosen = visit.field("endpoint");
    chosen.ok_or_else(|| Error::invalid("choose an endpoint"))
}
