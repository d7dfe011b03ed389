//! What differs between senders: how a delivery is verified, identified, titled and attributed.
//! There is no I/O here.
//!
//! | Part | Job |
//! |---|---|
//! | [`Source`] | The kinds of sender, and what each needs from the operator |
//! | [`Protocol`] | Verifies and identifies one webhook's deliveries |
//! | `facts` | What the trust gate and the rules are told about a delivery |
//! | [`Passage`] | What people wrote in a delivery, for an operator to read |
//! | `senders` | One file for each sender: its signature, its id and its titles |
//! | `forges` | The payloads of GitHub, Gitea and GitLab: authors, events and titles |
//!
//! Payloads and headers are a stranger's text. A field that is missing or has the wrong type reads
//! as absent, so only verifying can refuse a delivery.

mod authorship;
mod delivery;
mod facts;
mod forges;
mod identity;
mod passages;
mod protocol;
mod secret;
mod senders;
mod signature;
mod source;
mod subject;
#[cfg(test)]
mod tests;
mod title;

pub use authorship::{Authorship, Doubt};
pub use delivery::{Delivery, Handshake};
pub use forges::{Deed, ForgeEvent, Issue, ReviewVerdict};
pub use identity::{DuplicateRule, Identity};
pub use passages::Passage;
pub use protocol::Protocol;
pub use senders::{
    cairn::Artifact,
    hmac::{HmacEncoding, HmacSettings},
};
pub use signature::HmacHash;
pub use source::{SecretOrigin, Source};
pub use subject::{MAX_SUBJECT_BYTES, Subject};
