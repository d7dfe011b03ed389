//! Dismissing one of an endpoint's findings, or all of one kind. They return when their cause next
//! occurs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::finding::Kind;
use crate::{
    access::{Authority, Mutation, Permit},
    audit::Entry,
    base::{Error, Result, Time},
    db::{Lock, Tx},
    endpoints::store,
    node::Node,
};

/// In bytes. The longest real topic is a queue's name, or a webhook's id with a reason.
const LONGEST_TOPIC: usize = 200;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dismiss {
    /// refused_deliveries, refused_verbs, paused_backlog, held_deliveries, unused_admin_verbs,
    /// unscoped_admin_verbs or unmatched_rules
    pub kind: Kind,
    /// Only the finding that has this topic; default: all of the kind
    pub topic: Option<String>,
    /// When you looked. A cause that came later is not dismissed; default: now
    pub as_of: Option<Time>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dismissed {
    pub endpoint: String,
    pub kind: Kind,
}

pub async fn dismiss(node: Node, permit: Permit, args: Dismiss) -> Result<Dismissed> {
    let dismissal = Dismissal::prepare(args)?;
    permit.run(node, dismissal).await
}

struct Dismissal(Dismiss);

impl Dismissal {
    fn prepare(args: Dismiss) -> Result<Self> {
        let kind = args.kind;
        if !kind.is_dismissible() {
            return Err(Error::invalid(format!(
                "{kind} cannot be dismissed; it goes when its cause does"
            )));
        }
        if args
            .topic
            .as_ref()
            .is_some_and(|topic| topic.len() > LONGEST_TOPIC)
        {
            let cause = "is too long; copy it from the finding";
            return Err(Error::invalid(cause).in_field("topic"));
        }
        Ok(Self(args))
    }
}

impl Mutation for Dismissal {
    type Output = Dismissed;

    const LOCK: Lock = Lock::Shared;

    async fn apply(self, _: Node, tx: &Tx, authority: &Authority) -> Result<Dismissed> {
        let args = self.0;
        let endpoint = authority.endpoint();
        let dismissal = store::Dismissal {
            endpoint_id: endpoint.id.clone(),
            kind: args.kind.to_string(),
            topic: args.topic.as_deref().unwrap_or_default().trim().into(),
            dismissed_at: args.as_of.unwrap_or(endpoint.now).min(endpoint.now),
        };
        store::record_dismissal(tx, &dismissal).await?;
        let entry = Entry::new(authority, "dismiss").after(&args);
        entry.record(tx).await?;
        Ok(Dismissed {
            endpoint: endpoint.slug.clone(),
            kind: args.kind,
        })
    }
}
