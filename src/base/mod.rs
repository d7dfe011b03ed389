//! Values that every layer uses: errors, ids, times, secrets and untrusted text.

mod error;
pub mod files;
mod id;
pub mod json;
pub mod page;
mod secret;
pub mod text;
mod time;
mod version;

pub use error::{Code, Error, Fix, Outage, Result, Surface, root_cause};
pub use id::*;
pub use secret::{Secret, Vault, random_hex, sha256};
pub use time::{Span, Time};
pub use version::Version;

/// A seeded property test. `PROPTEST_CASES` makes it a long one.
#[cfg(test)]
#[track_caller]
pub fn for_all<S: proptest::strategy::Strategy>(inputs: S, check: impl Fn(S::Value)) {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    let passes = |input| {
        check(input);
        Ok(())
    };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
        .run(&inputs, passes)
        .unwrap();
}
