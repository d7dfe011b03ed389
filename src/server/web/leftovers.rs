//! What would outlast the key of the endpoint in a page's path.

use super::visit::Visit;
use crate::{
    api::routes,
    base::Result,
    endpoints::exposure::{Leftover, ShowExposure},
};

/// Lists what the present key has seen or made, and would stay live after it.
pub async fn of(visit: &Visit) -> Result<Vec<Leftover>> {
    let exposure = visit
        .call(routes::GET_EXPOSURE, ShowExposure::default())
        .await?;
    Ok(exposure.stays_live)
}

/// Lists what would become of all that feeds the endpoint, if it were revoked.
pub async fn of_revocation(visit: &Visit) -> Result<Vec<Leftover>> {
    let as_if_revoked = ShowExposure {
        revoked: Some(true),
        ..ShowExposure::default()
    };
    let exposure = visit.call(routes::GET_EXPOSURE, as_if_revoked).await?;
    Ok(exposure.stays_live)
}
