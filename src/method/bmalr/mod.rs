//! BMALR (Huang & Zi 2014), as published.

use bma_core::Control;
use bma_gauss::{Bmalr, Parents};

use super::solver::{PAPER_PRIOR, solve_each};
use super::{Demand, Estimates, Job, JobSize, Profile, Round, Solver, Target};
use crate::design::{Design, InferError, Layout};

impl Solver for Bmalr {
    type Settings = Self;

    fn profile(_: &Self) -> Profile {
        Profile { at_once: Self::BLOCK, ..Profile::plain("bmalr", 2) }
    }

    /// Without priors, all sets of parents are equally likely.
    fn default_prior(_: usize, has_priors: bool) -> f64 {
        if has_priors { PAPER_PRIOR } else { 0.5 }
    }

    fn demand(settings: &Self, layout: &Layout<'_>, size: JobSize) -> Result<Demand, InferError> {
        settings.check(size.candidates, size.targets)?;
        // A target with cross-products of its own keeps a triangle of them, in one SIMD lane.
        let keeps_rows = (layout.has_own_products() || size.candidates < layout.terms.len())
            && settings.fan_in() > 2;
        let each = if keeps_rows { 4 * Self::BLOCK * size.candidates.pow(2) } else { 0 };
        Ok(Demand { bytes: rayon::current_num_threads() * each, ..Demand::default() })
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
        // After a failure, solve the targets one at a time, so that the error can name its target.
        walk(self, targets, control).or_else(|_| solve_each(self, targets, round, control))
    }
}

/// One walk over the parent sets for each run of targets with equally many candidates and samples.
fn walk(
    settings: &Bmalr,
    targets: &[Target<'_>],
    control: Control<'_>,
) -> Result<Vec<Estimates>, InferError> {
    let kind = |&at: &usize| {
        let own = settings.for_samples(targets[at].regression.samples);
        (targets[at].log_odds.len(), (own != *settings).then_some(targets[at].regression.samples))
    };
    let mut order = Vec::from_iter(0..targets.len());
    order.sort_by_key(kind);
    let mut found = Vec::from_iter(targets.iter().map(|_| Estimates::default()));
    for places in order.chunk_by(|a, b| kind(a) == kind(b)) {
        let lanes = places
            .iter()
            .map(|&at| (targets[at].regression.least_squares(), &targets[at].log_odds[..]));
        let (lanes, first) = (Vec::from_iter(lanes), &targets[places[0]]);
        let settings = settings.for_samples(first.regression.samples);
        let all = match lanes[0].0.shared_variables().filter(|_| first.is_shared) {
            Some(candidates) => {
                let lanes = lanes.iter().map(|&(products, prior_log_odds)| bma_gauss::Target {
                    correlations: products.response(),
                    prior_log_odds,
                });
                settings.run(candidates, &Vec::from_iter(lanes), control)?
            }
            None => settings.run_apart(&lanes, control)?,
        };
        for (&at, Parents { probabilities, log_odds, effects, .. }) in places.iter().zip(all) {
            found[at] = Estimates { probabilities, log_odds, effects, ..Estimates::default() };
        }
    }
    Ok(found)
}
