//! The rule editor.
//!
//! The draft lives in the form. Every button sends the whole form and gets it back, so adding,
//! moving and trying rules store nothing, and need no JavaScript.

mod draft;
mod editor;
mod trial;

pub use editor::{edit, show};
