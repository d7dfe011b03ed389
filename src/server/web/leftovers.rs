//! What would outlast the key of the endpoint in a page's path.

use super::{names, visit::Visit};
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
    with_names(visit, exposure.stays_live).await
}

/// Lists what would become of all that feeds the endpoint, if it were revoked.
pub async fn of_revocation(visit: &Visit) -> Result<Vec<Leftover>> {
    let as_if_revoked = ShowExposure {
        revoked: Some(true),
        ..ShowExposure::default()
    };
    let exposure = visit.call(routes::GET_EXPOSURE, as_if_revoked).await?;
    with_names(visit, exposure.stays_live).await
}

async fn with_names(visit: &Visit, mut leftovers: Vec<Leftover>) -> Result<Vec<Leftover>> {
    let texts = leftovers.iter_mut().map(|one| &mut one.text).collect();
    names::put_in(visit.node, &visit.session, texts).await?;
    Ok(leftovers)
}
