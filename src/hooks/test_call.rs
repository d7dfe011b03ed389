//! Calling a hook now, so that the operator can see what its receiver answers.
//!
//! The call does not go through the outbox. So it is made once, even to a disabled hook, and it
//! does not count for or against the hook.

use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::{
    delivery::CallReport,
    format::{Content, Format},
    record::{Hook, HookRef},
    signing::signed_request,
    store,
};
use crate::{
    access::{Authority, Endpoint, Mutation, Permit},
    audit::Entry,
    base::{HookId, NoticeId, Result},
    db::{Lock, Tx},
    node::Node,
    outbound,
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestedHook {
    pub hook_id: HookId,
    pub origin: String,
    pub format: Format,
    /// Whether the receiver answered with a 2xx status.
    pub delivered: bool,
    /// Null if the receiver did not answer.
    pub response_status: Option<u16>,
    pub response_ms: u64,
    /// Null if the notice was delivered.
    pub error: Option<String>,
}

pub async fn test_notify_hook(node: Node, permit: Permit, args: HookRef) -> Result<TestedHook> {
    let approval = TestApproval {
        hook_id: args.hook_id,
    };
    let hook = permit.run(node, approval).await?;

    let endpoint = permit.endpoint();
    let body = test_body(endpoint, &hook);
    let request = signed_request(node, &hook, &NoticeId::mint(), &body, endpoint.now)?;
    let started = Instant::now();
    let result = outbound::post(node, request.url.expose(), request.headers, body.into()).await;
    let report = CallReport::of(&hook, &result);
    Ok(TestedHook {
        hook_id: hook.id,
        origin: hook.origin,
        format: hook.format,
        delivered: report.error.is_none(),
        response_status: report.status,
        response_ms: started.elapsed().as_millis() as u64,
        error: report.error,
    })
}

/// Records the test in history before it is made, so that no call leaves without a record.
struct TestApproval {
    hook_id: HookId,
}

impl Mutation for TestApproval {
    type Output = Hook;

    const LOCK: Lock = Lock::Shared;

    async fn apply(self, node: Node, tx: &Tx, authority: &Authority) -> Result<Hook> {
        let endpoint = authority.endpoint();
        endpoint.require_active()?;
        let hook = store::find(tx, &endpoint.id, &self.hook_id).await?;
        node.rates.hook_tests.check(&endpoint.id)?;
        Entry::new(authority, "test_notify_hook")
            .after(&json!({"hook_id": hook.id, "origin": hook.origin}))
            .record(tx)
            .await?;
        Ok(hook)
    }
}

fn test_body(endpoint: &Endpoint, hook: &Hook) -> String {
    let text = format!(
        "This is a test of notify hook {} on {}.",
        hook.id, endpoint.slug
    );
    hook.format.body(&Content {
        kind: "hook.test".into(),
        text: &text,
        reason: "test",
        endpoint: &endpoint.slug,
        details: &Map::new(),
        created_at: endpoint.now,
    })
}
