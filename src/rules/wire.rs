//! What the pool and a worker say to each other.
//!
//! A request is three lengths, then that many bytes of [`Job`], params and input. The worker answers with lines of
//! JSON: any number of [`Report::Progress`], then one result. A quick job is one write each way.

use std::borrow::Cow;
use std::io::{self, Read};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::base::{Result, json};

#[derive(Serialize, Deserialize)]
pub enum Job<'a> {
    Check(Cow<'a, str>),
    /// With `announce`, each step is reported before it starts, so that the parent knows which rule crashed.
    Match {
        exprs: Cow<'a, [String]>,
        announce: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Progress(Progress),
    Checked(Result<()>),
    Decided(Verdict),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Compiling, and parsing the input: no rule is charged for these.
    #[default]
    Prepare,
    Rule(usize),
}

/// Where a job is, and the CPU time it is known to have used.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: Step,
    pub in_step: Duration,
    pub in_rules: Duration,
}

pub fn request(job: &Job, params: &[u8], input: &[u8]) -> Vec<u8> {
    let job = json::text(job);
    let lengths = [job.len(), params.len(), input.len()].map(usize::to_ne_bytes);
    [lengths.as_flattened(), job.as_bytes(), params, input].concat()
}

/// The lengths of the next request's job, params and input.
pub fn read_lengths(from: &mut impl Read) -> io::Result<[usize; 3]> {
    let mut lengths = [[0; size_of::<usize>()]; 3];
    from.read_exact(lengths.as_flattened_mut())?;
    Ok(lengths.map(usize::from_ne_bytes))
}
