//! jq rules, evaluated where they can do no harm.
//!
//! jaq, the jq engine, has no limit on time or depth, so an expression or a payload can loop for
//! ever, exhaust memory or overflow the stack. The server therefore never parses or runs a rule.
//! Its [`Pool`] hands each job to a child process, follows the CPU time that the child reports, and
//! kills it at the limit.
//!
//! | Runs in | Files |
//! |---|---|
//! | The server | `pool`, `turns`, `process`, `params` |
//! | The child | `worker`, `eval`, and `language`, which compiles an expression |
//! | Both | `wire`, `limits`, `verdict` |

mod eval;
mod language;
mod limits;
mod params;
mod pool;
mod process;
#[cfg(test)]
mod tests;
mod turns;
mod verdict;
mod wire;
mod worker;

pub use params::check_params;
pub use pool::Pool;
pub use verdict::{FaultCause, Program, Verdict};
pub use worker::worker_main;
