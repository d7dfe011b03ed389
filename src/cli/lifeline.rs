//! Ties a server or a worker to the `up` that started it, so that it does not outlive one that is
//! killed.

use rustix::process::{Signal, getppid};

use crate::client::variable;

/// Holds the process id of that `up`.
pub const VARIABLE: &str = "SWITCHBOARD_UP_PID";

/// A grandchild inherits the variable, and does not count.
pub fn is_child_of_up() -> bool {
    let parent = getppid().map(|id| id.as_raw_nonzero().to_string());
    parent.is_some() && variable(VARIABLE) == parent
}

/// Asks for SIGTERM when the parent ends, if the parent is an `up`.
pub fn hold() {
    if is_child_of_up() {
        terminate_with_parent();
    }
}

#[cfg(target_os = "linux")]
fn terminate_with_parent() {
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::TERM));
}

/// Only Linux sends a signal for the parent's death, so here a thread watches for it.
#[cfg(not(target_os = "linux"))]
fn terminate_with_parent() {
    use std::{thread, time::Duration};

    use rustix::process::{getpid, kill_process};

    thread::spawn(|| {
        while is_child_of_up() {
            thread::sleep(Duration::from_millis(500));
        }
        let _ = kill_process(getpid(), Signal::TERM);
    });
}
