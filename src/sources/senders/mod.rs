//! One file for each sender. Each has `verify`, which checks its signature, and `describe`, which
//! finds a delivery's id, kind and title.

pub mod cairn;
pub mod generic;
pub mod gitea;
pub mod github;
pub mod gitlab;
pub mod hmac;
pub mod linear;
pub mod sentry;
pub mod slack;
pub mod standard;
pub mod stripe;
