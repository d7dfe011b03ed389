//! What the server and a rule worker say to each other.
//!
//! A request is a [`Header`], and then the bytes of a [`Job`] and of its input. The worker answers
//! with lines of JSON: any number of [`Report::Progress`], and then one result. A quick job takes
//! one write in each direction.

use std::{
    borrow::Cow,
    io::{self, Read},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::verdict::Verdict;
use crate::base::{Result, json};

#[derive(Serialize, Deserialize)]
pub enum Job<'a> {
    /// Check an expression that is about to be saved.
    Check(Cow<'a, str>),
    /// Find the first expression that matches the input. `params` is JSON.
    Match {
        exprs: Cow<'a, [String]>,
        params: Cow<'a, str>,
    },
    /// Work out the subject that an expression gives the input.
    Subject {
        expr: Cow<'a, str>,
        params: Cow<'a, str>,
    },
}

/// When a worker reports its progress.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reporting {
    /// Every few milliseconds, so that a quick job reports nothing.
    Sampled,
    /// Also before each rule, so that the server knows which one crashed the worker.
    EveryRule,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Progress(Progress),
    Checked(Result<()>),
    Decided(Verdict),
    /// The error is the detail of a fault.
    Named(Result<Option<String>, String>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Compiling, and parsing the input. No rule is charged for these.
    #[default]
    Prepare,
    Rule(usize),
}

/// Where a job is, and the CPU time that it is known to have used.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: Step,
    pub in_step: Duration,
    pub in_rules: Duration,
}

/// The start of a request. It lets a worker set its limit on memory before it reads the rest.
pub struct Header {
    pub reporting: Reporting,
    pub job_bytes: usize,
    pub input_bytes: usize,
}

impl Header {
    pub fn read(from: &mut impl Read) -> io::Result<Self> {
        let reporting = match read_number(from)? {
            0 => Reporting::Sampled,
            _ => Reporting::EveryRule,
        };
        Ok(Self {
            reporting,
            job_bytes: read_number(from)?,
            input_bytes: read_number(from)?,
        })
    }
}

fn read_number(from: &mut impl Read) -> io::Result<usize> {
    let mut bytes = [0; size_of::<usize>()];
    from.read_exact(&mut bytes)?;
    Ok(usize::from_ne_bytes(bytes))
}

pub fn encode_request(job: &Job, input: &[u8], reporting: Reporting) -> Vec<u8> {
    let job = json::text(job);
    let header = [reporting as usize, job.len(), input.len()].map(usize::to_ne_bytes);
    [header.as_flattened(), job.as_bytes(), input].concat()
}
