//! Work is prepared outside a transaction, so its webhook can change before the transaction starts.

use crate::base::{Code, Error};

/// How often work is prepared again before its caller is told to come back.
pub const MOST_TRIES: usize = 50;

/// How a job ended that first checks what it was prepared from.
#[derive(Debug)]
pub enum Try<T> {
    Done(T),
    /// The webhook has changed, so nothing was stored. Prepare the work again.
    WebhookChanged,
}

pub fn too_many_changes() -> Error {
    Code::Unavailable.because("this webhook is being changed without pause; try again shortly")
}
