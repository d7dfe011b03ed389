//! Webhooks: taking deliveries in, and deciding where they go.

pub mod headers;
pub mod history;
mod intake;
mod record;
pub mod replay;

pub use intake::{Answer, Arrival, Door, receive};
pub use record::{Minted, fed_queues, mint_generic};
