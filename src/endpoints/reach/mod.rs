//! What a credential of an endpoint can reach, and what stays live when it ends.

mod abilities;
mod loose_ends;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub use abilities::Ability;
pub(super) use loose_ends::after_move;
pub use loose_ends::{LooseEnd, LooseEndKind};

use crate::{
    access::{Endpoint, EndpointState, Grant, Permit, credential::Kind},
    audit,
    base::{CredentialId, Result, Time},
    db::{Reader, record, sql},
    node::Node,
    webhooks::wiring::{Wiring, wirings},
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ShowReach {
    /// Answer as if the endpoint held these comma-separated verbs and presets; default: its grant
    pub verbs: Option<String>,
}

/// It errs towards saying too much: an endpoint is named if any use of the verbs could get there.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reach {
    pub slug: String,
    pub state: EndpointState,
    /// The keys and OAuth approvals that work now.
    pub credentials: Vec<LiveCredential>,
    /// What a thief with its key could do. Empty once it is revoked or expired.
    pub can: Vec<Ability>,
    pub cannot: Vec<String>,
    /// Other endpoints on which the thief could cause a todo.
    pub feeds: Vec<String>,
    /// Other endpoints whose deliveries the thief could read.
    pub reads: Vec<String>,
    /// What a rotation, a revocation or a narrower grant does not end.
    pub stays_live: Vec<LooseEnd>,
}

record! {
    #[skip_serializing_none]
    #[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
    pub struct LiveCredential in "credentials" {
        pub id: CredentialId,
        pub kind: Kind,
        pub expires_at: Option<Time>,
    }
}

/// An endpoint among its owner's others, and the grant that it is judged by.
struct Surroundings<'a> {
    endpoint: &'a Endpoint,
    verbs: Grant,
    others: Vec<Endpoint>,
    webhooks: Vec<Wiring>,
}

impl<'a> Surroundings<'a> {
    async fn load(reader: &Reader, endpoint: &'a Endpoint, verbs: Grant) -> Result<Self> {
        let mut others = Endpoint::all(reader, &endpoint.owner_id).await?;
        others.retain(|other| other.id != endpoint.id);
        Ok(Self {
            endpoint,
            verbs,
            others,
            webhooks: wirings(reader, &endpoint.owner_id).await?,
        })
    }

    fn own_webhooks(&self) -> impl Iterator<Item = &Wiring> {
        self.webhooks
            .iter()
            .filter(|webhook| webhook.endpoint_id == self.endpoint.id)
    }

    fn active_others(&self) -> impl Iterator<Item = &Endpoint> {
        self.others.iter().filter(|other| other.is_active())
    }
}

pub async fn reach(node: Node, permit: Permit, args: ShowReach) -> Result<Reach> {
    let verbs = args.verbs.map(|list| Grant::resolve(&[list])).transpose()?;
    audit::flush(node).await?;
    let reach = async move |tx: &Reader| {
        let endpoint = permit.endpoint();
        let mut around =
            Surroundings::load(tx, endpoint, verbs.unwrap_or(endpoint.terms.verbs)).await?;
        let stays_live = around.stays_live(tx).await?;
        let working = sql!(
            "SELECT {} FROM credentials WHERE endpoint_id = $1 AND kind IN ('key', 'consent')
             AND (expires_at IS NULL OR expires_at > now_ms())
             AND NOT EXISTS (SELECT 1 FROM consents WHERE consents.id = credentials.id AND lapses_at <= now_ms())
             ORDER BY id",
            LiveCredential::COLUMNS
        );
        let mut credentials = tx.all(working, &[&endpoint.id]).await?;
        if !endpoint.is_active() {
            (around.verbs, credentials) = (Grant::default(), Vec::new());
        }
        Ok(Reach {
            slug: endpoint.slug.clone(),
            state: endpoint.state(),
            credentials,
            can: around.can(),
            cannot: around.cannot(),
            feeds: around.feeds(),
            reads: around.reads(),
            stays_live,
        })
    };
    node.db.read(reach).await
}
