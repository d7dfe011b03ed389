//! Forgets what is old and finished.

pub async fn run(_: crate::node::Node) {}
