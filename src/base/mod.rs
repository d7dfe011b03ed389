//! Values that every layer uses: errors, ids, times, secrets and untrusted text.

mod error;
pub mod files;
mod id;
pub mod json;
pub mod page;
mod secret;
pub mod text;
mod time;

pub use error::{Code, Error, Result};
pub use id::*;
pub use secret::{Secret, Vault, random_hex, sha256};
pub use time::{Span, Time};
