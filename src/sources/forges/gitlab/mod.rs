//! GitLab's payload format.

mod authors;
mod common;
mod event;
mod issue;
mod titles;

pub use authors::authorship;
pub use event::event;
pub use issue::issue;
pub use titles::title;
