//! Schedules: todos that the clock makes.
//!
//! A schedule stores the time of its next *tick*. Every node looks for schedules that are due, and
//! the one that gets the row's lock makes the todo and moves that time past the present, in one
//! transaction. So a tick makes one todo however many nodes run, and all the ticks that an outage
//! missed make one between them.

mod create;
mod manage;
mod schedule;
mod store;
mod tick;
mod timing;

pub use create::{CreateSchedule, CreatedSchedule, NewSchedule, create};
pub use manage::{
    DeletedSchedule, ListSchedules, ScheduleDeletion, ScheduleRef, Schedules, delete, list, run,
};
pub use schedule::{Schedule, ScheduleRow, subject_for};
pub use store::{hand_over, of_endpoint, of_owner, with_payloads};
pub use tick::tick_due;
pub use timing::Timing;
