//! fastBMA (Hung et al. 2017), as published.

use bma_core::Control;
use bma_search::{CoefficientPrior, Problem, Search, Window};
use serde::Serialize;

use super::{Demand, Estimates, Job, JobSize, Profile, Round, Solver, Target};
use crate::design::{Design, InferError, Layout};

/// fastBMA (Hung et al. 2017): Occam's window at an odds ratio of 10,000, with g optimised per
/// target and a prior of 2.76/6000 per edge.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FastBma {
    window: Window,
    g: CoefficientPrior,
}

bma_core::internal::deserialize_checked!(
    FastBma { window: Window, g: CoefficientPrior },
    |settings: &FastBma| settings.search().check()
);

impl Default for FastBma {
    fn default() -> Self {
        Self { window: Window::new(), g: CoefficientPrior::OptimizedG }
    }
}

impl FastBma {
    /// The paper's settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the window: its odds ratio, cap, filter and time limit.
    #[must_use]
    pub fn window(self, window: Window) -> Self {
        Self { window, ..self }
    }

    /// Sets g, or another prior on coefficients.
    #[must_use]
    pub fn coefficient_prior(self, prior: CoefficientPrior) -> Self {
        Self { g: prior, ..self }
    }

    pub(super) fn search(&self) -> Search {
        Search::new().engine(self.window.clone()).coefficient_prior(self.g).brief()
    }
}

impl Solver for FastBma {
    type Settings = Self;

    fn profile(_: &Self) -> Profile {
        Profile::plain("fastbma", 2)
    }

    fn demand(_: &Self, _: &Layout<'_>, _: JobSize) -> Result<Demand, InferError> {
        Ok(Demand { few_edges: true, ..Demand::default() })
    }

    fn prepare<'a>(
        settings: &Self,
        job: Job<'_, 'a>,
    ) -> Result<(Self, Vec<Design<'a>>), InferError> {
        Ok((settings.clone(), job.into_designs()?))
    }

    fn solve(
        &self,
        target: &Target<'_>,
        _: &Round,
        control: Control<'_>,
    ) -> Result<Estimates, InferError> {
        let Target { regression, log_odds, .. } = target;
        let problem =
            Problem::new(regression.least_squares(), regression.samples as f64, log_odds)?;
        Ok(self.search().run(&problem, control)?.into())
    }
}
