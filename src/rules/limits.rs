//! What one job may use. Time is CPU time, so waiting for a busy machine costs a rule nothing.

use std::time::Duration;

use super::{
    verdict::FaultCause,
    wire::{Progress, Step},
};

pub const MIB: usize = 1 << 20;
pub const MAX_EXPR_BYTES: usize = 4096;
pub const STACK_BYTES: usize = 64 * MIB;

/// The limits grow once for each this many bytes of input.
const INPUT_STEP_BYTES: usize = 256 << 10;
/// Unoptimized code is about this much slower, and should reach the same verdicts.
const SLOWDOWN: u32 = if cfg!(debug_assertions) { 10 } else { 1 };

pub struct Limits {
    preparing: Duration,
    one_rule: Duration,
    all_rules: Duration,
    pub memory_bytes: usize,
}

/// A limit that a job has exceeded.
pub struct Overrun {
    pub step: Step,
    pub cause: FaultCause,
    pub detail: String,
}

impl Limits {
    pub fn for_input(bytes: usize) -> Self {
        let steps = bytes / INPUT_STEP_BYTES;
        let scale = SLOWDOWN * (1 + steps as u32);
        Self {
            preparing: Duration::from_secs(2) * SLOWDOWN + Duration::from_millis(50) * scale,
            one_rule: Duration::from_millis(50) * scale,
            all_rules: Duration::from_millis(250) * scale,
            // Once it is parsed, a text of nothing but tiny objects takes some 50 times its size.
            memory_bytes: (256 + 16 * steps) * MIB,
        }
    }

    /// Returns the limit on time that a job has exceeded, if any.
    pub fn time_overrun(&self, progress: &Progress) -> Option<Overrun> {
        let overrun = |cause, what: &str, limit: Duration| Overrun {
            step: progress.step,
            cause,
            detail: format!("{what} took more than {} ms of CPU time", limit.as_millis()),
        };
        match progress.step {
            Step::Prepare if progress.in_step > self.preparing => {
                let what = "compiling the rules and reading the input";
                Some(overrun(FaultCause::BudgetExhausted, what, self.preparing))
            }
            Step::Rule(_) if progress.in_step > self.one_rule => {
                Some(overrun(FaultCause::Timeout, "the rule", self.one_rule))
            }
            Step::Rule(_) if progress.in_rules > self.all_rules => Some(overrun(
                FaultCause::BudgetExhausted,
                "the rules together",
                self.all_rules,
            )),
            _ => None,
        }
    }

    /// Describes a job that crashed its worker in `step`, for lack of heap or of stack.
    pub fn memory_overrun(&self, step: Step) -> Overrun {
        let what = match step {
            Step::Prepare => "reading the input",
            Step::Rule(_) => "the rule",
        };
        let mebibytes = self.memory_bytes / MIB;
        Overrun {
            step,
            cause: FaultCause::BudgetExhausted,
            detail: format!("{what} needed over {mebibytes} MiB or nested too deeply"),
        }
    }
}
