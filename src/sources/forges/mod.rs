//! The payloads of forges. There are two formats: GitHub's, which Gitea follows, and GitLab's.

mod event;
pub mod github;
pub mod gitlab;
mod issue;
mod phrases;

pub use event::ForgeEvent;
pub use issue::Issue;
