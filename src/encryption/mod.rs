//! The encryption key: where it comes from, sealing secrets with it, and replacing it.
//!
//! Secrets that the server must read back, such as signing secrets, are stored *sealed*, in columns
//! whose names start with `sealed_`. The database also holds a *key check*, which tells the key that
//! sealed them from any other. Three rules keep the two in step:
//!
//! - A server starts only with a key that passes the check.
//! - [`rekey`] replaces every sealed value and the check in one transaction, under an exclusive lock.
//! - [`seal`] shares that lock and reads the check again. So a node that was out of reach during a
//!   rekey cannot store anything under the old key.

mod key_file;
mod key_source;
mod rekey;
mod sealing;
mod store;

pub use key_source::KeySource;
pub use rekey::{Rekeyed, rekey};
pub use sealing::{seal, stop_when_key_changes};
