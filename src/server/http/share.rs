//! Whose limits a request counts against.

use super::client_ip::ClientIp;
use crate::base::{EndpointId, OwnerId};

/// An endpoint's deliveries and its calls count apart, so that a flood of deliveries does not stop
/// its agent from finishing work.
#[derive(Debug, Clone, Copy)]
pub enum Share<'a> {
    /// Deliveries to any of an endpoint's webhooks.
    Deliveries(&'a EndpointId),
    /// MCP requests with any of an endpoint's credentials.
    Calls(&'a EndpointId),
    /// An operator's API requests and forms.
    Owner(&'a OwnerId),
    /// Requests that need no credential.
    Anonymous(ClientIp),
}

impl Share<'_> {
    pub(super) fn name(self) -> String {
        match self {
            Self::Deliveries(endpoint) => format!("deliveries {endpoint}"),
            Self::Calls(endpoint) => format!("calls {endpoint}"),
            Self::Owner(owner) => format!("owner {owner}"),
            Self::Anonymous(ClientIp(address)) => format!("address {address}"),
        }
    }
}
