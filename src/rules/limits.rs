//! What one job may use. Time is CPU time, so waiting for a busy machine costs nothing.

use std::time::Duration;

use super::FaultCause;
use super::wire::{Progress, Step};

pub const MAX_EXPR_BYTES: usize = 4096;
pub const STACK_BYTES: usize = 64 * MIB;
pub const MIB: usize = 1 << 20;

/// Unoptimized code is about this much slower, and should reach the same verdicts.
const SLOWDOWN: u32 = if cfg!(debug_assertions) { 10 } else { 1 };

pub struct Limits {
    prepare: Duration,
    rule: Duration,
    delivery: Duration,
    pub memory: u64,
}

impl Limits {
    pub fn for_input(bytes: usize) -> Self {
        let scale = SLOWDOWN * (1 + (bytes / (MIB / 4)) as u32);
        Self {
            prepare: Duration::from_secs(2) * SLOWDOWN + Duration::from_millis(50) * scale,
            rule: Duration::from_millis(50) * scale,
            delivery: Duration::from_millis(250) * scale,
            // Parsed, a text of nothing but tiny objects takes some 50 times its size.
            memory: ((256 + 16 * (bytes / (MIB / 4))) * MIB) as u64,
        }
    }

    /// The limit that a job has passed, if any, and a sentence about it.
    pub fn passed(&self, progress: &Progress) -> Option<(FaultCause, String)> {
        let (cause, what, limit) = match progress.step {
            Step::Prepare if progress.in_step > self.prepare => (
                FaultCause::BudgetExhausted,
                "compiling the rules and reading the input",
                self.prepare,
            ),
            Step::Rule(_) if progress.in_step > self.rule => {
                (FaultCause::Timeout, "the rule", self.rule)
            }
            Step::Rule(_) if progress.in_rules > self.delivery => (
                FaultCause::BudgetExhausted,
                "the rules together",
                self.delivery,
            ),
            _ => return None,
        };
        Some((
            cause,
            format!("{what} took more than {} ms of CPU time", limit.as_millis()),
        ))
    }
}
