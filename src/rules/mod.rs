//! jq rules, evaluated where they can do no harm.
//!
//! jaq has no fuel and no depth limit, so an expression or a payload can loop for ever, exhaust memory or overflow the
//! stack. The server therefore never parses or runs one: its [`Pool`] hands each job to a child process
//! ([`worker_main`]), follows the CPU time that the child reports, and kills it at the limit.

mod dialect;
mod eval;
mod limits;
mod params;
mod pool;
mod regexes;
#[cfg(test)]
mod tests;
mod wire;
mod worker;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use params::check_params;
pub use pool::Pool;
pub use worker::worker_main;

/// A webhook's expressions, in order, and the value of `$params`.
#[derive(Debug, Clone, Default)]
pub struct Program {
    pub exprs: Vec<String>,
    pub params: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Matched(usize),
    NoMatch,
    Fault {
        rule_index: usize,
        cause: FaultCause,
        detail: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FaultCause {
    /// The expression raised an error.
    Error,
    /// One rule used up its CPU time.
    Timeout,
    /// The delivery used up its CPU time or its memory.
    BudgetExhausted,
}
