//! Sampling models by the entry and exit of variables.

mod active;
mod chain;
mod state;
mod tally;

use bma_core::OutOfRange;
use bma_core::internal::{deserialize_checked, require};
use rayon::prelude::*;
use serde::Serialize;

use crate::models::word;
use crate::search::{Job, Outcome};
use crate::{Diagnostics, Error};
use chain::Chain;
use tally::Tally;

/// A sampler in which variables enter the model at the rate of their odds, and leave after a fixed time.
///
/// Each step computes every variable's odds given the rest of the model, in one SIMD pass. Averaging
/// those odds gives every variable an estimate above 0. As every member has to leave in its turn,
/// nearly equal variables cannot trap a chain. Chains run in parallel, and the result does not depend
/// on the number of threads.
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

/// A chain's first run is cut into this many batches, whose scatter gives the standard errors: fewer
/// if they only say when to stop, and in each further run.
const BATCHES: u64 = 16;
const BRIEF_BATCHES: u64 = 6;
const LATER_BATCHES: u64 = 4;

impl Sampler {
    /// With more variables than this, a [brief](crate::Search::brief) search samples on an active
    /// set of them, and scans all only a few times. Their cross-products would take over 4.6 GB.
    pub const MOST_SCANNED: usize = 24_000;

    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the steps that each chain takes, after a twentieth as many to find its way. It goes on
    /// until every member has had its turn.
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

    /// Goes on until no inclusion probability has a standard error above this, or each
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
        match job.problem.size() > Self::MOST_SCANNED && !job.detailed {
            true => active::run(self, job),
            false => self.run_chains(job),
        }
    }

    fn run_chains(&self, job: &Job<'_>) -> Result<Outcome, Error> {
        let with_errors = job.detailed || self.precision.is_some();
        let start = |chain: usize| {
            let stream = word(self.seed).wrapping_add(chain as u64);
            Chain::start(job, stream, self.steps / 20, with_errors)
        };
        let chains: Result<Vec<Chain<'_>>, Error> =
            (0..self.chains).into_par_iter().map(start).collect();
        let (mut chains, mut taken, mut goal) = (chains?, 0, self.steps);
        let mut batches = match (job.detailed, with_errors) {
            (true, _) => BATCHES,
            (_, true) => BRIEF_BATCHES,
            _ => 1,
        };
        let mut diagnostics = Diagnostics::default();
        let standard_error = loop {
            for batch in 1..=batches {
                let steps = taken + (goal - taken) * batch / batches;
                chains.par_iter_mut().try_for_each(|chain| chain.run_batch(steps))?;
                job.control.report(steps, goal);
            }
            taken = chains.iter().map(|chain| chain.steps).min().unwrap_or(goal);
            let tallies: Vec<&Tally> = chains.iter().map(|chain| &chain.tally).collect();
            let Some((precision, max_steps)) = self.precision else {
                break with_errors.then(|| Tally::standard_errors(&tallies, 0.0));
            };
            let errors =
                Tally::standard_errors(&tallies, if job.detailed { 0.0 } else { precision });
            let worst = errors.iter().copied().fold(0.0, f64::max);
            diagnostics.imprecise = worst > precision;
            if !diagnostics.imprecise || taken >= max_steps {
                break job.detailed.then_some(errors);
            }
            let growth = (worst / precision).powi(2).clamp(1.25, 2.0);
            (goal, batches) = (max_steps.min((growth * taken as f64) as u64), LATER_BATCHES);
        };
        diagnostics.visited = chains.iter().map(|chain| chain.steps).sum();
        let (mut sums, models) = Tally::pool(job, chains.into_iter().map(Chain::finish));
        sums.standard_error = standard_error;
        Ok(Outcome { models, sums: Some(sums), diagnostics })
    }
}
