//! JSON: the conventions of our own types, and ways to read what a stranger wrote.
//!
//! As a tree, JSON can take fifty times the memory of its text. So JSON from outside is checked
//! without building anything, kept as compact text, and opened only as far as it is needed.

mod conventions;
mod numbers;
mod outline;
mod strings;
mod untrusted;
mod walk;

pub use conventions::{Nothing, any, is_false, text, value};
pub use numbers::{is_any, require_exact_numbers};
pub use outline::Outline;
pub use strings::{has_invisible, without_invisible, without_lone_surrogates};
pub use untrusted::{compact, parse, try_compact};
pub use walk::{members, repeated_key, walk};
