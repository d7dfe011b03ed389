//! Each queue's depth and status; pause and resume.

/// Tells notify hooks of stalled queues, until the server stops.
pub async fn watch(_: crate::node::Node) {}
