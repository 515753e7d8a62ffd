//! Generators and helpers shared by the integration tests.

// Each test binary uses only some of them.
#![allow(dead_code)]

pub mod bytes;
#[cfg(feature = "cli")]
pub mod command;
pub mod documents;
pub mod schemas;
pub mod server;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` search further.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5075_7265),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Whether serde_json accepts the text. Nothing is converted, so `1e400` and lone surrogates pass.
pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// The JSON Pointer of a member or element of `parent`.
pub fn child_path(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}
