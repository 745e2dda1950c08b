//! Occam's window.

mod frontier;
mod seen;
mod walker;

use std::time::{Duration, Instant};

use bma_core::OutOfRange;
use bma_core::internal::{deserialize_checked, require};
use serde::Serialize;

use crate::search::{Job, Outcome};
use crate::{Diagnostics, Error};
use frontier::Frontier;
pub use seen::Seen;
use walker::Walker;

/// Occam's window (Madigan & Raftery 1994), searched as in ScanBMA and fastBMA.
///
/// Each round scores every model one addition or deletion away from those that the last round
/// found, then drops all that the best model beats by more than the odds ratio. It costs one SIMD
/// pass over the variables per surviving model. Variables in no kept model get probability 0.
///
/// | setting | default | range |
/// |---|---|---|
/// | [`odds_ratio`](Self::odds_ratio) | 10,000 | at least 1; ∞ keeps every model |
/// | [`max_models`](Self::max_models) | 100,000 | 1 to 10⁹ |
/// | [`seen`](Self::seen) | exact | a filter of 8 bytes to 16 GB |
/// | [`time_limit`](Self::time_limit) | none | |
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Window {
    pub(crate) odds_ratio: f64,
    pub(crate) max_models: usize,
    pub(crate) seen: Seen,
    pub(crate) time_limit: Option<Duration>,
}

deserialize_checked!(
    Window {
        #[serde(deserialize_with = "storable_ratio")]
        odds_ratio: f64,
        max_models: usize,
        seen: Seen,
        time_limit: Option<Duration>,
    },
    Window::check
);

fn storable_ratio<'de, D: serde::Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    Ok(Window::new().odds_ratio(serde::Deserialize::deserialize(from)?).odds_ratio)
}

impl Default for Window {
    fn default() -> Self {
        Self { odds_ratio: 1e4, max_models: 100_000, seen: Seen::Exact, time_limit: None }
    }
}

impl Window {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the models that are at most this many times less probable than the best.
    #[must_use]
    pub fn odds_ratio(self, odds_ratio: f64) -> Self {
        // The largest finite ratio stands for ∞, which JSON cannot hold.
        Self { odds_ratio: if odds_ratio > f64::MAX { f64::MAX } else { odds_ratio }, ..self }
    }

    /// Keeps only the best this many. Models that tie at the cap go together, unless they are the best.
    #[must_use]
    pub fn max_models(self, max_models: usize) -> Self {
        Self { max_models, ..self }
    }

    /// Sets how models are remembered.
    #[must_use]
    pub fn seen(self, seen: Seen) -> Self {
        Self { seen, ..self }
    }

    /// Ends each search after this long, with the models found so far. The result then depends on
    /// the machine's speed.
    #[must_use]
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), OutOfRange> {
        require(self.odds_ratio >= 1.0, "the odds ratio", "at least 1", self.odds_ratio)?;
        let cap = self.max_models as f64;
        require((1.0..=1e9).contains(&cap), "the cap on models", "from 1 to 1e9", cap)?;
        let Seen::Filter { bytes } = self.seen else { return Ok(()) };
        let bytes = bytes as f64;
        require((8.0..=16e9).contains(&bytes), "the filter's bytes", "from 8 to 16e9", bytes)
    }

    pub(crate) fn run(&self, job: &Job<'_>) -> Result<Outcome, Error> {
        let started = Instant::now();
        let (mut frontier, mut walker) = (Frontier::new(self, job), Walker::new(job));
        let mut diagnostics = Diagnostics::default();
        while !diagnostics.timed_out && !frontier.active().is_empty() {
            for model in frontier.active() {
                walker.expand(job, &mut frontier, model);
                diagnostics.visited += 1;
                if diagnostics.visited % 64 == 1 {
                    job.check_cancelled()?;
                    if self.time_limit.is_some_and(|limit| started.elapsed() >= limit) {
                        diagnostics.timed_out = true;
                        break;
                    }
                }
            }
            frontier.end_round(job.problem);
        }
        diagnostics.narrowed = frontier.narrowed;
        diagnostics.false_skip_rate = frontier.seen.false_skip_rate();
        Ok(Outcome { models: frontier.into_models(), sums: None, diagnostics })
    }
}
