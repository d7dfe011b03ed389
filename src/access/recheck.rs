//! Checks a permit again, for a read that has had to wait.
//!
//! A write is checked again in its transaction. A read that waits, as for a rule worker or a flush,
//! could otherwise show a credential what was stored after it was revoked. So it calls this once it
//! has read everything, and before it answers.

use super::permit::{Holder, Permit};
use crate::{base::Result, node::Node};

impl Permit {
    pub async fn require_still_valid(&self, node: Node) -> Result<()> {
        match &self.holder {
            Holder::Agent { caller, verb } => caller.reauthorize(node, *verb).await,
            Holder::Operator(operator) => operator.require_still_valid(node).await,
        }
    }
}
