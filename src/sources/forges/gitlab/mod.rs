//! GitLab's payload format.

mod authors;
mod event;
mod issue;
mod titles;

pub use authors::authorship;
pub use issue::issue;
pub use titles::title;
