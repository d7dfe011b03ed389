//! Listing queues.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::survey::{QueueRow, Survey};
use crate::{
    access::{Endpoint, OwnerPermit},
    base::Result,
    node::Node,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListQueues {
    /// Only this endpoint's
    pub endpoint: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Queues {
    pub queues: Vec<QueueRow>,
}

impl Queues {
    pub(super) fn of(endpoints: &[Endpoint], survey: &Survey) -> Self {
        let mut queues = Vec::new();
        for endpoint in endpoints {
            queues.extend(survey.queues(endpoint));
        }
        Self { queues }
    }
}

pub async fn list(node: Node, operator: OwnerPermit, args: ListQueues) -> Result<Queues> {
    let (endpoints, survey) = Survey::for_owner(node, &operator, args.endpoint.as_deref()).await?;
    Ok(Queues::of(&endpoints, &survey))
}
