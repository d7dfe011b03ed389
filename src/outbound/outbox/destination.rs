//! What the outbox needs to know about a receiver.

use reqwest::header::HeaderMap;

use super::{attempt::Attempt, store::Message};
use crate::{
    base::{Result, Secret, Time},
    db::{Reader, Tx},
    node::Node,
};

/// Where and how to POST a message's body.
pub struct Request {
    pub url: Secret,
    pub headers: HeaderMap,
}

/// Something that messages are sent to.
pub trait Destination: Clone + Send + Sync + 'static {
    /// The id under which its messages were enqueued.
    fn id(&self) -> &str;

    /// Finds the destinations of this kind that may be called and have a message that is due.
    fn with_due_messages(reader: &Reader) -> impl Future<Output = Result<Vec<Self>>> + Send;

    fn request(&self, node: Node, message: &Message, now: Time) -> Result<Request>;

    /// Records that a call has ended. This runs before the outbox touches the message's row, so a
    /// destination's own row is always locked first.
    fn record_attempt(
        &self,
        node: Node,
        tx: &Tx,
        attempt: &Attempt,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Records that `attempt` delivered its message or gave it up. This runs once for a message,
    /// even if two nodes have sent it.
    fn record_final_attempt(
        &self,
        tx: &Tx,
        attempt: &Attempt,
    ) -> impl Future<Output = Result<()>> + Send;
}
