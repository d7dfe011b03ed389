//! What any code that serves a request may ask about that request.

use std::sync::Arc;

use super::{share::Share, socket::Exchange};
use crate::base::{Code, Error, Result};

tokio::task_local! {
    static CONTEXT: Context;
}

#[derive(Clone)]
pub struct Context {
    pub id: String,
    pub exchange: Arc<Exchange>,
}

impl Context {
    /// Runs `serving` as this request.
    pub fn scope<F: Future>(self, serving: F) -> impl Future<Output = F::Output> {
        CONTEXT.scope(self, serving)
    }
}

/// Lets `work` go on as part of the present request in a task of its own.
pub fn in_this_request<F: Future>(work: F) -> impl Future<Output = F::Output> {
    CONTEXT.with(Context::clone).scope(work)
}

/// Counts the request's connection against `share` until the answer has ended.
pub fn count_connection(share: Share) -> Result<()> {
    CONTEXT.with(|context| context.exchange.connection.mark_busy(share.name()))
}

/// The id of the request that is being served, by which its lines in the log can be found.
pub fn request_id() -> Option<String> {
    CONTEXT.try_with(|context| context.id.clone()).ok()
}

/// Adds the request's id to a failure of the server. Any other error is left as it is.
pub fn name_request(mut error: Error) -> Error {
    if error.code == Code::Internal
        && let Some(id) = request_id()
    {
        // The cause may have been logged on another thread, outside this request's span.
        tracing::error!("the request failed");
        error.cause = format!("{} (request {id})", error.cause);
    }
    error
}
