//! A todo's life, as pure functions of its state and the time.
//!
//! ```text
//!             claim             complete
//!   pending ─────────▶ claimed ──────────▶ done
//!     ▲ ▲  release,     │ │ fail
//!     │ └─ lapse ───────┘ ├──────▶ retrying ─┐
//!     │                   └──────▶ dead      │ the last attempt, failed or lapsed, is dead
//!     └───────────── when due ───────────────┘
//! ```
//!
//! Only a pending todo can be claimed, and it can be claimed whatever the clock says. A claimed or
//! retrying todo waits for a time, and is *due* once that time has come. [`Life::settle`] moves a
//! due todo on, and every other transition expects that it has been called.

mod attempt;
#[cfg(test)]
mod tests;
mod transitions;

pub use attempt::{Attempt, Claimer, Disposition, Note, Outcome, Proof};
pub use transitions::{ATTEMPTS_KEPT, Acceptance, Closing, Life, State};
