//! Weighted tempered Gibbs sampling.

mod chain;
mod state;
mod tally;

use bma_core::OutOfRange;
use bma_core::internal::{deserialize_checked, require};
use rayon::prelude::*;
use serde::Serialize;

use crate::search::{Job, Outcome};
use crate::{Diagnostics, Error};
use chain::Chain;
use tally::Tally;

/// Weighted tempered Gibbs sampling (Zanella & Roberts 2019).
///
/// Each step computes every variable's probability of being in given the rest of the model, in one
/// SIMD pass, and flips one. Averaging those probabilities gives every variable an estimate above
/// 0. Each member is forced out every few steps, so that nearly equal variables cannot trap a
/// chain. Chains run in parallel, and the result does not depend on the number of threads.
///
/// | setting | default | range |
/// |---|---|---|
/// | [`steps`](Self::steps) | 25,000 | 16 to 10¹² |
/// | [`chains`](Self::chains) | 4 | 1 to 1,024 |
/// | [`seed`](Self::seed) | 0 | any |
/// | [`until_precision`](Self::until_precision) | none | positive |
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sampler {
    pub(crate) steps: u64,
    pub(crate) chains: usize,
    pub(crate) seed: u64,
    pub(crate) precision: Option<(f64, u64)>,
}

deserialize_checked!(
    Sampler { steps: u64, chains: usize, seed: u64, precision: Option<(f64, u64)> },
    Sampler::check
);

impl Default for Sampler {
    fn default() -> Self {
        Self { steps: 25_000, chains: 4, seed: 0, precision: None }
    }
}

/// Each run of a chain is cut into this many batches, whose scatter gives the standard errors.
const BATCHES: u64 = 16;

impl Sampler {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the steps that each chain takes, after a twentieth as many to find its way.
    #[must_use]
    pub fn steps(self, steps: u64) -> Self {
        Self { steps, ..self }
    }

    /// Sets the number of independent chains.
    #[must_use]
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// Sets the seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Doubles the steps until no inclusion probability has a standard error above this, or each
    /// chain has taken `max_steps`.
    #[must_use]
    pub fn until_precision(self, standard_error: f64, max_steps: u64) -> Self {
        Self { precision: Some((standard_error, max_steps)), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), OutOfRange> {
        let (steps, chains) = (self.steps as f64, self.chains as f64);
        require((16.0..=1e12).contains(&steps), "the number of steps", "from 16 to 1e12", steps)?;
        require(
            (1.0..=1024.0).contains(&chains),
            "the number of chains",
            "from 1 to 1024",
            chains,
        )?;
        let Some((precision, _)) = self.precision else { return Ok(()) };
        require(precision > 0.0 && precision.is_finite(), "the precision", "positive", precision)
    }

    pub(crate) fn run(&self, job: &Job<'_>) -> Result<Outcome, Error> {
        let with_errors = job.detailed || self.precision.is_some();
        let start =
            |chain| Chain::start(job, self.seed, chain as u64, self.steps / 20, with_errors);
        let chains: Result<Vec<Chain<'_>>, Error> =
            (0..self.chains).into_par_iter().map(start).collect();
        let (mut chains, mut taken, mut next) = (chains?, 0, self.steps);
        let batches = if with_errors { BATCHES } else { 1 };
        let mut diagnostics = Diagnostics::default();
        let standard_error = loop {
            let (batch, total) = (next.div_ceil(batches), taken + next.next_multiple_of(batches));
            while taken < total {
                chains.par_iter_mut().try_for_each(|chain| chain.run_batch(batch))?;
                taken += batch;
                job.control.report(taken, total);
            }
            let tallies: Vec<&Tally> = chains.iter().map(|chain| &chain.tally).collect();
            let errors = with_errors.then(|| Tally::standard_errors(&tallies));
            let Some((precision, max_steps)) = self.precision else { break errors };
            diagnostics.imprecise = errors.iter().flatten().any(|&error| error > precision);
            next = taken.min(max_steps.saturating_sub(taken));
            if !diagnostics.imprecise || next == 0 {
                break errors;
            }
        };
        diagnostics.visited = taken * self.chains as u64;
        let (mut sums, models) = Tally::pool(chains.into_iter().map(|chain| chain.tally));
        sums.standard_error = standard_error;
        Ok(Outcome { models, sums: Some(sums), diagnostics })
    }
}
