//! Who may read an owner's events: the operator, or an endpoint that has the verb.

use crate::{
    access::{OwnerPermit, Permit},
    base::OwnerId,
};

pub trait EventViewer: Send + Sync + 'static {
    /// Whose events the viewer may read.
    fn owner_id(&self) -> &OwnerId;

    /// The id under which the viewer's use of memory, work and rate limits is counted.
    fn share(&self) -> &str;
}

impl EventViewer for Permit {
    fn owner_id(&self) -> &OwnerId {
        &self.endpoint().owner_id
    }

    fn share(&self) -> &str {
        &self.endpoint().id
    }
}

impl EventViewer for OwnerPermit {
    fn owner_id(&self) -> &OwnerId {
        self.owner()
    }

    fn share(&self) -> &str {
        self.owner()
    }
}
