//! Values that every layer uses: errors, ids, times, secrets and untrusted text.

mod error;
mod id;
pub mod json;
mod secret;
pub mod text;
mod time;

pub use error::{Code, Error, Result};
pub use id::*;
pub use secret::{Secret, Vault, random_hex, sha256};
pub use time::{Span, Time};
