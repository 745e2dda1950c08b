//! BMALR (Huang & Zi 2014), as published.

use bma_core::Control;
use bma_gauss::{Bmalr, Parents};

use super::solver::{PAPER_PRIOR, solve_each};
use super::{Demand, Estimates, Job, JobSize, Profile, Round, Solver, Target};
use crate::design::{Design, InferError, Layout};

impl Solver for Bmalr {
    type Settings = Self;

    fn profile(_: &Self) -> Profile {
        Profile::plain("bmalr", 1)
    }

    /// Without priors, all sets of parents are equally likely.
    fn default_prior(_: usize, has_priors: bool) -> f64 {
        if has_priors { PAPER_PRIOR } else { 0.5 }
    }

    fn demand(settings: &Self, _: &Layout<'_>, size: JobSize) -> Result<Demand, InferError> {
        settings.check(size.candidates, size.targets)?;
        Ok(Demand::default())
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
        Ok(walk(self, std::slice::from_ref(target), control)?.swap_remove(0))
    }

    fn solve_together(
        &self,
        targets: &[Target<'_>],
        round: &Round,
        control: Control<'_>,
    ) -> Result<Vec<Estimates>, InferError> {
        // One at a time, an error can name its target.
        walk(self, targets, control).or_else(|_| solve_each(self, targets, round, control))
    }
}

/// One walk over the parent sets, for targets that have the same candidates.
fn walk(
    settings: &Bmalr,
    targets: &[Target<'_>],
    control: Control<'_>,
) -> Result<Vec<Estimates>, InferError> {
    let Some(Target { regression: first, .. }) = targets.first() else { return Ok(Vec::new()) };
    let lanes = targets.iter().map(|target| bma_gauss::Target {
        correlations: target.regression.least_squares().response(),
        prior_log_odds: &target.log_odds,
    });
    let all = settings.for_samples(first.samples).run(
        &first.cross_products(),
        &Vec::from_iter(lanes),
        control,
    )?;
    let estimates = |Parents { probabilities, log_odds, effects, .. }| Estimates {
        probabilities,
        log_odds,
        effects,
        ..Estimates::default()
    };
    Ok(all.into_iter().map(estimates).collect())
}
