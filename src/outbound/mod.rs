//! Calls that leave the server: the guard, and the outbox of notices.
//!
//! A notice is a row, written by the transaction that causes it (`outbox`). Every node leases due
//! rows and sends them (`sender`). All calls, replays included, go out through `client`, which
//! connects only where `guard` allows.

mod client;
mod guard;
mod hook;
mod notice;
mod outbox;
mod sender;

pub use client::{Failure, check_target, check_url, post};
pub use guard::origin;
pub use hook::Hook;
pub use notice::{Notice, Topic};
pub use outbox::{notify, notify_trouble, trouble_over};
pub use sender::send_notices;
