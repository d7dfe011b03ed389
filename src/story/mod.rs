//! A subject's story, which answers "why did the bot do that, or nothing?"
//!
//! Every todo comes from an event: a delivery, a push, a hand-off or a schedule's tick. So a story is
//! the subject's events in order, each as a *chapter* with what was decided and the todos that it
//! made. An event that made none is a chapter too. A story stores nothing of its own.
//!
//! | Part | Job |
//! |---|---|
//! | `standing` | Where a todo stands and why, in words. No I/O |
//! | `todo` | One todo, with its attempts, actions and refused calls |
//! | `chapter` | One event, with what became of it |
//! | `subjects` | Finding the subject that a person means, and listing recent ones |
//! | `tell` | The operation |

mod chapter;
mod standing;
mod subjects;
mod tell;
mod todo;

pub use chapter::{Chapter, Fate};
pub use subjects::{ListSubjects, Subjects, list_subjects};
pub use tell::{Story, TellStory, tell};
pub use todo::TodoStory;
