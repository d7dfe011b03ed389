//! The payload format that GitHub defined and Gitea follows.

mod authors;
mod issue;
mod titles;

pub use authors::authorship;
pub use issue::issue;
pub use titles::title;
