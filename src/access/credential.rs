//! The kinds of credential. All share one table, so one lookup and one revocation serve them all.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{grant::Grant, role::Role};
use crate::{
    base::{CredentialId, EndpointId, OwnerId, Time, TodoId},
    db::word_columns,
};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    // These three open an endpoint's MCP URL.
    Key,
    TodoToken,
    Oauth,
    // These two open the operator API.
    Operator,
    Local,
    // A signed-in browser.
    Browser,
    // What a person approved. It opens nothing itself; the tokens issued under it end with it.
    Consent,
    // A form that a browser sent to an earlier release. It opens nothing, and stays until it expires.
    Form,
}

word_columns!(Kind);

impl Kind {
    /// How a secret of this kind starts, so that a person or a scanner can tell what it opens.
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Key => "sbk_",
            Self::TodoToken => "sbt_",
            Self::Oauth => "sba_",
            Self::Operator | Self::Local => "sbo_",
            Self::Browser | Self::Form => "sbs_",
            Self::Consent => "sbc_",
        }
    }
}

/// A credential to be minted. Start from [`New::of`] and set what applies.
#[derive(Debug, Clone)]
pub struct New {
    pub kind: Kind,
    pub owner_id: OwnerId,
    pub endpoint_id: Option<EndpointId>,
    pub parent_id: Option<CredentialId>,
    pub name: Option<String>,
    /// The most verbs that it may ever hold, within its parent's limit. With `None` it holds
    /// whatever the endpoint is granted, now or later.
    pub verb_limit: Option<Grant>,
    /// The one attempt, by its `seq`, that a todo token is for.
    pub attempt: Option<(TodoId, i64)>,
    pub expires_at: Option<Time>,
    /// The most that an operator's credential may ever do. A child has its parent's, as it has the
    /// next two.
    pub role: Role,
    /// The member who made it. Their present role bounds an operator's credential too, and their
    /// removal ends one.
    pub member_email: Option<String>,
    /// The name of whoever made or approved it.
    pub made_by: Option<String>,
    /// For a consent, the address of the browser that approved it.
    pub approved_from: Option<String>,
}

impl New {
    pub fn of(kind: Kind, owner: &OwnerId, endpoint: Option<&EndpointId>) -> Self {
        Self {
            kind,
            owner_id: owner.clone(),
            endpoint_id: endpoint.cloned(),
            parent_id: None,
            name: None,
            verb_limit: None,
            attempt: None,
            expires_at: None,
            role: Role::Admin,
            member_email: None,
            made_by: None,
            approved_from: None,
        }
    }
}
