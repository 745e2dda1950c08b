//! Edge probabilities over all parent sets up to a size.

use std::sync::atomic::{AtomicU64, Ordering};

use bma_core::internal::{deserialize_checked, require, subset_count};
use bma_core::{Control, CrossProducts, LeastSquares, Scale};
use faer::MatRef;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::block::{Lane, weigh_lanes};
use crate::error::{check_data, check_entries, check_length, check_sample_size};

/// About a day of one core, in pairs of a parent set and a target.
const MOST_WORK: f64 = 5e13;

/// The score of a parent set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Score {
    /// The paper's: see [`simplified_log_density`](crate::simplified_log_density).
    #[default]
    Simplified,
    /// The [`GaussianWishart`](crate::GaussianWishart) density with its default hyperparameters. It
    /// keeps the constants that the paper drops, which favour larger sets.
    Full,
}

/// A variable whose parents are sought.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// Its correlation with each candidate.
    pub correlations: &'a [f64],
    /// Each candidate's prior log-odds. 0 makes all sets equally likely, +∞ forces a candidate, and
    /// −∞ excludes it, as the target itself must be.
    pub prior_log_odds: &'a [f64],
}

/// A set of parents and its posterior probability.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ParentSet {
    /// The parents' indices, ascending.
    pub parents: Vec<usize>,
    /// The probability that exactly these are the parents.
    pub probability: f64,
}

/// One target's posterior, with one entry per candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parents {
    /// The probability that the candidate is a parent.
    pub probabilities: Vec<f64>,
    /// Its log-odds, accurate even where it rounds to 1. `f64::MAX` if forced, `f64::MIN` if 0.
    pub log_odds: Vec<f64>,
    /// The averaged regression coefficient: in the data's units from [`Bmalr::on_data`], otherwise
    /// standardised.
    pub effects: Vec<f64>,
    /// The most probable sets, best first, if [asked for](Bmalr::best_sets).
    pub best_sets: Vec<ParentSet>,
}

/// BMALR (Huang & Zi 2014): exact averaging over every parent set up to a max fan-in.
///
/// One depth-first walk over the sets serves sixteen targets at a time, in SIMD, and its memory does
/// not grow with the number of sets.
///
/// | setting | default | range |
/// |---|---|---|
/// | [`max_fan_in`](Self::max_fan_in) | 2 | at least 1 |
/// | [`effective_samples`](Self::effective_samples) | 50 | above 0, up to 10⁸ |
/// | [`score`](Self::score) | simplified | |
/// | [`best_sets`](Self::best_sets) | 0 | any |
/// | [`allow_long_run`](Self::allow_long_run) | no | |
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bmalr {
    pub(crate) max_fan_in: usize,
    pub(crate) effective_samples: f64,
    all_samples: bool,
    pub(crate) score: Score,
    pub(crate) best_sets: usize,
    allow_long_run: bool,
}

deserialize_checked!(
    Bmalr {
        max_fan_in: usize,
        effective_samples: f64,
        all_samples: bool,
        score: Score,
        best_sets: usize,
        allow_long_run: bool
    },
    |settings: &Bmalr| settings.check(0, 0)
);

impl Default for Bmalr {
    fn default() -> Self {
        let score = Score::Simplified;
        Self {
            max_fan_in: 2,
            effective_samples: 50.0,
            all_samples: false,
            score,
            best_sets: 0,
            allow_long_run: false,
        }
    }
}

impl Bmalr {
    /// The number of targets that share a walk.
    pub const BLOCK: usize = 16;

    /// The paper's settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most parents that a variable may have.
    #[must_use]
    pub fn max_fan_in(self, max_fan_in: usize) -> Self {
        Self { max_fan_in, ..self }
    }

    /// The most parents that a variable may have.
    pub fn fan_in(&self) -> usize {
        self.max_fan_in
    }

    /// Sets M, the number of samples that the correlations count for. A whole number is several
    /// times faster than a fraction.
    #[must_use]
    pub fn effective_samples(self, effective_samples: f64) -> Self {
        Self { effective_samples, all_samples: false, ..self }
    }

