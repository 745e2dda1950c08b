//! Tests that need the crate's private parts.

mod downdating;
mod streaming;
mod toy_method;

/// Settings for a quick property test that always draws the same cases.
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
