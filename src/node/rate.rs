//! Rate limits. Each node counts for itself.

use std::num::NonZeroU32;

use governor::{DefaultKeyedRateLimiter, Quota};

use super::Settings;
use crate::base::{Code, Result};

pub struct Rate {
    limiter: Option<DefaultKeyedRateLimiter<String>>,
    refusal: String,
}

impl Rate {
    fn new(per_second: u32, burst_seconds: u32, what: &str, fix: &str) -> Self {
        let quota = NonZeroU32::new(per_second)
            .zip(NonZeroU32::new(per_second.saturating_mul(burst_seconds)))
            .map(|(rate, burst)| Quota::per_second(rate).allow_burst(burst));
        Self {
            limiter: quota.map(DefaultKeyedRateLimiter::keyed),
            refusal: format!("over {per_second} {what}; {fix}"),
        }
    }

    pub fn check(&self, key: &str) -> Result<()> {
        match &self.limiter {
            Some(limiter) if limiter.check_key(&key.to_owned()).is_err() => {
                Err(Code::RateLimited.because(&self.refusal))
            }
            _ => Ok(()),
        }
    }
}

pub struct Rates {
    /// By webhook.
    pub deliveries: Rate,
    /// By credential.
    pub calls: Rate,
    /// By endpoint.
    pub replays: Rate,
    /// By client address. Only failures count, so they never use up a valid caller's share.
    pub failures: Rate,
    /// By client address, on routes that need no credential.
    pub anonymous: Rate,
}

impl Rates {
    pub fn new(settings: &Settings) -> Self {
        let (deliveries, calls) = (settings.webhook_rate_rps, settings.mcp_rate_rps);
        Self {
            deliveries: Rate::new(
                deliveries,
                5,
                "deliveries a second",
                "slow down or raise SWITCHBOARD_WEBHOOK_RATE_RPS",
            ),
            calls: Rate::new(
                calls,
                5,
                "requests a second",
                "slow down or raise SWITCHBOARD_MCP_RATE_RPS",
            ),
            replays: Rate::new(5, 1, "replays a second", "slow down"),
            failures: Rate::new(
                100,
                10,
                "failed authentications a second",
                "check the credential or URL",
            ),
            anonymous: Rate::new(20, 10, "requests a second from this address", "slow down"),
        }
    }

    pub fn forget_idle(&self) {
        let all = [
            &self.deliveries,
            &self.calls,
            &self.replays,
            &self.failures,
            &self.anonymous,
        ];
        for limiter in all.into_iter().filter_map(|rate| rate.limiter.as_ref()) {
            limiter.retain_recent();
            limiter.shrink_to_fit();
        }
    }
}
