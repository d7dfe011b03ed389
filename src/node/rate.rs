//! Rate limits. Each node counts for itself.

use std::num::NonZeroU32;

use governor::{DefaultKeyedRateLimiter, Quota};

use super::settings::Settings;
use crate::base::{Code, Error, Fix, Result};

const KIB: usize = 1 << 10;

/// A limit on how often something may happen, counted apart for each key.
pub struct Rate {
    /// `None` when there is no limit.
    limiter: Option<DefaultKeyedRateLimiter<String>>,
    refusal: Error,
}

impl Rate {
    fn new(per_second: u32, burst_seconds: u32, refusal: Error) -> Self {
        let rate = NonZeroU32::new(per_second);
        let burst = NonZeroU32::new(per_second.saturating_mul(burst_seconds));
        let limiter = rate.zip(burst).map(|(rate, burst)| {
            DefaultKeyedRateLimiter::keyed(Quota::per_second(rate).allow_burst(burst))
        });
        Self { limiter, refusal }
    }

    /// Counts one use by `key`, or refuses it.
    pub fn check(&self, key: &str) -> Result<()> {
        self.check_many(key, NonZeroU32::MIN)
    }

    fn check_many(&self, key: &str, uses: NonZeroU32) -> Result<()> {
        let Some(limiter) = &self.limiter else {
            return Ok(());
        };
        match limiter.check_key_n(&key.to_owned(), uses) {
            Ok(Ok(())) => Ok(()),
            _ => Err(self.refusal.clone()),
        }
    }

    fn forget_idle(&self) {
        if let Some(limiter) = &self.limiter {
            limiter.retain_recent();
            limiter.shrink_to_fit();
        }
    }
}

/// A limit on bytes a second. It counts in whole KiB.
pub struct ByteRate(Rate);

impl ByteRate {
    /// Even at 1 MiB a second, a burst this long takes the largest delivery.
    const BURST_SECONDS: u32 = 32;

    fn new(mib_per_second: u32, refusal: Error) -> Self {
        let kib_per_second = mib_per_second.saturating_mul(1024);
        Self(Rate::new(kib_per_second, Self::BURST_SECONDS, refusal))
    }

    /// Counts `bytes` against `key`, or refuses them all.
    pub fn check_bytes(&self, key: &str, bytes: usize) -> Result<()> {
        let kib = u32::try_from(bytes.div_ceil(KIB)).unwrap_or(u32::MAX);
        match NonZeroU32::new(kib) {
            Some(kib) => self.0.check_many(key, kib),
            None => Ok(()),
        }
    }
}

pub struct Rates {
    /// By webhook.
    pub deliveries: Rate,
    /// By endpoint.
    pub stored_bytes: ByteRate,
    /// By credential.
    pub calls: Rate,
    /// By endpoint.
    pub replays: Rate,
    /// By endpoint.
    pub hook_tests: Rate,
    /// By client address. Only failures count, so they never use up a valid caller's share.
    pub failures: Rate,
    /// By client address, on routes that need no credential.
    pub anonymous: Rate,
}

impl Rates {
    pub fn new(settings: &Settings) -> Self {
        let deliveries = settings.webhook_rate_rps;
        let too_many_deliveries = over(deliveries, "deliveries a second; slow down")
            .with_fix(Fix::new("raise SWITCHBOARD_WEBHOOK_RATE_RPS"));

        let stored_mib = settings.stored_mib_per_second();
        let too_many_bytes = over(
            stored_mib,
            "MiB a second stored for one endpoint; slow down",
        )
        .with_fix(Fix::new("raise SWITCHBOARD_STORED_MIB_PER_SECOND"));

        let calls = settings.mcp_rate_rps;
        let too_many_calls = over(calls, "requests a second; slow down")
            .with_fix(Fix::new("raise SWITCHBOARD_MCP_RATE_RPS"));

        let fixed = |per_second, burst_seconds, what| {
            Rate::new(per_second, burst_seconds, over(per_second, what))
        };
        Self {
            deliveries: Rate::new(deliveries, 5, too_many_deliveries),
            stored_bytes: ByteRate::new(stored_mib, too_many_bytes),
            calls: Rate::new(calls, 5, too_many_calls),
            replays: fixed(5, 1, "replays a second; slow down"),
            hook_tests: fixed(2, 3, "hook tests a second; slow down"),
            failures: fixed(
                100,
                10,
                "failed authentications a second; check the credential or URL",
            ),
            anonymous: fixed(20, 10, "requests a second from this address; slow down"),
        }
    }

    /// Frees the memory of keys that have their whole burst again.
    pub fn forget_idle(&self) {
        self.deliveries.forget_idle();
        self.stored_bytes.0.forget_idle();
        self.calls.forget_idle();
        self.replays.forget_idle();
        self.hook_tests.forget_idle();
        self.failures.forget_idle();
        self.anonymous.forget_idle();
    }
}

fn over(limit: u32, what: &str) -> Error {
    Code::RateLimited.because(format!("over {limit} {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::node::body_budget::BodyBudget;

    #[test]
    fn the_lowest_byte_rate_takes_one_largest_delivery_for_each_endpoint() {
        let rate = ByteRate::new(1, over(1, "MiB"));
        assert!(rate.check_bytes("a", BodyBudget::LARGEST).is_ok());
        assert!(rate.check_bytes("a", BodyBudget::LARGEST).is_err());
        assert!(rate.check_bytes("a", 1000).is_ok());
        assert!(rate.check_bytes("b", BodyBudget::LARGEST).is_ok());
    }

    #[test]
    fn zero_is_no_limit() {
        let rate = ByteRate::new(0, over(0, "MiB"));
        assert!(rate.check_bytes("a", usize::MAX).is_ok());
    }
}
