//! The payloads of forges. There are two formats: GitHub's, which Gitea follows, and GitLab's.

pub mod github;
pub mod gitlab;
mod issue;
mod phrases;

pub use issue::Issue;
