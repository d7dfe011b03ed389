//! Lists what a fleet file manages, so that a person can know it before changing one by hand.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::store::{self, ManagedObject};
use crate::{
    access::OwnerPermit,
    base::{Result, json::Nothing},
    db::Reader,
    node::Node,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ManagedObjects {
    /// As the last apply left them. One that has since been deleted by hand is still listed.
    pub objects: Vec<ManagedObject>,
}

pub async fn list_managed(node: Node, operator: OwnerPermit, _: Nothing) -> Result<ManagedObjects> {
    let list = async move |reader: &Reader| store::list(reader, operator.owner()).await;
    let objects = node.db.read(list).await?;
    Ok(ManagedObjects { objects })
}
