//! A heartbeat that waits, so that a worker hears of a cancel at once and need not poll.
//!
//! The call renews the lease, and is then held. A job that takes a lease away from its holder sends
//! a signal with the todo's id. That signal is only a hint: the woken call renews once more, and
//! that renewal's refusal is the answer. If the signal is lost, the next heartbeat is refused.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tokio::time::sleep;

use super::{
    heartbeat::{Heartbeat, heartbeat},
    lease,
    view::Row,
};
use crate::{
    access::Permit,
    base::{Result, Span},
    node::{Interest, Node},
};

const LONGEST_WAIT: Span = Span(50);

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WaitingHeartbeat {
    #[serde(flatten)]
    pub heartbeat: Heartbeat,
    /// After renewing, wait up to this long (at most 50) to hear of a cancel
    pub wait_seconds: Option<i64>,
}

pub async fn waiting_heartbeat(node: Node, permit: Permit, args: WaitingHeartbeat) -> Result<Row> {
    let wait = Span(args.wait_seconds.unwrap_or(0).clamp(0, LONGEST_WAIT.0));
    if wait.0 == 0 {
        return heartbeat(node, permit, args.heartbeat).await;
    }
    // A rotation or a revocation ends leases too. The waiter hears of those, and counts against
    // the credential's limit on held calls.
    let caller = lease::require_agent(&permit)?;
    let endpoint_id = &permit.endpoint().id;
    let mut waiter = node
        .waiters
        .register(endpoint_id, &caller.root_id, Interest::Terms)?;

    let renew_and_wait = async {
        let row = heartbeat(node, permit.clone(), args.heartbeat.clone()).await?;
        tokio::select! {
            () = sleep(wait.duration()) => Ok(row),
            () = node.stopping() => Ok(row),
        }
    };
    let todo_id = args.heartbeat.id.to_string();
    tokio::select! {
        // The order matters: listening starts before the renewal, so no cancel falls in between.
        biased;
        () = node.waiters.cancelled(&todo_id) => {}
        () = waiter.woken() => {}
        result = renew_and_wait => return result,
    }
    heartbeat(node, permit, args.heartbeat).await
}