    /// Sets M to the number of samples that the data have. Correlations alone do not tell it: give
    /// it with [`Self::for_samples`].
    #[must_use]
    pub fn all_samples(self) -> Self {
        Self { all_samples: true, ..self }
    }

    /// These settings for data with this many samples.
    #[must_use]
    pub fn for_samples(&self, samples: usize) -> Self {
        if self.all_samples { self.clone().effective_samples(samples as f64) } else { self.clone() }
    }

    /// Sets the score.
    #[must_use]
    pub fn score(self, score: Score) -> Self {
        Self { score, ..self }
    }

    /// Also lists this many of each target's most probable parent sets.
    #[must_use]
    pub fn best_sets(self, best_sets: usize) -> Self {
        Self { best_sets, ..self }
    }

    /// Lifts the limit of 5·10¹³ pairs of a parent set and a target, about a day of one core.
    #[must_use]
    pub fn allow_long_run(self, allow_long_run: bool) -> Self {
        Self { allow_long_run, ..self }
    }

    /// The power of the target's residual variance in the weight of a set of this size.
    pub(crate) fn exponent(&self, size: usize) -> f64 {
        (size as f64 + 1.0 + self.effective_samples) / 2.0
    }

    /// Checks the settings, and that a run of this size would not take days.
    pub fn check(&self, candidates: usize, targets: usize) -> Result<(), Error> {
        check_sample_size(self.effective_samples)?;
        require(self.max_fan_in >= 1, "the max fan-in", "at least 1", self.max_fan_in as f64)?;
        let sets = subset_count(candidates, self.max_fan_in);
        if sets * targets as f64 > if self.allow_long_run { 1e19 } else { MOST_WORK } {
            return Err(Error::TooMuchWork { sets, targets });
        }
        Ok(())
    }

    /// The parents of every column of `data` among the others. A constant column has no edges.
    pub fn on_data(&self, data: MatRef<'_, f64>) -> Result<Vec<Parents>, Error> {
        check_data(data)?;
        let mut columns = data.to_owned();
        let lengths: Vec<f64> = (0..data.ncols())
            .map(|column| Scale::standardize(columns.col_as_slice_mut(column)).length())
            .collect();
        let mut all = self
            .for_samples(data.nrows())
            .among(&CrossProducts::new(columns), |variable| lengths[variable] > 0.0)?;
        for (parents, target) in all.iter_mut().zip(&lengths) {
            for (effect, parent) in parents.effects.iter_mut().zip(&lengths) {
                *effect *= if *parent > 0.0 { target / parent } else { 0.0 };
            }
        }
        Ok(all)
    }

    /// The parents of every variable of a correlation matrix among the others.
    pub fn on_correlation(&self, matrix: MatRef<'_, f64>) -> Result<Vec<Parents>, Error> {
        check_length("columns", matrix.ncols(), matrix.nrows())?;
        let range = ("correlation matrix", "symmetric, in [−1, 1], and 1 on the diagonal");
        check_entries(range, matrix, |i, j, value| {
            let expected = if i == j { 1.0 } else { matrix[(j, i)].clamp(-1.0, 1.0) };
            (value - expected).abs() <= 1e-6
        })?;
        self.among(&CrossProducts::from_fn(matrix.nrows(), |i, j| matrix[(i, j)]), |_| true)
    }

    fn among(
        &self,
        variables: &CrossProducts,
        varies: impl Fn(usize) -> bool,
    ) -> Result<Vec<Parents>, Error> {
        self.check(variables.size(), variables.size())?;
        let inputs = (0..variables.size()).map(|target| {
            let allowed = |parent| parent != target && varies(parent) && varies(target);
            let prior =
                (0..variables.size()).map(|j| if allowed(j) { 0.0 } else { f64::NEG_INFINITY });
            (variables.row(target).tail(0).collect(), prior.collect())
        });
        let inputs: Vec<(Vec<f64>, Vec<f64>)> = inputs.collect();
        let targets = inputs
            .iter()
            .map(|(correlations, prior_log_odds)| Target { correlations, prior_log_odds });
        self.run(variables, &targets.collect::<Vec<_>>(), Control::new())
    }

