//! TRANSITIONAL: this file goes once `endpoints` calls `todos::store` and `todos::move_batch`.

use super::{change, todo::Todo};
use crate::{access::Endpoint, base::Result, db::Tx, node::Node};

pub const UNFINISHED: &str = "state IN ('pending', 'claimed', 'retrying', 'dead')";

impl Todo {
    pub fn locking(condition: &str) -> String {
        let columns = Self::columns();
        format!("SELECT *, now_ms() FROM (SELECT {columns} FROM todos WHERE {condition}) AS locked")
    }

    pub async fn save(&mut self, node: Node, tx: &Tx, on: &Endpoint, _: Option<()>) -> Result<()> {
        change::save(node, tx, on, self).await
    }
}
