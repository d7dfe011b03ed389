//! What is evaluated, and what comes of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A webhook's expressions, in order, and the value of `$params`.
#[derive(Debug, Clone, Default)]
pub struct Program {
    pub exprs: Vec<String>,
    pub params: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The index of the first rule that matched.
    Matched(usize),
    NoMatch,
    Fault {
        /// The rule that was running, or 0 if none had started.
        rule_index: usize,
        cause: FaultCause,
        detail: Option<String>,
    },
}

/// Why an expression gave no answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub cause: FaultCause,
    pub detail: String,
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
    /// The server could not start a process to run the rules in. No rule is at fault.
    NoWorker,
}
