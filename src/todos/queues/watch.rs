//! Keeping depths fresh.

use crate::node::Node;

pub async fn watch(node: Node) {
    tokio::select! {
        () = node.stopping() => {}
        () = super::depth::keep_counted(node) => {}
    }
}
