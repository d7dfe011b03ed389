//! Authority: a permit that has been checked again inside a transaction.
//!
//! A permit says what was true when a request was authorized. An authority says what is true until
//! its transaction ends: it was checked under a lock that every revocation takes exclusively. So a
//! write either commits before a revocation does, or sees it and is refused.

use std::ops::Deref;

use super::{
    endpoint::Endpoint,
    permit::{Holder, OwnerPermit, Permit},
};
use crate::{
    base::{EndpointId, Error, Result},
    db::{Authorize, Lock, Tx},
};

/// The right to write to one endpoint in the present transaction. The endpoint is locked, and
/// [`Permit::endpoint`] gives it as it was read under that lock.
#[derive(Debug)]
pub struct Authority(Permit);

impl Deref for Authority {
    type Target = Permit;

    fn deref(&self) -> &Permit {
        &self.0
    }
}

impl Authority {
    /// Checks the credential once more. A todo token needs this after waiting for its todo's row,
    /// because its attempt can end without the endpoint's lock.
    pub async fn reauthorize(&self, tx: &Tx) -> Result<()> {
        reauthorize(tx, &self.0).await.map(drop)
    }
}

/// The right to write to anything of one owner in the present transaction.
#[derive(Debug)]
pub struct OwnerAuthority(OwnerPermit);

impl Deref for OwnerAuthority {
    type Target = OwnerPermit;

    fn deref(&self) -> &OwnerPermit {
        &self.0
    }
}

impl OwnerAuthority {
    /// Locks one of the owner's endpoints, so that a [`Mutation`](super::Mutation) of it can be
    /// applied as part of this job. Lock several in the order of their ids.
    pub async fn lock_endpoint(&self, tx: &Tx, id: &EndpointId, lock: Lock) -> Result<Authority> {
        let endpoint = Endpoint::lock_and_load(tx, id, lock).await?;
        let permit = self.permit(endpoint);
        permit
            .map(Authority)
            .ok_or_else(|| Error::not_found(format!("no endpoint {id}")))
    }
}

/// The locks and the check that turn a [`Permit`] into an [`Authority`].
pub(super) struct EndpointCheck {
    pub permit: Permit,
    pub lock: Lock,
    pub other_endpoints: Vec<EndpointId>,
}

impl Authorize for EndpointCheck {
    type Authority = Authority;

    async fn authorize(self, tx: &Tx) -> Result<Authority> {
        if let Holder::Operator(operator) = &self.permit.holder {
            tx.lock(operator.owner(), Lock::Shared);
        }
        let endpoints = self.other_endpoints.iter();
        Endpoint::lock_all(tx, endpoints.chain([&self.permit.endpoint().id]), self.lock);
        let permit = reauthorize(tx, &self.permit).await?;
        let endpoint = permit.endpoint();
        let seen = self.permit.endpoint_version_seen();
        endpoint.version.require(seen, &endpoint.slug)?;
        Ok(Authority(permit))
    }
}

/// Reads the permit's credential and endpoint again, and decides its verb or privilege again.
async fn reauthorize(tx: &Tx, permit: &Permit) -> Result<Permit> {
    match &permit.holder {
        Holder::Agent { caller, verb } => caller.reload(tx).await?.permit(*verb),
        Holder::Operator(operator) => {
            let operator = operator.reauthorize(tx).await?;
            let endpoint = Endpoint::load(tx, &permit.endpoint().id).await?;
            Ok(Permit::for_operator(operator, endpoint))
        }
    }
}

/// The lock and the check that turn an [`OwnerPermit`] into an [`OwnerAuthority`].
pub(super) struct OwnerCheck {
    pub permit: OwnerPermit,
    pub lock: Lock,
}

impl Authorize for OwnerCheck {
    type Authority = OwnerAuthority;

    async fn authorize(self, tx: &Tx) -> Result<OwnerAuthority> {
        tx.lock(self.permit.owner(), self.lock);
        let permit = self.permit.reauthorize(tx).await?;
        Ok(OwnerAuthority(permit))
    }
}