    /// The parents of each target among the candidates, in parallel.
    ///
    /// A target's result does not depend on the other targets or on the number of threads.
    pub fn run(
        &self,
        candidates: &CrossProducts,
        targets: &[Target<'_>],
        control: Control<'_>,
    ) -> Result<Vec<Parents>, Error> {
        let lane = |&Target { correlations, prior_log_odds }| {
            check_length("correlations", correlations.len(), candidates.size())?;
            Ok((LeastSquares::new(candidates, correlations), prior_log_odds))
        };
        let all: Vec<_> = targets.iter().map(lane).collect::<Result<_, Error>>()?;
        self.run_all(&all, true, control)
    }

    /// The same for targets that each have their own cross-products, with their prior log-odds. All
    /// must have equally many candidates. A target takes up to three times as long as in [`Self::run`].
    pub fn run_apart(
        &self,
        targets: &[(LeastSquares<'_>, &[f64])],
        control: Control<'_>,
    ) -> Result<Vec<Parents>, Error> {
        self.run_all(targets, false, control)
    }

    fn run_all(
        &self,
        targets: &[(LeastSquares<'_>, &[f64])],
        is_shared: bool,
        control: Control<'_>,
    ) -> Result<Vec<Parents>, Error> {
        let size = targets.first().map_or(0, |target| target.0.size());
        self.check(size, targets.len())?;
        if self.all_samples {
            return Err(Error::UnknownSamples);
        }
        for (products, priors) in targets {
            check_length("correlations", products.size(), size)?;
            check_length("prior log-odds", priors.len(), size)?;
            for (&correlation, &prior) in products.response().iter().zip(*priors) {
                require(correlation.abs() < 1.001, "a correlation", "in [−1, 1]", correlation)?;
                require(!prior.is_nan(), "a prior", "a number", prior)?;
            }
            let forced = priors.iter().filter(|&&odds| odds == f64::INFINITY).count();
            if forced > self.max_fan_in {
                return Err(Error::TooManyForced { forced, max_fan_in: self.max_fan_in });
            }
        }
        let done = AtomicU64::new(0);
        let blocks = targets.par_chunks(Self::BLOCK).map(|block| {
            let lane =
                |&(products, prior_log_odds)| Lane { products, prior_log_odds, without: None };
            let parents =
                self.run_block(&Vec::from_iter(block.iter().map(lane)), is_shared, control)?;
            let count = block.len() as u64;
            control.report(done.fetch_add(count, Ordering::Relaxed) + count, targets.len() as u64);
            Ok(parents)
        });
        Ok(blocks.collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect())
    }

    fn run_block(
        &self,
        targets: &[Lane<'_>],
        is_shared: bool,
        control: Control<'_>,
    ) -> Result<Vec<Parents>, Error> {
        let mut weighed = weigh_lanes(self, (targets, is_shared), control)?;
        // The complement of a probability this near 1 is lost to rounding: weigh it on its own.
        let mut sure = Vec::new();
        for (index, (_, parents)) in weighed.iter().enumerate() {
            let target = targets[index];
            let near_one = |&j: &usize| {
                parents.probabilities[j] > 1.0 - 1e-10 && target.prior_log_odds[j].is_finite()
            };
            let lane = |parent| (index, Lane { without: Some(parent), ..target });
            sure.extend((0..target.products.size()).filter(near_one).map(lane));
        }
        let settings = self.clone().best_sets(0);
        for chunk in sure.chunks(Self::BLOCK) {
            let lanes: Vec<Lane<'_>> = chunk.iter().map(|&(_, lane)| lane).collect();
            let complements = weigh_lanes(&settings, (&lanes, is_shared), control)?;
            for (&(index, lane), (log_without, _)) in chunk.iter().zip(complements) {
                let (log_total, parents) = &mut weighed[index];
                let parent = lane.without.unwrap_or_default();
                parents.log_odds[parent] = *log_total - log_without;
                parents.probabilities[parent] = bma_core::probability(parents.log_odds[parent]);
            }
        }
        Ok(weighed.into_iter().map(|(_, parents)| parents).collect())
    }
}
