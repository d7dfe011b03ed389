//! The two load generators. They send the same requests, so a rate that only one of them reaches
//! says something of that generator, and nothing of the server.

use crate::{
    workload::{Batch, Endpoint},
    wrk,
};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Generator {
    /// This program
    Own,
    /// `wrk`, with one thread
    Wrk,
}

impl Generator {
    pub fn name(self) -> &'static str {
        match self {
            Self::Own => "own load",
            Self::Wrk => "wrk",
        }
    }

    pub async fn fill(self, endpoint: &Endpoint, jobs: usize) -> Batch {
        match self {
            Self::Own => endpoint.fill(jobs).await,
            Self::Wrk => wrk::fill(endpoint, jobs).await,
        }
    }

    pub async fn drain(self, endpoint: &Endpoint, delivered: &Batch) -> Batch {
        match self {
            Self::Own => endpoint.drain(delivered).await,
            Self::Wrk => wrk::drain(endpoint, delivered).await,
        }
    }

    pub async fn latency_ms(self, endpoint: &Endpoint) -> f64 {
        match self {
            Self::Own => endpoint.latency_ms().await,
            Self::Wrk => wrk::latency_ms(endpoint).await,
        }
    }
}
