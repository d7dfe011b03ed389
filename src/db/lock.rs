//! The two ways to hold a lock.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    /// For a job that relies on something staying as it is.
    Shared,
    /// For a job that changes it.
    Exclusive,
}
